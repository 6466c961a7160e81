"""Running a suite on its solution both plainly and as the grader would, and listing the tests that differ."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from autograder.assignment.checks import Check
from autograder.assignment.definition import LoadedAssignment
from autograder.errors import Failure
from autograder.files import PACKAGE
from autograder.grader import Grader
from autograder.running.calling import Unusable
from autograder.running.runner import replay
from autograder.running.trial import Shortfall
from autograder.running.work_folder import WorkFolder
from autograder.sandbox.proving import open_strictest_host

PLAIN_SECONDS = 600
VERDICTS = "verdicts.json"  # which plain_run.py writes


def differences(assignment: LoadedAssignment) -> list[str]:
    host, _ = open_strictest_host(assignment)
    with host:
        grader = Grader(assignment, assignment.defaults, host)
        plain = _plain_failures(assignment, grader)
        return [
            f"{check.file.path}, line {check.line}: {check.name} {problem}"
            for check in grader.checks
            for problem in _problems(check, grader, plain.get(_node(check, assignment)))
        ]


def _problems(check: Check, grader: Grader, plain_failure: str | None) -> Iterator[str]:
    if check.problem:
        yield check.problem
        return
    failure, has_used_the_code = _run(check, grader)
    reason = failure.message.partition("\n")[0].removeprefix("This can't be graded: ")[:300] if failure else ""
    if failure and not isinstance(failure, Shortfall):
        if plain_failure:
            yield f"fails the solution, with or without this grader: {reason}"
        else:
            yield f"{'cannot work here' if isinstance(failure, Unusable) else 'fails the solution only here'}: {reason}"
    elif plain_failure:
        yield f"passes the solution here, but fails it without this grader: {plain_failure.partition(chr(10))[0]:.300}"
    elif failure and not has_used_the_code:
        yield f"never uses the student's code, and gives everyone the same. {reason}"


def _run(check: Check, grader: Grader) -> tuple[Failure | None, bool]:
    with grader.runner.trial(check, grader.as_solution) as trial:
        found, _ = replay(trial, grader.runner.inputs.usual(check) or [])
        return found.failure if found else None, trial.student.connection is not None


def _node(check: Check, assignment: LoadedAssignment) -> str:
    return "::".join(
        filter(None, [check.file.path.relative_to(assignment.private_dir).as_posix(), check.owner, check.name])
    )


def _plain_failures(assignment: LoadedAssignment, grader: Grader) -> dict[str, str]:
    """pytest runs unittest's tests as unittest does, in one process and with the solution beside them."""
    folder = WorkFolder(assignment)
    folder.hold(grader.as_solution.program)
    path = os.pathsep.join(map(str, [folder.path, folder.path / "tests", assignment.private_dir, PACKAGE.parent]))
    environment = os.environ | {
        "PYTHONPATH": path,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}",
    }
    options = ["-p", "autograder.staff.plain_run", "--rootdir=.", "--continue-on-collection-errors"]
    files = dict.fromkeys(_node(check, assignment).partition("::")[0] for check in grader.checks)
    try:
        command = [sys.executable, "-B", "-m", "pytest", *options, *files]
        subprocess.run(command, cwd=folder.path, env=environment, input=b"", capture_output=True, timeout=PLAIN_SECONDS)
        return json.loads((folder.path / VERDICTS).read_text(encoding="utf-8"))
    except subprocess.TimeoutExpired, OSError:
        print("The suite did not finish without this grader, so only its verdicts here are shown.", file=sys.stderr)
        return {}
