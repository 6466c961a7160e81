"""What `run_autograder` runs: grade the submission folder, and replace the placeholder results.json."""

import os
import sys
import time
from pathlib import Path

from autograder.assignment import assignment_names, load_assignment
from autograder.intake import entries_at, receive
from autograder.judge.hosts import open_host


def main(root: Path) -> None:
    start = time.monotonic()
    # At its timeout Gradescope overwrites our results with a 0.
    seconds = 0.9 * float(os.environ.get("TIMEOUT_SECONDS") or 600) - 2
    assignment = load_assignment(assignment_names()[0])
    rubric = assignment.rubric()
    results = root / "results" / "results.json"
    secrets = [results, root / "submission", root / "submission_metadata.json"]
    with open_host(assignment, confined=True, secrets=secrets) as host:
        from autograder.judge.grader import Grader
        from autograder.reports.gradescope import results_json, write_json

        grader = Grader(assignment, rubric, host)
        upload = receive(assignment, entries_at(root / "submission"))
        grade = grader.grade(upload, seconds=seconds - (time.monotonic() - start))
    write_json(results, results_json(grade, rubric.hidden_visibility))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
