"""Grading the uploads whose findings no longer stand, and putting a rubric's points on those that do."""

import hashlib
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.assignment.checks import load_checks
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.libraries import requirements
from autograder.assignment.rubric import Rubric
from autograder.classroom.pool import Job, Task, grade_all
from autograder.classroom.records import Record
from autograder.classroom.store import Store
from autograder.files import PACKAGE, files_under
from autograder.results import Grade
from autograder.scoring.grades import scored
from autograder.submission.senders import Submission

# These settings are applied to the findings afterwards, so changing one grades nothing again.
APPLIED_LATER = (
    "hidden_visibility",
    "hints",
    "slip_credit",
    "credit",
    "extra_credit",
    "written_points",
    "late",
    "attempts",
)


class Grades:
    def __init__(self, assignment: LoadedAssignment, rubric: Rubric, store: Store) -> None:
        self._assignment, self._rubric, self._store = assignment, rubric, store
        self._checks = load_checks(assignment, rubric)
        # Every part is run, so that one which is worth nothing now can be given points later.
        settings = {name: getattr(assignment.defaults, name) for name in APPLIED_LATER}
        points = {part: points or 1 for part, points in assignment.defaults.points.items()}
        self._for_checks = replace(rubric, points=points, **settings)
        self._grader = _fingerprint(assignment, replace(self._for_checks, points={}))
        self.outdated: set[str] = set()  # uploads whose grades an earlier release gave

    def bring_up_to_date(self, jobs: int | None, *, confined: bool, secrets: tuple[Path, ...]) -> set[str]:
        """Grade what needs it, saving each result as it comes. Returns those uploads."""
        store = self._store
        uploads = dict.fromkeys(
            submission.upload for submission in store.submissions.values() if submission.run and not submission.problem
        )
        waiting = [upload for upload in uploads if store.load(upload).grader != self._grader]
        job = Job.of(self._assignment, self._for_checks, confined=confined, secrets=secrets)
        tasks = ((upload, Task(store.load(upload).upload)) for upload in waiting)
        for upload, grade in grade_all(job, tasks, len(waiting), jobs):
            if not grade.faulty:
                store.save(upload, Record(store.load(upload).upload, grade, self._grader))
        return set(waiting)

    def of(self, submission: Submission) -> Grade | None:
        """Return its grade under the rubric, or None if the grader has not managed to give one."""
        record = self._store.load(submission.upload)
        if submission.problem or record.grade is None or record.grader not in ("", self._grader):
            return None
        if record.grader:
            return scored(record.grade, self._checks, self._assignment.parts, self._rubric)
        self.outdated.add(submission.upload)
        return _rescaled(record.grade, self._rubric)


def _rescaled(grade: Grade, rubric: Rubric) -> Grade:
    """An earlier release kept no findings, so each part keeps its share of its points."""
    factors = {part: rubric.points.get(part, 0) / most for part, most in grade.part_maxima.items() if most}
    checks = [
        replace(
            check,
            score=check.score * factor,
            max_score=check.max_score * factor,
            is_extra=check.part in rubric.extra_credit,
        )
        for check in grade.checks
        if (factor := round(factors.get(check.part, 0), 9))
    ]
    return replace(grade, checks=checks)


def _fingerprint(assignment: LoadedAssignment, rubric: Rubric) -> str:
    facts = [assignment.name, sys.version_info[:2], requirements(assignment.libraries)]
    settings = {name: value for name, value in msgspec.structs.asdict(rubric).items() if name not in APPLIED_LATER}
    digest = hashlib.sha256(msgspec.json.encode([*facts, settings]))
    for folder in (PACKAGE, assignment.private_dir, assignment.template_dir):
        for name, data in files_under(folder, leaving_out=["bundled", "output"]).items():
            if not name.endswith((".md", ".tex", ".png", "rubric.toml")):
                digest.update(data)
    return digest.hexdigest()[:16]
