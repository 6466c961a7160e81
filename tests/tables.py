"""Made-up checks and outcomes, for the tests that start no process."""

from pathlib import Path

from autograder.assignment.checks import Check
from autograder.assignment.collecting import CheckFile
from autograder.errors import Absent, Failure
from autograder.faults import Edit
from autograder.running.outcomes import Case, Counterexample, Outcome

PLENTY = frozenset(range(9))


def check(name, points=1.0, needs=()):
    """Its name says whether it is hidden or long."""
    fixtures = ("workers",) if "long" in name else ("student",)
    return Check(
        id=name,
        title=name,
        hidden="hidden" in name,
        weight=1,
        file=CheckFile(Path(), "checks.public", (), False, False),
        name=name,
        fixtures=fixtures,
        needs=needs,
        max_score=points,
    )


def outcome(of, passes, called=(), answered=(), blank=False, results=PLENTY):
    failure = None if passes else Counterexample((Absent if blank else Failure)("wrong"), Case(0, {}, 0))
    return Outcome(
        check=of,
        earned=float(passes),
        counterexample=failure,
        called=frozenset(called),
        answered=frozenset(answered),
        questions=results,
        results=results,
    )


def edit(function, number=0):
    return Edit("f.py", function, "an operator", (number, 0), number)
