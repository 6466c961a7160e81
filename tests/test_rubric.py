"""Reading a rubric, and refusing a bad one."""

import msgspec
import pytest
import tomli_w
from accidents import in_totals
from helpers import TOY, autograder, copy_course, rubric_from, toy, write

from autograder.assignment.checks import load_checks
from autograder.assignment.rubric import as_table
from autograder.errors import CannotGrade


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("sead = 1", "'sead'"),
        ("[points]\nsoftmaks = 1", "'points.softmaks'"),
        ("limits.memory = 1", "'limits.memory'"),
        ("feature_order = 'stable'", "'feature_order'"),
        ("points.tally = -1", "points.tally"),
        ("points.tally = '5'", "'points.tally' should be a number"),
        ("points.tally = nan", "points.tally"),
        ("points.tally = true", "points.tally"),
        ("limits.call_seconds = 0.001", "limits.call_seconds"),
        ("limits.total_seconds = 1", "limits.total_seconds"),
        ("limits.memory_mb = 9999999999999", "limits.memory_mb"),
        ("hidden_visibility = 'never'", "hidden_visibility"),
        ("points = {totals = 0, largest = 0, tally = 0, practice = 0}", "no part worth anything"),
        ("seed = ", "line 1"),
        ("seed = 1".encode("utf-16"), "utf-8"),
    ],
)
def test_a_bad_rubric_names_the_cause(text, named, tmp_path):
    with pytest.raises(CannotGrade, match=named):
        rubric_from(TOY, tmp_path, text + "\n" if isinstance(text, str) else text)


def test_a_rubric_is_laid_over_the_defaults_and_survives_a_build(tmp_path):
    rubric = rubric_from(TOY, tmp_path, "\ufeffseed = 5\r\n[points]\r\ntotals = 7\r\n[limits]\r\nmemory_mb = 99\r\n")
    assert (rubric.seed, rubric.points["totals"], rubric.points["tally"], rubric.limits.memory_mb) == (5, 7, 10, 99)
    assert rubric_from(TOY, tmp_path, tomli_w.dumps(as_table(rubric))) == rubric


def test_awkward_points_still_add_up():
    rubric = msgspec.structs.replace(TOY.rubric(), points=dict.fromkeys(TOY.parts, 7 / 10))
    assert sum(check.max_score for check in load_checks(TOY, rubric)) == pytest.approx(2.8, abs=1e-9)


@pytest.mark.parametrize("arguments", [("--only", "nothing"), ("--rubric", "missing.toml"), ("--json", "/proc/x/y")])
def test_a_command_that_cannot_grade_exits_with_2(arguments):
    done = toy("grade", TOY.solution, "--only", "totals", *arguments)
    assert done.returncode == 2
    assert "Error" in done.stderr and "Traceback" not in done.stderr


def test_a_limit_that_the_reference_cannot_meet_is_refused(tmp_path):
    slow = in_totals(
        "until = time.process_time() + 1.2 * (len(numbers) == 100)\nwhile time.process_time() < until: pass"
    )
    write(copy_course(tmp_path), {"reference/toy/toy.py": slow, "rubric.toml": "limits.call_seconds = 0.1"})
    done = autograder("grade", "toy", "reference/toy/toy.py", "--rubric", "rubric.toml", cwd=tmp_path)
    assert done.returncode == 2 and "limits.call_seconds is too low" in done.stderr
