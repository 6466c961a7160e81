"""`autograder batch`: grade a class, resuming where an earlier run left off."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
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
from autograder.staff.merging import merged
from autograder.staff.pool import Job, grade_all
from autograder.staff.roster import Received, Submission, open_class
from autograder.staff.store import GRADES, REPORT, Saved, Store, open_store, results_name


def grade_class(
    assignment: Assignment, rubric: Rubric, path: Path, out: Path, jobs: int | None, *, confined: bool
) -> int:
    if out.resolve() == path.resolve():
        raise CannotGrade("--out must not be the folder of submissions itself.")
    grader = _grader_fingerprint(assignment, rubric)
    with open_class(assignment, path, out) as received, open_store(out) as store:
        for earlier in store.submissions[:1]:
            if (saved := store.load(earlier.name)) and saved.grade.assignment != assignment.name:
                raise CannotGrade(f"{out} holds the grades of {saved.grade.assignment}. Choose another --out.")
        store.claim([GRADES, REPORT, *(results_name(submission.name) for submission, _ in received)])
        graded = _grade_changed(Job(assignment, rubric, confined, (path, out)), received, store, grader, jobs)
        everyone = merged(store.submissions, [submission for submission, _ in received])

        def rows() -> Iterator[tuple[Submission, Grade | None]]:
            """Read back one at a time, so that memory doesn't grow with the class."""
            for submission in everyone:
                saved = None if submission.problem else store.load(submission.name)
                yield submission, saved.grade if saved else None

        parts = [part for part in assignment.parts if rubric.points[part]]
        store.write_table(grades_csv(parts, sum(rubric.points.values()), rows()), everyone)
        write_atomically(out / REPORT, class_page(assignment.name, rows))
        ungraded = _say_what_needs_attention(rows(), grader)

    console, listed = open_console(), {submission.name for submission in everyone}
    names = {submission.name for submission, _ in received}
    console.print(f"Graded {graded} of {len(received)} submissions; {len(received) - graded} were unchanged.")
    for name in sorted(names - listed):
        console.print(f"{name} has no row, because {out} already holds a newer submission of the same student.")
    if kept := listed - names:
        console.print(f"Kept the rows of {len(kept)} earlier submissions.")
    console.print(f"Wrote {out / GRADES} and {out / REPORT}.")
    return 2 if ungraded else 0


def _grade_changed(job: Job, received: list[Received], store: Store, grader: str, jobs: int | None) -> int:
    """Saves each result, or sets the submission's `problem`. Returns how many were not unchanged."""

    def fingerprint(upload: Upload) -> str:
        return hashlib.sha256((grader + repr(upload)).encode()).hexdigest()

    changed = []
    for submission, files in received:
        submission.grader, upload, saved = grader, receive(job.assignment, files), store.load(submission.name)
        if upload.has_link:
            submission.problem = f"{upload.refusal} Put a copy in its place."
        elif not saved or saved.fingerprint != fingerprint(upload):
            changed.append((submission, files))
    uploads = ((submission, receive(job.assignment, files)) for submission, files in changed)
    tasks = (((submission, fingerprint(upload)), upload, ()) for submission, upload in uploads)
    errors = open_console(stderr=True)
    graded = track(grade_all(job, tasks, jobs), "Grading", len(changed), console=errors, disable=not errors.is_terminal)
    for (submission, digest), grade in graded:
        if grade.faulty:
            submission.problem = "The grader went wrong. Run batch on it again."
        else:
            store.save(submission.name, Saved(digest, grade), job.rubric)
    return len(changed)


def _say_what_needs_attention(rows: Iterable[tuple[Submission, Grade | None]], grader: str) -> int:
    """Returns how many have no score."""
    errors = open_console(stderr=True)
    ungraded = outdated = 0
    for submission, grade in rows:
        if submission.warning:
            errors.print(f"{submission.name} {submission.warning}.")
        if grade is None:
            errors.print(f"{submission.name} has no score. {submission.problem or 'Its result is missing.'}")
            ungraded += 1
        elif grade.refusal:
            errors.print(f"{submission.name} scores 0: {' '.join(grade.refusal.splitlines()[:2])}")
        outdated += submission.grader != grader
    if outdated:
        errors.print(f"{outdated} earlier submissions keep the marks that another rubric or release gave them.")
    return ungraded


def _grader_fingerprint(assignment: Assignment, rubric: Rubric) -> str:
    versions = [sys.version_info[:2], *map(version, ("numpy", "hypothesis", "gymnasium"))]
    digest = hashlib.sha256(f"{assignment.name}{versions}{as_toml(rubric, with_seed=True)}".encode())
    for folder in (PACKAGE, assignment.reference_dir, assignment.template_dir):
        for file in sorted([*folder.rglob("*.py"), *folder.rglob("*.toml")]):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
