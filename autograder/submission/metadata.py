"""Gradescope's submission_metadata.json: when this attempt came, when it was due, and the attempts before it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from autograder.submission.senders import Attempt

Time = Annotated[datetime, msgspec.Meta(tz=True)]


class Ledger(msgspec.Struct, omit_defaults=True):
    """What our results carry forward in `extra_data`, since only the latest results come back."""

    uncounted: list[Time] = []  # the attempts that were refused, or that the grader didn't finish
    stopped: bool = False  # this is one that the grader didn't finish
    output: str | None = None  # if these results are a repeat, the summary that they first had
    maxima: list[tuple[Time, float]] = []  # what earlier attempts were out of
    foreign: list[Time] = []  # the attempts that another autograder scored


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
    previous = sorted(file.previous_submissions or [], key=lambda upload: upload.submission_time)
    uncounted = {time for upload in previous for time in ledger_in(upload.results).uncounted}
    uncounted |= {
        upload.submission_time for upload in previous if ledger_in(upload.results).stopped or upload.autograder_error
    }
    previous = [upload for upload in previous if upload.submission_time < file.created_at]
    ledgers = [ledger_in(upload.results) for upload in previous]
    maxima = {time: most for ledger in ledgers for time, most in ledger.maxima}
    foreign = {time for ledger in ledgers for time in ledger.foreign}
    earlier = []
    for upload in previous:
        time, tests = upload.submission_time, tests_in(upload.results)
        counts = upload.score is not None and time not in uncounted
        earlier.append(
            Attempt(
                time,
                upload.score or 0.0,
                counts,
                tests.maximum or maxima.get(time),
                tests.is_foreign or time in foreign,
            )
        )
    last = previous[-1] if previous else None
    stands = last and last.results and not last.autograder_error and not ledger_in(last.results).stopped
    return Metadata(
        file.created_at, max(filter(None, own), default=usual), earlier, last.results if last and stands else None
    )


class _Test(msgspec.Struct):
    score: float | str | None = None  # an export spells nothing as an empty text
    max_score: float | str | None = None
    extra_data: Any = None


class Tests(NamedTuple):
    """What the tests of some results add up to."""

    score: float | None = None
    maximum: float | None = None
    is_foreign: bool = False


def tests_in(results: dict[str, Any] | None) -> Tests:
    try:
        tests = msgspec.convert((results or {}).get("tests") or [], list[_Test])
        score, maximum = (
            round(sum(float(getattr(test, key) or 0) for test in tests), 2) for key in ("score", "max_score")
        )
    except ValueError:
        return Tests(is_foreign=True)
    is_ours = any(isinstance(test.extra_data, dict) and "check" in test.extra_data for test in tests)
    return Tests(score, maximum or None, not is_ours) if tests else Tests()


def ledger_in(results: dict[str, Any] | None) -> Ledger:
    try:
        return msgspec.convert((results or {}).get("extra_data") or {}, Ledger, strict=False)
    except ValueError:  # another autograder's
        return Ledger()
