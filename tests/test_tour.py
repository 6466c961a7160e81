"""The manual's tour does what it says."""

import os
import sys
from pathlib import Path

import pytest
from helpers import grades, run

from autograder.files import ROOT


@pytest.mark.slow
def test_its_commands_in_order(tmp_path):
    tour = (ROOT / "docs/tour.md").read_text().partition("\n## ")[2]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    for command in (line.strip() for line in tour.splitlines() if line.startswith("    ")):
        done = run("env", f"PATH={path}", "bash", "-c", command, cwd=tmp_path)
        is_of_the_slip = command.startswith("autograder grade")
        assert done.returncode == is_of_the_slip, done.stderr
        assert not is_of_the_slip or "self.value += (reward + self.value)" in done.stdout
    right, wrong = (float(row["score"]) / float(row["max_score"]) for row in grades(tmp_path / "grades"))
    assert (right, wrong) == (1, pytest.approx(0.7))
    assert {path.name for path in (tmp_path / "dist").iterdir()} == {"first-gradescope.zip", "first-student.zip"}
