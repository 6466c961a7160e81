"""What a batch's output folder remembers, as it is written to disk."""

import hashlib
from urllib.parse import quote

import msgspec

from autograder.classroom.changes import Snapshot
from autograder.classroom.roster import Enrolment
from autograder.results import Grade
from autograder.submission.senders import Submission
from autograder.submission.upload import Upload

FORMAT = 2
MANIFEST, GRADES, REPORT = ".autograder.json", "grades.csv", "report.html"
GRADEBOOK, SIMILAR = "gradebook.csv", "similar.csv"


class Manifest(msgspec.Struct):
    format: int
    files: list[str]
    submissions: list[Submission] | None = None  # all that were ever received
    enrolments: dict[str, Enrolment] = {}  # from every gradebook that was given
    assignment: str = ""
    adjust: str = ""  # the files that staff last gave
    rubric: str = ""
    needs_rubric: bool = False  # an earlier release was given one, and did not record it
    earlier_maximum: float | None = None  # under that rubric
    tables: list[str] = []  # digests of grades.csv as we last wrote it, and as it was before
    last_marks: dict[str, Snapshot] = {}  # by one of each student's keys
    marks_given: dict[str, set[float]] = {}  # ever, by the same keys
    is_gradebook_stale: bool = False


class Record(msgspec.Struct):
    """One upload, and what the checks found in it."""

    upload: Upload
    grade: Grade | None = None
    grader: str = ""  # a fingerprint of the checks that graded it; none for an earlier release's


def results_name(submission: str) -> str:
    return f"results/{_file_name(submission)}.json"


def page_name(submission: str) -> str:
    return f"feedback/{_file_name(submission)}.html"


def record_name(upload: str) -> str:
    return f".uploads/{upload}.json"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _file_name(submission: str) -> str:
    name = "".join(c if c.isalnum() else quote(c, safe=" ") for c in submission)
    return digest(name.encode()) if len(name.encode()) > 200 else name
