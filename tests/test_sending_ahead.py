"""Once a grader has seen a check pass, it may send that check's requests all at once."""

import pytest
from helpers import open_course

from autograder.sandbox.connection import Connection

RIGHT = "def double(n):\n    return 2 * n\n"
CHECKS = """
from hypothesis import given, strategies as st
from autograder import cases

@cases(30)
@given(n=st.integers(0, 10**6))
def test_once(student, n):
    assert student.double(n) == 2 * n

@cases(30)
@given(n=st.integers(0, 10**6))
def test_twice(student, n):
    assert student.double(student.double(n)) == 4 * n

@cases(30)
@given(n=st.integers(0, 10**6))
def test_forgiving(student, n):
    assert student.double(n) == 2 * n or student.double(n) == 2 * n
"""
COURSE = {
    "reference/hw/hw.py": "def double(n):\n    # BEGIN_YOUR_CODE\n    return 2 * n\n    # END_YOUR_CODE\n",
    "reference/hw/rubric.toml": "points = {once = 3, twice = 3, forgiving = 3}",
    "student_template/hw/checks/__init__.py": "from autograder import Assignment\n"
    "ASSIGNMENT = Assignment(upload='hw.py', concurrent=True)",
    "student_template/hw/checks/public.py": CHECKS,
}
LATER = """
import os
calls = []
def double(n):
    calls.append(n)
    if len(calls) == 12:
        {}
    return 2 * n
"""


@pytest.mark.parametrize("twelfth_call", ["return 1", "1 / 0", "os._exit(3)", "while True: pass"])
def test_a_grade_does_not_depend_on_who_was_graded_before(twelfth_call, tmp_path):
    upload = {"hw.py": LATER.format(twelfth_call)}
    with open_course(tmp_path / "first", COURSE) as grade:
        alone = grade(upload, explaining=False)
    with open_course(tmp_path / "second", COURSE) as grade:
        assert grade({"hw.py": RIGHT}).score == 9
        assert grade(upload, explaining=False) == alone
    assert alone.score == (3 if twelfth_call.startswith("return") else 0)


def test_a_request_that_holds_an_answer_is_never_sent_ahead(tmp_path, monkeypatch):
    sizes, send_ahead = [], Connection.send_ahead
    monkeypatch.setattr(
        Connection, "send_ahead", lambda self, ahead: (sizes.append(len(ahead)), send_ahead(self, ahead))
    )
    with open_course(tmp_path, COURSE) as grade:
        grade({"hw.py": RIGHT})
        assert grade({"hw.py": RIGHT}, ["twice"]).score == 3 and sizes == []
        assert grade({"hw.py": RIGHT}, ["once"]).score == 3 and sizes == [29]
