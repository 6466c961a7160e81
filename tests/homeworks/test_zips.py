"""The built zip, run as Gradescope runs it."""

import base64
import io
import re
import subprocess
import sys

import pytest
from helpers import (
    MOUNTAIN,
    ONE_CORE,
    STOPPED,
    blank,
    edited,
    in_function,
    mistake,
    run_autograder,
    solution,
    variant,
)
from PIL import Image

pytestmark = pytest.mark.slow

both = pytest.mark.parametrize(("assignment", "points"), [(STOPPED, 80), (MOUNTAIN, 50)], ids=["stopped", "mountain"])


@both
def test_the_reference_gets_full_marks_beside_a_busy_process(assignment, points, gradescope):
    root = gradescope(assignment, {assignment.upload: solution(assignment)})
    with subprocess.Popen([*map(str, ONE_CORE), sys.executable, "-c", "while True: pass"]) as busy:
        try:
            results = run_autograder(root, *ONE_CORE)
        finally:
            busy.kill()
    assert results["score"] == points
    assert list(dict.fromkeys(test["tags"][0] for test in results["tests"])) == list(assignment.parts)


@both
def test_the_blank_file_gets_nothing(assignment, points, gradescope):
    results = run_autograder(gradescope(assignment, {assignment.upload: blank(assignment)}))
    assert (results["score"], sum(test["max_score"] for test in results["tests"])) == (0, points)
    assert all("is not written yet" in test["output"] for test in results["tests"])


def test_the_courses_own_starter_layout_grades_unchanged(gradescope):
    results = run_autograder(gradescope(MOUNTAIN, {"submission.py": variant(MOUNTAIN, "course_starter")}))
    assert results["score"] == 50
    assert "abandoned" not in results["output"]


@pytest.mark.parametrize(
    ("assignment", "name"),
    [(STOPPED, "returns-discount-own-reward"), (MOUNTAIN, "tabular-always-explores")],
    ids=["s", "m"],
)
def test_the_same_results_on_one_core_and_two(assignment, name, gradescope):
    root = gradescope(assignment, {assignment.upload: mistake(assignment, name)})
    first = run_autograder(root)
    assert {test["extra_data"].get("mistake") for test in first["tests"]} == {name, None}
    assert run_autograder(root, *ONE_CORE) == first


def test_learning_shows_a_curve_and_sets_the_leaderboard(gradescope):
    results = run_autograder(gradescope(STOPPED, {"my_hw6.py": solution(STOPPED)}))
    learning = results["tests"][-1]
    png = base64.b64decode(re.search('base64,([^"]+)"', learning["output"])[1])
    assert (learning["output_format"], Image.open(io.BytesIO(png)).size) == ("html", (640, 340))
    assert "order = 5, alpha = 0.03, gamma = 0.97" in learning["output"]
    assert 7.5 < results["leaderboard"][0]["value"] <= 10
    assert "Another 20 points" in results["output"]


def test_prints_stay_text_beside_the_image(gradescope):
    source = in_function(edited(solution(STOPPED), "= 0.03", "= 0.0"), "returns = []", "print('<script>')")
    learning = run_autograder(gradescope(STOPPED, {"my_hw6.py": source}))["tests"][-1]
    assert learning["output_format"] == "html"
    assert "&lt;script&gt;" in learning["output"] and "<script>" not in learning["output"]


def test_a_hint_from_a_hidden_check_is_hidden(gradescope):
    results = run_autograder(gradescope(MOUNTAIN, {"submission.py": mistake(MOUNTAIN, "constraint-fixed-force")}))
    hinted = [test for test in results["tests"] if "Likely cause" in test["output"]]
    assert [test["visibility"] for test in hinted] == ["after_published"]
    assert results["output"].startswith("Visible checks: 32 of 32 points.")


def test_a_plot_at_the_top_of_the_file_has_no_effect(gradescope):
    source = edited(solution(STOPPED), "PASS_LINE = 7.5", "PASS_LINE = 7.5\nplt.plot([1, 2]); plt.show()")
    assert run_autograder(gradescope(STOPPED, {"my_hw6.py": source}))["score"] == 80


def test_returns_cannot_be_invented(grade):
    source = edited(solution(STOPPED), "= 0.03", "= 0.0")
    source += "sys.modules['checks.drivers'].advance = lambda x, v, a: (x, v, 10.0, True)\n"
    [result] = grade(STOPPED, source, "learning").selected
    assert result.score == 0 and "do not add up" in result.message
