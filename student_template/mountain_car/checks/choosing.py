"""How every agent must choose: the epsilon schedule, `explore=False`, and the speed limit.

Choices are judged by their distribution. A check makes fewer than 1,000 comparisons, each of which fails right code at
most once in 10^9, so the check does at most once in a million.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hypothesis import strategies as st

import custom_mountain_car as car
from autograder import Student, expect_items, fail, is_plausible, pick, picks, show
from checks import drivers
from checks.drivers import CONSTRAINED, MODEL_BASED, SEEN, TABULAR, Situation

FALSE_FAILURES = 1e-9
Q_VALUES = (0.0, 1.0, -1.0, 0.25, -0.5, -500.0, 2.0, -1e6)
GREEDY_DRAWS, RANDOM_DRAWS = 8, (250, 1000)
UNREMARKABLE = 0.25  # counts within about two standard deviations need no more draws
SOME_SAFE = (-0.5, 0.5, -1.5, -0.95, -0.05, 0.05, 0.95, -1.05, -6.5)  # overshoots of the limit, in units of the force
COVERING_DRAWS = 54  # to miss one of three equally likely actions: 3 * (2/3)^54 < 10^-9


class Safe(NamedTuple):
    actions: list[int]
    remark: str  # on how the student reads the limit, where that matters


def decay_after(agent: str) -> int:
    return 1_000_000 if agent == MODEL_BASED else 100_000


def epsilon(case: Situation) -> float:
    """The schedule that the blank file gives."""
    if case.agent == MODEL_BASED and case.state != SEEN:
        return 1.0
    if not case.explore:
        return 0.0
    steps = case.numIters + 1
    decayed = steps > decay_after(case.agent)
    return 1.0 if steps < 20_000 else case.explorationProb / (math.log(steps - 99_999) if decayed else 1)


@dataclass
class Choice:
    situation: Situation

    def __str__(self) -> str:
        case = self.situation
        knows = f"Q by action = {{{', '.join(f'{action}: {show(q)}' for action, q in case.values.items())}}}"
        if case.agent == MODEL_BASED:
            knows = f"actions = {list(case.values)}, pi = {{{SEEN}: {best_of(case, list(case.values))[0]}}}"
        settings = f"explorationProb = {case.explorationProb:g}, numIters = {case.numIters:,}"
        return f"{case.agent} with {settings}\n{knows}\ngetAction(state={show(case.state)}, explore={case.explore})"


def best_of(case: Situation, actions: list[int]) -> list[int]:
    best = [action for action in actions if case.values[action] == max(case.values[other] for other in actions)]
    return best[:1] if case.agent == MODEL_BASED else best


def count(student: Student, case: Situation, draws: int) -> Counter[int | None]:
    return _count_each(student, [(case, draws)])[0]


def _count_each(student: Student, asked: list[tuple[Situation, int]]) -> list[Counter[int | None]]:
    counts = expect_items(drivers.count_actions(student, asked), len(asked), "The counts of actions")
    for got, (case, draws) in zip(counts, asked, strict=True):
        valid = isinstance(got, dict) and all(isinstance(n, int) and n > 0 for n in got.values())
        if not valid or sum(got.values()) != draws or not got.keys() <= {*case.values, None}:
            fail(f"The actions of {draws} calls of getAction could not be counted.")
    return list(map(Counter, counts))


def expect_epsilon_greedy(student: Student, case: Situation) -> None:
    chance, actions = epsilon(case), list(case.values)
    is_edge = abs(case.numIters - decay_after(case.agent)) <= 1  # a step early or late is no fault, but a crash is
    best, counts = best_of(case, actions), Counter[int | None]()
    judged = [action for action in actions if action not in best or len(best) == 1]  # ties may go any way
    shares = {action: min(chance / len(actions) + (1 - chance) * (action in best), 1.0) for action in judged}
    for draws in RANDOM_DRAWS if chance and not is_edge else (GREEDY_DRAWS,):
        counts += count(student, case, draws - counts.total())
        if counts[None]:
            fail("getAction returned None. Is a return statement missing?")
        if not chance and (wrong := [action for action in counts if action not in best]):
            fail(f"getAction should have chosen {' or '.join(map(str, best))} every time, but chose {wrong[0]}.")
        if is_edge or all(is_plausible(counts[action], draws, due, UNREMARKABLE) for action, due in shares.items()):
            return
        for action, due in shares.items():
            if not is_plausible(counts[action], draws, due, FALSE_FAILURES):
                fail(
                    f"Here a random action is due with probability {chance:.3g}, so action {action} should come up "
                    f"about {due * draws:.0f} times in {draws} calls.\nIt came up {counts[action]} times. "
                    f"All the counts: { {chosen: counts[chosen] for chosen in actions} }"
                )


@st.composite
def greedy_choices(draw: st.DrawFn, agent: str) -> Choice:
    """Either explore=False at any stage, or explorationProb=0 after the first."""
    any_integers = [[0, 1, 2], [1, 2], [7, -1, 0, 3]]
    lists = any_integers if agent in (MODEL_BASED, TABULAR) else [[0, 1, 2], [0, 1], [0, 1, 2, 3]]
    actions = pick(draw, lists[:1] if agent == CONSTRAINED else lists)
    level = pick(draw, (0.0, -1000.0)) + pick(draw, (0, 1)) * pick(draw, range(9999)) / 4
    values = {action: level + q for action, q in zip(actions, picks(draw, Q_VALUES, len(actions)), strict=True)}
    stages = ((0.5, 0, False), (1.0, 50_000, False), (0.0, 50_000, True), (1.0, 2_000_000, False))
    return Choice(Situation(agent, values, *pick(draw, stages), state=state_for(agent)))


def stages_of(agent: str, explorationProb: float, values: dict[int, float]) -> list[Choice]:
    """Both sides of each change in the schedule, then the two steps where its logarithm comes nearest to 0."""
    decay = decay_after(agent)
    steps = (0, 19_900, 20_100, decay - 100, decay + 10, decay - 1, decay)
    return [Choice(Situation(agent, values, explorationProb, count, True, state_for(agent))) for count in steps]


@st.composite
def exploring_choices(draw: st.DrawFn, agent: str) -> Choice:
    values = dict(enumerate(draw(st.permutations([1.0, 3.0, 2.0]))))
    rate, steps = 0.6 - pick(draw, range(4000)) / 10_000, 20_100 + pick(draw, range(79_000))
    return Choice(Situation(agent, values, rate, steps, True, state_for(agent)))


def state_for(agent: str) -> tuple[float, float]:
    return SEEN if agent in (MODEL_BASED, TABULAR) else (-0.5, 0.01)


@dataclass
class Approach:
    """Built backwards: the next velocity when coasting is chosen, and the state is the one that gives it."""

    position: float
    coasting: float
    max_speed: float | None
    values: list[float]
    force: float = car.FORCE
    gravity: float = car.GRAVITY

    @property
    def next_velocities(self) -> list[float]:
        return [self.coasting - self.force, self.coasting, self.coasting + self.force]

    def situation(self, explore: bool) -> Situation:
        state = self.position, self.coasting + self.gravity * math.cos(3 * self.position)
        physics = self.force, self.gravity, self.max_speed
        # Epsilon is 1 or 0, so that code which ignores `explore` loses the points for that rule alone.
        explorationProb, numIters = (1.0, 0) if explore else (0.0, 50_000)
        return Situation(CONSTRAINED, dict(enumerate(self.values)), explorationProb, numIters, explore, state, physics)

    def __str__(self) -> str:
        return (
            f"max_speed = {self.max_speed}, force = {self.force}, gravity = {self.gravity}\n"
            f"state = {show(list(self.situation(False).state))}, with Q by action = {show(self.values)}\n"
            f"the next velocity by action is {show(self.next_velocities)}"
        )


@st.composite
def approaches(
    draw: st.DrawFn, /, limits: tuple[float | None, ...], overshoots: tuple[float, ...] = (), **physics: float
) -> Approach:
    """Near the limit but never on it, so that < and <= agree. Overshoots are in units of the force."""
    limit, direction = pick(draw, limits), pick(draw, (1, -1))
    overshoot = pick(draw, overshoots or SOME_SAFE)
    speed = min(limit or 0.066, 0.066) + overshoot * physics.get("force", car.FORCE)
    position = round(pick(draw, (0.0, -0.5, -1.0, 0.3, -0.25, -0.8)) + pick(draw, range(2000)) / 10_000, 4)
    return Approach(position, round(direction * speed, 9), limit, picks(draw, Q_VALUES, 3), **physics)


# Whether a student limits signed or absolute speed is read off this, so that every check holds them to one reading.
RUSHING_LEFT = Approach(-0.5, -0.0655, 0.065, [2.0, 1.0, 0.0]).situation(False)


def choices_near_limit(
    student: Student, case: Approach, explores: Sequence[bool]
) -> tuple[Safe, list[Counter[int | None]]]:
    """The safe actions, and what getAction chooses with each value of `explore`."""
    asked = [(case.situation(explore), COVERING_DRAWS if explore else GREEDY_DRAWS) for explore in explores]
    if case.coasting > 0 or case.max_speed is None:
        counts, absolute, remark = _count_each(student, asked), False, ""
    else:
        rushing_left, *counts = _count_each(student, [(RUSHING_LEFT, 1), *asked])
        absolute = car.LEFT not in rushing_left
        remark = f" (Elsewhere your code limits {'absolute' if absolute else 'signed'} speed.)"
    speeds = [abs(velocity) if absolute else velocity for velocity in case.next_velocities]
    return Safe([action for action, speed in enumerate(speeds) if speed < (case.max_speed or math.inf)], remark), counts


def expect_safe(student: Student, case: Approach, explores: Sequence[bool] = (False, True)) -> None:
    """If no action is safe, anything but a crash or a hang will do."""
    safe, counts = choices_near_limit(student, case, explores)
    if not safe.actions:
        return
    for explore, chosen in zip(explores, counts, strict=True):
        if explore:
            _expect_all_safe(student, case, safe, chosen)
        else:
            _expect_best_safe(case, safe, chosen)


def _expect_best_safe(case: Approach, safe: Safe, chosen: Counter[int | None]) -> None:
    best = best_of(case.situation(False), safe.actions)
    if wrong := [action for action in chosen if action not in best]:
        problem = f"should have chosen {' or '.join(map(str, best))}, but chose {wrong[0]}"
        fail(f"The safe actions are {safe.actions}. With explore=False, getAction {problem}.{safe.remark}")


def _expect_all_safe(student: Student, case: Approach, safe: Safe, chosen: Counter[int | None]) -> None:
    opening = f"The safe actions are {safe.actions}, but"
    if wrong := [action for action in chosen if action not in safe.actions]:
        fail(f"{opening} while exploring getAction chose {wrong[0]}.{safe.remark}")
    if missed := [action for action in safe.actions if action not in chosen]:
        # An agent that explores nowhere loses the points for its schedule, and not these too.
        is_greedy = chosen.keys() <= set(best_of(case.situation(False), safe.actions))
        at_rest = Approach(-0.5, 0.0, case.max_speed, [0.0, 1.0, 2.0])
        if len(count(student, at_rest.situation(True), COVERING_DRAWS)) > 1 or not is_greedy:
            fail(f"{opening} exploring {COVERING_DRAWS} times never gave {missed[0]}.{safe.remark}")
