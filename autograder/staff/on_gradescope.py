"""What the zip's scripts run. `run_autograder` grades the submission; `setup.sh` proves that grading works here."""

import gc
import os
import sys
import time
from pathlib import Path

import msgspec

from autograder.assignment.course import Course
from autograder.assignment.definition import LoadedAssignment
from autograder.errors import CannotGrade
from autograder.files import ROOT
from autograder.sandbox.hosts import open_host
lazy from autograder.grader import Grader
lazy from autograder.reports.gradescope import results_json, write_json
lazy from autograder.reports.gradescope_policy import past_the_limit, with_policy, without_policy
lazy from autograder.results import Grade
lazy from autograder.staff.prepared import memory_in_image
lazy from autograder.submission.entries import entries_at
lazy from autograder.submission.intake import receive
lazy from autograder.submission.metadata import read_metadata

START = time.monotonic()


def prove(assignment: LoadedAssignment) -> None:
    with open_host(assignment, confined=True) as host:
        grader = Grader(assignment, assignment.defaults, host, memory=memory_in_image(assignment))
        for _ in range(2):  # a reply of the solution's is kept once it has come twice
            grader.prove_reference()
        grader.diagnosis.learn_all(grader.checks)


def run(assignment: LoadedAssignment, root: Path) -> None:
    rubric, path = assignment.defaults, root / "results" / "results.json"
    if not (rubric.late.per_day or rubric.attempts.per_day or rubric.attempts.keep == "best"):
        write_json(path, results_json(_grade(assignment, root), rubric))
        return
    try:
        metadata = read_metadata(root / "submission_metadata.json")
        if rubric.late.per_day and metadata.due is None:
            raise ValueError("it has no due date")
    except (OSError, ValueError) as error:
        print(cause := f"submission_metadata.json can't be used: {error}", file=sys.stderr)
        write_json(path, without_policy(results_json(_grade(assignment, root), rubric), cause))
        return
    unfinished = msgspec.json.decode((ROOT / "unfinished.json").read_bytes())
    if repeated := past_the_limit(metadata, rubric, unfinished):
        write_json(path, repeated)
        return
    write_json(path, with_policy(unfinished, metadata, rubric, stopped=True))  # in case the grader does stop
    grade = _grade(assignment, root)
    write_json(path, with_policy(results_json(grade, rubric), metadata, rubric, stopped=grade.faulty))


def _grade(assignment: LoadedAssignment, root: Path) -> Grade:
    secrets = [root / "results" / "results.json", root / "submission", root / "submission_metadata.json"]
    with open_host(assignment, confined=True, secrets=secrets) as host:
        grader = Grader(assignment, assignment.defaults, host, memory=memory_in_image(assignment))
        upload = receive(assignment, entries_at(root / "submission"))
        # At its timeout Gradescope overwrites our results with a 0.
        seconds = 0.9 * float(os.environ.get("TIMEOUT_SECONDS") or 600) - 2
        return grader.grade(upload, seconds=seconds - (time.monotonic() - START))


def main(arguments: list[str]) -> None:
    try:
        [name] = Course(ROOT).folders()
        if "--prove" in arguments:
            prove(Course(ROOT).load(name))
        else:
            run(Course(ROOT).load(name), Path(arguments[0]))
    except CannotGrade as error:
        sys.exit(f"The grader can't run, whatever is submitted. {error}")


if __name__ == "__main__":
    gc.set_threshold(50_000)  # most of what is made here is libraries, which stay
    main(sys.argv[1:])
    gc.freeze()  # so that Python doesn't search them again as it ends
