"""Who sent a submission, and when."""

from datetime import datetime

import msgspec

from autograder.submission.entries import Entry


class Person(msgspec.Struct, omit_defaults=True):
    name: str = ""
    sid: str = ""
    email: str = ""
    login: str = ""
    canvas_id: str = ""
    moodle_id: str = ""

    @property
    def identifiers(self) -> list[str]:
        """What staff's files may call them. A file or folder may itself be named after an id or an email."""
        return [key for key in (self.sid, self.email, self.login) if key] or [self.name]


class Attempt(msgspec.Struct, frozen=True):
    time: datetime
    score: float  # as Gradescope has it
    counts: bool = True  # it was graded


class Submission(msgspec.Struct, omit_defaults=True):
    name: str
    people: list[Person]
    earlier_score: float | None = None  # on Gradescope
    submitted: datetime | None = None
    is_marked_late: bool | None = None  # which is all that Canvas tells
    history: list[Attempt] = []  # the same people's other attempts
    warning: str = ""
    problem: str = ""  # why it has no score
    grader: str = ""  # a fingerprint of the rubric and the checks that graded it


Received = tuple[Submission, list[Entry]]
