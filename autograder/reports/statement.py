"""A mark as lines that add up to it, and whose maxima add up to its maximum. Both pages show the same ones."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from autograder.assignment.definition import Part
from autograder.assignment.rubric import Rubric
from autograder.reports.records import Mark
from autograder.results import Grade, total


class Entry(NamedTuple):
    label: str
    points: float | None  # None if it is not marked yet
    maximum: float | None = None  # None for a line that only adds or takes away
    detail: str = ""
    is_in_a_part: bool = False  # it changes the part above it


def statement(mark: Mark, grade: Grade | None, parts: dict[str, Part], rubric: Rubric) -> list[Entry]:
    entries = list(checks_statement(grade, parts, rubric, mark.regraded))
    if mark.penalty or (mark.days_late and rubric.late.per_day) or mark.extension:
        entries.append(
            Entry("Late penalty" if mark.penalty else "No late penalty", -mark.penalty, None, _timing(mark, rubric))
        )
    if mark.from_another_attempt:
        entries.append(Entry("Another attempt counts instead", mark.from_another_attempt))
    if rubric.written_points or mark.written is not None:
        entries.append(Entry("Written questions", mark.written, rubric.written_points))
    if rounding := total([mark.score or 0, *(-(entry.points or 0) for entry in entries)]):
        entries.append(Entry("Rounding", rounding))
    return entries


def checks_statement(
    grade: Grade | None, parts: dict[str, Part], rubric: Rubric, regraded: dict[str, float]
) -> Iterator[Entry]:
    for name, part in ((name, part) for name, part in parts.items() if rubric.points[name]):
        credits = [credit for credit in grade.credits if credit.part == name] if grade else []
        scored, is_extra = grade.points(name) if grade else 0.0, name in rubric.extra_credit
        label = part.title if part.title.lower() == name.lower().replace("_", " ") else f"{name}: {part.title}"
        earned = total([scored, *(-credit.points for credit in credits)])
        yield Entry(label + " (extra credit)" * is_extra, earned, 0.0 if is_extra else round(rubric.points[name], 2))
        for credit in credits:
            title = credit.title + (" in the hidden checks" if credit.hidden else "")
            yield Entry(title, credit.points, detail=credit.reason, is_in_a_part=True)
        if name in regraded:
            detail = f"Staff set {name} to {regraded[name]:g}, in place of {scored:g}."
            yield Entry("Regrade", total([regraded[name], -scored]), detail=detail, is_in_a_part=True)


def _timing(mark: Mark, rubric: Rubric) -> str:
    said = [f"It was due on {_when(mark.due)}" if mark.due else "It was due"]
    if mark.extension:
        said.append(f", after an extension of {_days(mark.extension)}")
    said.append(f", and was handed in on {_when(mark.submitted)}." if mark.submitted else ".")
    if mark.days_late and rubric.late.per_day:
        said.append(f" That is {_days(mark.days_late)} late, at {100 * rubric.late.per_day:.4g}% for each day begun.")
    return "".join(said)


def _when(time: datetime) -> str:
    return f"{time:%Y-%m-%d at %H:%M %Z}".strip()


def _days(count: float) -> str:
    return f"{count:g} day{'' if count == 1 else 's'}"
