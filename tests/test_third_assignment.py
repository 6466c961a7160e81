"""The assignment that the manual builds, in a checkout and in installed copies of it."""

import re
import site
import sys
import venv

import pytest
from accidents import guarded
from helpers import (
    ROOT,
    autograder,
    copy_project,
    edited,
    lay_out_gradescope,
    run,
    run_autograder,
    unzip,
    write,
)

PAGE = (ROOT / "docs" / "adding-an-assignment.md").read_text()
FILES = dict(re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
RIGHT = FILES["reference/bandit/estimates.py"]


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def project(tmp_path):
    folder = write(copy_project(tmp_path / "project"), FILES)
    succeed(sys.executable, "-m", "autograder.staff.blank", cwd=folder)
    return folder


def test_it_builds_and_grades(project, tmp_path):
    assert autograder("build", "bandit", cwd=project).returncode == 0
    wrong = {"estimates.py": edited(RIGHT, "mean + (reward - mean) / count", "0.5 * (mean + reward)")}
    results = run_autograder(lay_out_gradescope(project / "dist/bandit-gradescope.zip", tmp_path / "root", wrong))
    assert [(test["score"], test["max_score"], test["extra_data"]["mistake"]) for test in results["tests"]] == [
        (0, 6, "mean-fixed-step"),
        (0, 4, "mean-fixed-step"),
    ]
    kit = write(unzip(project / "dist/bandit-student.zip", tmp_path) / "bandit", {"estimates.py": RIGHT})
    assert "Score: 6/6" in succeed(sys.executable, "grader.py", cwd=kit)


def test_validate_fails_as_checks_are_weakened(project):
    def weaken(name):
        path = f"autograder/checks/bandit/{name}.py"
        write(project, {path: edited(FILES[path], '"The new mean")', '"The new mean", atol=1e9)')})
        return autograder("validate", "bandit", cwd=project)

    assert autograder("validate", "bandit", cwd=project).returncode == 0
    one, both = weaken("public"), weaken("hidden")
    assert one.returncode == 1 and "the check mean-last catches no known mistake" in one.stdout
    assert both.returncode == 1 and "mean-fixed-step is not caught by any check" in both.stdout


def test_validate_fails_when_a_right_variant_loses_points(project):
    write(project, {"reference/bandit/variants/rounded.py": edited(RIGHT, "/ count", "// count")})
    done = autograder("validate", "bandit", cwd=project)
    assert done.returncode == 1 and "variant rounded should get full marks" in done.stdout


def test_checks_can_hold_the_students_objects(project):
    check = "counter = student.Counter(2)\n    counter.step = 5\n    counter.add()\n    "
    check += "assert read(counter.total) == 7\n    got ="
    public = "from autograder.judge.remote import read\n" + FILES["autograder/checks/bandit/public.py"]
    counter = "class Counter:\n def __init__(self, n): self.total = n\n def add(self): self.total += self.step\n"
    write(project, {"autograder/checks/bandit/public.py": edited(public, "got =", check), "mine.py": RIGHT + counter})
    assert "Score: 10/10" in autograder("grade", "bandit", "mine.py", cwd=project).stdout


def wheel_of(project):
    succeed(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=project)
    return next(project.glob("dist/*.whl"))


def git_url_of(project):
    for command in ("init", "add .", "-c user.name=Test -c user.email=test@example.edu commit -m Test"):
        succeed("git", *command.split(), cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("source_of", [wheel_of, git_url_of])
def test_an_installed_copy_works_and_keeps_its_secrets(source_of, project, dist, tmp_path):
    venv.create(tmp_path / "env")
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    write(packages, {"dependencies.pth": site.getsitepackages()[0]})
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python", "install"]
    succeed(*pip, "--no-deps", "--no-build-isolation", "--ignore-installed", source_of(project))
    project.rename(tmp_path / "gone")
    command, work = tmp_path / "env/bin/autograder", write(tmp_path / "work", {"class/ann.py": RIGHT})

    assert "0 problems" in succeed(command, "validate", "bandit", cwd=work)
    assert "Graded 1 of 1" in succeed(command, "batch", "bandit", "class", "--out", "out", cwd=work)
    succeed(command, "build", "stopped-car", cwd=work)
    built = {path.name: path.read_bytes() for path in (work / "dist").iterdir()}
    assert built == {path.name: path.read_bytes() for path in dist.glob("stopped*")}

    write(work, guarded("import autograder.bundled.reference.stopped_car.my_hw6").files)
    grade = [command, "grade", "stopped-car", "my_hw6.py", "--only", "returns-sums"]
    assert "Score: 0/6" in run(*grade, cwd=work).stdout
    assert "Score: 6/6" in run(*grade, "--trust-submissions", cwd=work).stdout
