"""Gradescope's submission_metadata.json: when this attempt came, when it was due, and the attempts before it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec

from autograder.submission.senders import Attempt

Time = Annotated[datetime, msgspec.Meta(tz=True)]


class Ledger(msgspec.Struct, omit_defaults=True):
    """What our results carry forward in `extra_data`, since only the latest results come back."""

    uncounted: list[Time] = []  # the attempts that were refused, or that the grader didn't finish
    stopped: bool = False  # this is one that the grader didn't finish
    output: str | None = None  # if these results are a repeat, the summary that they first had


class _Due(msgspec.Struct):
    due_date: Time | None = None


class _User(msgspec.Struct):
    assignment: _Due | None = None


class _Previous(msgspec.Struct):
    submission_time: Time
    score: Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)] | None = None  # it comes as a string
    autograder_error: bool | None = False
    results: dict[str, Any] | None = None


class _File(msgspec.Struct):
    created_at: Time
    assignment: _Due | None = None
    users: list[_User] = []
    previous_submissions: list[_Previous] | None = None


@dataclass(frozen=True)
class Metadata:
    submitted: datetime
    due: datetime | None  # the student's own, or the latest in the group
    earlier: list[Attempt]
    last_results: dict[str, Any] | None  # of the attempt just before this one, if it has any that stand


def read_metadata(path: Path) -> Metadata:
    """Raises OSError or ValueError."""
    file = msgspec.json.decode(path.read_bytes(), type=_File, strict=False)
    usual = file.assignment.due_date if file.assignment else None
    own = [(user.assignment and user.assignment.due_date) or usual for user in file.users]
    previous = sorted(file.previous_submissions or [], key=lambda each: each.submission_time)
    uncounted = {time for each in previous for time in ledger_in(each.results).uncounted}
    uncounted |= {each.submission_time for each in previous if ledger_in(each.results).stopped or each.autograder_error}
    previous = [each for each in previous if each.submission_time < file.created_at]
    earlier = [
        Attempt(each.submission_time, each.score or 0.0, each.submission_time not in uncounted) for each in previous
    ]
    last = previous[-1] if previous else None
    stands = last and last.results and not last.autograder_error and not ledger_in(last.results).stopped
    return Metadata(
        file.created_at, max(filter(None, own), default=usual), earlier, last.results if last and stands else None
    )


def ledger_in(results: dict[str, Any] | None) -> Ledger:
    try:
        return msgspec.convert((results or {}).get("extra_data") or {}, Ledger, strict=False)
    except ValueError:  # another autograder's
        return Ledger()
