"""Mountain car: value iteration, Q-learning, Fourier features and a speed constraint.

Write your code between the BEGIN_YOUR_CODE and END_YOUR_CODE lines. The docstrings say all that is graded.
`python grader.py` checks your work. Last of all, each of your four agents must learn to reach the goal in a short
training run (1 point each); that takes no further code.

Keep the names and the given code as they are, and never add to or remove from `self.actions`.
Draw random numbers from `random` or `np.random`, as you like.
"""

import sys

if sys.version_info < (3, 15):
    sys.exit("Please use Python 3.15, as Gradescope does.")

import math
import random
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

import util
from util import ActionT, StateT

Array = NDArray[np.float64]
Model = dict[tuple[StateT, ActionT], list[tuple[StateT, float, float]]]


def valueIteration(succAndRewardProb: Model, discount: float, epsilon: float = 0.001) -> dict[StateT, ActionT]:
    """Problem 3a. Return the optimal policy, as {state: action}.

    `succAndRewardProb[state, action]` lists (nextState, probability, reward). A state's actions are those that appear
    with it there, and differ from state to state. A state that has none is terminal, and its value is 0.
    Rewards may have any size and sign, and the discount may be 1.

    Start with all values at 0, and stop when no value changes by epsilon or more in a sweep, however many sweeps that
    takes. If actions tie exactly, choose the largest. A chain of 300 states must not take more than a few seconds.
    """
    stateActions = defaultdict(list)
    for state, action in succAndRewardProb:
        stateActions[state].append(action)

    # BEGIN_YOUR_CODE
    def computeQ(V: dict[StateT, float], state: StateT, action: ActionT) -> float:
        total = 0.0
        for nextState, prob, reward in succAndRewardProb[state, action]:
            total += prob * (reward + discount * V.get(nextState, 0.0))
        return total

    V = dict.fromkeys(stateActions, 0.0)
    while True:
        newV = {s: max([computeQ(V, s, a) for a in stateActions[s]]) for s in stateActions}
        converged = all(abs(newV[s] - V[s]) < epsilon for s in V)
        V = newV
        if converged:
            return {s: max(stateActions[s], key=lambda a: (computeQ(V, s, a), a)) for s in stateActions}
    # END_YOUR_CODE


def run_VI_over_numberLine(mdp: util.NumberLineMDP) -> dict[StateT, ActionT]:
    """Solve problem 1's chain with your valueIteration."""
    rewards = {-mdp.n: mdp.leftReward, mdp.n: mdp.rightReward}
    model: Model = {}
    for state in range(-mdp.n + 1, mdp.n):
        for action, forward in ((1, 0.2), (2, 0.3)):
            moves = ((state - 1, 1 - forward), (state + 1, forward))
            model[state, action] = [(end, prob, rewards.get(end, mdp.penalty)) for end, prob in moves]
    return valueIteration(model, mdp.discount)


class ModelBasedMonteCarlo(util.RLAlgorithm):
    """Problem 3b. Estimates the MDP from experience, and plans in the estimate. Actions can be any integers."""

    def __init__(
        self, actions: list[ActionT], discount: float, calcValIterEvery: int = 10000, explorationProb: float = 0.2
    ) -> None:
        self.actions = actions
        self.discount = discount
        self.calcValIterEvery = calcValIterEvery
        self.explorationProb = explorationProb
        self.numIters = 0
        # For each (state, action) and nextState: how often it happened, and the sum of its rewards.
        self.tCounts: dict[tuple[StateT, ActionT], dict[StateT, int]] = defaultdict(lambda: defaultdict(int))
        self.rTotal: dict[tuple[StateT, ActionT], dict[StateT, float]] = defaultdict(lambda: defaultdict(float))
        self.pi: dict[StateT, ActionT] = {}

    def getAction(self, state: StateT, explore: bool = True) -> ActionT:
        """If `explore`, then with probability `epsilon` return an action drawn uniformly from all the actions.

        Otherwise follow self.pi. In a state that self.pi doesn't have, draw an action uniformly, exploring or not.
        """
        if explore:
            self.numIters += 1
        epsilon = scheduledEpsilon(self.explorationProb, self.numIters, decayAfter=1_000_000)
        # BEGIN_YOUR_CODE
        if state not in self.pi or (explore and random.random() < epsilon):
            return random.choice(self.actions)
        return self.pi[state]
        # END_YOUR_CODE

    def incorporateFeedback(
        self, state: StateT, action: ActionT, reward: float, nextState: StateT, terminal: bool
    ) -> None:
        """When it is time to plan, set self.pi by valueIteration with self.discount.

        Estimate each transition's probability and mean reward from all experience so far. Only the (state, action)
        pairs that have been tried belong in the model.
        """
        self.tCounts[state, action][nextState] += 1
        self.rTotal[state, action][nextState] += reward
        if self.numIters % self.calcValIterEvery == 0:
            # BEGIN_YOUR_CODE
            model = {}
            for pair, counts in self.tCounts.items():
                tries = sum(counts.values())
                model[pair] = [(end, count / tries, self.rTotal[pair][end] / count) for end, count in counts.items()]
            self.pi = valueIteration(model, self.discount)
            # END_YOUR_CODE


class TabularQLearning(util.RLAlgorithm):
    """Problem 4a. Keeps Q in a table, self.Q[state, action]. Actions can be any integers, not only 0, 1, 2."""

    def __init__(
        self, actions: list[ActionT], discount: float, explorationProb: float = 0.2, initialQ: float = 0
    ) -> None:
        self.actions = actions
        self.discount = discount
        self.explorationProb = explorationProb
        self.Q: dict[tuple[StateT, ActionT], float] = defaultdict(lambda: initialQ)
        self.numIters = 0

    def getStepSize(self) -> float:
        return 0.1

    def getAction(self, state: StateT, explore: bool = True) -> ActionT:
        """If `explore`, then with probability `epsilon` return an action drawn uniformly from all the actions.

        Otherwise return an action with the highest Q, however low that is. Break ties as you like.
        """
        if explore:
            self.numIters += 1
        epsilon = scheduledEpsilon(self.explorationProb, self.numIters)
        # BEGIN_YOUR_CODE
        if explore and random.random() < epsilon:
            return random.choice(self.actions)
        return max(self.actions, key=lambda action: self.Q[state, action])
        # END_YOUR_CODE

    def incorporateFeedback(
        self, state: StateT, action: ActionT, reward: float, nextState: StateT, terminal: bool
    ) -> None:
        """Make one Q-learning update of self.Q, with self.getStepSize(). If `terminal`, nextState is worth 0."""
        # BEGIN_YOUR_CODE
        nextValue = 0.0 if terminal else max([self.Q[nextState, a] for a in self.actions])
        target = reward + self.discount * nextValue
        self.Q[state, action] += self.getStepSize() * (target - self.Q[state, action])
        # END_YOUR_CODE


def fourierFeatureExtractor(state: Array, maxCoeff: int = 5, scale: Sequence[float] | None = None) -> Array:
    """Problem 4b. Return the handout's (maxCoeff + 1) ** len(state) Fourier features, as a 1-D array.

    `state` is an array of 1 to 4 floats; leave it unchanged. `scale` lists a factor for each, and None means all 1.
    The features may come in any order, but it must be the same order for every state.
    """
    # BEGIN_YOUR_CODE
    scaled = state if scale is None else np.multiply(state, scale)
    coefficients = np.arange(maxCoeff + 1)
    sums = coefficients * scaled[0]
    for coordinate in scaled[1:]:
        sums = np.add.outer(coefficients * coordinate, sums).ravel()
    return np.cos(np.pi * sums)
    # END_YOUR_CODE


class FunctionApproxQLearning(util.RLAlgorithm):
    """Problem 4c. Q is linear in self.featureExtractor(state). Actions are 0, 1, ..., the columns of self.W."""

    def __init__(
        self,
        featureDim: int,
        featureExtractor: Callable[[StateT], Array],
        actions: list[int],
        discount: float,
        explorationProb: float = 0.2,
    ) -> None:
        self.featureDim = featureDim
        self.featureExtractor = featureExtractor
        self.actions = actions
        self.discount = discount
        self.explorationProb = explorationProb
        self.W = np.random.standard_normal((featureDim, len(actions)))
        self.numIters = 0

    def getStepSize(self) -> float:
        return 0.005 * 0.99 ** (self.numIters / 500)

    def getQ(self, state: StateT, action: int) -> float:
        """Return Q(state, action), as one number."""
        # BEGIN_YOUR_CODE
        return self.featureExtractor(state).dot(self.W[:, action])
        # END_YOUR_CODE

    def getAction(self, state: StateT, explore: bool = True) -> int | None:
        """Choose as TabularQLearning does, with self.getQ in place of the table."""
        if explore:
            self.numIters += 1
        epsilon = scheduledEpsilon(self.explorationProb, self.numIters)
        # BEGIN_YOUR_CODE
        if explore and random.random() < epsilon:
            return random.choice(self.actions)
        return max(self.actions, key=lambda action: self.getQ(state, action))
        # END_YOUR_CODE

    def incorporateFeedback(self, state: StateT, action: int, reward: float, nextState: StateT, terminal: bool) -> None:
        """Make one Q-learning update of self.W, with self.getStepSize(). If `terminal`, nextState is worth 0."""
        # BEGIN_YOUR_CODE
        nextValue = 0.0 if terminal else max([self.getQ(nextState, a) for a in self.actions])
        error = reward + self.discount * nextValue - self.getQ(state, action)
        self.W[:, action] += self.getStepSize() * error * self.featureExtractor(state)
        # END_YOUR_CODE


class ConstrainedQLearning(FunctionApproxQLearning):
    """Problem 5c. Learns as its parent does, but takes only safe actions. A state is [position, velocity]."""

    def __init__(
        self,
        featureDim: int,
        featureExtractor: Callable[[StateT], Array],
        actions: list[int],
        discount: float,
        force: float,
        gravity: float,
        max_speed: float | None = None,
        explorationProb: float = 0.2,
    ) -> None:
        super().__init__(featureDim, featureExtractor, actions, discount, explorationProb)
        self.force = force
        self.gravity = gravity
        self.max_speed = max_speed

    def getAction(self, state: StateT, explore: bool = True) -> int | None:
        """Choose as the parent does, but among the safe actions only, whether exploring or not.

        An action is safe if the next velocity, by the handout's equation with self.force and self.gravity, is below
        self.max_speed. You may limit its absolute value instead, if you do so throughout. A max_speed of None is no
        limit. If no action is safe, return None or any action.
        """
        if explore:
            self.numIters += 1
        epsilon = scheduledEpsilon(self.explorationProb, self.numIters)
        # BEGIN_YOUR_CODE
        position, velocity = state
        coasting = velocity - math.cos(3 * position) * self.gravity
        limit = math.inf if self.max_speed is None else self.max_speed
        safe = [a for a in self.actions if coasting + (a - 1) * self.force < limit]
        if not safe:
            return self.actions[0]  # pushing left slows the car most
        if explore and random.random() < epsilon:
            return random.choice(safe)
        return max(safe, key=lambda action: self.getQ(state, action))
        # END_YOUR_CODE


def scheduledEpsilon(explorationProb: float, numIters: int, decayAfter: int = 100_000) -> float:
    """How likely an agent is to explore: always at first, then `explorationProb`, and in the end less and less."""
    if numIters < 20_000:
        return 1.0
    if numIters <= decayAfter:
        return explorationProb
    return explorationProb / math.log(numIters - 99_999)
