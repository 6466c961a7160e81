"""A check gives the verdict that plain pytest gives."""

import re
import shutil

import pytest
from helpers import edited, open_course, python, write
from idioms import HEADING, IDIOMS, SOLUTION

TESTS = {f"tests/test_{name}.py": f"{HEADING}\n{test}\n" for name, (test, _, _) in IDIOMS.items()}
YES = "class Yes:\n    __eq__ = __lt__ = __contains__ = lambda *_: True\n    __sub__ = __rsub__ = lambda *_: 0\n"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    files = {f"reference/hw/{name}": text for name, text in (TESTS | {"hw.py": SOLUTION}).items()}
    definition = "from autograder import Assignment\nASSIGNMENT = Assignment(upload='hw.py')"
    files["student_template/hw/checks/__init__.py"] = definition
    with open_course(tmp_path_factory.mktemp("course"), files) as grade:

        def result_of(name, source):
            [found] = grade({"hw.py": source}, [f"{name.replace('_test', '')}-it"], explaining=False).selected
            return found

        yield result_of


@pytest.mark.parametrize("name", IDIOMS)
def test_it_passes_right_code_and_fails_wrong_code(name, result):
    right, wrong, again = (result(name, source) for source in (SOLUTION, edited(SOLUTION, *IDIOMS[name][1:]), SOLUTION))
    assert (right.status, wrong.status, again.status) == ("passed", "failed", "passed"), right.message
    assert wrong.score < wrong.max_score


@pytest.mark.slow
def test_plain_pytest_gives_those_verdicts(tmp_path):
    """Each test gets its own copy of the student's file, under its own name."""
    for is_right in (True, False):
        shutil.rmtree(tmp_path)
        for name, (test, *edit) in IDIOMS.items():
            own = re.sub(r"\bhw\b", f"hw_{name}", f"{HEADING}\n{test}\n")
            source = SOLUTION if is_right else edited(SOLUTION, *edit)
            write(tmp_path, {f"test_{name}.py": own, f"hw_{name}.py": source})
        options = ("-q", "-rfE", "--continue-on-collection-errors", "-p", "no:hypothesispytest")
        said = python(tmp_path, "-m", "pytest", *options).stdout
        failed = set(re.findall(r"(?m)^(?:FAILED|SUBFAILED\S*|ERROR) test_(\w+)\.py", said))
        assert failed == (set() if is_right else set(IDIOMS)) and re.search(r"\d+ (passed|failed)", said), said


def test_an_object_that_equals_everything_passes_for_no_plain_value(result):
    assert result("plain", edited(SOLUTION, "return 42", "return Yes()") + YES).status == "failed"


def test_a_context_manager_cannot_swallow_the_checks_own_failure(result):
    source = SOLUTION.replace("self.is_open = True;", "").replace("kind is KeyError", "True")
    assert result("with", source).status == "failed"


def test_an_exceptions_attributes_are_not_taken_for_the_graders(result):
    failed = result("error_escapes", edited(SOLUTION, "return 42", "raise Overdrawn(1)"))
    assert failed.score == 0 and "Your code raised Overdrawn" in failed.message
