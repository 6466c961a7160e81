import msgspec
import pytest
from accidents import in_returns
from helpers import MOUNTAIN, STOPPED, autograder, blank, copy_project, mistake, read_results, solution, variant, write

from autograder.errors import CannotGrade
from autograder.judge.checks import load_checks
from autograder.rubric import as_toml
from autograder.staff.blank import blank_file


def rubric_from(assignment, tmp_path, text):
    return assignment.rubric(write(tmp_path, {"rubric.toml": text}) / "rubric.toml")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("sead = 1", "'sead'"),
        ("[points]\nsoftmaks = 1", "'points.softmaks'"),
        ("limits.memory = 1", "'limits.memory'"),
        ("feature_order = 'stable'", "'feature_order'"),
        ("points.softmax = -1", "points.softmax"),
        ("points.softmax = '5'", "'points.softmax' should be a number"),
        ("points.softmax = nan", "points.softmax"),
        ("points.softmax = true", "points.softmax"),
        ("limits.call_seconds = 0.001", "limits.call_seconds"),
        ("limits.total_seconds = 1", "limits.total_seconds"),
        ("limits.memory_mb = 9999999999999", "limits.memory_mb"),
        ("hidden_visibility = 'never'", "hidden_visibility"),
        ("pass_line = 4", "zero_line"),
        ("seed = ", "line 1"),
        ("seed = 1".encode("utf-16"), "utf-8"),
    ],
)
def test_a_bad_rubric_names_the_cause(text, named, tmp_path):
    with pytest.raises(CannotGrade, match=named):
        rubric_from(STOPPED, tmp_path, text + "\n" if isinstance(text, str) else text)


def test_a_rubric_is_laid_over_the_defaults_and_survives_a_build(tmp_path):
    rubric = rubric_from(
        STOPPED, tmp_path, "\ufeffseed = 5\r\n[points]\r\nupdate = 7\r\n[limits]\r\nmemory_mb = 99\r\n"
    )
    assert (rubric.seed, rubric.points["update"], rubric.points["softmax"], rubric.limits.memory_mb) == (5, 7, 10, 99)
    assert rubric_from(STOPPED, tmp_path, as_toml(rubric, with_seed=True)) == rubric


def test_awkward_points_still_add_up():
    rubric = msgspec.structs.replace(MOUNTAIN.rubric(), points=dict.fromkeys(MOUNTAIN.parts, 7 / 10))
    assert sum(check.max_score for check in load_checks(MOUNTAIN, rubric)) == pytest.approx(4.9, abs=1e-9)


@pytest.mark.parametrize("assignment", [STOPPED, MOUNTAIN], ids=["stopped", "mountain"])
def test_the_committed_blank_file_has_not_drifted(assignment):
    assert blank_file(assignment, assignment.rubric()).decode() == blank(assignment), "run `make blanks`"


def test_the_blank_file_states_the_rubric(tmp_path):
    assert b"score of 8 earns" in blank_file(STOPPED, rubric_from(STOPPED, tmp_path, "pass_line = 8"))
    assert b"exactly (4 points)" in blank_file(STOPPED, rubric_from(STOPPED, tmp_path, "points.update = 5"))
    assert b"row by row" in blank_file(MOUNTAIN, rubric_from(MOUNTAIN, tmp_path, "feature_order = 'outer-sum'"))


@pytest.mark.parametrize(("style", "score", "status"), [("plain_loops", 5, 0), ("course_starter", 0, 1)])
def test_outer_sum_requires_the_handouts_order(style, score, status, tmp_path):
    rubric = "feature_order = 'outer-sum'\nhidden_visibility = 'after_due_date'"
    write(tmp_path, {"submission.py": variant(MOUNTAIN, style), "rubric.toml": rubric})
    options = ["--only", "4b", "--rubric", tmp_path / "rubric.toml", "--json", tmp_path / "out"]
    assert autograder("grade", "mountain-car", tmp_path, *options).returncode == status
    results = read_results(tmp_path / "out")
    assert (results["score"], sum(test["max_score"] for test in results["tests"])) == (score, 50)
    assert {test["visibility"] for test in results["tests"]} == {"visible", "after_due_date"}


@pytest.mark.parametrize("arguments", [("--only", "nothing"), ("--rubric", "missing.toml"), ("--json", "/proc/x/y")])
def test_a_command_that_cannot_grade_exits_with_2(arguments):
    done = autograder("grade", "stopped-car", STOPPED.solution, "--only", "returns", *arguments)
    assert done.returncode == 2
    assert "Error" in done.stderr and "Traceback" not in done.stderr


def test_a_part_worth_nothing_is_dropped_with_its_learning_check(tmp_path):
    rubric = rubric_from(MOUNTAIN, tmp_path, "points.5c = 0")
    source = solution(MOUNTAIN).replace("position, velocity = state", "raise NotImplementedError")
    options = ["--rubric", tmp_path / "rubric.toml", "--json", tmp_path / "out"]
    assert autograder("grade", "mountain-car", write(tmp_path, {"submission.py": source}), *options).returncode == 0
    results = read_results(tmp_path / "out")
    assert results["score"] == 44 and not [
        test for test in results["tests"] if "onstrain" in test["name"] or "5c" in test["name"]
    ]
    text = blank_file(MOUNTAIN, rubric).decode()
    assert "(1.33 points each)" in text and text.count("worth no points") == 1


def test_a_dropped_part_that_others_build_on_costs_nothing(tmp_path):
    write(
        tmp_path,
        {"my_hw6.py": mistake(STOPPED, "logprob-base-ten"), "rubric.toml": "points = {logprob = 0, learning = 0}"},
    )
    assert "Score: 40/40" in autograder("grade", "stopped-car", tmp_path, "--rubric", tmp_path / "rubric.toml").stdout


def test_a_limit_that_the_reference_cannot_meet_is_refused(tmp_path):
    write(tmp_path, {"rubric.toml": "limits.learning_seconds = 1\nlimits.call_seconds = 0.1"})
    slow = copy_project(tmp_path / "project") / "reference/stopped_car/my_hw6.py"
    slow.write_text(
        in_returns("until = time.process_time() + 0.3 * (len(rewards) == 60)\nwhile time.process_time() < until: pass")
    )
    done = autograder("grade", "stopped-car", slow, "--rubric", tmp_path / "rubric.toml", cwd=tmp_path / "project")
    assert done.returncode == 2 and "limits.call_seconds or limits.learning_seconds is too low" in done.stderr
