"""Builds on util's agents, draws until an action is safe, and gets its features from complex exponentials."""

import itertools
import math
import random
from collections import defaultdict

import numpy as np

from util import FixedRLAlgorithm, RandomAgent


def valueIteration(succAndRewardProb, discount, epsilon=0.001):
    by_state = defaultdict(list)
    for pair in sorted(succAndRewardProb, key=lambda pair: -pair[1]):
        by_state[pair[0]].append(pair)
    history = [{}]

    def q(pair):
        return sum(o[1] * o[2] + o[1] * discount * history[-1].get(o[0], 0.0) for o in succAndRewardProb[pair])

    # Twice as strict as it need be.
    while len(history) < 2 or any(abs(v - history[0].get(s, 0)) > epsilon / 2 for s, v in history[1].items()):
        history = [history[-1], {state: max(map(q, pairs)) for state, pairs in by_state.items()}]
    return dict(max(pairs, key=q) for pairs in by_state.values())


class Scheduled(RandomAgent):
    numIters = 0

    def rate(self, explore, knee=100_000):
        if explore:
            self.numIters = steps = self.numIters + 1
            if steps >= 20_000:
                return self.explorationProb / math.log(steps - 99_999 if steps > knee else math.e)
        return float(explore)

    def ranking(self, state):
        return sorted(self.actions, key=lambda action: -self.getQ(state, action))

    def getAction(self, state, explore=True):
        return super().getAction(state) if np.random.binomial(1, self.rate(explore)) else self.ranking(state)[0]

    def backup(self, reward, nextState, terminal):
        return reward if terminal else reward + self.discount * self.getQ(nextState, self.ranking(nextState)[0])


class ModelBasedMonteCarlo(Scheduled):
    def __init__(self, actions, discount, calcValIterEvery=10000, explorationProb=0.2):
        super().__init__(actions)
        self.discount, self.period, self.explorationProb, self.pi = discount, calcValIterEvery, explorationProb, {}
        self.tallies = defaultdict(lambda: defaultdict(complex))  # the count, and the rewards as the imaginary part

    def getAction(self, state, explore=True):
        return FixedRLAlgorithm(self.pi, self.actions, self.rate(explore, 1_000_000)).getAction(state)

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        self.tallies[state, action][nextState] += complex(1, reward)
        if self.numIters % self.period == 0:
            model = {
                pair: [(end, z.real / sum(ends.values()).real, z.imag / z.real) for end, z in ends.items()]
                for pair, ends in self.tallies.items()
            }
            self.pi = valueIteration(succAndRewardProb=model, discount=self.discount)


class TabularQLearning(Scheduled):
    def __init__(self, actions, discount, explorationProb=0.2, initialQ=0):
        super().__init__(actions)
        self.discount, self.explorationProb, self.initialQ, self.Q = discount, explorationProb, initialQ, {}

    def getQ(self, state, action):
        return self.Q.setdefault((state, action), self.initialQ)

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        self.Q[state, action] = (9 * self.getQ(state, action) + self.backup(reward, nextState, terminal)) / 10


def fourierFeatureExtractor(state, maxCoeff=5, scale=None):
    waves = np.ones(1)
    for x, stretch in zip(state, scale or itertools.repeat(1), strict=False):
        waves = np.kron(waves, np.exp(1j * np.pi * stretch * x * np.arange(maxCoeff + 1)))
    return waves.real


class FunctionApproxQLearning(Scheduled):
    def __init__(self, featureDim, featureExtractor, actions, discount, explorationProb=0.2):
        super().__init__(actions)
        self.discount, self.explorationProb, self.featureExtractor = discount, explorationProb, featureExtractor
        self.W = np.random.normal(0, 1, (featureDim, len(actions)))

    def getQ(self, state, action):
        return np.vdot(self.featureExtractor(state), self.W[..., action]).item()

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        miss = self.backup(reward, nextState, terminal) - self.getQ(state, action)
        self.W[..., action] += 5e-3 * 0.99 ** (self.numIters / 500) * miss * self.featureExtractor(state)


class ConstrainedQLearning(FunctionApproxQLearning):
    def __init__(self, count, encode, actions, discount, force, gravity, max_speed=None, explorationProb=0.2):
        super().__init__(count, encode, actions, discount, explorationProb)
        self.force, self.gravity, self.cap = force, gravity, max_speed

    def getAction(self, state, explore=True):
        def safe(action):
            return (
                self.cap is None
                or state[1] + self.force * (action - 1) - self.gravity * np.cos(3 * state[0]) < self.cap
            )

        draws = (random.choice(self.actions) for _ in range(200))
        return next(filter(safe, draws if random.random() < self.rate(explore) else self.ranking(state)), None)
