"""The checks that students see. They use the student's own functions and finite differences, and hold no answer."""

import contextlib
import math
from dataclasses import replace
from typing import Any

import numpy as np
from gradescope_utils.autograder_utils.decorators import leaderboard, number, weight
from hypothesis import example, given

from autograder import Failure, Report, Student, Workers, cases, expect_close, fail, needs, patience, show
from checks import StoppedCarRubric, learning
from checks import properties as ask
from checks.cases import (
    GAMMAS,
    STATES,
    WIDE,
    Decision,
    Episode,
    Rewards,
    decisions,
    episodes,
    reward_lists,
)

# Between them these expose every known mistake, whatever is generated.
UNEVEN = Decision(np.array([[0.5, -1, 0.25, 1], [-0.5, 0, 1, 0.75], [1, 0.25, -1, 0]]), np.array([4.0, 2.5]), 1)
MIXED = Rewards([2.0, 0.5, 1.0, -3.0, -1.0], 0.5)
WINDING = Episode(UNEVEN.theta, [(10, 9), (6.5, 6), (6.5, 6), (4, 2.5), (1, 0)], [1, 0, 0, 2, 1], MIXED, 1e-6)
LARGE = Rewards([4000.0, -250.0, 60.0, -9000.0, 700.0], 0.5)
LONG = Episode(UNEVEN.theta[:2], STATES[:15] * 20, [0, 1, 1, 0] * 75, Rewards([1.0, -1.0, 2.0] * 100, 0.9), 1e-9)


@number("softmax-example")
@weight(1)
def test_softmax_example(student: Student, report: Report, rng: np.random.Generator) -> None:
    """Outputs of ln n and 0 give the odds n to 1"""
    x = np.ones(1)
    for odds in (3, round(rng.uniform(0.2, 9), 4)):
        got = ask.call(student, np.array([[math.log(odds)], [0]]), "get_action_probabilities", x)
        expect_close(got, np.array([odds, 1]) / (odds + 1), f"With theta = [[ln {odds}], [0]] and x = [1], the result")
    with contextlib.suppress(Failure):
        expect_close(ask.call(student, np.full((2, 1), 1000.0), "get_action_probabilities", x), [0.5, 0.5], "")
        return
    report.notes.append("Advice, worth no points: outputs near 1000 overflow. What can shift without changing pi?")


@number("softmax-sums")
@weight(1)
@cases(15)
@given(case=decisions(most_actions=2))
def test_softmax_sums(student: Student, case: Decision) -> None:
    """The probabilities are positive and sum to 1"""
    ask.probabilities(student, case)


@number("softmax-ratios")
@weight(2)
@cases(30)
@given(case=decisions(most_actions=2))
@example(case=ask.TWO_ACTIONS)
@example(case=Decision(np.array([[24.0], [21.0]]), UNEVEN.state, 0))
@example(case=Decision(np.array([[-24.0], [-21.0]]), UNEVEN.state, 0))
@example(case=WIDE)
def test_softmax_ratios(student: Student, case: Decision) -> None:
    """With two actions, the log-ratio of the probabilities is the difference of the outputs"""
    ask.expect_ratios(case, ask.positive_results(student, case))


@number("softmax-actions")
@weight(2)
@cases(30)
@given(case=decisions())
@example(case=UNEVEN)
def test_softmax_actions(student: Student, case: Decision) -> None:
    """The same holds for any number of actions"""
    ask.for_any_actions(case, lambda decision: ask.expect_ratios(decision, ask.probabilities(student, decision)))


@number("logprob-value")
@weight(2)
@cases(30)
@given(case=decisions())
@example(case=UNEVEN)
@example(case=Decision(np.array([[0.0], [11.0]]), UNEVEN.state, 0))  # a guard such as + 1e-7 still passes
def test_logprob_value(student: Student, case: Decision) -> None:
    """gradient_logprob's second result is the natural logarithm of the action's probability"""

    def expect(decision: Decision) -> None:
        logp = ask.logp(student, decision)
        expect_close(logp, math.log(ask.probabilities(student, decision)[decision.action]), "logp", **ask.CLOSE)

    ask.for_any_actions(case, expect)


def differences_check(part: str, chosen: bool) -> Any:
    @number(f"{part}-differences-{'chosen' if chosen else 'others'}")
    @weight(2)
    @cases(25)
    @given(case=decisions(highest_order=1))
    @example(case=UNEVEN)
    def test(student: Student, case: Decision) -> None:
        ask.for_any_actions(case, lambda decision: ask.expect_differences(student, decision, part == "logprob", chosen))

    function = "gradient_logprob" if part == "logprob" else "gradient_prob"
    whose = "the chosen action's" if chosen else "the other actions'"
    test.__doc__ = f"{function} agrees with finite differences on {whose} weights"
    return test


test_logprob_chosen = differences_check("logprob", chosen=True)
test_logprob_others = differences_check("logprob", chosen=False)
test_gradient_chosen = differences_check("gradient", chosen=True)
test_gradient_others = differences_check("gradient", chosen=False)


@number("gradient-sum")
@weight(2)
@cases(20)
@given(case=decisions())
@example(case=UNEVEN)
def test_gradient_sum(student: Student, case: Decision) -> None:
    """The gradients of all the actions sum to zero, as the probabilities always sum to 1"""
    gradients = [ask.prob_gradient(student, replace(case, action=action)) for action in range(len(case.theta))]
    if not np.any(gradients):
        fail("gradient_prob returned zeros for every action.")
    expect_close(np.sum(gradients, axis=0), np.zeros_like(case.theta), "The sum over all actions", atol=1e-5)


@number("returns-sums")
@weight(3)
@cases(40)
@given(case=reward_lists((1.0,)))
@example(case=replace(MIXED, gamma=1.0))
@example(case=Rewards([10.0] * 60, 1.0))
@example(case=replace(LARGE, gamma=1.0))
def test_returns_sums(student: Student, case: Rewards) -> None:
    """With gamma = 1, G_t is the sum of the rewards from step t on"""
    ask.expect_returns(student, case)


@number("returns-discount")
@weight(3)
@cases(40)
@given(case=reward_lists(GAMMAS[1:]))
@example(case=MIXED)
@example(case=Rewards([1.0, -1.0, 2.0], 0.0, as_array=True))
@example(case=LONG.payoff)
def test_returns_discount(student: Student, case: Rewards) -> None:
    """Each later reward is discounted by gamma once more"""
    ask.expect_returns(student, case)


@number("update-ascends")
@weight(0.5)
@cases(20)
@given(case=episodes((0.01,), range(1, 2), (1.0,), most_actions=2))
def test_update_ascends(student: Student, case: Episode) -> None:
    """A reward makes the action that earned it more likely, and a loss less likely"""
    [state], [action], [reward] = case.steps
    outputs = ask.change(student, case) @ Decision(case.theta, np.array(state), action).x
    gain = outputs[action] - outputs[1 - action]
    if reward and not gain * reward > 0:
        due = "more" if reward > 0 else "less"
        fail(f"Action {action} should become {due} likely, but its lead over the other changed by {show(gain)}.")


@number("update-direction")
@weight(2)
@cases(25)
@given(case=episodes(ask.TINY_ALPHAS, range(1, 2), GAMMAS))
@example(case=Episode(UNEVEN.theta, [(4, 2.5)], [1], Rewards([-3.0], 0.5), 1e-6))
def test_update_direction(student: Student, case: Episode) -> None:
    """With one step and a small alpha, update_policy moves theta along the reward times the gradient of pi"""
    ask.change(student, case)  # so that a blank update_policy is reported before a blank softmax
    [state], [action], [reward] = case.steps
    gradient = ask.differences(ask.nudged(student, Decision(case.theta, np.array(state, float), action)))
    ask.expect_direction(student, case, reward * gradient)


@number("update-returns")
@weight(1.5)
@cases(20)
@given(case=episodes(ask.TINY_ALPHAS, range(2, 5), GAMMAS))
@example(case=WINDING)
def test_update_returns(student: Student, case: Episode) -> None:
    """Every step's change is weighted by its own G_t"""
    ask.expect_weighted_steps(student, case)


@number("update-returns-long")
@weight(1)
@cases(2)
@given(case=episodes((1e-9,), range(30, 60), (1.0,)))
@example(case=replace(LONG, payoff=replace(LONG.payoff, gamma=1.0)))
@example(case=replace(WINDING, payoff=replace(LARGE, gamma=1.0), alpha=1e-9))
@example(case=Episode(np.zeros((2, 4)), [(4, 2.5)], [1], Rewards([40_000.0], 1.0), 1.0))
def test_update_long(student: Student, case: Episode) -> None:
    """The same holds in long episodes, and for large returns and steps"""
    ask.expect_weighted_steps(student, case)


@number("update-order")
@weight(1)
@cases(15)
@given(case=episodes((0.5, 0.1), range(2, 4), (1.0,)))
@example(case=replace(WINDING, payoff=replace(MIXED, gamma=1.0), alpha=0.5))
def test_update_order(student: Student, case: Episode) -> None:
    """Each step's change is applied before the next is computed"""
    ask.expect_step_by_step(student, case)


@number("learning-curve")
@weight(1)
@patience(5)
@needs("update-ascends")
@leaderboard("Mean return")
def test_learning(
    student: Student,
    workers: Workers,
    rubric: StoppedCarRubric,
    report: Report,
    rng: np.random.Generator,
    set_leaderboard_value: Any = None,
) -> None:
    """Your code and hyperparameters learn to stop the car"""
    curves = learning.run_lifetimes(student, workers, rubric, report, rng)
    mean = float(learning.scores(curves).mean())
    if mean > rubric.zero_line:
        set_leaderboard_value(round(mean, 3))
    if mean < rubric.pass_line:
        credit = max(0.0, mean - rubric.zero_line) / (rubric.pass_line - rubric.zero_line)
        lines = f"{rubric.pass_line:g} earns full marks and {rubric.zero_line:g} earns none"
        fail(f"The mean return is {mean:.2f}; {lines}. A random policy gets about 2.8.", credit)
