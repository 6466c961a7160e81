"""What diagnosis observes, by the prefix of the failed check. All right solutions must look alike here."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from autograder import Probe, Student, as_numbers, expect_items
from checks import drivers
from checks import properties as ask
from checks.cases import Decision, Episode, Rewards
from checks.setting import rehearse


def _decision(index: int, rng: Generator) -> Decision:
    """The first is the plainest, so that code which only works there is seen to work."""
    actions, features = [(2, 1), (2, 4), (3, 4), (4, 4), (3, 9), (5, 4)][index]
    return Decision(rng.uniform(-1, 1, (actions, features)), rng.uniform(0, 10, 2), index % actions)


def _flat(value: Any) -> list[float]:
    array = as_numbers(value, "the result")
    return [array.ndim, *array.shape, *array.ravel()]


def _method(name: str, piece: int | None = None) -> Probe:
    """Of all that a method returns, or of one piece of its pair."""

    def observe(student: Student, index: int, rng: Generator) -> list[float]:
        case = _decision(index, rng)
        args = [case.x] if name == "get_action_probabilities" else [case.state, case.action]
        result, theta = expect_items(drivers.call_method(student, case.theta, name, *args), 2, name)
        pieces = result if name == "gradient_logprob" and isinstance(result, tuple | list) else [result]
        return [number for array in (*(pieces if piece is None else [pieces[piece]]), theta) for number in _flat(array)]

    return Probe(observe)


def _returns(student: Student, index: int, rng: Generator) -> list[float]:
    rewards = (rng.uniform(-3, 3, index + 2) * (np.arange(index + 2) != 2)).tolist()
    gamma = (0.5, 0.9, 0.0, 0.7, 0.0, 0.3)[index]
    return _flat(student.compute_sum_of_discounted_rewards(rewards, gamma))


def _episode(index: int, rng: Generator) -> Episode:
    steps = index + 2
    returns = rng.uniform(-3, 3, steps)
    returns[0] = 0.5 * returns[1] if index % 2 else returns[0]  # a first reward of 0
    states = [(distance, velocity) for distance, velocity in rng.uniform(0, 10, (steps, 2)).tolist()]
    actions = rng.integers(2, size=steps).tolist()
    return Episode(rng.uniform(-1, 1, (2, 4)), states, actions, Rewards(returns.tolist(), 0.5), 1e-7)


def _direction(student: Student, index: int, rng: Generator) -> Any:
    case = _episode(index, rng)
    change = ask.change(student, case)
    # Where alpha is left out the change isn't small, and depends on the order of the steps.
    if np.abs(change).max() < 1e-3:
        return change / case.alpha
    unpaid = ask.change(student, replace(case, payoff=Rewards([0.0] * len(case.actions), 0.5)))
    return "not scaled" if np.abs(unpaid).max() < 1e-3 else "moves unpaid"


def _order(student: Student, index: int, rng: Generator) -> str:
    case = _episode(index, rng)
    case = replace(case, alpha=0.5, payoff=replace(case.payoff, gamma=1.0))
    whole, forwards, backwards, summed = ask.order_of_steps(student, case)
    if np.allclose(whole, forwards) or np.allclose(whole, backwards):
        return "step by step"
    return "summed" if np.allclose(whole, summed) else "neither"


def _hyperparameters(student: Student, index: int, rng: Generator) -> list[bool]:
    order, alpha, _ = rehearse(student, {}).final
    return [order == 0, 0 < alpha * (order + 1) ** 2 < 0.005, alpha >= 1]


PROBES = {
    "softmax": _method("get_action_probabilities"),
    "logprob": _method("gradient_logprob"),
    "logprob-differences": _method("gradient_logprob", 0),
    "logprob-hidden": _method("gradient_logprob", 0),
    "logprob-value": _method("gradient_logprob", 1),
    "gradient": _method("gradient_prob"),
    "returns": Probe(_returns),
    "update": Probe(_direction, tolerance=1e-4),
    "update-order": Probe(_order),
    "learning": Probe(_hyperparameters, inputs=2),
}


def _lacks_only_the_step_size(student: Student, rng: Generator) -> bool:
    """One step moves theta by the reward times the gradient of pi, so there is no second mistake."""
    case = _decision(1, rng)
    episode = Episode(case.theta, [tuple(case.state)], [case.action], Rewards([2.0], 0.5), 1e-7)
    return np.allclose(ask.change(student, episode), 2 * ask.differences(ask.nudged(student, case)), atol=1e-3)


SIGNS = {"update-no-step-size": _lacks_only_the_step_size}
