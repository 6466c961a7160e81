"""Sequences of Q-learning updates, built backwards from chosen TD errors, for the tabular and the linear agent."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np
from hypothesis import strategies as st

from autograder import Floats, Student, expect_array, expect_items, fail, pick, picks, show
from checks import drivers
from checks.drivers import TABULAR, Experience, Transition

STATES = 3
WEIGHTS = (0.0, 1.0, -1.0, 2.0, -3.0, -200.0, 0.5, 0.0)
FEATURES = (1.0, 0.0, -1.0, 2.0, 0.5)
ERRORS = (1.0, -1.0, 0.0, 10.0, -25.0)


class Rule(Enum):
    """What a sequence of updates tests. The other rules are made harmless."""

    STEP = "Each transition moves Q by the step size times the error"  # the next state is worth 0
    NEXT = "The target counts the best Q of the next state"  # with a discount of 1, and no terminals
    DISCOUNT = "The next state's value is discounted"  # with no terminals
    TERMINAL = "After a terminal step, the next state is worth 0"  # with a discount of 1


@dataclass
class Updates:
    experience: Experience
    changes: list[Floats]  # of the weights, for each transition

    def __str__(self) -> str:
        case = self.experience
        lines = [f"actions = {case.actions}, discount = {show(case.discount)}, numIters = {case.numIters:,}"]
        if case.agent == TABULAR:
            lines += [f"Q at first, a row for each of the states 0, 1, 2 = {show(case.weights)}"]
        else:
            lines += [f"features of the states 0, 1, 2 = {show(case.features)}", f"W at first = {show(case.weights)}"]
        lines += map(_as_call, case.transitions[:12])
        return "\n".join([*lines, "..."] if len(case.transitions) > 12 else lines)


def _as_call(transition: Transition) -> str:
    named = zip(("state", "action", "reward", "nextState", "terminal"), transition, strict=True)
    return f"incorporateFeedback({', '.join(f'{name}={show(value)}' for name, value in named)})"


def built_backwards(start: Experience, rule: Rule | None, dice: list[int], size: float = 1) -> Updates:
    """Each transition takes five dice. `size` scales the errors. With no rule, nothing is made harmless."""
    case = replace(start, features=start.features.copy(), weights=start.weights.copy(), transitions=[])
    rolls = np.reshape(dice, (-1, 5)).tolist()
    ends = [rule in (Rule.TERMINAL, None) and ending % 3 != 2 for _, _, _, ending, _ in rolls]
    if rule is Rule.NEXT or (rule is Rule.TERMINAL and not all(ends)):
        case.discount = 1.0
    if rule is Rule.STEP:
        (case.weights if case.agent == TABULAR else case.features)[-1] = 0
    step_size = 0.1 if case.agent == TABULAR else 0.005 * 0.99 ** (case.numIters / 500)
    weights, columns, changes = case.weights, np.eye(len(case.actions)), []
    for (first, taken, second, _, surprise), terminal in zip(rolls, ends, strict=True):
        state, nextState = (first % 2, 2) if rule is Rule.STEP else (first % STATES, (second + 1) % STATES)
        column, error = taken % len(case.actions), size * ERRORS[surprise % len(ERRORS)]
        table = (case.features @ weights).tolist()
        reward = error + table[state][column] - (not terminal) * case.discount * max(table[nextState])
        case.transitions.append((state, case.actions[column], round(reward, 10), nextState, terminal))
        changes.append(np.outer(case.features[state], columns[column]) * (step_size * error))
        weights = weights + changes[-1]
    return Updates(case, changes)


def _experience(draw: st.DrawFn, agent: str) -> Experience:
    """With no transitions yet."""
    if agent == TABULAR:
        actions, features = pick(draw, ([0, 1], [0, 1, 2], [2, 1], [7, -1, 3])), np.eye(STATES)
    else:
        actions, dimensions = pick(draw, ([0, 1], [0, 1, 2])), pick(draw, range(1, 5))
        features = np.reshape(picks(draw, FEATURES, STATES * dimensions), (STATES, dimensions))
    weights = np.reshape(picks(draw, WEIGHTS, features.shape[1] * len(actions)), (-1, len(actions)))
    discount, numIters = pick(draw, (0.5, 0.9, 0.0)), pick(draw, (1, 500, 30_000, 150_000))
    return Experience(agent, actions, discount, numIters, features, weights, [])


experiences = st.composite(_experience)


@st.composite
def updates(draw: st.DrawFn, agent: str, rule: Rule) -> Updates:
    dice = picks(draw, range(256), 5 * pick(draw, range(1, 7)))
    return built_backwards(_experience(draw, agent), rule, dice)


def example_update(
    agent: str,
    rule: Rule | None,
    seed: int = 0,
    transitions: int = 12,
    size: float = 1,
    discount: float = 0.5,
    copies: int = 1,
) -> Updates:
    """The linear agent has three features for each of the `copies` of its weights."""
    copies = 1 if agent == TABULAR else copies
    rng = np.random.default_rng(seed)
    features = np.eye(STATES) if agent == TABULAR else rng.choice((1.0, -1.0, 2.0, 0.5), (STATES, 3 * copies))
    weights = np.array([[1.0, 0.0, 3.0], [-300.0, -200.0, -400.0], [-2.0, 0.0, -1.0]])
    start = Experience(agent, [0, 1, 2], discount, 30_000, features, np.tile(weights, (copies, 1)), [])
    return built_backwards(start, rule, rng.integers(256, size=5 * transitions).tolist(), size)


def changes_made(student: Student, case: Experience) -> Floats:
    snapshots = expect_items(drivers.weights_after_each(student, case), len(case.transitions), "The results")
    what = f"After incorporateFeedback, {'Q' if case.agent == TABULAR else 'W'}"
    return np.diff(
        [case.weights, *(expect_array(snapshot, case.weights.shape, what) for snapshot in snapshots)], axis=0
    )


def expect_changes(student: Student, case: Experience, changes: Any) -> None:
    got, expected = changes_made(student, case), np.asarray(changes)
    wrong = np.abs(got - expected) > 1e-7 + 1e-9 * np.abs(expected).max() + 1e-4 * np.abs(expected)
    if wrong.any():
        step, row, column = place = tuple(np.argwhere(wrong)[0])
        entry = f"Q[{row}, {case.actions[column]}]" if case.agent == TABULAR else f"W[{row}, {column}]"
        fail(
            f"Update {step + 1} should change {entry} by {show(expected[place])}, not by {show(got[place])}.",
            detail=lambda: _what_is_ignored(student, case.agent),
            compared=(got[step], expected[step]),
        )


def _what_is_ignored(student: Student, agent: str) -> str:
    usual = example_update(agent, Rule.DISCOUNT, transitions=4).experience
    ended = replace(usual, transitions=[(*transition[:4], True) for transition in usual.transitions])
    if not (changes := changes_made(student, usual)).any():
        return ""
    others = {"`terminal`": ended, "the discount": replace(usual, discount=0.9)}
    ignored = [name for name, other in others.items() if np.array_equal(changes_made(student, other), changes)]
    return f"Your update doesn't change when {' or '.join(ignored)} does." if ignored else ""
