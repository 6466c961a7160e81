"""MDPs whose answers are known because they were built from them, and how a policy is judged against one."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from autograder import Failure, Student, fail, pick, picks, show
from checks import drivers
from checks.drivers import Transition

Model = dict[tuple[Any, int], list[tuple[Any, float, float]]]
END = 99
ACTION_SETS = ((0, 1), (1,), (1, 2), (2, 0, 1), (5, -1))
VALUES = (0.0, 1.0, -1.0, 4.0, -6.0, 10.0, -12.0, 25.0)
SHORTFALLS = (1.0, 2.0, 8.0)
ACTIONS = [0, 1, 2, 5, -1]
HOW_VALUES_ARE_READ = (
    "(To read values, the check adds states from 100 up that choose between a state and a set reward.)"
)
Solver = Callable[["Problem", Model], Any]  # gives the student's policy for the problem, in this model


@dataclass
class Problem:
    model: Model
    discount: float
    values: dict[Any, float]
    best: dict[Any, set[int]]
    epsilon: float = 0.001
    repeats: int = 1  # of each sample that the model-based agent is shown

    @property
    def margin(self) -> float:
        """Twice the most that the epsilon stop can leave. At discount 1, a quarter of all steps end the game."""
        horizon = 4 if self.discount == 1 else 1 / (1 - self.discount)
        return 2 * horizon * (self.epsilon + 1e-5 * max(map(abs, self.values.values())))

    def probes(self) -> Iterator[tuple[Any, Any, int]]:
        """(probe, state, side). A probe's action 0 leads to the state; action 1 pays just over or under its worth."""
        for index, state in enumerate(self.values):
            for side in (0, 1):
                yield self.named(100 + 2 * index + side), state, side

    def with_probes(self) -> Model:
        model = dict(self.model)
        for probe, state, side in self.probes():
            offer = self.discount * self.values[state] + (self.margin if side else -self.margin)
            model[probe, 0], model[probe, 1] = [(state, 1.0, 0.0)], [(self.named(END), 1.0, offer)]
        return model

    def named(self, number: int) -> Any:
        return (number, number) if isinstance(next(iter(self.values)), tuple) else number

    def __str__(self) -> str:
        rows = [f"  {pair}: {show(outcomes)}" for pair, outcomes in self.model.items()]
        heading = f"discount = {show(self.discount)}, epsilon = {show(self.epsilon)}, and this MDP"
        rows += [f"with each transition seen {self.repeats} times or more"] if self.repeats > 1 else []
        return "\n".join([f"{heading}, as (state, action): [(nextState, probability, reward)]", *rows])


# State 1 gains as much in each sweep as state 2 loses. No values are given, since probes would upset the balance.
BALANCED = Problem(
    {(0, 0): [(1, 1.0, -2.0)], (0, 1): [(END, 1.0, 0.0)]}
    | {(state, 0): [(state, 0.75, reward), (END, 0.25, reward)] for state, reward in ((1, 1.0), (2, -1.0))},
    1.0,
    {},
    {0: {0}},
)


@st.composite
def problems(draw: st.DrawFn, discounts: tuple[float, ...], levels: tuple[float, ...], most_states: int = 4) -> Problem:
    count, discount = pick(draw, range(1, most_states + 1)), pick(draw, discounts)
    return built_from(count, discount, pick(draw, levels), iter(picks(draw, range(256), 21 * count)))


def built_from(count: int, discount: float, level: float, dice: Iterator[int]) -> Problem:
    """Choose each state's value and best action, then the rewards that make them so."""

    def choose(options: Any) -> Any:
        return options[next(dice) % len(options)]

    values = {state: level + choose(VALUES) for state in range(count)}
    problem = Problem({}, discount, values, {})
    for state, value in values.items():
        actions = choose(ACTION_SETS)
        problem.best[state] = {choose(actions)}
        for action in actions:
            worth = value - (0 if action in problem.best[state] else choose(SHORTFALLS))
            quarters = Counter([END if discount == 1 and not index else choose([END, *values]) for index in range(4)])
            # Luck that averages to nothing, so that the outcomes differ and their probabilities matter.
            luck = dict.fromkeys(quarters, 0.0)
            if len(quarters) > 1:
                (first, first_count), (second, second_count) = quarters.most_common(2)
                size = choose((1.0, -3.0, 6.0))
                luck[first], luck[second] = size * second_count, -size * first_count
            problem.model[state, action] = [
                (end, times / 4, round(worth + luck[end] - discount * values.get(end, 0), 9))
                for end, times in quarters.items()
            ]
    return problem


def example_problem(discount: float, level: float, seed: int = 0) -> Problem:
    return built_from(4, discount, level, iter(np.random.default_rng(seed).integers(256, size=84).tolist()))


def experience(model: Model, end: Any = END, repeats: int = 1) -> list[list[Transition]]:
    """Two rounds that show the model's probabilities. Rewards are too low, then too high: right on average.

    In this order, a plan that lacks the very last sample gets the last probe wrong.
    """
    return [
        [
            (state, action, reward + error * (1 + action % 3), nextState, nextState == end)
            for (state, action), outcomes in model.items()
            for nextState, probability, reward in outcomes
            for _ in range(repeats * (round(4 * probability) if len(outcomes) > 1 else 1 + action % 2))
        ]
        for error in (-3.0, 3.0)
    ]


def actions_in(policy: Any, model: Model) -> dict[Any, int]:
    """For each state that has actions."""
    if not isinstance(policy, dict):
        fail(f"The policy should be a dict of state: action, but is {show(policy)}.", cause="not a dict")
    are_values = all(isinstance(chosen, float) for chosen in policy.values())
    for state, _ in model:
        if not isinstance(action := policy.get(state), int | float):
            found = f"has {show(action)}" if state in policy else f"is {show(policy)}"
            fail(f"The policy should have an action for state {state}, but {found}.")
        if (state, action) not in model:
            own = [action for other, action in model if other == state]
            advice = " These look like values, not actions." if are_values else ""
            fail(f"State {state} has the actions {own}, but your policy gives it {show(action)}.{advice}", cause=advice)
    return {state: policy[state] for state, _ in model}


def iterated(student: Student, problem: Problem, model: Model) -> Any:
    return drivers.iterate(student, model, problem.discount, problem.epsilon)


def expect_planned(student: Student, problem: Problem) -> None:
    """The model-based agent's policy, after samples of the problem."""

    def plan(_: Problem, model: Model) -> Any:
        return drivers.plan(student, ACTIONS, problem.discount, experience(model, problem.named(END), problem.repeats))

    try:
        expect_solved(plan, problem)
    except Failure as failure:
        failure.detail = lambda: _compared_models(student, problem)
        raise


def expect_solved(solve: Solver, problem: Problem) -> None:
    model = problem.with_probes()
    policy = actions_in(solve(problem, model), model)
    for state, best in problem.best.items():
        if policy[state] not in best:
            fail(f"In state {state} the policy should choose action {max(best)}, but chose {policy[state]}.")
    for probe, state, side in problem.probes():
        if policy[probe] != side:
            value = problem.values[state]
            if not problem.discount:
                fail(f"With a discount of 0 only the next reward counts, but your policy weighs state {state}'s value.")
            bound = value + (problem.margin if side else -problem.margin) / problem.discount
            fail(
                f"State {state} is worth {show(value)}, but your policy treats it as worth "
                f"{'more' if side else 'less'} than {show(bound)}.",
                detail=partial(_implied_value, solve, problem, state),
            )


def _implied_value(solve: Solver, problem: Problem, state: Any) -> str:
    """Closes in on it with added states, each of which chooses between the state and one offer."""
    value = problem.values[state]
    reach = np.geomspace(problem.margin, 1e9, 40)
    offers = np.concatenate([value - reach[::-1], value + reach]).tolist()
    for _ in range(3):
        model, rungs = dict(problem.model), [problem.named(100 + index) for index in range(len(offers))]
        for rung, offer in zip(rungs, offers, strict=True):
            model[rung, 0], model[rung, 1] = [(state, 1.0, 0.0)], [(problem.named(END), 1.0, problem.discount * offer)]
        policy = actions_in(solve(problem, model), model)
        refused = (taken := [policy[rung] for rung in rungs]).count(0)
        if taken != sorted(taken) or refused in (0, len(offers)):
            return HOW_VALUES_ARE_READ
        offers = np.linspace(offers[refused - 1], offers[refused], 60).tolist()
    if abs(offers[30] - value) < problem.margin:
        return HOW_VALUES_ARE_READ
    return f"Your choices put it at about {round(offers[30], 6) + 0.0:.4g}. {HOW_VALUES_ARE_READ}"


def _compared_models(student: Student, problem: Problem) -> str:
    rounds = experience(problem.model, problem.named(END), problem.repeats)
    got = drivers.model_planned_in(student, ACTIONS, problem.discount, rounds)
    match got:
        case (dict(model), int(discount) | float(discount)):
            lines = (
                []
                if discount == problem.discount
                else [f"  discount: expected {show(problem.discount)}, yours {show(discount)}"]
            )
            for pair, outcomes in problem.model.items():
                ours, theirs = (sorted(map(show, map(tuple, side))) for side in (outcomes, model.get(pair, [])))
                if ours != theirs and len(lines) < 6:
                    lines += [
                        f"  {pair}: expected [{', '.join(ours)}]",
                        f"  {' ' * len(str(pair))}  yours    [{', '.join(theirs)}]",
                    ]
            if lines:
                return "\n".join(["What you gave valueIteration differs, as (nextState, probability, reward):", *lines])
            return "What you gave valueIteration is right."
    return ""
