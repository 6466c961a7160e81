"""What the zip's scripts run. `run_autograder` grades the submission; `setup.sh` proves that grading works here."""

import os
import sys
import time
from pathlib import Path

from autograder.assignment.course import Course
from autograder.errors import CannotGrade
from autograder.files import ROOT
from autograder.sandbox.hosts import open_host
from autograder.submission.entries import entries_at
from autograder.submission.intake import receive


def main(root: Path, *, proving: bool) -> None:
    start = time.monotonic()
    # At its timeout Gradescope overwrites our results with a 0.
    seconds = 0.9 * float(os.environ.get("TIMEOUT_SECONDS") or 600) - 2
    [name] = Course(ROOT).folders()
    assignment = Course(ROOT).load(name)
    rubric = assignment.rubric()
    results = root / "results" / "results.json"
    secrets = [] if proving else [results, root / "submission", root / "submission_metadata.json"]
    with open_host(assignment, confined=True, secrets=secrets) as host:
        from autograder.grading.grader import Grader
        from autograder.reports.gradescope import results_json, write_json

        grader = Grader(assignment, rubric, host)
        if proving:
            grader.prove_reference()
            return
        upload = receive(assignment, entries_at(root / "submission"))
        grade = grader.grade(upload, seconds=seconds - (time.monotonic() - start))
    write_json(results, results_json(grade, rubric))


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), proving="--prove" in sys.argv)
    except CannotGrade as error:
        sys.exit(f"The grader can't run, whatever is submitted. {error}")
