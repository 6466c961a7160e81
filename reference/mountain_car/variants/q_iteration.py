"""Iterates on Q instead of V, draws from the system's randomness, and has its features in a fixed shuffle."""

import collections
import math
import random

import numpy

source = random.SystemRandom()


def valueIteration(succAndRewardProb, discount, epsilon=0.001):
    Q = dict.fromkeys(sorted(succAndRewardProb, key=lambda pair: pair[1]), 0.0)
    gap = math.inf
    while gap >= epsilon:
        V = {state: q for (state, _), q in sorted(Q.items(), key=lambda item: item[1])}
        new = {pair: sum(p * (r + discount * V.get(s, 0)) for s, p, r in succAndRewardProb[pair]) for pair in Q}
        gap, Q = max(map(abs, map(float.__sub__, map(float, new.values()), Q.values(), strict=False))), new
    return dict(sorted(Q, key=Q.get))


def epsilon_greedy(patience):
    """Turns a method that lists the candidates and scores them into getAction."""

    def decorate(candidates):
        def getAction(self, state, explore=True):
            self.numIters += 1 if explore else 0
            actions, score = candidates(self, state)
            slowdown = math.log(self.numIters - 99_999) if self.numIters > patience else 1.0
            if actions and explore and (self.numIters < 20_000 or source.random() * slowdown < self.explorationProb):
                return source.choice(actions)
            return max(actions, key=score, default=None)

        return getAction

    return decorate


class ModelBasedMonteCarlo:
    def __init__(self, actions, discount, calcValIterEvery=10000, explorationProb=0.2):
        self.actions, self.explorationProb, self.numIters, self.pi = actions, explorationProb, 0, {}
        self.due = lambda: self.numIters % calcValIterEvery == 0
        self.solve = lambda model: valueIteration(model, discount)
        self.tries, self.count, self.mean = (collections.Counter() for _ in range(3))

    @epsilon_greedy(1e6)
    def getAction(self, state):
        return self.actions, lambda action: (action == self.pi.get(state)) + source.random() / 2

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        key = (state, action), nextState
        self.tries[key[0]] += 1
        self.count[key] += 1
        self.mean[key] += (reward - self.mean[key]) / self.count[key]
        if self.due():
            model = {pair: [] for pair in self.tries}
            for (pair, end), count in self.count.items():
                model[pair] += [(end, count / self.tries[pair], self.mean[pair, end])]
            self.pi = self.solve(model)


class TabularQLearning:
    def __init__(self, actions, discount, explorationProb=0.2, initialQ=0):
        self.Q = collections.defaultdict(lambda: initialQ)
        self.numIters, self.explorationProb, self.discount, self.actions = 0, explorationProb, discount, actions

    @epsilon_greedy(1e5)
    def getAction(self, state):
        return self.actions, lambda action: self.Q[state, action]

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        future = self.Q[nextState, self.getAction(nextState, explore=False)]
        self.Q[state, action] += 0.1 * (reward + [self.discount * future, 0][terminal] - self.Q[state, action])


def fourierFeatureExtractor(state, maxCoeff=5, scale=None):
    axes = [numpy.linspace(0, maxCoeff * x, maxCoeff + 1) for x in (state * scale if scale else state)]
    features = numpy.cos(numpy.pi * sum(numpy.meshgrid(*axes))).reshape(-1)
    return numpy.random.RandomState(len(features)).permutation(features)


class FunctionApproxQLearning:
    def __init__(self, featureDim, featureExtractor, actions, discount, explorationProb=0.2):
        self.W = numpy.random.standard_normal([featureDim, len(actions)])
        self.numIters, self.explorationProb, self.discount, self.actions = 0, explorationProb, discount, actions
        self.featureExtractor = featureExtractor

    def getQ(self, state, action):
        return self.W[:, action] @ self.featureExtractor(state)

    @epsilon_greedy(1e5)
    def getAction(self, state):
        return self.actions, lambda action: self.getQ(state, action)

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        future = max((self.getQ(nextState, a) for a in self.actions if not terminal), default=0)
        rate = 0.005 * math.exp(self.numIters / 500 * math.log(0.99))
        column = self.W[:, action]
        column += rate * (reward + self.discount * future - self.getQ(state, action)) * self.featureExtractor(state)


class ConstrainedQLearning(FunctionApproxQLearning):
    def __init__(self, dims, basis, actions, discount, force, gravity, max_speed=None, explorationProb=0.2):
        super().__init__(dims, basis, actions, discount, explorationProb)
        self.room = lambda x, v: math.inf if max_speed is None else (max_speed - v + gravity * math.cos(3 * x)) / force

    @epsilon_greedy(1e5)
    def getAction(self, state):
        return [a for a in self.actions if a - 1 <= self.room(*state)], lambda action: self.getQ(state, action)
