import contextlib
from pathlib import Path

import filelock
import pytest
from helpers import TOY, autograder, lay_out_gradescope, unzip, write

from autograder.assignment.rubric import lay_over
from autograder.classroom import regrading
from autograder.grader import Grader
from autograder.sandbox.hosts import open_host
from autograder.submission.upload import Source, Upload


@pytest.fixture(scope="session")
def dist(tmp_path_factory, worker_id):
    """The folder with an assignment's zips, which are built once for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    out = (base if worker_id == "master" else base.parent) / "dist"

    def built(assignment):
        with filelock.FileLock(out / f"{assignment.name}.lock"):
            if not (out / f"{assignment.name}-student.zip").exists():
                done = autograder("build", assignment.name, "--course", assignment.course_dir, "--out", out)
                assert done.returncode == 0, done.stderr
        return out / f"{assignment.name}-gradescope.zip", out / f"{assignment.name}-student.zip"

    return built


@pytest.fixture
def gradescope(dist, tmp_path):
    return lambda assignment, files: lay_out_gradescope(dist(assignment)[0], tmp_path, files)


@pytest.fixture
def kit(dist, tmp_path):
    def unpack(assignment, source=None):
        [folder] = unzip(dist(assignment)[1], tmp_path / "Zo\u00eb's homework").iterdir()
        return write(folder, {assignment.upload: source} if source else {})

    return unpack


@pytest.fixture(scope="session")
def grade():
    """Grades source text, confined, in this process. Keywords change the rubric."""
    with contextlib.ExitStack() as stack:
        hosts, graders = {}, {}

        def grade_source(assignment, source, *only, **changes):
            if assignment.name not in hosts:
                hosts[assignment.name] = stack.enter_context(open_host(assignment, confined=True))
            if (key := (assignment.name, repr(changes))) not in graders:
                rubric = lay_over(assignment.defaults, changes, Path())
                graders[key] = Grader(assignment, rubric, hosts[assignment.name])
            return graders[key].grade(Upload((Source(assignment.upload, source.encode()),)), only)

        yield grade_source


@pytest.fixture
def one_process(grade, monkeypatch):
    """Has `batch` grade the toy homework in this process, which saves starting its jobs."""

    def grade_all(job, tasks, count, jobs):
        return (
            (key, grade(TOY, task.upload.sources[0].data.decode() if task.upload.sources else ""))
            for key, task in tasks
        )

    monkeypatch.setattr(regrading, "grade_all", grade_all)
