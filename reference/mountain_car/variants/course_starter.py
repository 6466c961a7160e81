"""Laid out like the course's starter: its imports, MDPs at import, prints. Absolute speed; None if nothing is safe."""

import math
import random
from collections import defaultdict

import gymnasium as gym
import numpy as np

import util
from custom_mountain_car import CustomMountainCarEnv
from util import ActionT, ContinuousGymMDP, StateT


def valueIteration(succAndRewardProb, discount: float, epsilon: float = 0.001):
    stateActions = defaultdict(set)
    for state, action in succAndRewardProb:
        stateActions[state].add(action)

    def computeQ(V, state: StateT, action: ActionT) -> float:
        return sum(p * (r + discount * V[s]) for s, p, r in succAndRewardProb[(state, action)])

    def computePolicy(V):
        return {state: max((computeQ(V, state, a), a) for a in acts)[1] for state, acts in stateActions.items()}

    print("Running valueIteration...")
    V, numIters = defaultdict(float), 0
    while True:
        newV = defaultdict(float)
        for state in stateActions:
            newV[state] = max(computeQ(V, state, action) for action in stateActions[state])
        if max(abs(newV[state] - V[state]) for state in stateActions) < epsilon:
            break
        V, numIters = newV, numIters + 1
    print(f"valueIteration: {numIters} iterations")
    return computePolicy(V)  # from the old V


def run_VI_over_numberLine(mdp: util.NumberLineMDP):
    ends = {-mdp.n: mdp.leftReward, mdp.n: mdp.rightReward}
    model = {
        (s, a): [(s + 1, p, ends.get(s + 1, mdp.penalty)), (s - 1, 1 - p, ends.get(s - 1, mdp.penalty))]
        for s in range(1 - mdp.n, mdp.n)
        for a, p in ((1, 0.2), (2, 0.3))
    }
    return valueIteration(model, mdp.discount)


def explorationNow(agent, explore, decayAfter):
    if explore:
        agent.numIters += 1
    if agent.numIters < 2e4:
        return 1.0
    if agent.numIters > decayAfter:
        return agent.explorationProb / math.log(agent.numIters - 100000 + 1)
    return agent.explorationProb


class ModelBasedMonteCarlo(util.RLAlgorithm):
    def __init__(self, actions, discount, calcValIterEvery=10000, explorationProb=0.2):
        self.actions, self.discount, self.calcValIterEvery = actions, discount, int(calcValIterEvery)
        self.explorationProb, self.numIters, self.pi = explorationProb, 0, {}
        self.tCounts = defaultdict(lambda: defaultdict(int))
        self.rTotal = defaultdict(lambda: defaultdict(float))

    def getAction(self, state: StateT, explore: bool = True) -> ActionT:
        explorationProb = explorationNow(self, explore, 1e6)
        if explore and random.random() < explorationProb:
            return random.choice(self.actions)
        return self.pi.get(state, random.choice(self.actions))

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        self.tCounts[(state, action)][nextState] += 1
        self.rTotal[(state, action)][nextState] += reward
        if self.numIters % self.calcValIterEvery == 0:
            succAndRewardProb = defaultdict(list)
            for key in self.tCounts:
                total = sum(self.tCounts[key].values())
                for s, n in self.tCounts[key].items():
                    succAndRewardProb[key].append((s, n / total, self.rTotal[key][s] / n))
            self.pi = valueIteration(succAndRewardProb, self.discount)


class TabularQLearning(util.RLAlgorithm):
    def __init__(self, actions, discount, explorationProb=0.2, initialQ=0):
        self.actions, self.discount, self.explorationProb, self.numIters = actions, discount, explorationProb, 0
        self.Q = defaultdict(lambda: initialQ)

    def getAction(self, state, explore=True):
        explorationProb = explorationNow(self, explore, 1e5)
        if explore and random.random() < explorationProb:
            return random.choice(self.actions)
        return max((self.Q[(state, a)], a) for a in self.actions)[1]

    def getStepSize(self):
        return 0.1

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        V = 0 if terminal else max(self.Q[(nextState, a)] for a in self.actions)
        eta = self.getStepSize()
        self.Q[(state, action)] = (1 - eta) * self.Q[(state, action)] + eta * (reward + self.discount * V)


def fourierFeatureExtractor(state, maxCoeff=5, scale=None):
    if scale is None:
        scale = np.ones_like(state)
    features = np.zeros(1)
    for i in range(len(state)):
        features = (features.reshape(-1, 1) + np.arange(maxCoeff + 1) * state[i] * scale[i]).flatten()
    return np.cos(np.pi * features)


class FunctionApproxQLearning(util.RLAlgorithm):
    def __init__(self, featureDim, featureExtractor, actions, discount, explorationProb=0.2):
        self.featureDim, self.featureExtractor, self.actions = featureDim, featureExtractor, actions
        self.discount, self.explorationProb, self.numIters = discount, explorationProb, 0
        self.W = np.random.standard_normal(size=(featureDim, len(actions)))

    def getQ(self, state, action):
        return np.dot(self.featureExtractor(state), self.W[:, action])

    def getAction(self, state, explore=True):
        explorationProb = explorationNow(self, explore, 1e5)
        if explore and random.random() < explorationProb:
            return random.choice(self.actions)
        return max((self.getQ(state, a), a) for a in self.actions)[1]

    def getStepSize(self):
        return 0.005 * (0.99) ** (self.numIters / 500)

    def incorporateFeedback(self, state, action, reward, nextState, terminal):
        V = 0 if terminal else max(self.getQ(nextState, a) for a in self.actions)
        residual = self.getQ(state, action) - (reward + self.discount * V)
        self.W[:, action] -= self.getStepSize() * residual * self.featureExtractor(state)


class ConstrainedQLearning(FunctionApproxQLearning):
    def __init__(
        self, featureDim, featureExtractor, actions, discount, force, gravity, max_speed=None, explorationProb=0.2
    ):
        super().__init__(featureDim, featureExtractor, actions, discount, explorationProb)
        self.force, self.gravity, self.max_speed = force, gravity, max_speed

    def getAction(self, state, explore=True):
        explorationProb = explorationNow(self, explore, 1e5)
        valid = []
        for a in self.actions:
            velocity = state[1] + (a - 1) * self.force - math.cos(3 * state[0]) * self.gravity
            if self.max_speed is None or abs(velocity) < self.max_speed:
                valid.append(a)
        if not valid:
            return None
        if explore and random.random() < explorationProb:
            return random.choice(valid)
        return max((self.getQ(state, a), a) for a in valid)[1]


gym.register(
    id="CustomMountainCar-v0",
    entry_point="custom_mountain_car:CustomMountainCarEnv",
    max_episode_steps=1000,
    reward_threshold=-110.0,
)
mdp1 = ContinuousGymMDP("CustomMountainCar-v0", discount=0.999, timeLimit=1000)
mdp2 = ContinuousGymMDP("CustomMountainCar-v0", discount=0.999, timeLimit=1000)
assert isinstance(mdp1.env, CustomMountainCarEnv)
print("force", mdp1.env.force, "gravity", mdp2.env.gravity)
