"""The checks that students see. Their problems are built backwards from a chosen answer, so they hold no solution."""

import itertools
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from gradescope_utils.autograder_utils.decorators import number, weight
from hypothesis import example, given
from hypothesis import strategies as st

from autograder import Report, Student, Workers, cases, expect_close, fail, needs, patience, show
from checks import MountainCarRubric, choosing, drivers, fourier, learning, planning, updating
from checks.choosing import Approach, Choice, approaches
from checks.drivers import CONSTRAINED, LINEAR, MODEL_BASED, TABULAR, UNSEEN, Experience, Situation
from checks.fourier import Point, points
from checks.planning import END, Problem, example_problem, problems
from checks.updating import Rule, Updates, example_update, updates


def greedy_check(part: str, agent: str, share: float) -> Any:
    @number(f"{part}-choice-greedy")
    @weight(share)
    @cases(40)
    @given(case=choosing.greedy_choices(agent))
    @example(case=Choice(Situation(agent, {0: -700.0, 1: -500.0, 2: -900.0}, 0.5, 0, False, choosing.state_for(agent))))
    @example(case=Choice(Situation(agent, {0: 0.0, 1: -1.0, 2: -2.0}, 0.0, 50_000, True, choosing.state_for(agent))))
    def test(student: Student, case: Choice) -> None:
        """getAction is greedy when explore is False or epsilon is 0"""
        choosing.expect_epsilon_greedy(student, case.situation)

    return test


def schedule_check(part: str, agent: str, share: float) -> Any:
    stages = choosing.stages_of(agent, 0.6, {0: 1.0, 1: 3.0, 2: 2.0})

    @number(f"{part}-choice-schedule")
    @weight(share)
    @cases(3)
    @given(case=choosing.exploring_choices(agent))
    @example(case=stages[0])
    @example(case=stages[1])
    @example(case=stages[2])
    @example(case=stages[3])
    @example(case=stages[4])
    @example(case=stages[5])
    @example(case=stages[6])
    def test(student: Student, case: Choice) -> None:
        """getAction explores uniformly, as often as the epsilon schedule says"""
        choosing.expect_epsilon_greedy(student, case.situation)

    return test


def update_check(part: str, agent: str, rule: Rule, share: float) -> Any:
    @number(f"{part}-update-{rule.name.lower()}")
    @weight(share)
    @cases(20)
    @given(case=updates(agent, rule))
    @example(case=example_update(agent, rule))
    @example(case=example_update(agent, rule, transitions=2, copies=50))
    @example(case=example_update(agent, rule, transitions=150 if rule is Rule.NEXT else 12, size=1000))
    def test(student: Student, case: Updates) -> None:
        updating.expect_changes(student, case.experience, case.changes)

    test.__doc__ = rule.value
    return test


def learning_check(name: str, agent: str, *evidence: str) -> Any:
    @number(f"learning-{name}")
    @weight(1)
    @patience(5)
    @needs(*evidence)
    def test(workers: Workers, report: Report, rng: np.random.Generator) -> None:
        learning.expect_learning(workers, report, rng, agent)

    test.__doc__ = f"{agent} learns to reach the goal"
    return test


@number("3a-chain")
@weight(0.5)
@cases(8)
@given(left=st.integers(0, 9999).map(lambda n: 10 + n / 100), right=st.integers(0, 4999).map(lambda n: 50 - n / 100))
def test_chain(student: Student, left: float, right: float) -> None:
    """valueIteration solves the chain of problem 1, with any rewards at its ends"""
    states, forward, rewards = (-1, 0, 1), {1: 0.2, 2: 0.3}, {-2: left, 2: right}
    model = {
        (s, a): [(end, chance, rewards.get(end, -5.0)) for end, chance in ((s - 1, 1 - p), (s + 1, p))]
        for s in states
        for a, p in forward.items()
    }

    def earnings(actions: tuple[int, ...]) -> float:
        """From the three states together, by solving the chain's linear equations."""
        moves = [model[pair] for pair in zip(states, actions, strict=True)]
        flow = [[sum(p for end, p, _ in move if end == state) for state in states] for move in moves]
        return float(np.linalg.solve(np.eye(3) - flow, [sum(p * r for _, p, r in move) for move in moves]).sum())

    policy = drivers.iterate(student, model, 1.0)
    chosen = tuple(planning.actions_in(policy, model).values())
    best = max(itertools.product(forward, repeat=3), key=earnings)
    if earnings(chosen) < earnings(best) - 0.05:  # the epsilon stop can leave a little
        state, due, got = next(row for row in zip(states, best, chosen, strict=True) if row[1] != row[2])
        fail(
            f"In state {state} the policy should choose action {due}, but chose {got}.\nYour policy {show(policy)} "
            f"earns {earnings(chosen) / 3:.4g} from the average state, and the best one {earnings(best) / 3:.4g}."
        )


@number("3a-values")
@weight(0.5)
@cases(30)
@given(case=problems((1.0,), (20.0,)))
@example(case=example_problem(1.0, 20))
@example(case=Problem({(0, 0): [(0, 1.0, 0.0)]}, 1.0, {0: 0.0}, {0: {0}}))  # keeps whatever value it starts with
@example(case=planning.BALANCED)
def test_values(student: Student, case: Problem) -> None:
    """With a discount of 1, valueIteration finds the best actions and the right values in random MDPs"""
    planning.expect_solved(partial(planning.iterated, student), case)


@number("3a-values-discount")
@weight(0.5)
@cases(30)
@given(case=problems((0.5, 0.9, 0.0), (20.0,)))
@example(case=example_problem(0.9, 20))
def test_discounted_values(student: Student, case: Problem) -> None:
    """The value of the next state is discounted"""
    planning.expect_solved(partial(planning.iterated, student), case)


@number("3a-values-extremes")
@weight(0.5)
@cases(20)
@given(case=problems((1.0,), (0.0, -1000.0, 1000.0)))
@example(case=example_problem(1.0, -1000))
@example(case=Problem({(0, 0): [(END, 1.0, -1e7)], (0, 1): [(END, 1.0, -2e7)]}, 1.0, {0: -1e7}, {0: {0}}))
@example(case=example_problem(1.0, 1000))
@example(case=Problem({(0, 0): [(0, 0.75, 0.001), (END, 0.25, 0.001)]}, 1.0, {0: 0.004}, {0: {0}}, epsilon=1e-6))
def test_extreme_values(student: Student, case: Problem) -> None:
    """Values can be negative, large or tiny, and epsilon can be small"""
    planning.expect_solved(partial(planning.iterated, student), case)


@number("3a-ties")
@weight(0.5)
@cases(30)
@given(
    actions=st.lists(st.integers(-999, 999), min_size=4, max_size=4, unique=True),
    rewards=st.lists(st.sampled_from((1.0, 0.0, -2.0)), min_size=4, max_size=4),
)
@example(actions=[2, 8, -3, 1], rewards=[1.0] * 4)
def test_ties(student: Student, actions: list[int], rewards: list[float]) -> None:
    """An exact tie goes to the largest action"""
    model = {(0, action): [(END, 1.0, reward)] for action, reward in zip(actions, rewards, strict=True)}
    tied = sorted(action for action, reward in zip(actions, rewards, strict=True) if reward == max(rewards))
    if (chosen := planning.actions_in(drivers.iterate(student, model, 1.0), model)[0]) != tied[-1]:
        fail(f"Each action ends the game for its reward, and {tied} pay most. Expected {tied[-1]}, got {chosen}.")


@number("3a-long")
@weight(0.5)
@patience(10)
def test_long_chain(student: Student, rng: np.random.Generator) -> None:
    """valueIteration carries a reward back along a chain of 300 states, in time"""
    model = {(state, 1): [(state + 1, 1.0, 0.0)] for state in range(299)} | {(299, 1): [(-1, 1.0, 10.0)]}
    offers = {state: float(rng.choice((9, 11))) if state > 1000 else 9.0 for state in range(1000, 1024)}
    for state, offer in offers.items():
        model[state, 1], model[state, 2] = [(0, 1.0, 0.0)], [(-1, 1.0, offer)]
    policy = planning.actions_in(drivers.iterate(student, model, 1.0), model)
    for state, offer in offers.items():
        if (chosen := policy[state]) != (1 if offer < 10 else 2):
            choice = f"action 1 leads to a reward of 10 after 300 steps, and action 2 ends the game for {offer:g}"
            fail(f"In state {state}, {choice}. Your policy took action {chosen}.")


@number("3b-model")
@weight(2)
@cases(25)
@given(case=problems((1.0,), (0.0, -1000.0, 1000.0), most_states=3))
@example(case=example_problem(1.0, -1000))
@example(case=Problem({(0, 1): [(END, 1.0, 1.0)]}, 1.0, {0: 1.0}, {0: {1}}, repeats=150))
def test_model(student: Student, case: Problem) -> None:
    """Shown samples of an MDP, the agent plans with its probabilities and mean rewards"""
    planning.expect_planned(student, case)


@number("3b-model-discount")
@weight(1)
@cases(15)
@given(case=problems((0.5, 0.9), (0.0, -1000.0, 1000.0), most_states=3))
@example(case=example_problem(0.5, -1000))
@example(case=example_problem(0.0, 0))
def test_model_discount(student: Student, case: Problem) -> None:
    """The agent plans with its own discount"""
    planning.expect_planned(student, case)


test_model_based_greedy = greedy_check("3b", MODEL_BASED, 1)
test_model_based_schedule = schedule_check("3b", MODEL_BASED, 1)


@number("3b-choice-unseen")
@weight(1)
@cases(4)
@given(actions=st.lists(st.integers(-999, 999), min_size=3, max_size=3, unique=True), explore=st.booleans())
@example(actions=[1, 4, 6], explore=False)
@example(actions=[1, 4, 6], explore=True)
def test_unseen(student: Student, actions: list[int], explore: bool) -> None:
    """In a state that the policy doesn't have, the action is uniformly random"""
    values = dict(zip(actions, (0.0, 1.0, 0.0), strict=True))
    choosing.expect_epsilon_greedy(student, Situation(MODEL_BASED, values, 0.1, 50_000, explore, UNSEEN))


test_tabular_step = update_check("4a", TABULAR, Rule.STEP, 1)
test_tabular_next = update_check("4a", TABULAR, Rule.NEXT, 1)
test_tabular_discount = update_check("4a", TABULAR, Rule.DISCOUNT, 1)
test_tabular_terminal = update_check("4a", TABULAR, Rule.TERMINAL, 1)
test_tabular_greedy = greedy_check("4a", TABULAR, 1)
test_tabular_schedule = schedule_check("4a", TABULAR, 1)


@number("4b-features")
@weight(2)
@cases(50)
@given(case=points(scaled=False))
@example(case=Point(np.array([0.1, -0.4, 0.7]), 2, None))
@example(case=Point(np.array([7.3, -12.6]), 12, None))
def test_features(student: Student, rubric: MountainCarRubric, case: Point) -> None:
    """There is one cosine for each combination of coefficients, always in the same place"""
    fourier.expect_features(student, case, rubric.feature_order)


@number("4b-scale")
@weight(1)
@cases(50)
@given(case=points(scaled=True))
@example(case=Point(np.array([0.1, -0.4, 0.03]), 2, [2.0, 0.5, 15.0]))
def test_scale(student: Student, rubric: MountainCarRubric, case: Point) -> None:
    """Each coordinate is multiplied by its own scale"""
    fourier.expect_features(student, case, rubric.feature_order)


@number("4c-q")
@weight(1)
@cases(40)
@given(case=updating.experiences(LINEAR).map(lambda experience: Updates(experience, [])))
@example(case=example_update(LINEAR, None, transitions=0))
@example(case=example_update(LINEAR, None, transitions=0, copies=50))
def test_q(student: Student, case: Updates) -> None:
    """getQ weighs the state's features by the action's column of W"""
    experience: Experience = case.experience
    for action, expected in enumerate((experience.features @ experience.weights)[1]):
        expect_close(
            drivers.q_value(student, experience.features, experience.weights, 1, action), expected, f"getQ(1, {action})"
        )


test_linear_step = update_check("4c", LINEAR, Rule.STEP, 0.75)
test_linear_next = update_check("4c", LINEAR, Rule.NEXT, 0.75)
test_linear_discount = update_check("4c", LINEAR, Rule.DISCOUNT, 0.75)
test_linear_terminal = update_check("4c", LINEAR, Rule.TERMINAL, 0.75)
test_linear_greedy = greedy_check("4c", LINEAR, 1)
test_linear_schedule = schedule_check("4c", LINEAR, 1)


NEAR_THE_LIMIT = [
    Approach(-1.0, 0.0645, 0.065, [-3.0, -2.0, -1.0]),
    Approach(-0.25, 0.03095, 0.03, [-3.0, -2.0, -1.0]),
    Approach(-0.25, 0.02895, 0.03, [-3.0, -2.0, -1.0]),
]


def limit_check(name: str, title: str, *, explore: bool) -> Any:
    @number(name)
    @weight(1)
    @cases(60)
    @given(case=approaches((0.065, 0.03)))
    @example(case=NEAR_THE_LIMIT[0])
    @example(case=NEAR_THE_LIMIT[1])
    @example(case=NEAR_THE_LIMIT[2])
    def test(student: Student, case: Approach) -> None:
        choosing.expect_safe(student, case, [explore])

    test.__doc__ = title
    return test


test_limit = limit_check("5c-limit", "Near the limit, the greedy action is the best safe one", explore=False)
test_limit_exploring = limit_check(
    "5c-limit-exploring", "Near the limit, exploring draws every safe action and no other", explore=True
)


@number("5c-limit-none")
@weight(0.4)
@cases(20)
@given(case=approaches((None,)))
@example(case=Approach(-0.5, 0.0695, None, [0.0, 1.0, 2.0]))
def test_no_limit(student: Student, case: Approach) -> None:
    """With max_speed=None every action is safe"""
    choosing.expect_safe(student, case)


@number("5c-limit-empty")
@weight(0.4)
@cases(15)
@given(case=approaches((0.065, 0.03), overshoots=(1.5, 2.5)))
def test_no_safe_action(student: Student, case: Approach) -> None:
    """getAction doesn't crash or hang when no action is safe, and returns None at no other time"""
    safe, _ = choosing.choices_near_limit(student, case, [])
    if not safe.actions:  # a limit on signed speed allows any rush to the left
        choosing.expect_safe(student, case)
    if None in choosing.count(student, replace(case, coasting=0.0).situation(False), 1):
        fail("getAction returns None even at a standstill, where every action is safe.")


test_constrained_greedy = greedy_check("5c", CONSTRAINED, 0.6)
test_constrained_schedule = schedule_check("5c", CONSTRAINED, 0.6)

test_model_based_learns = learning_check("model-based", MODEL_BASED, "3b-model", "3b-choice-greedy")
test_tabular_learns = learning_check("tabular", TABULAR, "4a-update-next", "4a-choice-greedy")
test_linear_learns = learning_check("linear", LINEAR, "4c-update-next", "4c-choice-greedy")
test_constrained_learns = learning_check("constrained", CONSTRAINED, "4c-update-next", "5c-choice-greedy")
