"""The checks that only staff have: other inputs, compared with the reference."""

from typing import Any

import numpy as np
from gradescope_utils.autograder_utils.decorators import number, weight
from hypothesis import example, given
from hypothesis import strategies as st

from autograder import Student, cases, expect_close, pick, picks
from checks import drivers
from checks import properties as ask
from checks.cases import GAMMAS, STATES, WIDE, Decision, Episode, Rewards, decisions, episodes

PLAIN_DECISIONS = decisions(highest_order=3)
JITTERS = st.integers(0, 2**16)


def jittered(values: Any, seed: int) -> Any:
    """Off the public checks' grid of numbers, so that no table of their answers helps. Seed 0 is the grid itself."""
    return values + bool(seed) * np.random.default_rng(seed).uniform(-0.2, 0.2, np.shape(values)).round(2)


@st.composite
def other_decisions(draw: st.DrawFn) -> Decision:
    case, seed = draw(PLAIN_DECISIONS), draw(JITTERS)
    return Decision(jittered(case.theta / 2, seed), jittered(case.state, seed), case.action)


@st.composite
def other_episodes(draw: st.DrawFn, plain: st.SearchStrategy[Episode]) -> Episode:
    case = draw(plain)
    case.theta = jittered(case.theta, draw(JITTERS))
    return case


@st.composite
def long_rewards(draw: st.DrawFn) -> list[float]:
    return picks(draw, (0.0, 1.0, -1.0, 10.0, -10.0, 0.3, -2.7, 0.0), pick(draw, range(1, 121)))


@number("softmax-hidden")
@weight(4)
@cases(50)
@given(case=other_decisions())
def test_softmax_against_reference(student: Student, reference: Student, case: Decision) -> None:
    """The probabilities match the reference on other policies"""
    expect_close(ask.probabilities(student, case), ask.probabilities(reference, case), "The result")


@number("logprob-value-hidden")
@weight(1.5)
@cases(25)
@given(case=other_decisions())
def test_logp_against_reference(student: Student, reference: Student, case: Decision) -> None:
    """logp matches the reference on other policies"""
    expect_close(ask.logp(student, case), ask.logp(reference, case), "logp", **ask.CLOSE)


@number("logprob-hidden")
@weight(2.5)
@cases(50)
@given(case=other_decisions())
@example(case=WIDE)
def test_dtheta_against_reference(student: Student, reference: Student, case: Decision) -> None:
    """dtheta matches the reference on other policies"""
    expect_close(ask.dtheta(student, case), ask.dtheta(reference, case), "dtheta", **ask.CLOSE)


@number("gradient-hidden")
@weight(4)
@cases(50)
@given(case=other_decisions())
@example(case=WIDE)
def test_gradient_against_reference(student: Student, reference: Student, case: Decision) -> None:
    """gradient_prob matches the reference on other policies"""
    expected = ask.prob_gradient(reference, case)
    expect_close(ask.prob_gradient(student, case), expected, "The gradient", rtol=1e-3, atol=1e-4)


@number("returns-hidden")
@weight(4)
@cases(60)
@given(
    rewards=long_rewards(),
    gamma=st.integers(0, 100).map(lambda percent: 1 - percent / 100),
)
@example(rewards=[0.5, -7e4, 3.0, 2e5] * 150, gamma=0.999)
def test_returns_against_reference(student: Student, reference: Student, rewards: list[float], gamma: float) -> None:
    """The returns match the reference on longer episodes"""
    got = student.compute_sum_of_discounted_rewards(rewards.copy(), gamma)
    expect_close(
        got,
        drivers.returns_of(reference, rewards, gamma),  # the solution's replies to a driver are remembered
        "The list of returns",
        atol=1e-5 + 1e-7 * max(map(abs, rewards)),
    )


@number("update-direction-hidden")
@weight(3)
@cases(50)
@given(case=other_episodes(episodes(ask.TINY_ALPHAS, range(1, 9), GAMMAS) | episodes((0.3, 2.0), range(1, 2), GAMMAS)))
@example(
    case=Episode(np.eye(2, 4), STATES[2:] * 50, [1, 0, 0, 1] * 175, Rewards([0.5, 900.0, -40.0, 3.0] * 175, 1.0), 1e-11)
)
@example(case=Episode(WIDE.theta, STATES[9:11], [1, 0], Rewards([2.0, -1.0], 0.5), 1e-8))
def test_update_against_reference(student: Student, reference: Student, case: Episode) -> None:
    """update_policy moves theta as the reference does, on other episodes"""
    ask.expect_direction(student, case, ask.change(reference, case) / case.alpha)


@number("update-order-hidden")
@weight(1)
@cases(15)
@given(case=other_episodes(episodes((0.3, 0.05), range(2, 6), (1.0,))))
def test_update_order_elsewhere(student: Student, case: Episode) -> None:
    """The changes are applied step by step in other episodes too"""
    ask.expect_step_by_step(student, case)
