"""Sequences of Q-learning updates, built backwards from chosen TD errors, for the tabular and the linear agent."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st

from autograder import Floats, Student, expect_array, expect_items, fail, pick, picks, show
from checks import drivers
from checks.drivers import TABULAR, Experience

STATES = 3
WEIGHTS = (0.0, 1.0, -1.0, 2.0, -3.0, -200.0, 0.5, 0.0)
FEATURES = (1.0, 0.0, -1.0, 2.0, 0.5)
ERRORS = (1.0, -1.0, 0.0, 10.0, -25.0)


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
        return "\n".join(lines + [f"incorporateFeedback{show(transition)}" for transition in case.transitions[:12]])


def built_backwards(experience: Experience, dice: list[int], size: float = 1) -> Updates:
    """Fills in the experience's transitions. Each takes five dice. `size` scales the errors."""
    step_size = 0.1 if experience.agent == TABULAR else 0.005 * 0.99 ** (experience.numIters / 500)
    changes: list[Floats] = []
    for first, taken, second, ending, surprise in np.reshape(dice, (-1, 5)).tolist():
        state, column, nextState = first % STATES, taken % len(experience.actions), (second + 1) % STATES
        terminal, error = ending % 3 == 1, size * ERRORS[surprise % len(ERRORS)]
        table = (experience.features @ sum(changes, experience.weights)).tolist()
        reward = error + table[state][column] - (not terminal) * experience.discount * max(table[nextState])
        experience.transitions.append((state, experience.actions[column], round(reward, 10), nextState, terminal))
        changes.append(
            np.outer(experience.features[state], np.eye(len(experience.actions))[column]) * (step_size * error)
        )
    return Updates(experience, changes)


def _experience(draw: st.DrawFn, agent: str) -> Experience:
    """With no transitions yet."""
    if agent == TABULAR:
        actions, features = pick(draw, ([0, 1], [0, 1, 2], [2, 1], [7, -1, 3])), np.eye(STATES)
    else:
        actions, dimensions = pick(draw, ([0, 1], [0, 1, 2])), pick(draw, range(1, 5))
        features = np.reshape(picks(draw, FEATURES, STATES * dimensions), (STATES, dimensions))
    weights = np.reshape(picks(draw, WEIGHTS, features.shape[1] * len(actions)), (-1, len(actions)))
    discount, numIters = pick(draw, (0.5, 1.0, 0.9, 0.0)), pick(draw, (1, 500, 30_000, 150_000))
    return Experience(agent, actions, discount, numIters, features, weights, [])


experiences = st.composite(_experience)


@st.composite
def updates(draw: st.DrawFn, agent: str) -> Updates:
    dice = picks(draw, range(256), 5 * pick(draw, range(1, 7)))
    return built_backwards(_experience(draw, agent), dice)


def example_update(agent: str, seed: int = 0, transitions: int = 12, size: float = 1) -> Updates:
    rng = np.random.default_rng(seed)
    features = np.eye(STATES) if agent == TABULAR else rng.choice((1.0, -1.0, 2.0, 0.5), (STATES, 3))
    weights = np.array([[1.0, 0.0, 3.0], [-300.0, -200.0, -400.0], [-2.0, 0.0, -1.0]])
    experience = Experience(agent, [0, 1, 2], 0.5, 30_000, features, weights, [])
    return built_backwards(experience, rng.integers(256, size=5 * transitions).tolist(), size)


def changes_made(student: Student, experience: Experience) -> Floats:
    snapshots = expect_items(
        drivers.weights_after_each(student, experience), len(experience.transitions), "The results"
    )
    what = f"After incorporateFeedback, {'Q' if experience.agent == TABULAR else 'W'}"
    return np.diff(
        [experience.weights, *(expect_array(one, experience.weights.shape, what) for one in snapshots)], axis=0
    )


def expect_changes(student: Student, experience: Experience, expected: Any) -> None:
    got, expected = changes_made(student, experience), np.asarray(expected)
    if len(
        wrong := np.argwhere(np.abs(got - expected) > 1e-7 + 1e-9 * np.abs(expected).max() + 1e-4 * np.abs(expected))
    ):
        step, row, column = place = tuple(wrong[0])
        entry = f"Q[{row}, {experience.actions[column]}]" if experience.agent == TABULAR else f"W[{row}, {column}]"
        fail(
            f"Update {step + 1} should change {entry} by {show(expected[place])}, but changed it by {show(got[place])}."
        )
