"""`autograder batch`: grade a class, resuming where an earlier run left off."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.libraries import requirements
from autograder.assignment.rubric import Rubric
from autograder.errors import CannotGrade
from autograder.files import PACKAGE, files_under, write_atomically
from autograder.reports.class_csv import grades_csv
from autograder.reports.class_page import class_page
from autograder.reports.terminal import open_console
from autograder.results import Grade
from autograder.staff.classroom.merging import merged
from autograder.staff.classroom.roster import Received, open_class
from autograder.staff.classroom.store import GRADES, REPORT, Saved, Store, open_store, results_name
from autograder.staff.pool import Job, Task, grade_all
from autograder.submission.intake import receive
from autograder.submission.senders import Submission
from autograder.submission.upload import Upload


def grade_class(
    assignment: LoadedAssignment, rubric: Rubric, path: Path, out: Path, jobs: int | None, *, confined: bool
) -> int:
    if out.resolve() == path.resolve():
        raise CannotGrade("--out must not be the folder of submissions itself.")
    grader = _grader_fingerprint(assignment, rubric)
    with open_class(assignment, path, out) as received, open_store(out) as store:
        for earlier in store.submissions[:1]:
            if (saved := store.load(earlier.name)) and saved.grade.assignment != assignment.name:
                raise CannotGrade(f"{out} holds the grades of {saved.grade.assignment}. Choose another --out.")
        store.claim([GRADES, REPORT, *(results_name(submission.name) for submission, _ in received)])
        job = Job.of(assignment, rubric, confined=confined, secrets=(path, out))
        graded = _grade_changed(assignment, rubric, job, received, store, grader, jobs)
        everyone = merged(store.submissions, [submission for submission, _ in received])

        def rows() -> Iterator[tuple[Submission, Grade | None]]:
            """Read back one at a time, so that memory doesn't grow with the class."""
            for submission in everyone:
                saved = None if submission.problem else store.load(submission.name)
                yield submission, saved.grade if saved else None

        parts = [part for part in assignment.parts if rubric.points[part]]
        store.write_table(grades_csv(parts, rubric.max_score, rows()), everyone)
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


def _grade_changed(
    assignment: LoadedAssignment,
    rubric: Rubric,
    job: Job,
    received: list[Received],
    store: Store,
    grader: str,
    jobs: int | None,
) -> int:
    """Saves each result, or sets the submission's `problem`. Returns how many were not unchanged."""

    def fingerprint(upload: Upload) -> str:
        return hashlib.sha256(grader.encode() + msgspec.json.encode(upload)).hexdigest()

    changed = []
    for submission, files in received:
        submission.grader, upload, saved = grader, receive(assignment, files), store.load(submission.name)
        if upload.has_link:
            submission.problem = f"{upload.refusal} Put a copy in its place."
        elif not saved or saved.fingerprint != fingerprint(upload):
            changed.append((submission, files))
    uploads = ((submission, receive(assignment, files)) for submission, files in changed)
    tasks = (((submission, fingerprint(upload)), Task(upload)) for submission, upload in uploads)
    for (submission, digest), grade in grade_all(job, tasks, len(changed), jobs):
        if grade.faulty:
            submission.problem = "The grader went wrong. Run batch on it again."
        else:
            store.save(submission.name, Saved(digest, grade), rubric)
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


def _grader_fingerprint(assignment: LoadedAssignment, rubric: Rubric) -> str:
    facts = [assignment.name, sys.version_info[:2], requirements(assignment.libraries), rubric]
    digest = hashlib.sha256(msgspec.json.encode(facts))
    for folder in (PACKAGE, assignment.private_dir, assignment.template_dir):
        for name, data in files_under(folder, leaving_out=["bundled", "output"]).items():
            if not name.endswith((".md", ".tex", ".png")):
                digest.update(data)
    return digest.hexdigest()[:16]
