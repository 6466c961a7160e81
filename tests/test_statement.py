"""The lines of any statement add up to its mark and to its maximum."""

from datetime import UTC, datetime, timedelta

import pytest
from helpers import TOY
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from autograder.assignment.rubric import Attempts, Late
from autograder.classroom.adjustments import Adjustment
from autograder.classroom.marks import marks_of
from autograder.classroom.roster import Roster
from autograder.reports.statement import statement
from autograder.results import CheckResult, Credit, Grade
from autograder.submission.senders import Attempt, Person, Submission

DUE = datetime(2027, 3, 1, tzinfo=UTC)
PARTS = [part for part, points in TOY.defaults.points.items() if points]
SHARES = st.floats(0, 1)


def by_part(values):
    return st.fixed_dictionaries(dict.fromkeys(PARTS, values))


@st.composite
def rubrics(draw):
    return replace(
        TOY.defaults,
        points=TOY.defaults.points | draw(by_part(st.floats(0.5, 100))),
        extra_credit=draw(st.sampled_from([(), PARTS[-1:]])),
        written_points=draw(st.sampled_from([0, 20, 7.5])),
        late=Late(per_day=draw(SHARES), due=DUE),
        attempts=Attempts(keep=draw(st.sampled_from(["latest", "best"]))),
    )


@st.composite
def grades(draw, rubric):
    checks, credits = [], []
    for part, (earned, kept) in draw(by_part(st.tuples(SHARES, SHARES))).items():
        most = round(rubric.points[part], 2)
        score = round(earned * most, 2)
        checks.append(
            CheckResult(id=part, part=part, title="", hidden=False, status="failed", score=score, max_score=most)
        )
        credits += [Credit(part, False, round(kept * (most - score), 2), 0.7, 1)] if kept else []
    return Grade(assignment=TOY.name, checks=checks, credits=credits)


@settings(deadline=None, derandomize=True, max_examples=300)
@given(rubrics(), st.data())
def test_the_lines_add_up(rubric, data):
    grade, hours = data.draw(grades(rubric)), data.draw(st.integers(-5, 100))
    maxima = {"extension_days": 5, "written": rubric.written_points} | {part: rubric.points[part] for part in PARTS}
    numbers = data.draw(st.fixed_dictionaries({}, optional={key: st.floats(0, most) for key, most in maxima.items()}))
    history = [Attempt(DUE - timedelta(days=1), rubric.max_score * data.draw(SHARES), out_of=rubric.max_score)]
    sent = Submission("a", [Person("Ann Ash")], submitted=DUE + timedelta(hours=hours), history=history, id="a")
    roster = Roster([sent], [])
    [mark] = marks_of(roster, lambda _: grade.part_scores, {roster.students[0]: Adjustment(numbers)}, rubric).values()

    entries = statement(mark, grade, TOY.parts, rubric)
    assert sum(entry.points or 0 for entry in entries) == pytest.approx(mark.score, abs=0.006)
    assert sum(entry.maximum or 0 for entry in entries) == pytest.approx(mark.max_score)
    assert all(abs(entry.points) < 0.025 for entry in entries if entry.label == "Rounding")
    assert (None in [entry.points for entry in entries]) == (rubric.written_points > 0 and "written" not in numbers)
