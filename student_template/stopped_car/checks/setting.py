"""Reading order, alpha and gamma from the student's script."""

from collections.abc import Callable
from typing import Any, NamedTuple

from autograder import Student, expect_array, expect_items, fail, show
from checks import drivers
from checks.script import WHAT_TO_WRITE

MOST_CANDIDATES = 24  # of a search that is followed with real lifetimes


class Hyperparameters(NamedTuple):
    order: int
    alpha: float
    gamma: float

    def __str__(self) -> str:
        return f"order = {self.order}, alpha = {show(self.alpha)}, gamma = {show(self.gamma)}"


class Reading(NamedTuple):
    final: Hyperparameters
    tried: list[Hyperparameters]
    problem: str


def rehearse(student: Student, scores: dict[Any, float], first: float = 2.8, step: float = -0.001) -> Reading:
    """A setting that is not in `scores` scores `first`, and each later one `step` more."""
    got = drivers.rehearse(student, {tuple(setting): score for setting, score in scores.items()}, first, step)
    final, tried, problem = expect_items(got, 3, "What your script did")
    if not isinstance(tried, list):
        fail(f"Your script's settings could not be read. {WHAT_TO_WRITE}")
    return Reading(_checked(final), list(map(_checked, tried)), str(problem)[:300])


def read_setting(student: Student, try_out: Callable[[Hyperparameters], float]) -> tuple[Hyperparameters, str]:
    """The setting, and a note on how it was read. `try_out` gives a setting's real score."""
    low = rehearse(student, {})
    note = f"Read from main(): {low.final}."
    if len(low.tried) == 1 and not low.problem:
        return low.final, note
    high = rehearse(student, {}, 9.0, 0.001)
    if low.problem and not high.problem and len(high.tried) > len(low.tried):  # it goes on only if a trial went well
        return high.final, f"Read from main(): {high.final}."
    if low.problem and low.final == low.tried[-1]:
        note += f" It was the last setting before your script stopped ({low.problem})."
    if high.final == low.final:
        return low.final, note
    final = low.final
    if len(low.tried) <= MOST_CANDIDATES:
        final = rehearse(student, {setting: try_out(setting) for setting in low.tried}).final
    return final, (
        f"Read from main(): {final}. Your script chooses its setting by the results of a search, "
        f"so it may choose another when you run it. {WHAT_TO_WRITE}"
    )


def _checked(values: Any) -> Hyperparameters:
    named = zip(expect_items(values, 3, "order, alpha, gamma"), Hyperparameters._fields, strict=True)
    order, alpha, gamma = (float(expect_array(value, (), name)) for value, name in named)
    if order < 0 or not order.is_integer():
        fail(f"order should be a whole number, 0 or more, but is {show(order)}.")
    return Hyperparameters(int(order), alpha, gamma)
