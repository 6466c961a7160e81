"""Who sent a submission, and when."""

from datetime import datetime

import msgspec


class Person(msgspec.Struct):
    name: str = ""
    sid: str = ""
    email: str = ""


class Submission(msgspec.Struct, omit_defaults=True):
    name: str
    people: list[Person]
    earlier_score: float | None = None
    submitted: datetime | None = None
    warning: str = ""
    problem: str = ""  # why it has no score
    grader: str = ""  # a fingerprint of the rubric and the checks that graded it
