"""The one record of a grading, from which every report is drawn."""

import math
from typing import Literal

import msgspec

Status = Literal["passed", "failed", "fault", "skipped"]  # a fault is the grader's own; skipped is not selected


class Hint(msgspec.Struct, frozen=True):
    mistake: str
    text: str


class Place(msgspec.Struct, frozen=True, omit_defaults=True):
    """A line of the upload."""

    file: str
    line: int  # in a notebook, among all its code
    label: str  # such as "line 12", "cell 3, line 2" or "line 4 of mine.py"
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
    places: list[Place] = []  # where the bug is thought to be; a small change to any one of them mends it
    same_as: str = ""  # an earlier check whose failure has the same cause
    is_extra: bool = False
    credit: str = ""  # the one of its notes that says why a slip kept points
    kind: str = ""  # of failure, such as "raises TypeError"; a wrong result has none
    signature: str = ""  # a digest of its wrong numbers, where no known mistake or plain symptom accounts for them

    @property
    def pointer(self) -> str:
        if not self.places:
            return ""
        if len(self.places) == 1:
            return f"Look at {self.places[0].label}:\n    {self.places[0].text}"
        quoted = "".join(f"\n    {place.label}: {place.text}" for place in self.places)
        return f"A small change to any one of these lines would mend it:{quoted}"

    def feedback(self, *, with_hint: bool = True) -> str:
        hint = f"Likely cause: {self.hint.text}" if self.hint and with_hint else ""
        if self.same_as:
            return "\n".join([self.message, f"This has the same cause as {self.same_as}.", *self.notes])
        return "\n".join(filter(None, [self.message, self.pointer, hint, *self.notes]))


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
        return possible(self.checks)

    @property
    def part_scores(self) -> dict[str, float]:
        parts = dict.fromkeys(check.part for check in self.checks)
        return {part: total([check.score for check in self.checks if check.part == part]) for part in parts}

    @property
    def part_maxima(self) -> dict[str, float]:
        parts = dict.fromkeys(check.part for check in self.checks)
        return {part: total([check.max_score for check in self.checks if check.part == part]) for part in parts}

    @property
    def faulty(self) -> bool:
        return any(check.status == "fault" for check in self.checks)

    @property
    def exit_status(self) -> int:
        return (
            2 if self.faulty else int(any(check.status == "failed" and not check.is_extra for check in self.selected))
        )

    @property
    def selected(self) -> list[CheckResult]:
        return [check for check in self.checks if check.status != "skipped"]


def what_to_fix_first(checks: list[CheckResult]) -> str:
    """Parts come in the order that they build on each other, so it is the first cause."""
    causes = [check for check in checks if check.status == "failed" and not check.same_as]
    if not causes:
        return ""
    first, later = causes[0], ", ".join(check.id for check in causes[1:4])
    where = " or ".join(place.label for place in first.places)
    advice = f"look at {where}." if where else first.message.partition("\n")[0][:200].rstrip(".") + "."
    return f"Fix {first.id} first: {advice}" + (f" Then {later}{' and more' if causes[4:] else ''}." if later else "")


def possible(checks: list[CheckResult]) -> float:
    return total([check.max_score for check in checks if not check.is_extra])


def total(points: list[float]) -> float:
    return round(math.fsum(points), 6)


def printable(text: str, limit: int = 12_000) -> str:
    """Spell out whatever a terminal, a page or a JSON reader might act on: controls, NULs, lone surrogates."""
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text[:limit].expandtabs(4))
    return shown[:limit] + (" [...]" if max(len(text), len(shown)) > limit else "")
