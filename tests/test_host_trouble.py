"""What the machine does to a grading is never charged to the student."""

import contextlib
import signal
import subprocess
import sys
import time

import psutil
import pytest
from accidents import as_totals, in_totals
from helpers import TOY, all_text, autograder, edited, grades, read_results, run, solution, write

pytestmark = pytest.mark.slow

NAP = "if not hasattr(sys, 'napped'):\n    sys.napped = open('napping', 'w')\n    time.sleep(0.3)"


def started(*arguments):
    return psutil.Popen(
        [sys.executable, "-m", "autograder", *map(str, arguments), "--course", TOY.course_dir],
        stderr=subprocess.PIPE,
        text=True,
    )


def napping_workers(command):
    while command.poll() is None:
        with contextlib.suppress(psutil.Error):
            for child in command.children(recursive=True):
                if any(file.path.endswith("napping") for file in child.open_files()):
                    yield child
        time.sleep(0.01)


@pytest.mark.parametrize("victim", [lambda worker: worker, lambda worker: worker.parent()], ids=["worker", "server"])
def test_one_kill_costs_nothing(victim, tmp_path):
    write(tmp_path, {"toy.py": in_totals(NAP)})
    with started("grade", "toy", tmp_path, "--only", "totals", "--json", tmp_path / "out") as command:
        victim(next(napping_workers(command))).kill()
        assert "Trouble on this machine" in command.communicate()[1]
    assert read_results(tmp_path / "out")["score"] == 10


def test_repeated_kills_are_a_fault_that_is_not_saved(tmp_path):
    arguments = [
        "batch",
        "toy",
        write(tmp_path / "class", {"ann.py": in_totals(NAP)}),
        "--out",
        tmp_path / "out",
    ]
    with started(*arguments) as command:
        for worker in napping_workers(command):
            with contextlib.suppress(psutil.Error):
                worker.kill()
    assert (command.returncode, grades(tmp_path / "out")[0]["score"]) == (2, "")
    assert not list(tmp_path.glob("out/results/*"))
    assert "Graded 1 of 1" in autograder(*arguments, "--course", TOY.course_dir).stdout
    assert grades(tmp_path / "out")[0]["score"] == "40"


def test_a_pause_longer_than_the_time_limit_costs_nothing(tmp_path):
    write(tmp_path, {"toy.py": in_totals(NAP), "rubric.toml": "limits.total_seconds = 8"})
    options = ["--only", "totals", "--rubric", tmp_path / "rubric.toml", "--json", tmp_path / "out"]
    with started("grade", "toy", tmp_path, *options) as command:
        next(napping_workers(command))
        command.suspend()
        time.sleep(8)
        command.resume()
    assert read_results(tmp_path / "out")["score"] == 10


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
def test_a_student_cannot_pose_as_the_host(number, grade):
    result = grade(TOY, as_totals(f"os.kill(os.getpid(), {int(number)})"), "totals")
    assert (result.faulty, result.score) == (False, 0)


@pytest.mark.parametrize(
    "writing",
    [
        "for n in range(40):\n    open(f'{n}', 'wb').write(bytes(30 * 2**20))",
        "os.makedirs('a/b')\nfor n in range(10**6):\n    open(f'a/b/{n}', 'w').close()",
    ],
    ids=["large files", "many files"],
)
def test_what_a_worker_writes_is_capped(writing, grade):
    assert "writing too much" in grade(TOY, in_totals(writing), "totals-built").selected[0].message


def test_a_confinement_that_cannot_start_names_its_cause(gradescope):
    root = gradescope(TOY, {"toy.py": solution(TOY)})
    [path] = root.rglob("confine.py")
    path.write_text(edited(path.read_text(), "        allowed.load()", "        raise OSError(22, 'Invalid argument')"))
    proof = run(sys.executable, "-m", "autograder.staff.on_gradescope", root, "--prove", cwd=root / "source")
    graded = run("bash", root / "run_autograder", env={"AUTOGRADER_ROOT": str(root)})
    for done in (proof, graded):
        assert done.returncode == 1 and "refused the seccomp filter" in done.stderr
        assert "--trust" not in done.stderr and "Your code" not in done.stderr
    assert "tell the course staff" in all_text(read_results(root / "results" / "results.json"))
