"""`autograder batch`: grade a class, resuming where an earlier run left off."""

import hashlib
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from rich.progress import track

from autograder.assignment import PACKAGE, Assignment
from autograder.errors import CannotGrade
from autograder.files import write_atomically
from autograder.intake import Upload, receive
from autograder.reports.class_csv import grades_csv
from autograder.reports.class_page import class_page
from autograder.reports.terminal import open_console
from autograder.results import Grade
from autograder.rubric import Rubric, as_toml
from autograder.staff.pool import Job, grade_all
from autograder.staff.roster import Submission, open_class
from autograder.staff.store import GRADES, REPORT, Saved, Store


def grade_class(
    assignment: Assignment, rubric: Rubric, path: Path, out: Path, jobs: int | None, *, confined: bool
) -> int:
    if out.resolve() == path.resolve():
        raise CannotGrade("--out must not be the folder of submissions itself.")
    console, errors = open_console(), open_console(stderr=True)
    with open_class(path, out) as submissions:
        store = Store(out, (submission.name for submission in submissions))
        grader = _grader_fingerprint(assignment, rubric)

        def task(submission: Submission) -> tuple[tuple[str, str], Upload, tuple[()]]:
            upload = receive(assignment, submission.files)
            return (submission.name, hashlib.sha256(grader + repr(upload).encode()).hexdigest()), upload, ()

        left = [submission for submission in submissions if not store.holds(*task(submission)[0])]
        graded = grade_all(Job(assignment, rubric, confined, (path, out)), map(task, left), jobs)
        for (name, fingerprint), grade in track(
            graded, "Grading", len(left), console=errors, disable=not errors.is_terminal
        ):
            store.save(name, Saved(fingerprint, grade), rubric)

    def rows() -> Iterator[tuple[Submission, Grade]]:
        """Read back one at a time, so that memory doesn't grow with the class."""
        return ((submission, store.load(submission.name).grade) for submission in submissions)

    write_atomically(out / GRADES, [grades_csv(list(assignment.parts), rows())])
    write_atomically(out / REPORT, class_page(assignment.name, rows))
    faulty = False
    for submission, grade in rows():
        if submission.warning:
            errors.print(f"{submission.name} {submission.warning}.")
        if grade.refusal:
            errors.print(f"{submission.name} scores 0: {' '.join(grade.refusal.splitlines()[:2])}")
        if grade.faulty:
            errors.print(f"{submission.name} has no score, because the grader went wrong. Run batch again.")
            faulty = True
    console.print(
        f"Graded {len(left)} of {len(submissions)} submissions; {len(submissions) - len(left)} were unchanged."
    )
    console.print(f"Wrote {out / GRADES} and {out / REPORT}.")
    return 2 if faulty else 0


def _grader_fingerprint(assignment: Assignment, rubric: Rubric) -> bytes:
    versions = [sys.version_info[:2], *map(version, ("numpy", "hypothesis", "gymnasium"))]
    digest = hashlib.sha256(f"{assignment.name}{versions}{as_toml(rubric, with_seed=True)}".encode())
    for folder in (PACKAGE, assignment.reference_dir, assignment.template_dir):
        for file in sorted([*folder.rglob("*.py"), *folder.rglob("*.toml")]):
            digest.update(file.read_bytes())
    return digest.digest()
