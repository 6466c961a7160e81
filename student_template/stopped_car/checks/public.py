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


@number("softmax-ratios")
@weight(5)
@cases(60)
@given(case=decisions())
@example(case=UNEVEN)
@example(case=Decision(np.array([[24.0], [21.0], [19.5]]), UNEVEN.state, 0))
@example(case=Decision(np.array([[-24.0], [-21.0]]), UNEVEN.state, 0))
def test_softmax_ratios(student: Student, case: Decision) -> None:
    """The probabilities sum to 1, and their log-ratios are the differences of the outputs"""
    ask.expect_ratios(case, ask.probabilities(student, case))


@number("logprob-value")
@weight(2)
@cases(30)
@given(case=decisions())
@example(case=UNEVEN)
def test_logprob_value(student: Student, case: Decision) -> None:
    """gradient_logprob's second result is the natural logarithm of the action's probability"""
    _, logp = ask.logprob_pair(student, case)
    expect_close(logp, math.log(ask.probabilities(student, case)[case.action]), "logp", **ask.CLOSE)


@number("logprob-differences")
@weight(4)
@cases(40)
@given(case=decisions(highest_order=1))
@example(case=UNEVEN)
def test_logprob_differences(student: Student, case: Decision) -> None:
    """gradient_logprob agrees with finite differences on every weight"""
    dtheta, _ = ask.logprob_pair(student, case)
    expect_close(dtheta, ask.differences(np.log(ask.nudged(student, case))), "dtheta", **ask.CLOSE)


@number("gradient-differences")
@weight(4)
@cases(40)
@given(case=decisions(highest_order=1))
@example(case=UNEVEN)
def test_gradient_differences(student: Student, case: Decision) -> None:
    """gradient_prob agrees with finite differences on every weight"""
    gradient = ask.prob_gradient(student, case)
    expect_close(gradient, ask.differences(ask.nudged(student, case)), "The gradient", rtol=1e-3, atol=1e-4)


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
@weight(6)
@cases(80)
@given(case=reward_lists())
@example(case=MIXED)
@example(case=Rewards([1.0, -1.0, 2.0], 0.0, as_array=True))
@example(case=Rewards([10.0] * 60, 1.0))
@example(case=LARGE)
@example(case=LONG.payoff)
def test_returns(student: Student, case: Rewards) -> None:
    """compute_sum_of_discounted_rewards gives G_t for every step"""
    rewards = np.array(case.rewards) if case.as_array else case.rewards
    expect_close(student.compute_sum_of_discounted_rewards(rewards, case.gamma), case.returns, "The list of returns")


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
@weight(4.5)
@cases(40)
@given(case=episodes(ask.TINY_ALPHAS, range(1, 4), GAMMAS))
@example(case=WINDING)
@example(case=LONG)
@example(case=replace(WINDING, payoff=LARGE, alpha=1e-9))
def test_update_direction(student: Student, case: Episode) -> None:
    """With a small alpha, update_policy moves theta along G_t times the gradient of pi"""
    ask.change(student, case)  # so that a blank update_policy is reported before a blank softmax
    steps = [Decision(case.theta, np.array(s, float), a) for s, a in zip(case.states, case.actions, strict=True)]
    distinct = {(*step.state, step.action): step for step in steps}
    nudged = {key: ask.nudged(student, step) for key, step in distinct.items()}
    values = np.tensordot(case.payoff.returns, [nudged[*step.state, step.action] for step in steps], axes=1)
    ask.expect_direction(student, case, ask.differences(values))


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
