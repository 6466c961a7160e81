"""Grading those of a class's submissions whose saved results no longer stand."""

import hashlib
import sys

import msgspec

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.libraries import requirements
from autograder.assignment.rubric import Attempts, Late, Rubric
from autograder.classroom.pool import Job, Task, grade_all
from autograder.classroom.store import Saved, Store
from autograder.files import PACKAGE, files_under
from autograder.submission.intake import receive
from autograder.submission.senders import Received
from autograder.submission.upload import Upload


def grade_changed(
    assignment: LoadedAssignment,
    rubric: Rubric,
    job: Job,
    received: list[Received],
    store: Store,
    grader: str,
    jobs: int | None,
) -> int:
    """Saves each result, or sets the submission's `problem`. Returns how many were graded."""

    def fingerprint(upload: Upload) -> str:
        return hashlib.sha256(grader.encode() + repr(upload).encode()).hexdigest()

    changed = []
    for submission, files in received:
        submission.grader, upload, saved = grader, receive(assignment, files), store.load(submission.name)
        if upload.has_link:
            submission.problem = f"{upload.refusal} Put a copy in its place."
        elif not saved or saved.fingerprint != fingerprint(upload):
            changed.append((submission, files))
    uploads = ((submission, receive(assignment, files)) for submission, files in changed)
    tasks = (((submission, upload), Task(upload)) for submission, upload in uploads)
    for (submission, upload), grade in grade_all(job, tasks, len(changed), jobs):
        if grade.faulty:
            submission.problem = "The grader went wrong. Run batch on it again."
        else:
            store.save(submission.name, Saved(fingerprint(upload), grade, upload.sources), rubric)
    return len(changed)


def grader_fingerprint(assignment: LoadedAssignment, rubric: Rubric) -> str:
    """The policy is applied afterwards, so changing it grades nothing again."""
    for_checks = msgspec.structs.replace(rubric, late=Late(), attempts=Attempts(), written_points=0.0)
    facts = [assignment.name, sys.version_info[:2], requirements(assignment.libraries), for_checks]
    digest = hashlib.sha256(msgspec.json.encode(facts))
    for folder in (PACKAGE, assignment.private_dir, assignment.template_dir):
        for name, data in files_under(folder, leaving_out=["bundled", "output"]).items():
            if not name.endswith((".md", ".tex", ".png", "rubric.toml")):
                digest.update(data)
    return digest.hexdigest()[:16]
