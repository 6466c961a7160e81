"""The MDPs, the interface of an agent, and the loop that lets one play the other."""

import itertools
import random
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

import custom_mountain_car as car

StateT = Any  # an int, a tuple of ints, or an array
ActionT = Any
CAR_ID = "CustomMountainCar-v0"


class MDP(ABC):
    """An MDP that can be played, though its transition probabilities can't be read."""

    def __init__(self, actions: list[ActionT], discount: float, timeLimit: int | None) -> None:
        self._actions, self._discount, self._timeLimit = actions, discount, timeLimit

    @abstractmethod
    def startState(self) -> StateT:
        """Begin an episode."""

    @abstractmethod
    def transition(self, action: ActionT) -> tuple[StateT, float, bool]:
        """Take a step from the current state, and return (nextState, reward, terminal)."""

    @property
    def actions(self) -> list[ActionT]:
        return self._actions

    @property
    def discount(self) -> float:
        return self._discount

    @property
    def timeLimit(self) -> int | None:
        """The most steps in an episode, or None for no limit."""
        return self._timeLimit


class NumberLineMDP(MDP):
    """Problem 1's chain from -n to n. Action 1 moves forward with probability 0.2, action 2 with 0.3; else back."""

    def __init__(self, leftReward: float = 10, rightReward: float = 50, penalty: float = -5, n: int = 2) -> None:
        super().__init__([1, 2], 1.0, None)
        self.leftReward, self.rightReward, self.penalty, self.n = leftReward, rightReward, penalty, n
        self.state = 0

    def startState(self) -> int:
        self.state = 0
        return self.state

    def transition(self, action: int) -> tuple[int, float, bool]:
        self.state += 1 if random.random() < {1: 0.2, 2: 0.3}[action] else -1
        reward = {-self.n: self.leftReward, self.n: self.rightReward}.get(self.state, self.penalty)
        return self.state, reward, abs(self.state) == self.n


class GymMDP(MDP):
    """The mountain car with the Gymnasium id `env`. `max_speed` replaces its speed cap of 0.07.

    A step's reward is -(0.6 - position) - (0.07 - |velocity|), whatever the cap. There is no bonus at the goal:
    reaching it simply ends the losses.
    """

    def __init__(
        self, env: str, max_speed: float | None = None, discount: float = 0.99, timeLimit: int | None = None
    ) -> None:
        super().__init__(list(car.ACTIONS), discount, timeLimit)
        self.env: Any = car.CustomMountainCarEnv() if env == CAR_ID else gym.make(env).unwrapped
        if max_speed is not None:
            self.env.max_speed = max_speed

    def startState(self) -> StateT:
        return self.startFrom(random.uniform(*car.START_POSITIONS), 0.0)

    def startFrom(self, position: float, velocity: float) -> StateT:
        self.env.state = position, velocity
        return self.observe(position, velocity, False)

    def transition(self, action: ActionT) -> tuple[StateT, float, bool]:
        if action not in car.ACTIONS:
            raise ValueError(f"The action must be 0, 1 or 2, not {action!r}.")
        env = self.env
        position, velocity = env.state
        position, velocity, terminal = car.move(position, velocity, int(action), env.max_speed, env.goal_velocity)
        env.state = position, velocity
        reward = -(car.MAX_POSITION - position) - (car.MAX_SPEED - abs(velocity))
        return self.observe(position, velocity, terminal), reward, terminal

    def observe(self, position: float, velocity: float, terminal: bool) -> StateT:
        return np.array((position, velocity))


class ContinuousGymMDP(GymMDP):
    """States are the arrays [position, velocity]."""


class DiscreteGymMDP(GymMDP):
    """States are tuples (position's bin, velocity's bin). The goal has a position bin of its own."""

    def __init__(
        self,
        env: str,
        feature_bins: int | Sequence[int] = 10,
        low: Sequence[float] | None = None,
        high: Sequence[float] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(env, **options)
        self.low = (car.MIN_POSITION, -car.MAX_SPEED) if low is None else low
        self.high = (car.MAX_POSITION, car.MAX_SPEED) if high is None else high
        self.bins = create_bins(self.low, self.high, feature_bins)

    def observe(self, position: float, velocity: float, terminal: bool) -> tuple[int, ...]:
        if terminal:  # or a model would take the goal for a state that the car can leave
            return len(self.bins[0]) + 1, 0
        return discretize((position, velocity), self.bins)


def create_bins(low: Sequence[float], high: Sequence[float], num_bins: int | Sequence[int]) -> list[list[float]]:
    """For each dimension, the edges of equal bins from low to high."""
    counts = np.broadcast_to(num_bins, len(low))
    return [np.linspace(first, last, count + 1).tolist() for first, last, count in zip(low, high, counts, strict=True)]


def discretize(x: Sequence[float], bins: Sequence[Sequence[float]]) -> tuple[int, ...]:
    """The bin of each coordinate, numbered as by np.digitize."""
    return tuple(map(bisect_right, bins, x, strict=False))


class RLAlgorithm:
    """An agent. `simulate` asks it for an action, takes the step, and tells it what happened."""

    def getAction(self, state: StateT, explore: bool = True) -> ActionT:
        raise NotImplementedError

    def incorporateFeedback(
        self, state: StateT, action: ActionT, reward: float, nextState: StateT, terminal: bool
    ) -> None:
        """An agent that doesn't learn ignores this."""


class FixedRLAlgorithm(RLAlgorithm):
    """Follows the policy `pi`. It acts at random where `pi` is silent, and sometimes while exploring."""

    def __init__(self, pi: dict[StateT, ActionT], actions: list[ActionT], explorationProb: float = 0.2) -> None:
        self.pi, self.actions, self.explorationProb = pi, actions, explorationProb

    def getAction(self, state: StateT, explore: bool = True) -> ActionT:
        fallback = random.choice(self.actions)
        return self.pi.get(state, fallback) if random.random() >= explore * self.explorationProb else fallback


class RandomAgent(RLAlgorithm):
    def __init__(self, actions: list[ActionT]) -> None:
        self.actions = actions

    def getAction(self, state: StateT, explore: bool = True) -> ActionT:
        return random.choice(self.actions)


def polynomialFeatureExtractor(
    state: ArrayLike, degree: int = 3, scale: ArrayLike | None = None
) -> NDArray[np.float64]:
    """Every product of powers 0..degree of the scaled coordinates: (degree + 1) ** len(state) features."""
    features = np.ones(1)
    for coordinate in np.asarray(state) * np.asarray(1.0 if scale is None else scale):
        # A column times a row is broadcast to a table of all the products.
        features = (features[:, None] * coordinate ** np.arange(degree + 1)).ravel()
    return features


def play(mdp: MDP, rl: RLAlgorithm, train: bool, start: StateT = None) -> Iterator[tuple[ActionT, float, bool]]:
    """One episode, as (action, reward, terminal) for each step. An action of None ends it."""
    state = mdp.startState() if start is None else start
    for _ in itertools.count() if mdp.timeLimit is None else range(mdp.timeLimit):
        action = rl.getAction(state, explore=train)
        if action is None:
            return
        nextState, reward, terminal = mdp.transition(action)
        if train:
            rl.incorporateFeedback(state, action, reward, nextState, terminal)
        yield action, reward, terminal
        if terminal:
            return
        state = nextState


def discounted_sum(rewards: Sequence[float], discount: float) -> float:
    return float(np.dot(rewards, discount ** np.arange(len(rewards))))


def simulate(
    mdp: MDP, rl: RLAlgorithm, numTrials: int = 10, train: bool = True, verbose: bool = False, demo: bool = False
) -> list[float]:
    """Play `numTrials` episodes, and return their discounted returns. `demo` shows a mountain car in a window."""
    screen = mdp.env if demo and isinstance(mdp, GymMDP) else None
    returns = []
    for trial in range(numTrials):
        rewards = []
        for _, reward, _ in play(mdp, rl, train):
            rewards.append(reward)
            if screen:
                screen.render_mode = "human"
                screen.render()
        returns.append(discounted_sum(rewards, mdp.discount))
        if verbose:
            print(f"Episode {trial}: return {returns[-1]:.2f} in {len(rewards)} steps")
    return returns


def sample_RL_trajectory(mdp: MDP, rl: RLAlgorithm, train: bool = True) -> list[ActionT]:
    """Play one episode, and return its actions."""
    return [action for action, _, _ in play(mdp, rl, train)]


def remembered(extractor: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A linear agent asks for the features of the same two states about eight times a step. Compute them once."""
    recent: dict[bytes, Any] = {}

    def features(state: Any) -> Any:
        key = np.asarray(state).tobytes()
        if (found := recent.get(key)) is None:
            if len(recent) > 500:
                recent.clear()
            found = recent[key] = extractor(state)
        return found.copy()  # the agent may change its copy

    return features
