"""Who sent a submission, and when."""

import re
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


class Attempt(msgspec.Struct, frozen=True):
    time: datetime
    score: float  # as Gradescope has it
    counts: bool = True  # it was graded
    out_of: float | None = None  # the maximum then, if that is known
    is_foreign: bool = False  # another autograder scored it


class Submission(msgspec.Struct, omit_defaults=True):
    name: str
    people: list[Person]
    earlier_score: float | None = None  # on Gradescope
    submitted: datetime | None = None
    is_marked_late: bool | None = None  # which is all that Canvas tells
    history: list[Attempt] = []  # the same people's other attempts
    file_id: int = 0  # Canvas's, which is higher for a later upload
    earlier_sum: float | None = None  # of its tests on Gradescope, before any penalty
    had_no_policy: bool = False  # its results there show that no penalty could be applied
    warning: str = ""
    doubt: str = ""  # about whether it is one student's
    problem: str = ""  # why it has no score
    # Where a store keeps it:
    id: str = ""
    upload: str = ""  # a digest of its code
    source: str = ""  # the download that first had it
    run: int = 0  # of batch, that first saw it; 0 for an earlier release

    @property
    def is_by_hand(self) -> bool:
        """Whether it is a plain file or folder, and not from a site's download."""
        from_a_site = self.submitted or self.is_marked_late is not None or self.people[0].moodle_id
        return not from_a_site and not re.fullmatch(r"submission_\d+", self.name)


Received = tuple[Submission, list[Entry]]
