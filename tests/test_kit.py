"""The student kits, unzipped outside the checkout."""

import re
import shutil
import sys

import numpy as np
import pytest
from accidents import in_returns
from helpers import MOUNTAIN, STOPPED, edited, mistake, run, run_autograder, solution, unzip, write
from PIL import Image

both = pytest.mark.parametrize(("assignment", "points"), [(STOPPED, 60), (MOUNTAIN, 32)], ids=["stopped", "mountain"])
# Every Python that starts with this on its path lacks what Windows lacks.
LIKE_WINDOWS = """
import os, signal, sys
del os.fork, os.setsid, os.killpg, os.sched_getaffinity, signal.setitimer, signal.alarm, signal.SIGPROF
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pyseccomp"]))
"""


@pytest.fixture
def kit(dist, tmp_path):
    def unpack(assignment, source=None):
        [folder] = unzip(dist / f"{assignment.name}-student.zip", tmp_path / "Zo\u00eb's homework").iterdir()
        return write(folder, {assignment.upload: source} if source else {})

    return unpack


def python(folder, *arguments, **options):
    return run(sys.executable, *arguments, cwd=folder, **options)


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


def test_pytest_and_the_list(kit):
    folder = kit(STOPPED, mistake(STOPPED, "returns-reversed"))
    done = python(folder, "-m", "pytest", "-q", "-k", "returns or softmax")
    assert "1 failed, 2 passed" in done.stdout and "Run it again: python grader.py returns-sums" in done.stdout
    assert re.search(r"returns-sums +6  compute", python(folder, "grader.py", "--list").stdout)
    assert "builds on part returns" in python(folder, "grader.py", "update-direction").stdout


def test_the_kit_and_gradescope_see_the_same_inputs(kit, gradescope):
    source = in_returns("assert len(rewards) < 7 or sum(rewards) < 3.3")
    here = python(kit(STOPPED, source), "grader.py", "returns").stdout
    [there] = [t for t in run_autograder(gradescope(STOPPED, {"my_hw6.py": source}))["tests"] if "sums" in t["name"]]
    assert "Smallest failing input" in here
    assert " ".join(there["output"].split()) in " ".join(here.split())


@both
def test_without_fork_on_a_cp1252_console(assignment, points, kit, tmp_path):
    env = {
        "PYTHONPATH": str(write(tmp_path / "site", {"sitecustomize.py": LIKE_WINDOWS})),
        "PYTHONIOENCODING": "cp1252",
    }
    assert f"Score: {points}/{points}" in python(kit(assignment, solution(assignment)), "grader.py", env=env).stdout


def test_without_fork_a_hang_or_a_crash_costs_only_its_checks(kit, tmp_path):
    env = {
        "PYTHONPATH": str(write(tmp_path / "site", {"sitecustomize.py": LIKE_WINDOWS})),
        "PYTHONIOENCODING": "cp1252",
    }
    source = edited(
        in_returns("print('\u03b8\u00e9')\nwhile True: pass"), "return np.exp(logp) * dtheta", "os._exit(1)"
    )
    done = python(
        kit(STOPPED, source), "grader.py", "softmax", "returns", "gradient", "logprob", env=env, encoding="cp1252"
    )
    assert "Score: 12/24" in done.stdout
    assert "endless loop" in done.stdout and "ended Python" in done.stdout and "\\u03b8\u00e9" in done.stdout


def test_pdb_stops_in_the_students_code_on_the_failing_input(kit):
    folder = kit(STOPPED, mistake(STOPPED, "returns-undiscounted"))
    done = python(folder, "grader.py", "returns", "--pdb", input="p 'seen', list(map(float, rewards)), gamma\nq\n")
    rewards, gamma = re.search(r"rewards = (\[.*\]).*gamma = (.*)", done.stdout).groups()
    assert re.search(r"my_hw6.py\(\d+\)compute_sum_of_discounted_rewards\(\)", done.stdout)
    assert eval(re.search(r"\('seen'.*", done.stdout)[0]) == ("seen", eval(rewards), float(gamma))
    assert done.stderr == ""


def test_pdb_opens_where_the_students_code_raised(kit):
    folder = kit(MOUNTAIN, mistake(MOUNTAIN, "constraint-empty-crash"))
    done = python(folder, "grader.py", "5c-limit-empty", "--pdb", input="c\np 'safe is', safe\nq\n")
    assert "('safe is', [])" in done.stdout and done.stderr == ""


def test_my_hw6_saves_the_figure(kit):
    folder = kit(STOPPED, edited(solution(STOPPED), "100, 400", "2, 60"))
    assert "2/2" in python(folder, "my_hw6.py").stderr
    assert Image.open(folder / "learning_curve.png").size == (768, 576)


@pytest.mark.parametrize("agent", ["value-iteration", "tabular", "function-approximation", "constrained"])
def test_train_then_watch(agent, kit):
    folder = kit(MOUNTAIN, solution(MOUNTAIN))
    missing = python(folder, "mountaincar.py", "--agent", agent, "--save")
    assert f"python train.py --agent {agent}" in missing.stderr and "Traceback" not in missing.stderr
    discrete = agent in ("value-iteration", "tabular")
    trained = python(folder, "train.py", "--agent", agent, *([] if discrete else ["--episodes", "7"]))
    assert ("500 of 500" if discrete else "of 1 evaluation") in trained.stdout
    assert Image.open(folder / "output" / f"{agent}.png").size == (1200, 480)
    watched = python(folder, "mountaincar.py", "--agent", agent, "--save", "car.gif")
    assert "reached the goal" in watched.stdout or not discrete
    assert Image.open(folder / "car.gif").n_frames > 5


def test_weights_of_format_1_open(kit):
    folder = kit(MOUNTAIN, solution(MOUNTAIN))
    (folder / "output").mkdir()
    pushing_along = [(x, v, 2 if v > 10 else 0) for x in range(22) for v in range(22)]
    np.savez(folder / "output" / "value-iteration.npz", format=1, pi=pushing_along)
    np.savez(folder / "output" / "tabular.npz", format=1, Q=[(*pair, 1.0) for pair in pushing_along])
    for agent in ("value-iteration", "tabular"):
        assert "reached the goal" in python(folder, "mountaincar.py", "--agent", agent, "--save").stdout
    write(folder, {"output/tabular.npz": "PK"})
    assert "Train again" in python(folder, "mountaincar.py", "--agent", "tabular", "--save").stderr


def test_the_scripts_say_what_is_not_written_yet(kit):
    folder = kit(MOUNTAIN)
    for command in (["train.py", "--agent", "tabular"], ["grader.py", "5c-helper"]):
        done = python(folder, *command)
        assert "getAction is not written yet" in done.stderr and "Traceback" not in done.stderr


def test_the_limit_matters_in_5c_helper(kit):
    report = python(kit(MOUNTAIN, solution(MOUNTAIN)), "grader.py", "5c-helper").stdout
    limited, free = map(float, re.search(r"Top speed\D+(\S+) +(\S+)", report).groups())
    assert limited < 0.066 < free
    assert re.search(r"removed an action +[1-9]\d* +0\n", report)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("assignment", [STOPPED, MOUNTAIN], ids=["stopped", "mountain"])
def test_the_write_up_compiles(assignment, kit):
    folder = kit(assignment)
    assert run("pdflatex", "-halt-on-error", "-interaction=batchmode", "writeup.tex", cwd=folder).returncode == 0
    assert (folder / "writeup.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("script", ["grader.py", "train.py", "mountaincar.py", "compare_limits.py", "submission.py"])
def test_an_older_python_is_told_before_any_import_fails(script, kit):
    older = f"import runpy, sys; sys.version_info = (3, 9); runpy.run_path({script!r}, run_name='__main__')"
    done = python(kit(MOUNTAIN), "-S", "-c", older)  # with no libraries at all
    assert done.returncode != 0 and "use Python 3.12" in done.stderr and "Traceback" not in done.stderr
