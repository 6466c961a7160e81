"""`autograder batch`: add a download to the store, grade what is new, and derive every output from the store."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from autograder.assignment.catalogue import expect_known_mistakes
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric
from autograder.classroom.adjustments import Adjustments
from autograder.classroom.changes import Snapshot, changes
from autograder.classroom.gradebook import Gradebook
from autograder.classroom.marks import marks_of
from autograder.classroom.publishing import publish, standing_submissions
from autograder.classroom.reading import open_class
from autograder.classroom.records import GRADEBOOK, GRADES, REPORT, SIMILAR
from autograder.classroom.regrading import Grades
from autograder.classroom.roster import SETTLE, Roster, Student
from autograder.classroom.store import Store, open_store
from autograder.errors import CannotGrade
from autograder.files import write_atomically
from autograder.reports.records import Mark
from autograder.reports.terminal import open_console
from autograder.results import printable
from autograder.submission.intake import receive
from autograder.submission.senders import Submission


@dataclass(frozen=True)
class Options:
    out: Path
    jobs: int | None = None
    confined: bool = True
    rubric: Path | None = None
    adjust: Path | None = None
    gradebook: Path | None = None
    column: str | None = None
    overwrite: bool = False
    show_hidden: bool = False


@dataclass
class Summary:
    done: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # worth knowing
    doubts: list[str] = field(default_factory=list)  # for staff to settle, which gives the status 2


def grade_class(assignment: LoadedAssignment, path: Path, options: Options) -> int:
    _expect_usable(path, options)
    with open_store(options.out) as store:
        summary = Batch(assignment, store, options).run(path)
    for line in dict.fromkeys([*summary.notices, *summary.doubts]):
        open_console(stderr=True).print(printable(line))
    open_console().print(printable("\n".join(summary.done), 10**7))
    return 2 if summary.doubts else 0


class Batch:
    def __init__(self, assignment: LoadedAssignment, store: Store, options: Options) -> None:
        """Staff's files are read before anything is graded, so that a mistake in one is reported at once."""
        store.expect_assignment(assignment.name)
        self._assignment, self._store, self._options, self._summary = assignment, store, options, Summary()
        self._rubric_file, self._adjust_file = (
            store.remembered("rubric", options.rubric),
            store.remembered("adjust", options.adjust),
        )
        self._rubric = assignment.rubric(self._rubric_file)
        self._expect_rubric_usable(self._rubric)
        self._adjustments = Adjustments(self._adjust_file, self._rubric) if self._adjust_file else None
        self._gradebook = Gradebook(options.gradebook, options.column, assignment.name) if options.gradebook else None
        self._grades = Grades(assignment, self._rubric, store)
        self._refusals: dict[str, str] = {}  # by the submission's id

    def run(self, path: Path) -> Summary:
        store, options, summary = self._store, self._options, self._summary
        received = self._receive(path)
        roster = Roster(
            store.submissions.values(),
            store.manifest.enrolments.values(),
            self._adjustments.matches if self._adjustments else (),
        )
        adjustments, summary.doubts = self._adjustments.by_student(roster) if self._adjustments else ({}, [])
        written = [GRADES, GRADEBOOK, SIMILAR, REPORT] if self._gradebook else [GRADES, SIMILAR, REPORT]
        store.claim(written)
        graded = self._grades.bring_up_to_date(options.jobs, confined=options.confined, secrets=(path, options.out))
        marks = marks_of(roster, self._part_scores, adjustments, self._rubric)
        standing = standing_submissions(roster, marks)
        rubric_name = f"the rubric {self._rubric_file.name}" if self._rubric_file else "the default rubric"
        groups = publish(
            self._assignment,
            self._rubric,
            rubric_name,
            store,
            standing,
            self._grades.of,
            show_hidden=options.show_hidden,
        )

        count = sum(submission.upload in graded for submission in received)
        summary.done.append(f"Graded {count} of {len(received)} submissions; {len(received) - count} were unchanged.")
        self._describe_rows(received, marks)
        if self._rubric_file and not options.rubric:
            summary.done.append(f"Used {self._rubric_file}, the rubric that was last given.")
        if self._adjust_file:
            summary.done.append(f"Applied {self._adjust_file} to {len(adjustments)} students.")
        self._note_attention(marks)
        self._record_marks(marks)
        if self._gradebook:
            self._fill_gradebook(self._gradebook, roster, marks)
        elif store.manifest.is_gradebook_stale and (options.out / GRADEBOOK).exists():
            summary.doubts.append(
                f"{options.out / GRADEBOOK} has older marks. Pass --gradebook to bring it up to date."
            )
        store.commit()
        summary.done += [f"Groups of similar submissions: {groups}."] if groups else []
        summary.done.append(f"Wrote {', '.join(written)} and feedback/ in {options.out}.")
        return summary

    def _expect_rubric_usable(self, rubric: Rubric) -> None:
        manifest = self._store.manifest
        had_other_points = manifest.earlier_maximum not in (None, rubric.max_score + rubric.written_points)
        if not self._rubric_file and (manifest.needs_rubric or had_other_points):
            raise CannotGrade(
                f"An earlier release made {self._store.out} with a rubric. Pass it once more with --rubric."
            )
        manifest.needs_rubric, manifest.earlier_maximum = False, None
        if rubric.late.per_day and rubric.late.due is None:
            raise CannotGrade("A download has no due date, so with late.per_day the rubric needs late.due as well.")
        expect_known_mistakes(self._assignment, rubric)

    def _receive(self, path: Path) -> list[Submission]:
        store, options = self._store, self._options
        ours = [options.out, *filter(None, [self._rubric_file, self._adjust_file, options.gradebook])]
        source = os.path.relpath(path.resolve(), options.out.resolve().parent)
        received = []
        with open_class(self._assignment, path, ours) as download:
            for submission, files in download:
                upload = receive(self._assignment, files)
                if upload.has_link:
                    submission.problem = f"{upload.refusal} Put a copy in its place."
                received.append(store.receive(submission, upload, printable(source)))
        for key, enrolment in (self._gradebook.enrolments if self._gradebook else {}).items():
            if (known := store.manifest.enrolments.get(key)) and known.submitted:  # an older worksheet undoes nothing
                enrolment.submitted = max(known.submitted, enrolment.submitted or known.submitted)
            store.manifest.enrolments[key] = enrolment
        return received

    def _part_scores(self, submission: Submission) -> dict[str, float] | None:
        grade = self._grades.of(submission)
        if grade and grade.refusal:
            self._refusals[submission.id] = " ".join(grade.refusal.splitlines()[:2])
        return grade.part_scores if grade else None

    def _describe_rows(self, received: list[Submission], marks: dict[Student, Mark]) -> None:
        counting = {mark.submission.id for mark in marks.values() if mark.submission.id}
        for submission in (sent for sent in received if sent.id not in counting):
            self._summary.done.append(f"{submission.name} was left out: another submission counts in its place.")
        if kept := len(counting - {submission.id for submission in received}):
            self._summary.done.append(f"Kept the rows of {kept} earlier submissions.")

    def _note_attention(self, marks: dict[Student, Mark]) -> None:
        notices = self._summary.notices
        for mark in marks.values():
            submission = mark.submission
            who = submission.name if mark.person.name in submission.name else f"{submission.name} ({mark.person.name})"
            self._summary.doubts += [f"{who}{' has no score' * (mark.score is None)}: {doubt}" for doubt in mark.doubts]
            if submission.warning:
                notices.append(f"{submission.name} {submission.warning}.")
            if submission.id in self._refusals:
                notices.append(f"{submission.name} scores 0: {self._refusals[submission.id]}")
            if mark.has_better_attempt:
                notices.append(f"{submission.name}: {mark.notes[-1]}")
        if outdated := len({mark.submission.upload for mark in marks.values()} & self._grades.outdated):
            notices.append(
                f"{outdated} earlier submissions keep the marks that another release gave them. "
                "Give their download again to grade them anew."
            )
        if self._rubric.written_points and (unmarked := sum(mark.written is None for mark in marks.values())):
            notices.append(f"Students with no written points yet: {unmarked}. Give them with --adjust.")

    def _record_marks(self, marks: dict[Student, Mark]) -> None:
        manifest = self._store.manifest
        moved = list(changes(manifest.last_marks, marks))
        self._summary.done += moved or (["No mark changed."] if manifest.last_marks else [])
        manifest.is_gradebook_stale |= bool(moved)
        manifest.last_marks = {student.keys[0]: Snapshot.of(mark) for student, mark in marks.items()}
        for student, mark in marks.items():
            if mark.score is not None:
                manifest.marks_given.setdefault(student.keys[0], set()).add(mark.score)

    def _fill_gradebook(self, gradebook: Gradebook, roster: Roster, marks: dict[Student, Mark]) -> None:
        summary, cells = self._summary, {}
        for student in roster.students:
            mark, key = marks.get(student), student.enrolment.key if student.enrolment else ""
            if key not in gradebook.enrolments:
                if mark and not student.enrolment and not student.doubt:
                    summary.doubts.append(
                        f"{mark.submission.name} ({mark.person.name}) matches no one in the gradebook. {SETTLE}"
                    )
            elif mark is None:
                summary.notices.append(f"{student.person.name} sent nothing that was matched.")
            elif mark.score is not None and not student.doubt and (student.chosen or not mark.submission.doubt):
                if reason := gradebook.why_kept(
                    key, mark.score, self._given(student), overwrite=self._options.overwrite
                ):
                    summary.doubts.append(f"{student.person.name}'s {mark.score:g} was not filled in: {reason}")
                else:
                    cells[key] = mark.score
        self._store.commit()  # a mark is remembered as ours before anyone can import it
        write_atomically(self._options.out / GRADEBOOK, [gradebook.filled(cells)])
        self._store.manifest.is_gradebook_stale = False
        summary.done.append(f"Filled in {len(cells)} marks in the column '{gradebook.title}'.")
        most = self._rubric.max_score + self._rubric.written_points
        if (possible := gradebook.points_possible) not in (None, most):
            summary.doubts.append(
                f"The gradebook's column is out of {possible:g}, but these marks are out of {most:g}. Change one."
            )

    def _given(self, student: Student) -> set[float]:
        """Return the marks that batch or Gradescope has ever given the student."""
        given = {mark for key in student.keys for mark in self._store.manifest.marks_given.get(key, ())}
        given |= {seat.submission.earlier_score for seat in student.seats if seat.submission.earlier_score is not None}
        return given | {attempt.score for seat in student.seats for attempt in seat.submission.history}


def _expect_usable(path: Path, options: Options) -> None:
    if options.out.resolve() == path.resolve():
        raise CannotGrade("--out must not be the folder of submissions itself.")
    if (options.column or options.overwrite) and not options.gradebook:
        raise CannotGrade("--column and --overwrite are about the file that --gradebook gives.")
    if options.gradebook and options.gradebook.resolve() == (options.out / GRADEBOOK).resolve():
        raise CannotGrade(f"batch writes {options.out / GRADEBOOK}. Keep your own download somewhere else.")
