"""The toy homework's kit, unzipped outside the checkout."""

import re
import subprocess
import sys
import textwrap

import pytest
from accidents import RIGHT, as_totals, in_totals
from helpers import TOY, edited, like_windows, mistake, notebook, python, run_autograder, write


@pytest.mark.slow
def test_pytest_and_the_list(kit):
    folder = kit(TOY, mistake(TOY, "totals-reversed"))
    done = python(folder, "-m", "pytest", "-q", "-k", "totals or tally")
    assert "1 failed, 1 passed" in done.stdout and "Run it again: python grader.py totals-built" in done.stdout
    assert re.search(r"totals-built +6  running_totals", python(folder, "grader.py", "--list").stdout)
    assert "builds on part totals" in python(kit(TOY, as_totals("return [1e9]")), "grader.py", "largest").stdout


def test_the_kit_and_gradescope_see_the_same_inputs(kit, gradescope):
    source = as_totals("raise ValueError(len(numbers))") + "\nreal = running_totals\n" + RIGHT
    source += "right = running_totals\nrunning_totals = lambda n, d: (real if sum(n) > 33.3 else right)(n, d)"
    here = python(kit(TOY, source), "grader.py", "totals").stdout
    there = run_autograder(gradescope(TOY, {"toy.py": source}))["tests"][0]["output"]
    shown = [
        re.search(r"Smallest failing input:\s+(totals = .*)\s+(decay = .*)", text).groups() for text in (here, there)
    ]
    assert shown[0] == shown[1]


def test_helper_modules_work_as_on_gradescope(kit):
    folder = kit(TOY, edited(RIGHT, "START = 0.0", "from mine import START"))
    done = python(write(folder, {"mine.py": "START = 0", "notes.py": "?"}), "grader.py")
    assert "Your code imports mine.py. Upload that too." in done.stdout and "Score: 32/32" in done.stdout


def test_a_notebook_is_checked_with_its_cells_named(kit):
    folder = write(kit(TOY), {"toy.ipynb": notebook("x = 1", edited(RIGHT, "step = 2", "step = 1 / 0 + 2"))})
    line = RIGHT[: RIGHT.index("step = 2")].count("\n") + 1
    assert f"toy.ipynb, cell 3, line {line}, in add\n" in python(folder, "grader.py", "tally").stdout


@pytest.mark.slow
def test_without_fork_a_hang_or_a_crash_costs_only_its_checks(kit, tmp_path):
    env = like_windows(tmp_path) | {"PYTHONIOENCODING": "cp1252"}
    source = edited(
        as_totals("print('\u03b8\u00e9')\nwhile True: pass"), "np.max(running_totals(numbers, decay))", "os._exit(1)"
    )
    done = python(kit(TOY, source), "grader.py", env=env, encoding="cp1252")
    assert "Score: 10/32" in done.stdout
    assert "endless loop" in done.stdout and "ended Python" in done.stdout and "\\u03b8\u00e9" in done.stdout


def test_pdb_stops_in_the_students_code_on_the_failing_input(kit):
    folder = kit(TOY, mistake(TOY, "tally-overwrites"))
    done = python(folder, "grader.py", "tally", "--pdb", input="p 'seen', self.counts[0], face\nq\n")
    start, face = re.search(r"start = (\d+)\s+face = (\d)", done.stdout).groups()
    assert re.search(r"toy.py\(\d+\)add\(\)", done.stdout)
    assert f"('seen', {start}, {face})" in done.stdout and done.stderr == ""


def test_pdb_opens_where_the_students_code_raised(kit):
    folder = kit(TOY, in_totals("left = []\nleft.pop()"))
    done = python(folder, "grader.py", "totals", "--pdb", input="c\np 'left is', left\nq\n")
    assert "('left is', [])" in done.stdout and done.stderr == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("hoard = b'x' * (400 * 2**20)\ntime.sleep(0.2)", "ran out of memory"),
        ("sum(range(10**13))", "An endless loop?"),
    ],
)
def test_without_fork_memory_and_endless_calls_in_c_are_limited(code, says, kit, tmp_path):
    env = like_windows(tmp_path)
    source = as_totals(f"if decay == 0.5 and len(numbers) < 99:\n{textwrap.indent(code, '    ')}")
    report = python(kit(TOY, source), "grader.py", "totals", env=env).stdout
    assert says in report and "in running_totals" in report


def test_watch_reports_again_after_each_save(kit):
    folder = kit(TOY)
    with subprocess.Popen(
        [sys.executable, "grader.py", "--watch", "tally"], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as watch:
        try:
            scores = (line.split()[1] for line in watch.stdout if line.startswith("Score"))
            assert next(scores) == "0/10"
            for source, score in ((RIGHT, "10/10"), (mistake(TOY, "tally-overwrites"), "7/10")):
                write(folder, {"saving": source})
                (folder / "saving").replace(folder / "toy.py")
                assert next(scores) == score
        finally:
            watch.kill()
