import contextlib
import functools

import pytest
from helpers import MOUNTAIN, STOPPED, autograder, lay_out_gradescope

from autograder.intake import Upload
from autograder.judge.grader import Grader
from autograder.judge.hosts import open_host


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    built = autograder("build", "--out", out)
    assert built.returncode == 0, built.stderr
    return out


@pytest.fixture
def gradescope(dist, tmp_path):
    return lambda assignment, files: lay_out_gradescope(dist / f"{assignment.name}-gradescope.zip", tmp_path, files)


@pytest.fixture(scope="session")
def grade():
    """Grades source text, confined, in this process."""
    with contextlib.ExitStack() as hosts:

        @functools.cache
        def grader(name):
            assignment = {each.name: each for each in (STOPPED, MOUNTAIN)}[name]
            return Grader(assignment, assignment.rubric(), hosts.enter_context(open_host(assignment, confined=True)))

        yield lambda assignment, source, *only: grader(assignment.name).grade(Upload(source.encode()), only)
