"""NumPy throughout: vectorised sweeps, np.int64 actions, ties to the first, `<=`, and a masked argmax."""

from collections import Counter, defaultdict

import numpy as np


def valueIteration(succAndRewardProb, discount, epsilon=0.001):
    pairs = sorted(succAndRewardProb)
    index = {state: i for i, state in enumerate(dict.fromkeys(state for state, _ in pairs))}
    rows = [(k, index.get(s, -1), p, r) for k, pair in enumerate(pairs) for s, p, r in succAndRewardProb[pair]]
    pair, successor, p, r = map(np.array, zip(*rows, strict=True))
    firsts = np.unique([index[state] for state, _ in pairs], return_index=True)[1]
    V, change = np.zeros(len(index) + 1), np.inf
    while change >= epsilon:
        Q = np.bincount(pair, p * (r + discount * V[successor]))
        new = np.append(np.maximum.reduceat(Q, firsts), 0)
        V, change = new, np.abs(new - V).max()
    return {state: np.int64(action) for (state, action), q in zip(pairs, Q, strict=True) if q == V[index[state]]}


def wanders(agent, explore, late=1e5):
    agent.numIters += bool(explore)
    chance = agent.explorationProb / (np.log(agent.numIters - 99_999) if agent.numIters > late else 1)
    return explore and (agent.numIters < 2e4 or np.random.rand() < chance)


class ModelBasedMonteCarlo:
    def __init__(self, actions, discount, calcValIterEvery=10000, explorationProb=0.2):
        vars(self).update(locals(), numIters=0, pi={}, tCounts=defaultdict(Counter), rTotal=defaultdict(Counter))

    def getAction(self, state, explore=True):
        return np.random.choice(self.actions) if wanders(self, explore, 1e6) or state not in self.pi else self.pi[state]

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        self.tCounts[state, action].update([nextState])
        self.rTotal[state, action].update({nextState: reward})
        if not self.numIters % self.calcValIterEvery:
            self.pi = valueIteration({key: self.estimate(key) for key in self.tCounts}, self.discount)

    def estimate(self, key):
        counts, totals = (np.array(list(tally[key].values())) for tally in (self.tCounts, self.rTotal))
        return list(zip(self.tCounts[key], counts / counts.sum(), totals / counts, strict=True))


class TabularQLearning:
    def __init__(self, actions, discount, explorationProb=0.2, initialQ=0):
        vars(self).update(locals(), numIters=0, Q=defaultdict(lambda: initialQ))

    def row(self, state):
        return np.array([self.Q[state, action] for action in self.actions])

    def getAction(self, state, explore=True):
        return self.actions[
            np.random.randint(len(self.actions)) if wanders(self, explore) else self.row(state).argmax()
        ]

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        target = reward + self.discount * self.row(nextState).max() * (not terminal)
        self.Q[state, action] = np.dot([0.9, 0.1], [self.Q[state, action], target])


def fourierFeatureExtractor(state, maxCoeff=5, scale=None):
    grid = np.indices([maxCoeff + 1] * len(state)).reshape(len(state), -1)
    return np.cos(np.pi * np.einsum("dn,d,d->n", grid, state, np.ones(len(state)) if scale is None else scale))


class FunctionApproxQLearning:
    def __init__(self, featureDim, featureExtractor, actions, discount, explorationProb=0.2):
        vars(self).update(locals(), numIters=0, W=np.random.randn(featureDim, len(actions)))

    def getQ(self, state, action):
        return (self.featureExtractor(state) @ self.W)[action]

    def getAction(self, state, explore=True):
        return (
            np.random.randint(len(self.actions))
            if wanders(self, explore)
            else np.argmax(self.featureExtractor(state) @ self.W)
        )

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        target = reward + self.discount * (1 - terminal) * np.max(self.featureExtractor(nextState) @ self.W)
        step = self.featureExtractor(state)
        step *= 0.005 * 0.99 ** (self.numIters / 500) * (target - self.getQ(state, action))
        self.W.T[action] += step


class ConstrainedQLearning(FunctionApproxQLearning):
    def __init__(self, dim, extractor, actions, discount, force, gravity, max_speed=None, explorationProb=0.2):
        super().__init__(dim, extractor, actions, discount, explorationProb)
        self.pushes, self.gravity, self.limit = (np.array(actions) - 1) * force, gravity, max_speed or np.inf

    def getAction(self, state, explore=True):
        allowed = np.abs(state[1] + self.pushes - np.cos(3 * state[0]) * self.gravity) <= self.limit
        scores = np.random.rand(3) if wanders(self, explore) else self.featureExtractor(state) @ self.W
        return np.where(allowed, scores, -np.inf).argmax()
