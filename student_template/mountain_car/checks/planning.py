"""MDPs whose answers are known because they were built from them, and how a policy is judged against one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st

from autograder import fail, pick, picks, show
from checks.drivers import Transition

Model = dict[tuple[Any, int], list[tuple[Any, float, float]]]
END = 99
ACTION_SETS = ((0, 1), (1,), (1, 2), (2, 0, 1), (5, -1))
VALUES = (0.0, 1.0, -1.0, 4.0, -6.0, 10.0, -12.0, 25.0)
SHORTFALLS = (1.0, 2.0, 8.0)


@dataclass
class Problem:
    model: Model
    discount: float
    values: dict[Any, float]
    best: dict[Any, set[int]]
    epsilon: float = 0.001

    @property
    def margin(self) -> float:
        """Twice the most that the epsilon stop can leave. At discount 1, a quarter of all steps end the game."""
        horizon = 4 if self.discount == 1 else 1 / (1 - self.discount)
        return 2 * horizon * (self.epsilon + 1e-5 * max(map(abs, self.values.values())))

    def probes(self) -> Iterator[tuple[Any, Any, int]]:
        """(probe, state, side). A probe's action 0 leads to the state; action 1 pays just over or under its worth."""
        for index, state in enumerate(self.values):
            for side in (0, 1):
                yield self._named(100 + 2 * index + side), state, side

    def with_probes(self) -> Model:
        model = dict(self.model)
        for probe, state, side in self.probes():
            offer = self.discount * self.values[state] + (self.margin if side else -self.margin)
            model[probe, 0], model[probe, 1] = [(state, 1.0, 0.0)], [(self._named(END), 1.0, offer)]
        return model

    def _named(self, number: int) -> Any:
        return (number, number) if isinstance(next(iter(self.values)), tuple) else number

    def __str__(self) -> str:
        rows = [f"  {pair}: {show(outcomes)}" for pair, outcomes in self.model.items()]
        heading = f"discount = {show(self.discount)}, epsilon = {show(self.epsilon)}, and this MDP"
        return "\n".join([f"{heading}, as (state, action): [(nextState, probability, reward)]", *rows])


@st.composite
def problems(draw: st.DrawFn, discounts: tuple[float, ...] = (1.0, 0.5, 0.9, 0.0), most_states: int = 4) -> Problem:
    count, discount = pick(draw, range(1, most_states + 1)), pick(draw, discounts)
    level = pick(draw, (0.0, -1000.0, 1000.0))
    return built_from(count, discount, level, iter(picks(draw, range(256), 21 * count)))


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


def experience(model: Model, end: Any = END) -> list[list[Transition]]:
    """Two rounds that show the model's probabilities. Rewards are too high, then too low: right on average."""
    return [
        [
            (state, action, reward + error * (1 + action % 3), nextState, nextState == end)
            for (state, action), outcomes in model.items()
            for nextState, probability, reward in outcomes
            for _ in range(round(4 * probability) if len(outcomes) > 1 else 1 + action % 2)
        ]
        for error in (3.0, -3.0)
    ]


def action_in(policy: Any, state: Any) -> int:
    if not isinstance(policy, dict):
        fail(f"The policy should be a dict of state: action, but is {show(policy)}.")
    if not isinstance(policy.get(state), int | float):
        fail(f"The policy should have an action for state {state}, but is {show(policy)}.")
    return policy[state]


def expect_policy(policy: Any, problem: Problem) -> None:
    for state, best in problem.best.items():
        if (action := action_in(policy, state)) not in best:
            fail(f"In state {state} the policy should choose action {max(best)}, but chose {action}.")


def expect_values(policy: Any, problem: Problem) -> None:
    for probe, state, side in problem.probes():
        if action_in(policy, probe) != side:
            value, margin = show(problem.values[state]), f"{problem.margin:.2g}"
            error, offer = ("high", "more") if side else ("low", "less")
            fail(
                f"The value of state {state} should be {value}, but your policy treats it as too {error}.\n"
                f"To see this we added state {probe}, where action 0 leads to state {state} and action 1 ends the\n"
                f"game for {margin} {offer} than discount * {value}. Your policy chose {policy[probe]} there."
            )
