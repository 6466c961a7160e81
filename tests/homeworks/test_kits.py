"""The student kits, unzipped outside the checkout."""

import ast
import re
import shutil

import pytest
from helpers import (
    FIRST_RELEASE,
    MOUNTAIN,
    STOPPED,
    edited,
    like_windows,
    mistake,
    notebook,
    python,
    run,
    solution,
    variant,
    write,
)
from PIL import Image

pytestmark = pytest.mark.slow

both = pytest.mark.parametrize(("assignment", "points"), [(STOPPED, 60), (MOUNTAIN, 32)], ids=["stopped", "mountain"])


@both
def test_the_blank_file_is_not_written_yet(assignment, points, kit):
    done = python(kit(assignment), "grader.py")
    assert (done.returncode, done.stderr) == (1, "")
    assert f"Score: 0/{points}" in done.stdout and "Traceback" not in done.stdout
    for function in (
        function for part in assignment.parts.values() for function in part.functions if function != "main"
    ):
        assert f"{function.split('.')[-1]} is not written yet" in done.stdout


@both
def test_the_reference_gets_every_public_point(assignment, points, kit):
    folder = kit(assignment, solution(assignment))
    done = python(folder, "grader.py")
    assert done.returncode == 0
    total = sum(assignment.rubric().points.values())
    assert (
        f"Score: {points}/{points}\nOf the homework's {total:g} points, {total - points:g} are checked" in done.stdout
    )
    assert f"{done.stdout.count('passed  ')} passed" in python(folder, "-m", "pytest", "-q").stdout


@both
def test_without_fork_on_a_cp1252_console(assignment, points, kit, tmp_path):
    env = like_windows(tmp_path) | {"PYTHONIOENCODING": "cp1252"}
    assert f"Score: {points}/{points}" in python(kit(assignment, solution(assignment)), "grader.py", env=env).stdout


def test_my_hw6_saves_the_figure(kit):
    folder = kit(STOPPED, edited(solution(STOPPED), "100, 400", "2, 60"))
    assert "2/2" in python(folder, "my_hw6.py").stderr
    assert Image.open(folder / "learning_curve.png").size == (768, 576)


@pytest.mark.parametrize("agent", ["value-iteration", "tabular", "function-approximation", "constrained"])
def test_train_then_watch(agent, kit):
    folder = kit(MOUNTAIN, solution(MOUNTAIN))
    missing = python(folder, "mountaincar.py", "--agent", agent, "--save")
    assert f"python train.py --agent {agent}" in missing.stderr and "Traceback" not in missing.stderr
    trained = python(folder, "train.py", "--agent", agent, "--episodes", "7")
    assert re.search(r"Reached the goal in [01] of 1 evaluation", trained.stdout)
    assert re.search(r"Top speed 0\.0\d+, and 0\.0\d+ in training", trained.stdout)
    for name in (agent, "comparison"):
        assert Image.open(folder / "output" / f"{name}.png").size == (1200, 480)
    steps = int(
        re.search(
            r"the goal in (\d+) steps", python(folder, "mountaincar.py", "--agent", agent, "--save", "car.gif").stdout
        )[1]
    )
    assert 5 < Image.open(folder / "car.gif").n_frames <= steps / 2 + 1


def test_full_training_solves_every_episode(kit):
    assert "500 of 500" in python(kit(MOUNTAIN, solution(MOUNTAIN)), "train.py", "--agent", "tabular").stdout


@pytest.mark.parametrize("agent", ["value-iteration", "tabular", "function-approximation"])
def test_weights_of_the_first_release_open(agent, kit):
    folder = kit(MOUNTAIN, solution(MOUNTAIN))
    shutil.copytree(FIRST_RELEASE / "output", folder / "output")
    assert "The car reached the goal" in python(folder, "mountaincar.py", "--agent", agent, "--save").stdout


def test_damaged_weights_are_named(kit):
    folder = write(kit(MOUNTAIN, solution(MOUNTAIN)), {"output/tabular.npz": "PK"})
    assert "Train again" in python(folder, "mountaincar.py", "--agent", "tabular", "--save").stderr


def test_a_kit_installs_only_its_own_libraries(kit):
    names = re.findall(r"(?m)^[\w-]+", (kit(STOPPED) / "requirements.txt").read_text())
    assert {"matplotlib", "numpy", "contourpy"} <= set(names) and not {"gymnasium", "pygame-ce", "jinja2"} & set(names)


def test_the_scripts_say_what_is_not_written_yet(kit):
    folder = kit(MOUNTAIN)
    for command in (["train.py", "--agent", "tabular"], ["grader.py", "5c-helper"]):
        done = python(folder, *command)
        assert "getAction is not written yet" in done.stderr and "Traceback" not in done.stderr


def test_the_limit_matters_in_5c_helper_for_an_agent_that_never_calls_getq(kit, tmp_path):
    folder = kit(MOUNTAIN, variant(MOUNTAIN, "numpy_arrays"))
    report = python(tmp_path, folder / "grader.py", "5c-helper", "--seed", "3").stdout
    limited, free = map(float, re.search(r"Top speed\D+(\S+) +(\S+)", report).groups())
    assert limited < free and re.search(r"took one that does not +0 +[1-9]\d*\n", report)
    assert Image.open(folder / "output" / "limits.png").size == (1200, 480)


def test_tune_ranks_a_grid_and_plots_it(kit, tmp_path):
    options = ["--order", "2", "--alpha", "1e-5,0.03", "--lifetimes", "2"]
    assert "is not written yet" in python(tmp_path, kit(STOPPED) / "tune.py", *options).stdout
    folder = kit(STOPPED, solution(STOPPED))
    assert re.findall(r"alpha = (\S+),", python(tmp_path, folder / "tune.py", *options).stdout) == ["0.03", "1e-05"]
    assert Image.open(folder / "tuning.png").size == (1200, 600)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("assignment", [STOPPED, MOUNTAIN], ids=["stopped", "mountain"])
def test_the_write_up_compiles(assignment, kit):
    folder = kit(assignment)
    assert run("pdflatex", "-halt-on-error", "-interaction=batchmode", "writeup.tex", cwd=folder).returncode == 0
    assert (folder / "writeup.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("script", ["grader.py", "train.py", "mountaincar.py", "compare_limits.py", "submission.py"])
def test_an_older_python_is_told_before_any_import_fails(script, kit):
    older = f"import runpy, sys; sys.version_info = (3, 9); runpy.run_path({script!r}, run_name='__main__')"
    done = python(folder := kit(MOUNTAIN), "-S", "-c", older)  # with no libraries at all
    for read_first in (script, "autograder/__init__.py"):
        ast.parse((folder / read_first).read_bytes(), feature_version=(3, 9))
    assert done.returncode != 0 and "use Python 3.15" in done.stderr and "Traceback" not in done.stderr


def test_a_failure_is_put_down_to_an_earlier_part_only_if_it_uses_that(kit):
    source = edited(mistake(MOUNTAIN, "vi-fixed-sweeps"), "return self.pi[state]", "return -self.pi[state]")
    report = python(kit(MOUNTAIN, source), "grader.py", "3a-long", "3b-choice-greedy").stdout
    assert "FAILED  3a-long" in report and "builds on" not in report
    assert re.search(r"Look at line \d+:\s+return -self.pi", report)


def test_a_kits_script_takes_the_code_from_a_notebook(kit):
    folder = write(kit(STOPPED), {"mine.ipynb": notebook("!pip install numpy", solution(STOPPED), "while True: pass")})
    done = python(folder, "tune.py", "--order", "1", "--alpha", "1e-5", "--gamma", "0.5", "--lifetimes", "2")
    assert done.returncode == 0 and (folder / "tuning.png").exists(), done.stderr
