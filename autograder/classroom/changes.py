"""Saying which marks a run moved, from what to what, and why."""

from collections.abc import Iterator

import msgspec

from autograder.classroom.roster import Student
from autograder.reports.records import Mark


class Snapshot(msgspec.Struct, omit_defaults=True):
    """What a mark was made of when batch last wrote it."""

    name: str
    score: float | None
    submission: str = ""  # its id
    before: float | None = None
    regraded: dict[str, float] = {}
    days_late: int | None = None
    written: float | None = None

    @classmethod
    def of(cls, mark: Mark) -> Snapshot:
        return cls(
            mark.person.name, mark.score, mark.submission.id, mark.before, mark.regraded, mark.days_late, mark.written
        )


def changes(before: dict[str, Snapshot], marks: dict[Student, Mark]) -> Iterator[str]:
    """Yield a line for each mark that moved or went, and one for all that are new."""
    left, new = dict(before), 0
    for student, mark in marks.items():
        earlier, now = [left.pop(key) for key in student.keys if key in left], Snapshot.of(mark)
        new += not earlier
        for old in (old for old in earlier if old.score != now.score):
            yield f"{now.name}: {_shown(old.score)} -> {_shown(now.score)}, because {_why(old, now, mark)}."
    for old in left.values():
        yield f"{old.name}: {_shown(old.score)} -> no mark, because its submission or adjustment is no longer theirs."
    if new and before:
        yield f"New marks: {new}."


def _why(old: Snapshot, now: Snapshot, mark: Mark) -> str:
    reasons = []
    if old.submission != now.submission:
        reasons.append(f"another submission counts, {mark.submission.name}")
    elif old.before != now.before:
        reasons.append(f"the checks and the rubric give {_shown(now.before)}, not {_shown(old.before)}")
    if old.regraded != now.regraded:
        reasons.append("staff's regrade changed")
    if (old.days_late or 0) != (now.days_late or 0):
        reasons.append(f"its days late are {now.days_late or 0}, not {old.days_late or 0}")
    if old.written != now.written:
        reasons.append(f"its written points are {_shown(now.written)}, not {_shown(old.written)}")
    return " and ".join(reasons) or "the rubric's policy on late work or attempts changed"


def _shown(points: float | None) -> str:
    return "none" if points is None else f"{points:g}"
