"""The one record of a grading, from which every report is drawn."""

import math
from typing import Literal

import msgspec

Status = Literal["passed", "failed", "fault", "skipped"]  # a fault is the grader's own; skipped is not selected


class Hint(msgspec.Struct, frozen=True):
    mistake: str
    text: str


class CheckResult(msgspec.Struct, kw_only=True, omit_defaults=True):
    id: str
    part: str
    title: str
    hidden: bool
    status: Status
    score: float
    max_score: float
    message: str = ""
    notes: list[str] = []
    hint: Hint | None = None
    image: bytes | None = None  # a PNG
    leaderboard: tuple[str, float, str] | None = None  # column, value, order
    cases: int = 0

    @property
    def feedback(self) -> str:
        hint = [f"Likely cause: {self.hint.text}"] if self.hint else []
        return "\n".join(filter(None, [self.message, *hint, *self.notes]))


class Grade(msgspec.Struct, kw_only=True):
    assignment: str
    checks: list[CheckResult]
    notes: list[str] = []
    refusal: str = ""

    @property
    def score(self) -> float:
        return total([check.score for check in self.checks])

    @property
    def max_score(self) -> float:
        return total([check.max_score for check in self.checks])

    @property
    def part_scores(self) -> dict[str, float]:
        parts = dict.fromkeys(check.part for check in self.checks)
        return {part: total([check.score for check in self.checks if check.part == part]) for part in parts}

    @property
    def faulty(self) -> bool:
        return any(check.status == "fault" for check in self.checks)

    @property
    def exit_status(self) -> int:
        return 2 if self.faulty else int(any(check.score < check.max_score for check in self.selected))

    @property
    def selected(self) -> list[CheckResult]:
        return [check for check in self.checks if check.status != "skipped"]


def total(points: list[float]) -> float:
    return round(math.fsum(points), 6)


def printable(text: str, limit: int = 12_000) -> str:
    """Spell out whatever a terminal, a page or a JSON reader might act on: controls, NULs, lone surrogates."""
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text[:limit].expandtabs(4))
    return shown[:limit] + (" [...]" if max(len(text), len(shown)) > limit else "")
