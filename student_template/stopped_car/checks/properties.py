"""Ways to question a policy, which public and hidden checks share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from autograder import Failure, Floats, Student, as_numbers, expect_array, expect_close, expect_items, fail, show
from checks import drivers
from checks.cases import Decision, Episode, Rewards

STEP = 1e-3
CLOSE = {"rtol": 1e-3, "atol": 1e-3}  # for finite differences, and for logarithms of small probabilities
TINY_ALPHAS = (1e-6, 5e-7)
TWO_ACTIONS = Decision(np.array([[0.5, -1, 0.25, 1], [-0.5, 0, 1, 0.75]]), np.array([4.0, 2.5]), 1)


def call(student: Student, theta: Floats, method: str, *args: Any) -> Any:
    result, theta_afterwards = expect_items(drivers.call_method(student, theta, method, *args), 2, method)
    expect_close(theta_afterwards, theta, f"{method} must not change the weights, but afterwards theta", atol=1e-12)
    return result


def positive_results(student: Student, case: Decision) -> Floats:
    got = call(student, case.theta, "get_action_probabilities", case.x)
    array = expect_array(got, (len(case.theta),), "The result of get_action_probabilities")
    if (array <= 0).any():
        fail(f"The probabilities should be positive, but are {show(array)}.")
    return array


def probabilities(student: Student, case: Decision) -> Floats:
    array = positive_results(student, case)
    if abs(array.sum() - 1) > 1e-5:
        fail(f"The probabilities should sum to 1, but {show(array)} sums to {show(array.sum())}.")
    return array


def for_any_actions(case: Decision, expect: Callable[[Decision], None]) -> None:
    """Runs `expect`, and says so if it fails only with more than two actions."""

    def with_two() -> str:
        for action in (0, 1):
            expect(Decision(case.theta[:2], case.state, action))
            expect(replace(TWO_ACTIONS, action=action))
        return "This goes wrong only with more than two actions."

    try:
        expect(case)
    except Failure as failure:
        failure.detail = with_two
        raise


def expect_ratios(case: Decision, pi: Floats) -> None:
    for action in range(1, len(pi)):
        gap = sum((case.theta[action] - case.theta[0]) * case.x)
        what = f"With the probabilities pi = {show(pi)}, ln(pi[{action}] / pi[0])"
        expect_close(np.log(pi[action] / pi[0]), gap, what, atol=1e-4)


def nudged(student: Student, case: Decision) -> Floats:
    """The student's own pi(state, action) with each weight moved up ([0]) and down ([1])."""
    expect_ratios(case, probabilities(student, case))  # differences of a wrong softmax would prove nothing
    got = drivers.nudged_probabilities(student, case.theta, case.x, STEP)
    table = expect_array(got, (2 * case.theta.size, len(case.theta)), "The results of get_action_probabilities")
    return table[:, case.action].reshape(2, *case.theta.shape)


def differences(up_and_down: Floats) -> Floats:
    return (up_and_down[0] - up_and_down[1]) / (2 * STEP)


def _logprob_results(student: Student, case: Decision) -> Sequence[Any]:
    got = call(student, case.theta, "gradient_logprob", case.state, case.action)
    first, second = expect_items(got, 2, "The result of gradient_logprob, (dtheta, logp),")
    if isinstance(first, float) and isinstance(second, np.ndarray | list):
        fail("The two results of gradient_logprob are swapped: it should return (dtheta, logp).", cause="swapped")
    return first, second


def dtheta(student: Student, case: Decision) -> Floats:
    first = _logprob_results(student, case)[0]
    return expect_array(first, case.theta.shape, "dtheta, the first result of gradient_logprob,")


def logp(student: Student, case: Decision) -> float:
    return float(expect_array(_logprob_results(student, case)[1], (), "logp, the second result of gradient_logprob,"))


def expect_differences(student: Student, case: Decision, of_logarithm: bool, of_chosen: bool) -> None:
    got = dtheta(student, case) if of_logarithm else prob_gradient(student, case)
    values = nudged(student, case)
    expected = differences(np.log(values) if of_logarithm else values)
    for row in range(len(got)):
        if (row == case.action) == of_chosen:
            what = f"Row {row} of {'dtheta' if of_logarithm else 'the gradient'}"
            expect_close(got[row], expected[row], what, 1e-3, 1e-3 if of_logarithm else 1e-4)


def expect_returns(student: Student, case: Rewards) -> None:
    def returns(gamma: float) -> Any:
        rewards = np.array(case.rewards) if case.as_array else case.rewards
        return student.compute_sum_of_discounted_rewards(rewards, gamma)

    def unmoved() -> str:
        expect_close(returns(0.3), as_numbers(returns(0.8), ""), "")
        return "Your result doesn't change when gamma does." if any(case.rewards[1:]) else ""

    try:
        expect_close(returns(case.gamma), case.returns, "The list of returns")
    except Failure as failure:
        failure.detail = unmoved
        raise


def prob_gradient(student: Student, case: Decision) -> Floats:
    got = call(student, case.theta, "gradient_prob", case.state, case.action)
    return expect_array(got, case.theta.shape, "The result of gradient_prob")


def change(student: Student, case: Episode) -> Floats:
    """How update_policy moves theta for the case's episode."""
    return changes(student, case, [[case.steps]])[0]


def changes(student: Student, case: Episode, runs: list[list[Any]]) -> list[Floats]:
    """How each list of episodes would move the case's theta."""
    got = drivers.thetas_after(student, case.theta, runs, case.alpha, case.payoff.gamma)
    thetas = expect_items(got, len(runs), "The updates")
    return [expect_array(theta, case.theta.shape, "After update_policy, theta") - case.theta for theta in thetas]


def expect_direction(student: Student, case: Episode, expected: Floats) -> None:
    slack = 1e-3 * (1 + np.linalg.norm(case.payoff.returns))  # covers the second order in alpha
    expect_close(change(student, case) / case.alpha, expected, "The change in theta, divided by alpha,", 1e-3, slack)


def expect_weighted_steps(student: Student, case: Episode) -> None:
    """Built from the student's own update of one step, so a wrong direction does not cost these points too."""
    steps = list(zip(case.states, case.actions, strict=True))
    unit = replace(case, alpha=TINY_ALPHAS[0], payoff=Rewards([1.0], case.payoff.gamma))
    distinct = list(dict.fromkeys(steps))
    alone = np.array(changes(student, unit, [[([s], [a], [1.0])] for s, a in distinct])) / unit.alpha
    if not alone.any():
        fail("update_policy did not change theta.")
    directions = alone[[distinct.index(step) for step in steps]]
    expect_direction(student, case, np.tensordot(case.payoff.returns, directions, axes=1))


def order_of_steps(student: Student, case: Episode) -> tuple[Floats, Floats, Floats, Floats]:
    """The change from the whole episode; then from its steps as episodes of their own: forwards, backwards, summed."""
    steps = [([s], [a], [g]) for s, a, g in zip(case.states, case.actions, case.payoff.returns, strict=True)]
    runs = [*([step] for step in steps), [case.steps], steps, steps[::-1]]
    *alone, whole, forwards, backwards = changes(student, case, runs)
    return whole, forwards, backwards, np.sum(alone, axis=0)


def expect_step_by_step(student: Student, case: Episode) -> None:
    """Compares the student's update with itself, so a wrong direction does not cost these points too."""
    whole, forwards, backwards, summed = order_of_steps(student, case)
    if not np.any(changes(student, case, [[(case.states[:1], case.actions[:1], [1.0])]])):
        fail("update_policy did not change theta.")
    if np.allclose(whole, forwards, atol=1e-6) or np.allclose(whole, backwards, atol=1e-6):
        return
    if np.allclose(whole, summed, atol=1e-6):
        fail(
            "Every step's change was computed from the old theta. Algorithm 1 assigns theta inside its loop.\n"
            "Fix this before you tune: an update that is applied all at once learns much worse.\n"
            f"  expected a change of {show(forwards)}\n  got                  {show(whole)}"
        )
    fail(
        "One update with the whole episode differs from one update for each step, with G_t as its reward.\n"
        f"  expected a change of {show(forwards)}\n  got                  {show(whole)}"
    )
