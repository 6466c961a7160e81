"""What the reports on a class are drawn from."""

from dataclasses import dataclass, field
from datetime import datetime

from autograder.results import Grade
from autograder.submission.senders import Person, Submission
from autograder.submission.upload import Source


@dataclass
class Mark:
    """One student's."""

    submission: Submission
    person: Person
    max_score: float
    score: float | None = None  # the final mark. What was not graded has none, which is not a 0.
    before: float | None = None  # the grader's own score
    parts: dict[str, float] = field(default_factory=dict)
    days_late: int | None = None
    written: float | None = None
    notes: list[str] = field(default_factory=list)  # what was applied, and why
    staff_notes: list[str] = field(default_factory=list)
    regraded: dict[str, float] = field(default_factory=dict)  # the parts whose points staff set
    submitted: datetime | None = None  # on the course's clock
    doubts: list[str] = field(default_factory=list)  # what staff must settle
    has_better_attempt: bool = False

    @property
    def note(self) -> str:
        return " ".join(filter(None, [*self.staff_notes, *self.notes, *self.doubts]))


@dataclass(frozen=True)
class Result:
    """One submission's."""

    submission: Submission
    marks: list[Mark]
    grade: Grade | None
    sources: tuple[Source, ...]
    page: str  # where its feedback page is, in the output folder


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    strength: float
    evidence: str
    first_lines: frozenset[tuple[int, int]]  # the shared ones, by their source's place in the upload
    second_lines: frozenset[tuple[int, int]]
