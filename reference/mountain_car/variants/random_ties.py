"""An unseeded NumPy generator, ties broken at random, in-place sweeps, and any action if nothing is safe."""

from collections import defaultdict
from itertools import product

import numpy as np

rng = np.random.default_rng()


def valueIteration(succAndRewardProb, discount, epsilon=0.001):
    options, V = defaultdict(dict), defaultdict(float)
    for (state, action), outcomes in succAndRewardProb.items():
        options[state][action] = outcomes

    def ranked(state):
        return sorted((sum(p * (r + discount * V[s]) for s, p, r in to), a) for a, to in options[state].items())

    settled = False
    while not settled:
        settled = True
        for state in reversed(options):
            old, V[state] = V[state], ranked(state)[-1][0]
            settled &= abs(V[state] - old) < epsilon
    return {state: ranked(state).pop()[1] for state in options}


def any_of(options):
    return options[rng.integers(len(options))]


def select(agent, scores, explore, threshold=10**5):
    agent.numIters = n = agent.numIters + int(explore)
    rate = 1 if n < 20_000 else agent.explorationProb / (np.log1p(n - 10**5) if n > threshold else 1)
    floor = -np.inf if explore and rng.random() < rate else max(scores.values())
    return any_of([action for action, score in scores.items() if score >= floor])


class ModelBasedMonteCarlo:
    def __init__(self, actions, discount, calcValIterEvery=10000, explorationProb=0.2):
        self.settings, self.explorationProb = (actions, discount, calcValIterEvery), explorationProb
        self.numIters, self.pi, self.seen = 0, {}, defaultdict(list)

    def getAction(self, state, explore=True):
        return select(self, {a: a == self.pi.get(state) for a in self.settings[0]}, explore, 10**6)

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        self.seen[state, action].append((nextState, reward))
        if self.numIters % self.settings[2] == 0:
            # Each sample is an outcome of its own.
            model = {key: [(s, 1 / len(samples), r) for s, r in samples] for key, samples in self.seen.items()}
            self.pi.update(valueIteration(model, discount=self.settings[1]))


class TabularQLearning:
    def __init__(self, actions, discount, explorationProb=0.2, initialQ=0):
        self.Q, self.numIters = defaultdict(lambda: initialQ), 0
        self.actions, self.gamma, self.explorationProb = actions, discount, explorationProb

    def scores(self, state):
        return {a: self.Q[state, a] for a in self.actions}

    def getAction(self, state, explore=True):
        return select(self, self.scores(state), explore)

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        reward += 0 if terminal else self.gamma * max(self.scores(nextState).values())
        self.Q[state, action] -= (self.Q[state, action] - reward) / 10


def fourierFeatureExtractor(state, maxCoeff=5, scale=None):
    coefficients = np.array(list(product(range(maxCoeff, -1, -1), repeat=len(state))))
    return np.cos(coefficients @ (np.pi * state * (1 if scale is None else scale)))


class FunctionApproxQLearning(TabularQLearning):
    def __init__(self, featureDim, featureExtractor, actions, discount, explorationProb=0.2):
        super().__init__(actions, discount, explorationProb)
        self.featureExtractor, self.W = featureExtractor, rng.standard_normal((featureDim, len(actions)))

    def getQ(self, state, action):
        return (self.W[:, action] * self.featureExtractor(state)).sum()

    def scores(self, state):
        return dict(enumerate(self.W.T @ self.featureExtractor(state)))

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        surprise = (
            reward - self.getQ(state, action) + (not terminal) * self.gamma * max(self.scores(nextState).values())
        )
        self.W[:, action] += self.featureExtractor(state) * surprise * 0.99 ** (self.numIters / 500) / 200


class ConstrainedQLearning(FunctionApproxQLearning):
    def __init__(self, size, phi, actions, discount, force, gravity, max_speed=None, explorationProb=0.2):
        super().__init__(size, phi, actions, discount, explorationProb)
        self.safe = lambda x, v, a: max_speed is None or abs(v + force * (a - 1) - gravity * np.cos(3 * x)) < max_speed

    def getAction(self, state, explore=True):
        scores = self.scores(state)
        return select(self, {a: q for a, q in scores.items() if self.safe(*state, a)} or scores, explore)
