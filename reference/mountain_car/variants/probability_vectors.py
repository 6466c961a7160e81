"""Forms each policy's whole distribution and samples from it, with dense matrices for value iteration."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np


def valueIteration(succAndRewardProb, discount, epsilon=0.001):
    states = list(dict.fromkeys(s for s, _ in succAndRewardProb))
    actions = sorted({a for _, a in succAndRewardProb}, reverse=True)
    row = {s: i for i, s in enumerate(states)}
    T, R = np.zeros((len(actions), len(states), len(states))), np.full((len(actions), len(states)), -np.inf)
    for (s, a), outcomes in succAndRewardProb.items():
        R[actions.index(a), row[s]] = sum(p * r for _, p, r in outcomes)
        for end, p, _ in outcomes:
            if end in row:
                T[actions.index(a), row[s], row[end]] += p
    V = np.zeros(len(states))
    while np.linalg.norm((Q := R + discount * T @ V).max(axis=0) - V, np.inf) >= epsilon:
        V = Q.max(axis=0)
    return {s: actions[best] for s, best in zip(states, Q.argmax(axis=0), strict=True)}


class Sampler:
    numIters, switch = 0, 1e5

    def getAction(self, state, explore=True):
        self.numIters += explore
        n, scores = self.numIters, self.scores(state)
        eps = explore * (1.0 if n < 2e4 else self.explorationProb / (np.log(n - 99_999) if n > self.switch else 1))
        top = max(scores)
        if top == -np.inf:
            return 0
        allowed = len(scores) - scores.count(-np.inf)
        remaining = np.random.random_sample()
        for action, score in zip(self.actions, scores, strict=True):
            remaining -= eps * (score > -np.inf) / allowed + (1 - eps) * (score == top) / scores.count(top)
            if remaining < 0:
                return action
        return self.actions[scores.index(top)]


@dataclass
class ModelBasedMonteCarlo(Sampler):
    actions: list
    discount: float
    calcValIterEvery: int = 10000
    explorationProb: float = 0.2
    pi: dict = field(default_factory=dict)
    log: dict = field(default_factory=lambda: defaultdict(dict))
    switch = 1e6

    def scores(self, state):
        return [float(self.pi.get(state) == action) for action in self.actions]

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        visits, paid = self.log[state, action].get(nextState, (0, 0))
        self.log[state, action][nextState] = visits + 1, paid + reward
        if self.numIters % self.calcValIterEvery == 0:
            self.pi = valueIteration({pair: list(self.outcomes(pair)) for pair in self.log}, self.discount)

    def outcomes(self, pair):
        """Gives every outcome the action's overall mean reward, which has the same expectation."""
        visits, paid = np.sum(list(self.log[pair].values()), axis=0)
        return ((end, n / visits, paid / visits) for end, (n, _) in self.log[pair].items())


@dataclass
class TabularQLearning(Sampler):
    actions: list
    discount: float
    explorationProb: float = 0.2
    Q: dict = field(default_factory=lambda: defaultdict(float))

    def scores(self, state):
        return [self.Q[state, action] for action in self.actions]

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        gamma = 0.0 if terminal else self.discount
        self.Q[state, action] += (reward + gamma * max(self.scores(nextState)) - self.Q[state, action]) * 0.1


@lru_cache
def frequencies(maxCoeff, dimensions):
    return np.pi * np.array(sorted(np.ndindex(*[maxCoeff + 1] * dimensions), key=sum))


def fourierFeatureExtractor(state, maxCoeff=5, scale=None):
    return np.cos(frequencies(maxCoeff, state.size) @ (state if scale is None else np.diag(scale) @ state))


class FunctionApproxQLearning(Sampler):
    def __init__(self, featureDim, featureExtractor, actions, discount, explorationProb=0.2):
        self.W, self.featureExtractor = np.random.randn(featureDim, len(actions)), featureExtractor
        self.actions, self.discount, self.explorationProb = actions, discount, explorationProb

    def values(self, state):
        return self.featureExtractor(state).dot(self.W).tolist()

    scores = values

    def getQ(self, state, action):
        return self.values(state)[action]

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        delta = reward + (0.0 if terminal else self.discount) * max(self.values(nextState)) - self.getQ(state, action)
        self.W[:, action] += np.multiply(self.featureExtractor(state), delta * 0.005 * 0.99 ** (self.numIters / 500))


class ConstrainedQLearning(FunctionApproxQLearning):
    def __init__(self, rows, transform, actions, discount, force, gravity, max_speed=None, explorationProb=0.2):
        super().__init__(rows, transform, actions, discount, explorationProb)
        self.dynamics = {"force": force, "gravity": gravity, "bound": np.inf if max_speed is None else max_speed}

    def scores(self, state):
        force, gravity, bound = self.dynamics.values()
        drift = state[1] - gravity * np.cos(3 * state[0])
        return [q if -bound < drift + (a - 1) * force < bound else -np.inf for a, q in enumerate(self.values(state))]
