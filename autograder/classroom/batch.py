"""`autograder batch`: from a download of submissions to the class's marks, resuming where an earlier run left off."""

from dataclasses import dataclass
from pathlib import Path

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric
from autograder.classroom.adjustments import Adjustment, Seat, read_adjustments
from autograder.classroom.gradebook import Gradebook
from autograder.classroom.marks import marks_of
from autograder.classroom.merging import merged
from autograder.classroom.pool import Job
from autograder.classroom.publishing import publish
from autograder.classroom.regrading import grade_changed, grader_fingerprint
from autograder.classroom.roster import open_class
from autograder.classroom.store import (
    GRADEBOOK,
    GRADES,
    REPORT,
    SIMILAR,
    Store,
    open_store,
    page_name,
    results_name,
)
from autograder.errors import CannotGrade
from autograder.files import write_atomically
from autograder.reports.class_csv import grades_csv
from autograder.reports.records import Mark
from autograder.reports.terminal import open_console
from autograder.results import printable
from autograder.submission.senders import Submission


@dataclass(frozen=True)
class Options:
    out: Path
    jobs: int | None = None
    confined: bool = True
    adjust: Path | None = None
    gradebook: Path | None = None
    column: str | None = None
    show_hidden: bool = False
    rubric_name: str = "the default rubric"


def grade_class(assignment: LoadedAssignment, rubric: Rubric, path: Path, options: Options) -> int:
    out = options.out
    _expect_usable(rubric, path, options)
    written = [GRADES, GRADEBOOK, SIMILAR, REPORT] if options.gradebook else [GRADES, SIMILAR, REPORT]
    gradebook = Gradebook(options.gradebook, options.column, assignment.name) if options.gradebook else None
    with (
        open_class(assignment, path, [out, *filter(None, [options.adjust, options.gradebook])]) as received,
        open_store(out) as store,
    ):
        store.expect_assignment(assignment.name)
        grader = grader_fingerprint(assignment, rubric)
        everyone = merged(store.submissions, [submission for submission, _ in received])
        rows, problems = gradebook.match(everyone) if gradebook else ({}, [])
        for submission in everyone if gradebook else ():
            for index, person in enumerate(submission.people):
                if gradebook and (submission.name, index) in rows:
                    submission.people[index] = gradebook.completed(person, rows[submission.name, index])
        # Staff's files are read before anything is graded, so that a mistake in one is reported at once.
        adjust = store.adjust_file(options.adjust)
        adjustments = read_adjustments(adjust, rubric, everyone, gradebook or ()) if adjust else {}
        listed = {submission.name: submission for submission in everyone}
        current = [(listed[each.name], files) for each, files in received if _is_listed(each, listed)]
        store.claim([*written, *map(results_name, listed), *map(page_name, listed)])
        job = Job.of(assignment, rubric, confined=options.confined, secrets=(path, out))
        graded = grade_changed(assignment, rubric, job, current, store, grader, options.jobs)

        marks = [mark for submission in everyone for mark in _marks(submission, store, adjustments, rubric)]
        store.write_table(grades_csv([part for part in assignment.parts if rubric.points[part]], marks), everyone)
        pairs = publish(assignment, rubric, options.rubric_name, store, marks, show_hidden=options.show_hidden)
        problems = [*_needing_attention(everyone, marks, store, grader, rubric), *problems]
        if gradebook:
            problems += _fill_gradebook(gradebook, rows, marks, out)
        elif (out / GRADEBOOK).exists():
            problems.append(f"{out / GRADEBOOK} is from an earlier run. Pass --gradebook to bring it up to date.")

    said = [f"Graded {graded} of {len(current)} submissions; {len(current) - graded} were unchanged."]
    said += [
        f"{each.name} was left out: {out} holds a newer submission of the same student."
        for each, _ in received
        if not _is_listed(each, listed)
    ]
    if kept := len(everyone) - len(current):
        said.append(f"Kept the rows of {kept} earlier submissions.")
    if adjust:
        said.append(f"Applied {adjust} to {len(adjustments)} students.")
    if pairs:
        said.append(f"Pairs of similar submissions: {pairs}.")
    said.append(f"Wrote {', '.join(written)} and feedback/ in {out}.")
    for line in problems:
        open_console(stderr=True).print(printable(line))
    open_console().print(printable("\n".join(said), 10**7))
    return 2 if any(mark.score is None or mark.doubt for mark in marks) else 0


def _expect_usable(rubric: Rubric, path: Path, options: Options) -> None:
    if options.out.resolve() == path.resolve():
        raise CannotGrade("--out must not be the folder of submissions itself.")
    if options.column and not options.gradebook:
        raise CannotGrade("--column names a column of the file that --gradebook gives.")
    if options.gradebook and options.gradebook.resolve() == (options.out / GRADEBOOK).resolve():
        raise CannotGrade(f"batch writes {options.out / GRADEBOOK}. Keep your own download somewhere else.")
    if rubric.late.per_day and rubric.late.due is None:
        raise CannotGrade("A download has no due date, so with late.per_day the rubric needs late.due as well.")


def _is_listed(submission: Submission, listed: dict[str, Submission]) -> bool:
    return submission.name in listed and listed[submission.name].submitted == submission.submitted


def _marks(submission: Submission, store: Store, adjustments: dict[Seat, Adjustment], rubric: Rubric) -> list[Mark]:
    own = [adjustments.get((submission.name, index), Adjustment()) for index in range(len(submission.people))]
    return marks_of(submission, store.grade_of(submission), own, rubric)


def _fill_gradebook(gradebook: Gradebook, rows: dict[Seat, int], marks: list[Mark], out: Path) -> list[str]:
    """Returns what staff should know."""
    by_row = {
        rows[seat]: mark.score
        for mark in marks
        if (seat := (mark.submission.name, mark.submission.people.index(mark.person))) in rows
        and mark.score is not None
    }
    write_atomically(out / GRADEBOOK, [gradebook.filled(by_row)])
    matched = set(rows.values())
    problems = [
        f"{person.name} (row {row}) sent nothing that was matched."
        for row, person in gradebook.students.items()
        if row not in matched
    ]
    if (possible := gradebook.points_possible) not in (None, marks[0].max_score):
        problems.append(
            f"The gradebook's column is out of {possible:g}, but these marks are out of {marks[0].max_score:g}."
        )
    return problems


def _needing_attention(
    everyone: list[Submission], marks: list[Mark], store: Store, grader: str, rubric: Rubric
) -> list[str]:
    lines = [f"{submission.name} {submission.warning}." for submission in everyone if submission.warning]
    for mark in marks:
        name = mark.submission.name
        if mark.score is None:
            lines.append(f"{name} has no score. {mark.submission.problem or 'Its result is missing.'}")
        elif not mark.before and (grade := store.grade_of(mark.submission)) and grade.refusal:
            lines.append(f"{name} scores 0: {' '.join(grade.refusal.splitlines()[:2])}")
        if mark.doubt:
            lines.append(f"{name}: {mark.doubt}")
        if mark.has_better_attempt:
            lines.append(f"{name}: {mark.notes[-1]}")
    if outdated := sum(submission.grader != grader for submission in everyone):
        lines.append(f"{outdated} earlier submissions keep the marks that another rubric or release gave them.")
    if rubric.written_points and (unmarked := sum(mark.written is None for mark in marks)):
        lines.append(f"{unmarked} students have no written points yet. Give them with --adjust.")
    return list(dict.fromkeys(lines))
