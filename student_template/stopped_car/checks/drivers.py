"""Loops that run beside the student's code."""

import copy
import functools
import math
import random
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder import Misuse, StandIn, Student, driver
from checks.script import Rehearsal
from fourierbasis import FourierBasis
from stoppedcar import StoppedCar, advance, observe

Floats = NDArray[np.float64]
RANGES = StoppedCar().obs_ranges


def basis_for(theta: Floats) -> FourierBasis:
    return _basis(math.isqrt(theta.shape[1]) - 1)


@functools.cache
def _basis(order: int) -> FourierBasis:
    return FourierBasis(RANGES, order)


class _RecallingBasis(FourierBasis):
    """An update encodes the states of its episode again, so their features wait here for it."""

    waiting: dict[bytes, Floats]

    def encode(self, state: Any) -> Floats:
        features = self.waiting.pop(state.tobytes(), None) if type(state) is np.ndarray else None
        return super().encode(state) if features is None else features


def _policy(module: ModuleType, theta: Floats, basis: FourierBasis | None = None) -> Any:
    policy = module.LinearSoftmax(basis or basis_for(theta), len(theta))
    policy.theta = theta.copy()
    return policy


@driver
def call_method(module: ModuleType, theta: Floats, method: str, *args: Any) -> tuple[Any, Any]:
    """What a policy's method returns, and theta afterwards."""
    policy = _policy(module, theta)
    return getattr(policy, method)(*args), policy.theta


@driver
def nudged_probabilities(module: ModuleType, theta: Floats, x: Floats, step: float) -> Any:
    """The probabilities with each weight in turn moved up, and then with each moved down."""
    policy, results = _policy(module, theta), []
    for nudge in (step, -step):
        for index in np.ndindex(theta.shape):
            policy.theta = theta.copy()
            policy.theta[index] += nudge
            results.append(np.array(policy.get_action_probabilities(x.copy())))
    return np.array(results)


@driver
def thetas_after(module: ModuleType, theta: Floats, runs: Sequence[Any], alpha: float, gamma: float) -> list[Any]:
    """Each run is a list of (states, actions, rewards), with which a new policy is updated in turn."""
    thetas = []
    for episodes in runs:
        policy = _policy(module, theta)
        for states, actions, rewards in episodes:
            arrays = [np.array(state) for state in states]
            module.update_policy(policy, arrays, list(actions), list(rewards), alpha, gamma)
        thetas.append(copy.copy(policy.theta))
    return thetas


@driver
def returns_of(module: ModuleType, rewards: list[float], gamma: float) -> Any:
    return module.compute_sum_of_discounted_rewards(rewards, gamma)


@driver
def rehearse(module: ModuleType, scores: dict[Any, float], first: float, step: float) -> tuple[Any, list[Any], str]:
    """The setting that the script ends up using, all that it tried, and what stopped it."""
    # First without the student's update, so that one which never ends doesn't hide the setting.
    for learns in (False, True):
        rehearsal = Rehearsal(lambda index, setting: scores.get(setting, first + step * index), learns=learns)
        final = rehearsal.run(module)
        if rehearsal.is_plain:
            break
    return final, list(rehearsal.scores)[:1000], rehearsal.problem


@driver
def lifetime(
    module: ModuleType, order: int, alpha: float, gamma: float, starts: Any, seed: int, swapped: bool, stride: int
) -> tuple[bytes, Any]:
    """Learn from each start in turn. Returns every action taken, and theta at first, every `stride`, and last."""
    basis, uniform, taken = _basis(order), random.Random(seed).random, bytearray()
    recalling = _RecallingBasis(RANGES, order)
    recalling.waiting = waiting = {}
    policy = _policy(module, np.zeros((2, basis.getNumFeatures())), recalling)
    thetas = [np.array(policy.theta)]
    for episode, (position, velocity) in enumerate(starts, 1):
        states, actions, rewards, done = [], [], [], False
        while not done:
            state = observe(position, velocity)
            features = waiting[state.tobytes()] = basis.encode(state)
            action = int(uniform() >= _chance_of_first(policy.get_action_probabilities(features.copy()), episode))
            position, velocity, reward, done = advance(position, velocity, action ^ swapped)
            states.append(state)
            actions.append(action)
            rewards.append(reward)
        taken.extend(actions)
        module.update_policy(policy, states, actions, rewards, alpha, gamma)
        waiting.clear()
        if episode % stride == 0 or episode == len(starts):
            thetas.append(np.array(policy.theta))
    return bytes(taken), np.array(thetas)


def _chance_of_first(probabilities: Any, episode: int) -> float:
    try:
        first, second = probabilities.tolist() if isinstance(probabilities, np.ndarray) else probabilities
        if first >= 0 and second >= 0 and abs(first + second - 1) < 1e-4:
            return first
    except TypeError, ValueError:
        pass
    advice = " If the weights grew too large, try a smaller alpha." if episode > 1 else ""
    raise Misuse(
        f"In episode {episode}, get_action_probabilities returned {probabilities!r:.200}, "
        f"which is not a distribution over the two actions.{advice}"
    )


def _method_stand_in(method: str) -> StandIn:
    def question(policy: Any, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        return policy.theta, *args, *(kwargs[name] for name in ("x", "state", "action") if name in kwargs)

    def answer(reference: Student, theta: Floats, *args: Any) -> Any:
        return call_method(reference, theta, method, *args)[0]

    return StandIn(question, answer)


STAND_INS = {
    f"LinearSoftmax.{method}": _method_stand_in(method)
    for method in ("get_action_probabilities", "gradient_logprob", "gradient_prob")
} | {
    "compute_sum_of_discounted_rewards": StandIn(
        lambda rewards, gamma: (rewards, gamma),
        lambda reference, rewards, gamma: reference.compute_sum_of_discounted_rewards(rewards, gamma),
    )
}
