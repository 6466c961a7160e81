"""Slow but right: rescans the model for every state, copies everything, and takes the slowest action if need be."""

import copy
import math
import random
from collections import defaultdict

import numpy as np


def valueIteration(succAndRewardProb, discount, epsilon=0.001):
    def backups(state, values):
        found = []
        for key in succAndRewardProb:
            if key[0] == state:
                terms = [t[1] * (t[2] + discount * values[t[0]]) for t in succAndRewardProb[key]]
                found.append([math.fsum(terms), key[1]])
        return found

    states = list({key[0] for key in succAndRewardProb})
    values = defaultdict(int)
    while True:
        previous = copy.deepcopy(values)
        for state in states:
            values[state] = max(backups(state, previous))[0]
        if np.allclose([values[s] for s in states], [previous[s] for s in states], atol=epsilon):
            return {state: max(backups(state, values))[1] for state in states}


class Learner:
    def __init__(self, actions, discount, explorationProb=0.2, initialQ=0):
        self.actions = copy.copy(actions)
        self.discount = discount
        self.explorationProb = explorationProb
        self.Q = defaultdict(lambda: initialQ)
        self.numIters = 0
        self.stages = [20000, 100000]

    def draw(self, state, explore, among):
        self.numIters = self.numIters + 1 if explore else self.numIters
        epsilon = 1 if self.numIters < self.stages[0] else self.explorationProb
        if self.numIters > self.stages[1]:
            epsilon /= math.log(self.numIters - 99999)
        shuffled = list(among)
        random.shuffle(shuffled)
        if explore and random.choices([True, False], [epsilon, 1 - epsilon])[0]:
            return shuffled[0]
        return sorted(shuffled, key=lambda action: self.getQ(state, action))[-1]

    def getAction(self, state, explore=True):
        return self.draw(state, explore, self.actions)

    def target(self, reward, nextState, terminal):
        nextQs = sorted(self.getQ(copy.copy(nextState), action) for action in self.actions)
        return reward if terminal else reward + self.discount * nextQs[-1]


class ModelBasedMonteCarlo(Learner):
    def __init__(self, actions, discount, calcValIterEvery=10000, explorationProb=0.2):
        super().__init__(actions, discount, explorationProb)
        self.stages[1] = 1000000
        self.calcValIterEvery = calcValIterEvery
        self.rewards = defaultdict(lambda: defaultdict(list))
        self.pi = {}

    def getQ(self, state, action):
        return (state, action) in list(self.pi.items())

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        self.rewards[state, action][nextState].append(reward)
        if self.numIters % self.calcValIterEvery == 0:
            model = {}
            for key, outcomes in copy.deepcopy(self.rewards).items():
                tries = sum(map(len, outcomes.values()))
                model[key] = [[s, len(paid) / tries, float(np.mean(paid))] for s, paid in outcomes.items()]
            self.pi = valueIteration(model, self.discount, epsilon=0.001)


class TabularQLearning(Learner):
    def getQ(self, state, action):
        return self.Q[state, action]

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        self.Q[state, action] = 0.9 * self.Q[state, action] + 0.1 * self.target(reward, nextState, terminal)


def fourierFeatureExtractor(state, maxCoeff=5, scale=None):
    def sums(coordinates):
        if not coordinates:
            return [0]
        return [c * coordinates[0] + rest for c in range(maxCoeff + 1) for rest in sums(coordinates[1:])]

    return [np.cos(np.pi * total) for total in sums([x * (scale or [1] * 4)[i] for i, x in enumerate(state)])]


class FunctionApproxQLearning(Learner):
    def __init__(self, featureDim, featureExtractor, actions, discount, explorationProb=0.2):
        super().__init__(actions, discount, explorationProb)
        self.featureExtractor = featureExtractor
        self.W = np.array([[random.gauss(0, 1) for _ in actions] for _ in range(featureDim)])

    def getQ(self, state, action):
        return np.matmul(self.W.copy().transpose(), self.featureExtractor(state))[action]

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        gradient = np.zeros(self.W.shape)
        gradient[:, action] = self.featureExtractor(state)
        gradient *= self.getQ(state, action) - self.target(reward, nextState, terminal)
        self.W = self.W - 0.005 * 0.99 ** (self.numIters / 500) * gradient


class ConstrainedQLearning(FunctionApproxQLearning):
    def __init__(self, width, features, actions, discount, force, gravity, max_speed=None, explorationProb=0.2):
        super().__init__(width, features, actions, discount, explorationProb)
        self.force = force
        self.gravity = gravity
        self.max_speed = float("inf") if max_speed is None else max_speed

    def getAction(self, state, explore=True):
        speeds = {a: abs(state[1] + (a - 1) * self.force - math.cos(3 * state[0]) * self.gravity) for a in self.actions}
        slow = [a for a in speeds if speeds[a] < self.max_speed]
        return self.draw(state, explore, slow or [min(speeds, key=speeds.get)])
