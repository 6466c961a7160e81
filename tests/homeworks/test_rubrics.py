"""The two homeworks' own settings, and how their blank files state them."""

import pytest
from helpers import (
    FIRST_RELEASE,
    MOUNTAIN,
    STOPPED,
    autograder,
    mistake,
    read_results,
    rubric_from,
    solution,
    variant,
    write,
)

from autograder.assignment.handing_in import blank_files
from autograder.errors import CannotGrade


def blank_file(assignment, rubric):
    return blank_files(assignment, rubric)[assignment.upload]


@pytest.mark.parametrize("assignment", [STOPPED, MOUNTAIN], ids=["stopped", "mountain"])
def test_the_committed_blank_file_has_not_drifted(assignment):
    assert (
        blank_file(assignment, assignment.rubric()).decode()
        == (assignment.template_dir / assignment.upload).read_text()
    ), "run `autograder blank`"


def test_the_blank_file_states_the_rubric(tmp_path):
    assert b"score of 8 earns" in blank_file(STOPPED, rubric_from(STOPPED, tmp_path, "pass_line = 8"))
    assert b"exactly (4 points)" in blank_file(STOPPED, rubric_from(STOPPED, tmp_path, "points.update = 5"))
    assert b"row by row" in blank_file(MOUNTAIN, rubric_from(MOUNTAIN, tmp_path, "feature_order = 'outer-sum'"))


@pytest.mark.parametrize(("style", "score", "status"), [("plain_loops", 5, 0), ("course_starter", 3.5, 1)])
def test_outer_sum_requires_the_handouts_order(style, score, status, tmp_path):
    rubric = "feature_order = 'outer-sum'\nhidden_visibility = 'after_due_date'"
    write(tmp_path, {"submission.py": variant(MOUNTAIN, style), "rubric.toml": rubric})
    options = ["--only", "4b", "--rubric", tmp_path / "rubric.toml", "--json", tmp_path / "out"]
    assert autograder("grade", "mountain-car", tmp_path, *options).returncode == status
    results = read_results(tmp_path / "out")
    assert (results["score"], sum(test["max_score"] for test in results["tests"])) == (score, 50)
    assert {test["visibility"] for test in results["tests"]} == {"visible", "after_due_date"}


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


@pytest.mark.slow
def test_a_dropped_part_that_others_build_on_costs_nothing(tmp_path):
    write(
        tmp_path,
        {"my_hw6.py": mistake(STOPPED, "logprob-base-ten"), "rubric.toml": "points = {logprob = 0, learning = 0}"},
    )
    assert "Score: 40/40" in autograder("grade", "stopped-car", tmp_path, "--rubric", tmp_path / "rubric.toml").stdout


@pytest.mark.parametrize("assignment", [STOPPED, MOUNTAIN], ids=["stopped", "mountain"])
def test_a_rubric_of_the_first_release_opens(assignment):
    assert assignment.rubric(FIRST_RELEASE / f"{assignment.name}.toml") == assignment.defaults


def test_the_lines_must_be_in_order(tmp_path):
    with pytest.raises(CannotGrade, match="zero_line must be below pass_line"):
        rubric_from(STOPPED, tmp_path, "pass_line = 4")
