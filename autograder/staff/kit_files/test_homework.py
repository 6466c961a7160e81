"""Lets `pytest` and editors run the same checks as `python grader.py`, through the same runner."""

import autograder  # noqa: F401  (first, because it says so if Python is too old)

# isort: split
import pytest

from autograder.assignment.checks import load_checks, select
from autograder.assignment.course import load_kit
from autograder.files import ROOT
from autograder.grader import Grader
from autograder.kit import kit_upload
from autograder.results import Grade
from autograder.sandbox.hosts import open_host

ASSIGNMENT = load_kit(ROOT)
RUBRIC = ASSIGNMENT.rubric()


@pytest.fixture(scope="session")
def grade(request: pytest.FixtureRequest) -> Grade:
    tests = [item for item in request.session.items if isinstance(item, pytest.Function)]
    selected = [test.callspec.id for test in tests if test.originalname == "test_check"]
    with open_host(ASSIGNMENT, confined=False) as host:
        return Grader(ASSIGNMENT, RUBRIC, host).grade(kit_upload(ASSIGNMENT), selected)


@pytest.mark.parametrize("name", [check.id for check in select(load_checks(ASSIGNMENT, RUBRIC), ())])
def test_check(grade: Grade, name: str) -> None:
    result = next(check for check in grade.checks if check.id == name)
    if result.status != "passed":
        lines = [
            result.title,
            *grade.notes,
            grade.refusal or result.feedback(),
            f"Run it again: python grader.py {name}",
        ]
        pytest.fail("\n".join(lines), pytrace=False)
