"""An instructor's own course: from `new`, from the manual's pages, and with only the wheel installed."""

import os
import re
import shutil
import site
import sys
import venv

import pytest
from helpers import (
    ROOT,
    STOPPED,
    TOY,
    autograder,
    copy_course,
    edited,
    lay_out_gradescope,
    python,
    run,
    run_autograder,
    solution,
    unzip,
    write,
)

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs" / "adding-an-assignment.md").read_text()
FILES = dict(re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_smallest_assignment_is_short():
    assert 0 < sum(text.count("\n") for name, text in FILES.items() if "/mean/" in name) <= 25


@pytest.mark.parametrize(("name", "upload", "points"), [("mean", "estimates.py", 1), ("bandit", "agent.py", 20)])
def test_the_manuals_assignments_work_as_they_stand(name, upload, points, tmp_path):
    course = write(tmp_path / "course", FILES)
    assert "0 problems" in succeed(sys.executable, "-m", "autograder", "validate", name, "--course", course)
    succeed(sys.executable, "-m", "autograder", "build", name, cwd=course)
    right = {upload: FILES[f"reference/{name}/{upload}"]}
    root = lay_out_gradescope(course / f"dist/{name}-gradescope.zip", tmp_path / "root", right)
    assert run_autograder(root)["score"] == points
    kit = unzip(course / f"dist/{name}-student.zip", tmp_path) / name
    assert "is not written yet" in python(kit, "grader.py").stdout
    succeed(sys.executable, "grader.py", cwd=write(kit, right))


def test_validate_fails_as_checks_are_weakened(tmp_path):
    def weaken(path):
        path.write_text(edited(path.read_text(), '"The result")', '"The result", atol=1e9)'))
        return autograder("validate", cwd=tmp_path)

    assert autograder("validate", cwd=copy_course(tmp_path)).returncode == 0
    one, both = weaken(tmp_path / "student_template/toy/checks/public.py"), weaken(tmp_path / "reference/toy/hidden.py")
    assert one.returncode == 1 and "the check largest-built catches no known mistake" in one.stdout
    assert both.returncode == 1 and "largest-is-last is not caught by any check" in both.stdout


def test_validate_fails_when_a_right_variant_loses_points(tmp_path):
    write(
        copy_course(tmp_path), {"reference/toy/variants/rounded.py": edited(solution(TOY), "(total)", "(round(total))")}
    )
    done = autograder("validate", cwd=tmp_path)
    assert done.returncode == 1 and "variant rounded should get full marks" in done.stdout


def test_new_blank_and_version(tmp_path):
    assert autograder("new", "my-hw", "--course", tmp_path).returncode == 0
    again = autograder("new", "my_hw", cwd=tmp_path)
    assert again.returncode == 2 and "exists already" in again.stderr
    blank = tmp_path / "student_template/my_hw/submission.py"
    text = blank.read_text()
    blank.unlink()
    assert autograder("blank", cwd=tmp_path).returncode == 0
    assert blank.read_text() == text and "raise NotImplementedError" in text
    assert re.fullmatch(r"autograder, version \d+\.\d+\.\d+\n", autograder("--version").stdout)
    assert "is not a course" in autograder("build", "--course", tmp_path / "reference").stderr


def test_only_the_wheel_is_needed(dist, tmp_path):
    succeed(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    venv.create(tmp_path / "env")
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    write(packages, {"dependencies.pth": site.getsitepackages()[0]})
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python", "install"]
    succeed(*pip, "--no-deps", "--ignore-installed", *tmp_path.glob("*.whl"))
    command, work = tmp_path / "env/bin/autograder", tmp_path / "work"
    work.mkdir()

    succeed(command, "build", "stopped-car", "--out", tmp_path / "bundled", cwd=work)
    assert [(tmp_path / "bundled" / path.name).read_bytes() for path in dist(STOPPED)] == [
        p.read_bytes() for p in dist(STOPPED)
    ]
    secret = next(packages.glob("autograder/bundled/reference/stopped_car/my_hw6.py"))
    write(tmp_path, {"thief.py": f"main = None\nexec(open({str(secret)!r}).read())"})
    grade = [command, "grade", "stopped-car", tmp_path / "thief.py", "--only", "returns"]
    assert "Score: 0/10" in run(*grade, cwd=work).stdout
    assert "Score: 10/10" in run(*grade, "--trust-submissions", cwd=work).stdout

    succeed(command, "new", "first", cwd=work)
    assert "Advice: known mistakes" in succeed(command, "validate", cwd=work)
    succeed(command, "build", cwd=work)
    root = tmp_path / "autograder"
    write(unzip(work / "dist/first-gradescope.zip", root / "source").parent, {"submission_metadata.json": "{}"})
    shutil.copy(root / "source/run_autograder", root)
    write(root, {"submission/submission.py": (work / "reference/first/submission.py").read_text()})
    succeed(
        "bash",
        root / "source/setup.sh",
        env={"AUTOGRADER_ROOT": str(root), "UV_PYTHON": os.path.realpath(sys.executable)},
    )
    assert run_autograder(root)["score"] == 12
