"""The checks that only staff have: other inputs, compared with the reference."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from gradescope_utils.autograder_utils.decorators import number, weight
from hypothesis import example, given
from hypothesis import strategies as st

from autograder import Student, cases, expect_close, patience, pick
from checks import MountainCarRubric, choosing, drivers, fourier, planning, updating
from checks.choosing import Approach, Choice, approaches
from checks.drivers import CONSTRAINED, LINEAR, MODEL_BASED, TABULAR, Experience
from checks.fourier import Point
from checks.planning import END, Model, Problem
from checks.updating import Rule, Updates

# Sizes are drawn, and shrink. The numbers come from one seed, which is quick and leaves no grid to tabulate.
generators = st.integers(0, 2**32).map(np.random.default_rng)


@dataclass
class World:
    model: Model
    discount: float
    epsilon: float = 0.001

    def solved_by(self, reference: Student) -> Problem:
        """The exact values of the reference's policy, and the actions too close to its own to call."""
        policy = drivers.iterate(reference, self.model, self.discount, 1e-7)
        index = {state: row for row, state in enumerate(policy)}
        equations, earned = np.eye(len(index)), np.zeros(len(index))
        for state, row in index.items():
            for end, probability, reward in self.model[state, policy[state]]:
                earned[row] += probability * reward
                if end in index:
                    equations[row, index[end]] -= self.discount * probability
        values = dict(zip(index, np.linalg.solve(equations, earned).tolist(), strict=True))
        problem = Problem(self.model, self.discount, values, {state: set() for state in index}, self.epsilon)
        margin = problem.margin
        for (state, action), outcomes in self.model.items():
            if sum(p * (r + self.discount * values.get(end, 0)) for end, p, r in outcomes) > values[state] - margin:
                problem.best[state].add(action)
        return problem

    def __str__(self) -> str:
        return str(Problem(self.model, self.discount, {}, {}, self.epsilon))


@st.composite
def worlds(draw: st.DrawFn, discounts: tuple[float, ...], epsilons: tuple[float, ...] = (0.001,)) -> World:
    count, discount, rng = pick(draw, range(1, 6)), pick(draw, discounts), draw(generators)
    low, high = pick(draw, ((-5, 5), (-300, -200), (0, 4000), (-0.01, 0.01)))
    states, model = [(state, 0) for state in range(count)], {}
    ends = [*states, (END, END)]
    for state in states:
        for action in planning.ACTION_SETS[rng.integers(len(planning.ACTION_SETS))]:
            quarters = rng.integers(len(ends), size=4).tolist()
            quarters[0] = count if discount == 1 else quarters[0]
            rewards = rng.uniform(low, high, 4).round(4).tolist()
            outcomes = zip(dict.fromkeys(quarters), rewards, strict=False)
            model[state, action] = [(ends[end], quarters.count(end) / 4, reward) for end, reward in outcomes]
    return World(model, discount, pick(draw, epsilons))


@st.composite
def other_updates(draw: st.DrawFn, agent: str, rule: Rule) -> Updates:
    length, width, rng = pick(draw, range(1, 11)), pick(draw, range(2, 5)), draw(generators)
    level = pick(draw, (0.0, -2000.0))
    features = np.eye(3) if agent == TABULAR else rng.uniform(-1, 1, (3, pick(draw, range(1, 7)))).round(2)
    actions = (rng.permutation(9)[:width] - 2).tolist() if agent == TABULAR else list(range(width))
    weights = (level + rng.uniform(-9, 9, (features.shape[1], width))).round(1)
    terminal_share = pick(draw, (0.3, 1.0)) if rule is Rule.TERMINAL else 0.0
    transitions = [
        (int(3 * s), actions[int(width * a)], round(40 * r - 25, 1), int(3 * n), end < terminal_share)
        for s, a, r, n, end in rng.random((length, 5)).tolist()
    ]
    discount = round(rng.random(), 2) if rule is Rule.DISCOUNT or terminal_share == 1 else 1.0
    return Updates(
        Experience(agent, actions, discount, int(rng.integers(1, 120_000)), features, weights, transitions), []
    )


def update_check(part: str, agent: str, rule: Rule) -> Any:
    @number(f"{part}-update-{rule.name.lower()}-hidden")
    @weight(1)
    @cases(84)
    @given(case=other_updates(agent, rule))
    def test(student: Student, reference: Student, case: Updates) -> None:
        updating.expect_changes(student, case.experience, updating.changes_made(reference, case.experience))

    test.__doc__ = f"{rule.value}, in other sequences"
    return test


def shifted(case: Choice, shift: int) -> Choice:
    values = {action: value + shift for action, value in case.situation.values.items()}
    return Choice(replace(case.situation, values=values))


def choice_check(part: str, agent: str, share: float) -> Any:
    stages = choosing.stages_of(agent, 0.35, {0: 3.0, 1: -2.0, 2: 3.5})

    @number(f"{part}-choice-hidden")
    @weight(share)
    @cases(60)
    @given(case=st.builds(shifted, choosing.greedy_choices(agent), st.integers(0, 10_000)))
    @example(case=stages[0])
    @example(case=stages[2])
    @example(case=stages[4])
    def test(student: Student, case: Choice) -> None:
        """getAction is epsilon-greedy with other values and other rates"""
        choosing.expect_epsilon_greedy(student, case.situation)

    return test


@number("3a-values-hidden")
@weight(2)
@patience(3)
@cases(100)
@given(case=worlds((0.5, 1.0, 0.8, 0.3), (0.001, 1e-6)))
@example(case=World({((0, 0), 0): [((0, 0), 1.0, -1.0)]}, 0.998))
def test_values_against_reference(student: Student, reference: Student, case: World) -> None:
    """Policies and values match the reference in other MDPs, one of which needs thousands of sweeps"""
    planning.expect_solved(partial(planning.iterated, student), case.solved_by(reference))


@number("3b-model-hidden")
@weight(3)
@cases(50)
@given(case=worlds((0.6, 0.8, 0.25)))
def test_model_against_reference(student: Student, reference: Student, case: World) -> None:
    """The plan matches the reference after other experience"""
    planning.expect_planned(student, case.solved_by(reference))


test_model_based_choices = choice_check("3b", MODEL_BASED, 1)
test_tabular_next = update_check("4a", TABULAR, Rule.NEXT)
test_tabular_discount = update_check("4a", TABULAR, Rule.DISCOUNT)
test_tabular_terminal = update_check("4a", TABULAR, Rule.TERMINAL)
test_tabular_choices = choice_check("4a", TABULAR, 1)


@st.composite
def other_points(draw: st.DrawFn) -> Point:
    dimensions, maxCoeff, rng = pick(draw, range(1, 5)), pick(draw, range(1, 5)), draw(generators)
    scale = rng.uniform(0.2, 12, dimensions).round(1).tolist() if pick(draw, (False, True)) else None
    return Point(rng.uniform(-1.5, 1.5, dimensions).round(3), maxCoeff, scale)


@number("4b-hidden")
@weight(2)
@cases(100)
@given(case=other_points())
def test_features_against_reference(
    student: Student, reference: Student, rubric: MountainCarRubric, case: Point
) -> None:
    """The features match the reference at other states and scales"""
    [got], [right] = (fourier.features_at(code, case.state[None], case) for code in (student, reference))
    # The order is read without the scale, so it can't depend on that either.
    plain = replace(case, scale=None)
    if rubric.feature_order == "stable":
        right = right[fourier.places(fourier.coefficients(student, plain), plain)]
    expect_close(got, right, "The result", atol=1e-4)


test_linear_next = update_check("4c", LINEAR, Rule.NEXT)
test_linear_discount = update_check("4c", LINEAR, Rule.DISCOUNT)
test_linear_terminal = update_check("4c", LINEAR, Rule.TERMINAL)
test_linear_choices = choice_check("4c", LINEAR, 1)


@number("5c-limit-hidden")
@weight(1.4)
@cases(200)
@given(case=approaches((0.02, 0.047, 0.06, None)) | approaches((0.012, 0.04), force=0.003, gravity=0.004))
@example(case=Approach(-1.0, 0.038, 0.04, [0.0, 1.0, 2.0], force=0.003, gravity=0.004))
def test_other_limits(student: Student, case: Approach) -> None:
    """The constraint holds for other limits, forces and gravities"""
    choosing.expect_safe(student, case)


test_constrained_choices = choice_check("5c", CONSTRAINED, 0.6)
