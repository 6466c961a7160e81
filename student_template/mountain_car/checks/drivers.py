"""Loops that run beside the student's code."""

import functools
import inspect
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from types import ModuleType
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

import custom_mountain_car as car
import util
from autograder import Misuse, StandIn, Student, driver

Floats = NDArray[np.float64]
Transition = tuple[Any, int, float, Any, bool]
MODEL_BASED, TABULAR = "ModelBasedMonteCarlo", "TabularQLearning"
LINEAR, CONSTRAINED = "FunctionApproxQLearning", "ConstrainedQLearning"
SEEN, UNSEEN = (3, 4), (7, 2)


@dataclass
class Situation:
    """An agent whose actions have the given Q-values in one state. The model-based agent's policy has the best."""

    agent: str
    values: dict[int, float]
    explorationProb: float
    numIters: int
    explore: bool
    state: tuple[float, float] = SEEN
    physics: tuple[float, float, float | None] = (car.FORCE, car.GRAVITY, 10_000.0)  # force, gravity, max_speed


def _checked(action: Any, actions: Sequence[int], agent: str) -> int | None:
    if type(action) is int and action in actions:
        return action
    if action is None or (isinstance(action, int | np.integer | float) and action in actions):
        return None if action is None else int(action)
    raise Misuse(f"{agent}.getAction should return one of the actions {list(actions)}, but returned {action!r:.200}.")


def _extractor(features: Callable[[Any], Floats]) -> Callable[..., Floats]:
    def featureExtractor(state: Any, *others: Any, **named: Any) -> Floats:
        if others or named or not hasattr(state, "__len__"):
            given = "more than that" if others or named else repr(state)[:80]
            raise Misuse(f"self.featureExtractor takes only a state, but your code gave it {given}.")
        return features(state)

    return featureExtractor


def _own_names(function: Any, *given: str) -> dict[str, str]:
    """What a function calls the blank file's parameters, which a student may have renamed."""
    return _names_in(getattr(function, "__func__", function), hasattr(function, "__func__"), given)


@functools.lru_cache(16)
def _names_in(function: Any, is_method: bool, given: tuple[str, ...]) -> dict[str, str]:
    parameters = dict(list(inspect.signature(function).parameters.items())[is_method:])
    own = [name for name, parameter in parameters.items() if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
    renamed = {old: new for old, new in zip(given, own, strict=False) if old not in parameters and new not in given}
    return {name: renamed.get(name, name) for name in given}


def _explore(agent: Any, flag: bool) -> dict[str, bool]:
    return {_own_names(agent.getAction, "state", "explore")["explore"]: flag}


def _expect_same_actions(agent: Any, actions: list[int], method: str) -> None:
    """Their order doesn't matter."""
    if sorted(now := list(getattr(agent, "actions", actions))) != sorted(actions):
        raise Misuse(f"self.actions was changed from {actions} to {now} by {method}. Every later step needs them all.")


@driver
def count_actions(module: ModuleType, asked: list[tuple[Situation, int]]) -> list[Counter[int | None]]:
    """What getAction chooses in each situation, in so many calls."""
    return [_choices(module, case, draws) for case, draws in asked]


def _choices(module: ModuleType, case: Situation, draws: int) -> Counter[int | None]:
    actions, values, new = list(case.values), list(case.values.values()), getattr(module, case.agent)
    state: Any = case.state
    if case.agent == MODEL_BASED:
        agent = new(actions, 0.9, 10_000, case.explorationProb)
        agent.pi = {SEEN: actions[values.index(max(values))]}
    elif case.agent == TABULAR:
        agent = new(actions, 0.9, case.explorationProb)
        agent.Q.update({(SEEN, action): value for action, value in case.values.items() if value})
    else:
        physics = case.physics if case.agent == CONSTRAINED else ()
        features = np.array([2.0, -1.0])
        agent = new(2, _extractor(lambda state: features.copy()), actions, 0.9, *physics, case.explorationProb)
        decoys = 64.0 * np.arange(len(actions))  # they cancel in Q, and mislead code that ignores the features
        agent.W, state = np.array([(values + decoys) / 2, decoys]), np.array(state, float)
    explore, allowed, chosen = _explore(agent, case.explore), list(case.values), []
    for _ in range(draws):
        agent.numIters = case.numIters
        chosen.append(_checked(agent.getAction(state, **explore), allowed, case.agent))
    _expect_same_actions(agent, allowed, "getAction")
    if case.explore and agent.numIters != case.numIters + 1:
        change = f"from {case.numIters:,} to {agent.numIters!r:.20}"
        raise Misuse(f"The given lines count each exploring step in self.numIters, but one call took it {change}.")
    return Counter(chosen)


@driver
def iterate(module: ModuleType, *arguments: Any) -> Any:
    """Through a driver, so that code which changes the model leaves the check's own as it was."""
    return module.valueIteration(*arguments)


@driver
def plan(module: ModuleType, actions: list[int], discount: float, rounds: Sequence[Sequence[Transition]]) -> Any:
    """The model-based agent's policy, when it has planned at the end of each round of experience."""
    agent = module.ModelBasedMonteCarlo(list(actions), discount, len(rounds[0]))
    for count, transition in enumerate((transition for experience in rounds for transition in experience), 1):
        agent.numIters = count
        agent.incorporateFeedback(*transition)
    _expect_same_actions(agent, actions, "incorporateFeedback")
    return agent.pi


@driver
def model_planned_in(module: ModuleType, actions: list[int], discount: float, rounds: Any) -> Any:
    """The last model and discount that the agent gave valueIteration."""
    given: list[Any] = [None]
    usual = module.valueIteration

    def valueIteration(succAndRewardProb: Any, discount: float, epsilon: float = 0.001) -> dict[Any, int]:
        given.append((dict(succAndRewardProb), discount))
        return {}

    vars(module)["valueIteration"] = valueIteration
    try:
        plan(cast(Student, module), actions, discount, rounds)
    finally:
        vars(module)["valueIteration"] = usual
    return given[-1]


@dataclass
class Experience:
    """Transitions between the states 0, 1, 2. `weights` is W, or for the tabular agent Q with a row for each state."""

    agent: str
    actions: list[int]
    discount: float
    numIters: int
    features: Floats  # a row for each state
    weights: Floats
    transitions: list[Transition]


def _linear_agent(module: ModuleType, features: Floats, weights: Floats, discount: float) -> Any:
    dimensions, actions = weights.shape
    extractor = _extractor(lambda state: features[int(state[0])].copy())
    agent = module.FunctionApproxQLearning(dimensions, extractor, list(range(actions)), discount)
    agent.W = weights.copy()
    return agent


@driver
def q_value(module: ModuleType, features: Floats, weights: Floats, state: int, action: int) -> Any:
    return _linear_agent(module, features, weights, 0.9).getQ(np.array([float(state)]), action)


@driver
def weights_after_each(module: ModuleType, case: Experience) -> list[Any]:
    tabular = case.agent == TABULAR
    if tabular:
        agent = module.TabularQLearning(list(case.actions), case.discount)
        keys = [[(state, action) for action in case.actions] for state in range(len(case.weights))]
        # Zeros are left out, as for pairs never visited.
        agent.Q.update({keys[row][column]: float(q) for (row, column), q in np.ndenumerate(case.weights) if q})
    else:
        agent = _linear_agent(module, case.features, case.weights, case.discount)
    snapshots = []
    for state, action, reward, nextState, terminal in case.transitions:
        agent.numIters = case.numIters
        if not tabular:
            state, nextState = np.array([float(state)]), np.array([float(nextState)])
        agent.incorporateFeedback(state, action, reward, nextState, terminal)
        snapshots.append(np.array([[agent.Q.get(key, 0.0) for key in row] for row in keys] if tabular else agent.W))
    _expect_same_actions(agent, case.actions, "incorporateFeedback")
    return snapshots


@driver
def fourier_features(module: ModuleType, /, states: Floats, **options: Any) -> list[Any]:
    names, results = _own_names(module.fourierFeatureExtractor, "state", "maxCoeff", "scale"), []
    options = {names[name]: value for name, value in options.items()}
    for row in states:
        results.append(module.fourierFeatureExtractor(state := row.copy(), **options))
        if state.tolist() != row.tolist():
            raise Misuse(f"fourierFeatureExtractor changed the caller's state from {row} to {state}.")
    return results


# Training from anywhere, with each action held, learns the task in a fraction of a second.
HOLD, DISCOUNT, GRID, EVALUATION_STEPS = 12, 0.95, 6, 200
LOOKS = 20  # at how it drives
TRAINING_LIMIT = 0.072  # some action is always safe, so no agent has to answer None
LOW, HIGH = (car.MIN_POSITION, -car.MAX_SPEED), (car.MAX_POSITION, car.MAX_SPEED)
RECIPES = {  # bins, decisions, episode length, reward
    MODEL_BASED: (10, 10_000, 5, -1.0),
    TABULAR: (10, 40_000, 50, -1.0),
    LINEAR: (None, 20_000, 25, -100.0),
    CONSTRAINED: (None, 20_000, 25, -100.0),
}


def _bilinear(state: Floats) -> Floats:
    position, velocity = state.tolist()
    row, down = divmod(min((position - LOW[0]) / (HIGH[0] - LOW[0]), 1 - 1e-9) * (GRID - 1), 1)
    column, across = divmod(min((velocity - LOW[1]) / (HIGH[1] - LOW[1]), 1 - 1e-9) * (GRID - 1), 1)
    features, corner = np.zeros(GRID * GRID), int(row * GRID + column)
    features[corner], features[corner + 1] = 8 * (1 - down) * (1 - across), 8 * (1 - down) * across
    features[corner + GRID], features[corner + GRID + 1] = 8 * down * (1 - across), 8 * down * across
    return features


def _learner(module: ModuleType, name: str) -> tuple[Any, Callable[[float, float, bool], Any]]:
    """An agent that always explores, and how it sees the car."""
    new, actions, (bin_count, decisions, _, _) = getattr(module, name), list(car.ACTIONS), RECIPES[name]
    if bin_count:
        agent = new(actions, DISCOUNT, decisions // 2, 1.0) if name == MODEL_BASED else new(actions, DISCOUNT, 1.0)
        return agent, util.DiscreteGymMDP(util.CAR_ID, bin_count).observe
    physics = (car.FORCE, car.GRAVITY, TRAINING_LIMIT) if name == CONSTRAINED else ()
    agent = new(GRID * GRID, util.remembered(_bilinear), actions, DISCOUNT, *physics, 1.0)
    return agent, util.ContinuousGymMDP(util.CAR_ID).observe


@driver
def train_and_drive(module: ModuleType, name: str, starts: list[float], seed: int, pushes: list[int]) -> list[bytes]:
    """Train one agent, whose action `a` does `pushes[a]`, until it reaches the goal from every start or its
    decisions are spent. Return its greedy pushes from each start."""
    agent, observe = _learner(module, name)
    _, decisions, episode_length, reward = RECIPES[name]
    uniform, move = random.Random(seed).uniform, car.move
    exploring, greedy = _explore(agent, True), _explore(agent, False)

    def choose(state: Any, explore: dict[str, bool]) -> int:
        action = _checked(agent.getAction(state, **explore), car.ACTIONS, name)
        return car.COAST if action is None else action

    def drive(position: float) -> tuple[bytes, bool]:
        velocity, done, taken = 0.0, False, bytearray()
        while not done and len(taken) < EVALUATION_STEPS:
            taken.append(pushes[choose(observe(position, velocity, False), greedy)])
            position, velocity, done = move(position, velocity, taken[-1])
        return bytes(taken), done

    remaining, done = 0, True
    for decision in range(1, decisions + 1):
        if done or not remaining:
            position, velocity = uniform(car.MIN_POSITION, car.GOAL_POSITION), uniform(LOW[1], HIGH[1])
            state, remaining = observe(position, velocity, False), episode_length
        action = choose(state, exploring)
        for _ in range(HOLD):
            position, velocity, done = move(position, velocity, pushes[action])
            if done:
                break
        nextState = observe(position, velocity, done)
        agent.incorporateFeedback(state, action, reward, nextState, done)
        state, remaining = nextState, remaining - 1
        if decision % (decisions // LOOKS) == 0 and decision < decisions:
            runs = [taken for taken, _ in takewhile(lambda run: run[1], map(drive, starts))]
            if len(runs) == len(starts):
                return runs
    return [drive(position)[0] for position in starts]


STAND_INS = {
    "valueIteration": StandIn(
        lambda succAndRewardProb, discount, epsilon=0.001: (succAndRewardProb, discount, epsilon),
        lambda reference, *arguments: reference.valueIteration(*arguments),
    ),
    "FunctionApproxQLearning.getQ": StandIn(
        lambda agent, state, action: (np.array([agent.featureExtractor(state)]), agent.W, 0, action), q_value
    ),
}
