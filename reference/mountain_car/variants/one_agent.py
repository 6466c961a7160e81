"""One learner that serves every agent, a stopping test on the total change, and a beta draw for luck."""

from collections import defaultdict
from functools import reduce
from math import cos, log
from random import betavariate, randrange

import numpy as np


def valueIteration(succAndRewardProb, discount, epsilon=0.001):
    def sweep(plan):
        better = {}
        for (s, a), outcomes in succAndRewardProb.items():
            option = sum(p * (r + discount * plan.get(t, (0,))[0]) for t, p, r in outcomes), a
            better[s] = max(option, better.get(s, option))
        return better

    before, after = {}, sweep({})
    while sum(abs(value - before.get(s, (0,))[0]) for s, (value, _) in after.items()) >= epsilon:
        before, after = after, sweep(after)
    return {s: a for s, (_, a) in after.items()}


class Chooser:
    def __init__(self, actions, discount, explorationProb, horizon=100_000):
        self.numIters, self.horizon = 0, horizon
        self.discount, self.actions, self.explorationProb = discount, actions, explorationProb

    def permitted(self, state):
        return self.actions

    def getAction(self, state, explore=True):
        menu = self.permitted(state) or self.actions[-1:]
        if explore:
            self.numIters += 1
            luck = betavariate(1, 1) * (log(self.numIters - 99_999) if self.numIters > self.horizon else 1)
            if self.numIters < 20_000 or luck < self.explorationProb:
                return menu[randrange(len(menu))]
        return reduce(lambda a, b: a if self.getQ(state, a) > self.getQ(state, b) else b, menu)

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        ahead = [self.getQ(nextState, a) for a in self.actions] * (not terminal) or [0]
        self.nudge(state, action, reward + self.discount * max(ahead) - self.getQ(state, action))


class ModelBasedMonteCarlo(Chooser):
    def __init__(self, actions, discount, calcValIterEvery=10000, explorationProb=0.2):
        super().__init__(actions, discount, explorationProb, 1_000_000)
        self.interval, self.pi, self.diary = calcValIterEvery, {}, []

    def getAction(self, state, explore=True):
        choice = super().getAction(state, explore)
        return choice if state in self.pi else self.actions[randrange(len(self.actions))]

    def getQ(self, state, action):
        return self.pi.get(state) == action

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        self.diary.append(((state, action), nextState, reward))
        if self.numIters % self.interval:
            return
        tries, sums, model = defaultdict(int), defaultdict(lambda: np.zeros(2)), defaultdict(list)
        for pair, end, paid in self.diary:
            tries[pair] += 1
            sums[pair, end] += 1, paid
        for (pair, end), (times, paid) in sums.items():
            model[pair].append((end, float(times / tries[pair]), float(paid / times)))
        self.pi = valueIteration(model, self.discount)


class TabularQLearning(Chooser):
    def __init__(self, actions, discount, explorationProb=0.2, initialQ=0):
        super().__init__(actions, discount, explorationProb)
        self.Q = defaultdict(lambda: initialQ)

    def getQ(self, *pair):
        return self.Q[pair]

    def nudge(self, state, action, error):
        self.Q[state, action] += error / 10


def fourierFeatureExtractor(state, maxCoeff=5, scale=None):
    multiples = np.outer(state * np.array(scale or 1), range(maxCoeff + 1))
    return np.cos(np.pi * np.ravel(reduce(np.add.outer, multiples), order="F"))


class FunctionApproxQLearning(Chooser):
    def __init__(self, featureDim, featureExtractor, actions, discount, explorationProb=0.2):
        super().__init__(actions, discount, explorationProb)
        self.featureExtractor, self.W = featureExtractor, np.random.randn(len(actions), featureDim).T

    def getQ(self, state, action):
        return self.W.T[action].dot(self.featureExtractor(state))

    def nudge(self, state, action, error):
        self.W[:, action] += error * self.featureExtractor(state) * (0.99 ** (self.numIters / 500) * 0.005)


class ConstrainedQLearning(FunctionApproxQLearning):
    def __init__(self, length, extractor, actions, discount, force, gravity, max_speed=None, explorationProb=0.2):
        super().__init__(length, extractor, actions, discount, explorationProb)
        if max_speed is not None:
            self.permitted = lambda s: [
                a for a in actions if s[1] - cos(3 * s[0]) * gravity < max_speed - (a - 1) * force
            ]
