"""The built zip, run as Gradescope runs it."""

import base64
import io
import os
import re
import subprocess
import sys
import zipfile

import pytest
from accidents import in_returns
from helpers import (
    MOUNTAIN,
    STOPPED,
    all_text,
    autograder,
    blank,
    edited,
    mistake,
    read_results,
    run,
    run_autograder,
    solution,
    variant,
)
from PIL import Image

both = pytest.mark.parametrize(("assignment", "points"), [(STOPPED, 80), (MOUNTAIN, 50)], ids=["stopped", "mountain"])
ONE_CORE = ("taskset", "-c", min(os.sched_getaffinity(0)))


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
    source = in_returns("print('<script>')", edited(solution(STOPPED), "= 0.03", "= 0.0"))
    learning = run_autograder(gradescope(STOPPED, {"my_hw6.py": source}))["tests"][-1]
    assert learning["output_format"] == "html"
    assert "&lt;script&gt;" in learning["output"] and "<script>" not in learning["output"]


def test_a_hint_from_a_hidden_check_is_hidden(gradescope):
    results = run_autograder(gradescope(MOUNTAIN, {"submission.py": mistake(MOUNTAIN, "constraint-fixed-force")}))
    hinted = [test for test in results["tests"] if "Likely cause" in test["output"]]
    assert [test["visibility"] for test in hinted] == ["after_published"]
    assert results["output"].startswith("Visible checks: 32 of 32 points.")


def test_a_complete_result_comes_before_the_timeout(gradescope):
    hanging = blank(MOUNTAIN).replace("raise NotImplementedError", "while True: pass")
    results = run_autograder(gradescope(MOUNTAIN, {"submission.py": hanging}), "timeout", 60, TIMEOUT_SECONDS="12")
    assert results["score"] == 0
    assert "stuck" in all_text(results) and "Time ran out" in all_text(results)


def test_slow_learning_leaves_the_quick_checks_their_time(gradescope):
    dawdling = """
for agent in (ModelBasedMonteCarlo, TabularQLearning, FunctionApproxQLearning):
    def dawdle(self, *transition, learn=agent.incorporateFeedback):
        if self.explorationProb == 1:
            __import__("time").sleep(0.1)
        learn(self, *transition)
    agent.incorporateFeedback = dawdle
"""
    root = gradescope(MOUNTAIN, {"submission.py": solution(MOUNTAIN) + dawdling})
    assert run_autograder(root, TIMEOUT_SECONDS="40")["score"] == 46


def test_a_grader_that_cannot_start_leaves_a_valid_zero(gradescope):
    root = gradescope(STOPPED, {"my_hw6.py": solution(STOPPED)})
    (root / "runtime" / "venv").unlink()
    assert run("bash", root / "run_autograder", env={"AUTOGRADER_ROOT": str(root)}).returncode != 0
    results = read_results(root / "results" / "results.json")
    assert (results["score"], sum(test["max_score"] for test in results["tests"])) == (0, 80)


def test_the_scripts_are_executable_with_unix_line_ends(dist):
    with zipfile.ZipFile(dist / "stopped-car-gradescope.zip") as archive:
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o777 == 0o755
            assert b"\r" not in archive.read(script)


def test_a_second_build_is_byte_identical(dist, tmp_path):
    assert autograder("build", "mountain-car", "--out", tmp_path).returncode == 0
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        path.name: path.read_bytes() for path in dist.glob("mountain*")
    }


def test_a_slow_learner_scores_alike_on_one_core_and_two(gradescope):
    root = gradescope(
        STOPPED, {"my_hw6.py": in_returns("if gamma == 0.97 and len(rewards) > 12:\n    time.sleep(0.1)")}
    )
    scores = [run_autograder(root, *prefix, TIMEOUT_SECONDS="24")["score"] for prefix in ((), ONE_CORE)]
    assert scores == [50, 50]
