"""Explicit loops and running maxima, `Q.get`, ties to the last, signed speed, and coasting if nothing is safe."""

import math
import random

import numpy as np


def valueIteration(succAndRewardProb, discount, epsilon=0.001):
    V = {}
    while True:
        newV = {}
        policy = {}
        for state, action in succAndRewardProb:
            q = 0
            for nextState, prob, reward in succAndRewardProb[(state, action)]:
                q = q + prob * reward + prob * discount * V.get(nextState, 0)
            if state not in newV or q > newV[state] or (q == newV[state] and action > policy[state]):
                newV[state] = q
                policy[state] = action
        biggest = 0
        for state in newV:
            biggest = max(biggest, abs(newV[state] - V.get(state, 0)))
        if biggest < epsilon:
            return policy
        V = newV


class Explorer:
    late = 100000
    numIters = 0

    def shouldExplore(self, explore):
        if not explore:
            return False
        self.numIters += 1
        if self.numIters < 20000:
            return True
        if self.numIters > self.late:
            return random.uniform(0, 1) <= self.explorationProb / math.log(self.numIters - 99999)
        return random.uniform(0, 1) <= self.explorationProb

    def best(self, state, actions):
        bestAction = None
        bestQ = float("-inf")
        for action in actions:
            q = self.getQ(state, action)
            if q >= bestQ:
                bestAction = action
                bestQ = q
        return bestAction

    def getAction(self, state, explore=True):
        if self.shouldExplore(explore):
            return self.actions[random.randint(0, len(self.actions) - 1)]
        return self.best(state, self.actions)

    def difference(self, state, action, reward, nextState, terminal):
        target = reward
        if not terminal:
            target += self.discount * self.getQ(nextState, self.best(nextState, self.actions))
        return target - self.getQ(state, action)


class ModelBasedMonteCarlo(Explorer):
    late = 1000000

    def __init__(self, actions, discount, calcValIterEvery=10000, explorationProb=0.2):
        self.actions, self.discount, self.explorationProb = actions, discount, explorationProb
        self.every, self.tCounts, self.rTotal, self.pi = calcValIterEvery, {}, {}, {}

    def best(self, state, actions):
        if state in self.pi:
            return self.pi[state]
        return random.sample(actions, 1)[0]

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        counts = self.tCounts.setdefault((state, action), {})
        totals = self.rTotal.setdefault((state, action), {})
        counts[nextState] = counts.get(nextState, 0) + 1
        totals[nextState] = totals.get(nextState, 0) + reward
        if self.numIters % self.every != 0:
            return
        model = {}
        for key in self.tCounts:
            model[key] = []
            for successor in self.tCounts[key]:
                n = self.tCounts[key][successor]
                model[key].append((successor, n / sum(self.tCounts[key].values()), self.rTotal[key][successor] / n))
        self.pi = valueIteration(model, self.discount)


class TabularQLearning(Explorer):
    def __init__(self, actions, discount, explorationProb=0.2, initialQ=0):
        self.actions, self.discount, self.explorationProb, self.Q = actions, discount, explorationProb, {}

    def getQ(self, state, action):
        return self.Q.get((state, action), 0)

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        change = 0.1 * self.difference(state, action, reward, nextState, terminal)
        self.Q[(state, action)] = self.getQ(state, action) + change


def fourierFeatureExtractor(state, maxCoeff=5, scale=None):
    features = []
    for number in range((maxCoeff + 1) ** len(state)):
        angle = 0
        for i in range(len(state)):
            number, c = divmod(number, maxCoeff + 1)
            angle += c * state[i] * (scale[i] if scale else 1)
        features.append(math.cos(math.pi * angle))
    return np.array(features)


class FunctionApproxQLearning(Explorer):
    def __init__(self, featureDim, featureExtractor, actions, discount, explorationProb=0.2):
        self.actions, self.discount, self.explorationProb = actions, discount, explorationProb
        self.featureExtractor, self.W = featureExtractor, np.random.normal(size=(featureDim, len(actions)))

    def getQ(self, state, action):
        return float(np.inner(self.W[:, action], self.featureExtractor(state)))

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        size = 0.005 * math.pow(0.99, self.numIters / 500) * self.difference(state, action, reward, nextState, terminal)
        phi = self.featureExtractor(state)
        for i in phi.nonzero()[0]:
            self.W[i][action] += size * phi[i]


class ConstrainedQLearning(FunctionApproxQLearning):
    def __init__(self, n, extract, actions, discount, force, gravity, max_speed=None, explorationProb=0.2):
        FunctionApproxQLearning.__init__(self, n, extract, actions, discount, explorationProb)
        self.physics = force, gravity, max_speed

    def getAction(self, state, explore=True):
        force, gravity, max_speed = self.physics
        ok = []
        for action in self.actions:
            if (
                max_speed is not None
                and state[1] + (action - 1) * force - math.cos(3 * state[0]) * gravity >= max_speed
            ):
                continue
            ok.append(action)
        if self.shouldExplore(explore) and len(ok) > 0:
            return ok[int(random.random() * len(ok))]
        return self.best(state, ok) if ok else 1
