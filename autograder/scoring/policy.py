"""Late work, the limit on attempts, and which score counts. Gradescope and `batch` both use these pure functions."""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta

from autograder.assignment.rubric import Attempts, Late
from autograder.submission.senders import Attempt

DAY = timedelta(hours=24)


def days_late(submitted: datetime, due: datetime, late: Late) -> int:
    """Each 24 hours begun. A time without an offset is taken to have the due date's."""
    overdue = (submitted if submitted.tzinfo else submitted.replace(tzinfo=due.tzinfo)) - due
    return 0 if overdue <= timedelta(minutes=late.grace_minutes) else math.ceil(overdue / DAY)


def with_penalty(score: float, days: int, late: Late) -> float:
    return round(score * (1 - _lost_share(days, late)), 2)


def penalty_note(days: int, late: Late) -> str:
    """It names no score, since that would include the hidden checks."""
    length = "1 day" if days == 1 else f"{days} days"
    lost = f"{100 * _lost_share(days, late):.4g}%"
    return f"This was {length} late, so it loses {lost} of its score ({100 * late.per_day:.4g}% for each day begun)."


def counted(earlier: Iterable[Attempt], before: datetime, attempts: Attempts) -> list[Attempt]:
    """The attempts that were graded, in order. Those that were refused are found by applying the limit again."""
    graded: list[Attempt] = []
    for attempt in sorted((each for each in earlier if each.time < before), key=lambda each: each.time):
        if attempt.counts and not comes_back_at(attempt.time, graded, attempts):
            graded.append(attempt)
    return graded


def comes_back_at(now: datetime, graded: list[Attempt], attempts: Attempts) -> datetime | None:
    """None if an attempt now is within the limit."""
    recent = [attempt.time for attempt in graded if now - attempt.time < DAY]
    if not attempts.per_day or len(recent) < attempts.per_day:
        return None
    return (recent[-attempts.per_day] + DAY).astimezone(now.tzinfo)


def standing_score(graded: list[Attempt], attempts: Attempts) -> float:
    """Of earlier attempts, whose scores already have their late penalties."""
    scores = [attempt.score for attempt in graded] or [0.0]
    return max(scores) if attempts.keep == "best" else scores[-1]


def _lost_share(days: int, late: Late) -> float:
    return min(1.0, days * late.per_day)
