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
    due: datetime | None = None  # with any extension
    extension: float | None = None  # in days
    penalty: float = 0.0  # in points
    from_another_attempt: float = 0.0  # the points that the policy on attempts added, or took away
    stated: set[str] = field(default_factory=set)  # those of the notes that its statement says in full

    @property
    def remarks(self) -> list[str]:
        return [note for note in self.notes if note not in self.stated]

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
class Group:
    """Submissions that may have been copied from one another, with the most alike two first."""

    lines: dict[str, frozenset[tuple[int, int]]]  # by the submission: the shared ones, each by its source's place
    strength: float
    evidence: str

    @property
    def names(self) -> list[str]:
        return list(self.lines)
