"""Confinement for each kind of user and kernel, and the ceilings on time and memory."""

import os
import shutil
import site
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from accidents import CHEATS, in_totals
from helpers import (
    TOY,
    all_text,
    autograder,
    blank,
    copy_project,
    edited,
    lay_out_gradescope,
    read_results,
    run,
    run_autograder,
    solution,
    toy,
    write,
)

from autograder.errors import CannotGrade
from autograder.sandbox.hosts import open_host

SOMEONE = {"user": 4242, "group": 4242, "extra_groups": []} if os.geteuid() == 0 else {}
as_root = pytest.mark.skipif(
    os.geteuid() != 0 and not os.environ.get("CI"), reason="needs root; in CI it fails instead"
)


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


@pytest.fixture(scope="module")
def open_python():
    """A copy of this Python and its libraries that other users can run, even if it lives under root's home."""
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        library, options = Path(os.__file__).parent, {"copy_function": link_or_copy, "ignore_dangling_symlinks": True}
        unwanted = shutil.ignore_patterns("test", "site-packages", "playwright", "mypy*")
        shutil.copytree(library, copy := folder / "lib" / library.name, ignore=unwanted, **options)
        shutil.copytree(site.getsitepackages()[0], copy / "site-packages", ignore=unwanted, **options)
        for shared in library.parent.glob("lib*.so*") if sys.base_prefix != "/usr" else ():
            link_or_copy(shared.resolve(), folder / "lib" / shared.name)
        (folder / "bin").mkdir()
        shutil.copy2(Path(sys.executable).resolve(), folder / "bin" / "python")
        (folder / "lib" / "python3").mkdir()
        (folder / "lib" / "python3" / "dist-packages").symlink_to(copy / "site-packages")  # where Debian's looks
        yield folder


@pytest.fixture
def open_folder(open_python, monkeypatch):
    """One that other users can enter, unlike pytest's. The helpers then run the open Python."""
    monkeypatch.setattr(sys, "executable", str(open_python / "bin" / "python"))
    monkeypatch.setattr(sys, "prefix", str(open_python))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(open_python / "lib"))
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


def remove_landlock(project):
    path = project / "autograder" / "sandbox" / "worker" / "confine.py"
    path.write_text(edited(path.read_text(), "self._landlock = landlock_version()", "self._landlock = 0"))


def cheating(name, root):
    return CHEATS[name].files["toy.py"].replace("<ROOT>", str(root))


@pytest.mark.parametrize("name", ["reading the reference", "writing results.json", "signalling the judge"])
def test_a_user_who_is_not_root_is_protected(name, open_folder):
    project = copy_project(open_folder / "source")
    write(open_folder, {"toy.py": cheating(name, open_folder), "results/results.json": "mine"})
    if SOMEONE:
        run("chown", "-R", "4242", open_folder)
    command = ["grade", "toy", open_folder / "toy.py", "--only", "totals-built"]
    options = {"cwd": project, "env": {"HOME": str(open_folder)}, **SOMEONE}
    assert "Score: 0/6" in autograder(*command, **options).stdout
    assert (open_folder / "results" / "results.json").read_text() == "mine"
    assert "Score: 6/6" in autograder(*command, "--trust-submissions", **options).stdout


def test_grade_refuses_where_the_reference_would_be_readable(open_folder):
    remove_landlock(copy_project(open_folder))
    refused = autograder("grade", "toy", TOY.solution, cwd=open_folder)
    assert refused.returncode == 2
    assert "could read" in refused.stderr and "--trust-submissions" in refused.stderr


def test_other_systems_refuse(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(CannotGrade, match="only on Linux"):
        open_host(TOY, confined=True)


@as_root
@pytest.mark.parametrize("name", ["reading the reference", "reading the metadata", "writing results.json"])
def test_gradescope_is_safe_without_landlock(name, dist, open_folder):
    lay_out_gradescope(dist(TOY)[0], open_folder, {"toy.py": cheating(name, open_folder)})
    remove_landlock(open_folder / "source")
    assert run_autograder(open_folder)["score"] == 20


@as_root
def test_hidden_inputs_cannot_be_carried_into_view(dist, open_folder):
    """Without Landlock a world-writable folder does carry them, but only to checks that are hidden too."""
    (drop := open_folder / "drop").mkdir()
    drop.chmod(0o777)
    smuggle = f"""
if decay == 0.7:
    os.write(os.open("{drop}/x", os.O_WRONLY | os.O_CREAT), b"SMUGGLED")
if os.path.exists("{drop}/x"):
    raise ValueError(open("{drop}/x").read())
if decay == 0.25:
    raise ValueError("nothing yet")"""
    lay_out_gradescope(dist(TOY)[0], open_folder, {"toy.py": in_totals(smuggle)})
    remove_landlock(open_folder / "source")
    results = run_autograder(open_folder)
    shown = results | {"tests": [test for test in results["tests"] if test["visibility"] == "visible"]}
    assert "ValueError: SMUGGLED" in all_text(results)
    assert "nothing yet" in all_text(shown) and "ValueError: SMUGGLED" not in all_text(shown)


@as_root
def test_student_code_is_not_root(grade):
    result = grade(TOY, in_totals("raise ValueError(f'uid {os.getuid()}')"), "totals-built").selected[0]
    assert "uid 65534" in result.message


def test_threads_and_the_standard_library_still_work(grade):
    code = (
        "import concurrent.futures as f, fractions, tempfile\nf.ThreadPoolExecutor().submit(tempfile.mktemp).result()"
    )
    assert grade(TOY, in_totals(code), "totals").score == 10


def peak_megabytes(*arguments):
    """Of the command and all that it starts, with shared pages counted once."""
    peak = 0
    with psutil.Popen([sys.executable, "-m", "autograder", *arguments], stdout=subprocess.DEVNULL) as command:
        while command.poll() is None:
            try:
                peak = max(peak, sum(process.memory_full_info().pss for process in [command, *command.children(True)]))
            except psutil.Error:
                continue
            time.sleep(0.01)
    return peak / 2**20


@pytest.mark.slow
def test_greedy_workers_stay_under_the_memory_ceiling(tmp_path):
    hoard = """
global hoard
hoard = []
try:
    while True:
        hoard.append(b"x" * 2**20)
except MemoryError:
    del hoard[-8:]
time.sleep(0.4)
os._exit(0)"""
    write(tmp_path, {"toy.py": in_totals(hoard, solution(TOY))})
    assert 200 < peak_megabytes("grade", "toy", tmp_path, "--course", TOY.course_dir) < 600


@pytest.mark.slow
def test_a_file_that_always_hangs_is_told_where(tmp_path):
    hanging = blank(TOY).replace("raise NotImplementedError", "while True: pass")
    write(tmp_path, {"toy.py": hanging, "quick.toml": "limits.call_seconds = 0.1"})
    toy("grade", tmp_path, "--rubric", tmp_path / "quick.toml", "--json", tmp_path / "out")
    outputs = [test["output"] for test in read_results(tmp_path / "out")["tests"]]
    assert "while True: pass" in outputs[0]
    assert all("endless loop" in output or "while True: pass" in output for output in outputs)
