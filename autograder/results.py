"""The one record of a grading, from which every report is drawn."""

import math
from typing import Literal

import msgspec

from autograder.faults import Findings

Status = Literal["passed", "failed", "fault", "skipped"]  # a fault is the grader's own; skipped is not selected


PARTIAL, NOT_WRITTEN = "earns part of its score", "not written, or not run"  # two kinds of failure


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
    leaderboard: tuple[str, float | str, str] | None = None  # column, value, order
    cases: int = 0
    places: list[Place] = []  # where the bug is thought to be; a small change to any one of them mends it
    needs_every_place: bool = False  # there are two slips, so each of the places needs its change
    is_where_it_stopped: bool = False  # no edit mends it, so its one place is that of the crash or the endless loop
    is_only_a_lead: bool = False  # no edit mends it, but one at any of its places helps
    same_as: str = ""  # an earlier check whose failure has the same cause
    is_extra: bool = False
    aid: str = ""  # how another part's fault was put out of the way
    kind: str = ""  # of failure, such as "raises TypeError"; a wrong result has none
    signature: str = ""  # a digest of its wrong numbers, where no known mistake or plain symptom accounts for them
    is_in_kit: bool = True
    visibility: str = ""  # on Gradescope, in place of the rubric's
    number: str = ""
    tags: list[str] = []

    @property
    def pointer(self) -> str:
        if not self.places:
            return ""
        if self.is_where_it_stopped:
            return f"Start at {self.places[0].label}, where it gets no further:\n    {self.places[0].text}"
        quoted = "".join(f"\n    {place.label}: {place.text}" for place in self.places)
        if self.is_only_a_lead:
            return f"There may be more than one bug. Start here:{quoted}"
        if len(self.places) == 1:
            return f"Look at {self.places[0].label}:\n    {self.places[0].text}"
        if self.needs_every_place:
            return f"Look at both of these lines:{quoted}"
        return f"A small change to any one of these lines would mend it:{quoted}"

    def feedback(self, *, with_hint: bool = True) -> str:
        hint = f"Likely cause: {self.hint.text}" if self.hint and with_hint else ""
        if self.status == "passed":
            return "\n".join(filter(None, [*self.notes, self.aid]))
        if self.same_as:
            return "\n".join([self.message, f"This has the same cause as {self.same_as}.", *self.notes])
        return "\n".join(filter(None, [self.message, self.pointer, hint, *self.notes]))


class Credit(msgspec.Struct, frozen=True, omit_defaults=True):
    """Points that a part keeps beyond what its checks earned."""

    part: str
    hidden: bool
    points: float
    share: float
    slips: int = 0
    has_line: bool = True  # otherwise it is a known mistake, which the rubric may not let the report name
    check: str = ""  # the long check that it is for
    with_solution: float = 0.0  # what that earned with right functions

    @property
    def title(self) -> str:
        return f"Credit for {self.check}" if self.check else "Slip credit"

    @property
    def reason(self) -> str:
        if self.check:
            points = "points" if self.hidden else "visible points"
            return (
                f"With right functions {self.check} earns {self.with_solution:g}. The parts under it got "
                f"{math.sqrt(self.share):.0%} of their {points}, so it keeps the square of that, {self.share:.0%}."
            )
        if not self.has_line:
            return f"What goes wrong is a common mistake, so part {self.part} keeps {self.share:.0%} of its points."
        distance = "one slip" if self.slips == 1 else f"{self.slips} slips"
        return (
            f"Your code is only {distance} away from right, so part {self.part} keeps {self.share:.0%} of its points."
        )


class Grade(msgspec.Struct, kw_only=True):
    assignment: str
    checks: list[CheckResult]
    notes: list[str] = []
    refusal: str = ""
    syntax_errors: list[str] = []
    credits: list[Credit] = []
    findings: list[Findings] = []  # after each phase, from which the points can be worked out again

    def points(self, part: str | None = None, *, with_hidden: bool = True) -> float:
        """Add up the checks and the credits of one part, or of all."""
        rows = [(check.part, check.hidden, check.score) for check in self.checks]
        rows += [(credit.part, credit.hidden, credit.points) for credit in self.credits]
        return total([points for name, hidden, points in rows if part in (None, name) and (with_hidden or not hidden)])

    def credits_after(self, check: CheckResult) -> list[Credit]:
        """A credit is listed after the last of its part's visible checks, or of its hidden ones."""
        own = [other for other in self.selected if (other.part, other.hidden) == (check.part, check.hidden)]
        credits = [credit for credit in self.credits if (credit.part, credit.hidden) == (check.part, check.hidden)]
        return credits if own and check is own[-1] else []

    @property
    def score(self) -> float:
        return self.points()

    @property
    def max_score(self) -> float:
        return possible(self.checks)

    @property
    def part_scores(self) -> dict[str, float]:
        return {part: self.points(part) for part in dict.fromkeys(check.part for check in self.checks)}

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
    where = (" and " if first.needs_every_place else " or ").join(place.label for place in first.places)
    if where and not first.is_where_it_stopped:
        advice = f"look at {where}."
    else:
        advice = first.message.partition("\n")[0][:200].rstrip(".") + (f" ({where})." if where else ".")
    return f"Fix {first.id} first: {advice}" + (f" Then {later}{' and more' if causes[4:] else ''}." if later else "")


def possible(checks: list[CheckResult]) -> float:
    return total([check.max_score for check in checks if not check.is_extra])


def total(points: list[float]) -> float:
    return round(math.fsum(points), 6)


def printable(text: str, limit: int = 12_000) -> str:
    """Spell out whatever a terminal, a page or a JSON reader might act on: controls, NULs, lone surrogates."""
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text[:limit].expandtabs(4))
    return shown[:limit] + (" [...]" if max(len(text), len(shown)) > limit else "")
