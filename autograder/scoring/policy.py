"""Late work, the limit on attempts, and which score counts. Gradescope and `batch` both use these pure functions."""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from autograder.assignment.rubric import Attempts, Late, Rubric
from autograder.submission.senders import Attempt

DAY = timedelta(hours=24)


def as_shown(time: datetime, late: Late) -> datetime:
    """Put it on the course's clock, if the rubric names one. A time without an offset is on that clock already."""
    if not late.timezone:
        return time
    return time.astimezone(ZoneInfo(late.timezone)) if time.tzinfo else time.replace(tzinfo=ZoneInfo(late.timezone))


def days_late(submitted: datetime, due: datetime, late: Late) -> int:
    """Count each day begun: on the course's clock if it has one, and otherwise of 24 hours."""
    submitted, due = as_shown(submitted, late), as_shown(due, late)
    submitted = submitted if submitted.tzinfo else submitted.replace(tzinfo=due.tzinfo)
    if submitted.timestamp() - due.timestamp() <= 60 * late.grace_minutes:
        return 0
    return max(1, math.ceil((submitted - due) / DAY))  # two times of one zone are subtracted by its clock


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
    for attempt in sorted((sent for sent in earlier if sent.time < before), key=lambda sent: sent.time):
        if attempt.counts and not comes_back_at(attempt.time, graded, attempts):
            graded.append(attempt)
    return graded


def comes_back_at(now: datetime, graded: list[Attempt], attempts: Attempts) -> datetime | None:
    """None if an attempt now is within the limit."""
    recent = [attempt.time for attempt in graded if now - attempt.time < DAY]
    if not attempts.per_day or len(recent) < attempts.per_day:
        return None
    return (recent[-attempts.per_day] + DAY).astimezone(now.tzinfo)


def score_now(attempt: Attempt, rubric: Rubric) -> float | None:
    """Return what an earlier score is worth out of today's maximum, or None if the two can't be compared."""
    if attempt.out_of not in (None, rubric.max_score) and attempt.is_foreign:
        return None
    score = round(attempt.score * rubric.max_score / attempt.out_of, 2) if attempt.out_of else attempt.score
    return score if score <= round(sum(rubric.points.values()), 2) else None


def standing_score(graded: list[Attempt], rubric: Rubric) -> float:
    """Of earlier attempts, whose scores already have their late penalties."""
    scores = [score for attempt in graded if (score := score_now(attempt, rubric)) is not None] or [0.0]
    return max(scores) if rubric.attempts.keep == "best" else scores[-1]


def _lost_share(days: int, late: Late) -> float:
    return min(1.0, days * late.per_day)
