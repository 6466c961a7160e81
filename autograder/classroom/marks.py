"""Each student's mark, as a pure function of the roster, the grades, the adjustments and the rubric."""

import math
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta, timezone

from msgspec.structs import replace

from autograder.assignment.rubric import Rubric
from autograder.classroom.adjustments import Adjustment
from autograder.classroom.attempts import latest_first
from autograder.classroom.roster import SETTLE, Roster, Student
from autograder.reports.records import Mark
from autograder.results import total
from autograder.scoring import policy
from autograder.submission.senders import Submission

PartScores = Callable[[Submission], dict[str, float] | None]  # None if it has no grade
NO_TIME = "Its time of submission is not known, so no late penalty was applied. Give days_late with --adjust."
NO_ZONE = "Moodle's time has no zone, so no late penalty was applied. Set late.timezone to your Moodle profile's."
FURTHEST_WEST = timezone(timedelta(hours=-12))


def marks_of(
    roster: Roster, scores_of: PartScores, adjustments: dict[Student, Adjustment], rubric: Rubric
) -> dict[Student, Mark]:
    """Give a mark to each student who sent something, or to whom staff gave points."""
    extensions: dict[str, list[float]] = defaultdict(list)  # a group has the longest of its members'
    for student, adjustment in adjustments.items():
        for seat in student.seats if "extension_days" in adjustment.numbers else ():
            extensions[seat.submission.id].append(adjustment.numbers["extension_days"])
    marks = {}
    for student in roster.students:
        adjustment = adjustments.get(student, Adjustment())
        if student.seats:
            marks[student] = _standing_mark(student, scores_of, adjustment, extensions, rubric)
        elif adjustment.numbers.keys() - {"extension_days", "days_late"}:
            nothing = Submission("", [student.person], is_marked_late=False)
            marks[student] = _mark(student, nothing, _no_points(rubric), adjustment, None, rubric)
            marks[student].notes.insert(0, "No code was handed in.")
    return marks


def _standing_mark(
    student: Student, scores_of: PartScores, adjustment: Adjustment, extensions: dict[str, list[float]], rubric: Rubric
) -> Mark:
    seats, doubt = latest_first(student)
    latest, *earlier = [
        _mark(
            student, submission, scores_of(submission), adjustment, max(extensions[submission.id], default=None), rubric
        )
        for submission in _with_times([seat.submission for seat in seats], student)
    ]
    graded = [mark for mark in (latest, *earlier) if mark.score is not None]
    mark = graded[0] if graded else latest
    if rubric.attempts.keep == "best" and not mark.regraded:
        mark = max([mark, *(other for other in graded if not other.doubts)], key=lambda other: other.score or 0)
    if latest.score is None:
        problem = latest.submission.problem or "The grader went wrong. Run batch again."
        mark.doubts.append(problem if mark is latest else f"The later {latest.submission.name} has no score. {problem}")
    elif mark is not latest:
        mark.notes.append(f"This earlier attempt is the best, and counts in place of {latest.submission.name}.")
    if mark.score is not None and not mark.regraded:  # what staff decided for this attempt stands
        _apply_attempts(mark, latest.submission, [seat.submission for seat in seats], rubric)
    mark.doubts += filter(
        None,
        [doubt, student.doubt and f"It {student.doubt}. {SETTLE}", mark.submission.doubt if not student.chosen else ""],
    )
    return mark


def _with_times(submissions: list[Submission], student: Student) -> list[Submission]:
    """Moodle's worksheet has the time of the student's latest upload there."""
    time = student.enrolment and student.enrolment.submitted
    last = next((submission for submission in submissions if submission.people[0].moodle_id), None)
    return [
        replace(submission, submitted=time) if submission is last and time else submission for submission in submissions
    ]


def _no_points(rubric: Rubric) -> dict[str, float]:
    return {part: 0.0 for part, points in rubric.points.items() if points}


def _mark(
    student: Student,
    submission: Submission,
    scores: dict[str, float] | None,
    adjustment: Adjustment,
    extension: float | None,
    rubric: Rubric,
) -> Mark:
    numbers, late = adjustment.numbers, rubric.late
    mark = Mark(submission, student.person, rubric.max_score + rubric.written_points)
    mark.staff_notes, mark.written = adjustment.notes, numbers.get("written")
    mark.submitted = submission.submitted and policy.as_shown(submission.submitted, late)
    mark.days_late = _days_late(submission, numbers.get("days_late"), extension or 0, rubric)
    mark.extension = extension or None
    mark.due = late.due and policy.as_shown(late.due, late) + timedelta(days=extension or 0)
    if extension:
        mark.notes.append(f"The due date was extended by {extension:g} day{'' if extension == 1 else 's'}.")
    if scores is None:
        return mark
    mark.regraded = {part: numbers[part] for part in scores if part in numbers}
    mark.before, mark.parts = total(list(scores.values())), scores | mark.regraded
    mark.notes += [f"Staff set {part} to {new:g}, in place of {scores[part]:g}." for part, new in mark.regraded.items()]
    score = total(list(mark.parts.values()))
    if late.per_day and mark.days_late is None:
        mark.doubts.append(NO_ZONE if submission.submitted else NO_TIME)
    elif late.per_day and mark.days_late:
        mark.penalty = round(score - policy.with_penalty(score, mark.days_late, late), 6)
        score -= mark.penalty
        mark.notes.append(policy.penalty_note(mark.days_late, late))
        if extension is None and "days_late" not in numbers and _had_an_extension(mark, rubric):
            mark.doubts.append(
                f"Gradescope gave it {submission.earlier_score:g}, as if it had an extension. "
                "Give extension_days with --adjust, or 0 if it has none."
            )
    mark.score, mark.stated = round(score + (mark.written or 0), 2), set(mark.notes)
    return mark


def _days_late(submission: Submission, stated: float | None, extension: float, rubric: Rubric) -> int | None:
    """Count them from the extended due date, or return None if that would take a guess."""
    late, time = rubric.late, submission.submitted
    if stated is not None:
        return max(0, math.ceil(stated - extension))
    if not (time and late.due):
        return 0 if submission.is_marked_late is False else None
    due: datetime = policy.as_shown(late.due, late) + timedelta(days=extension)
    if submission.people[0].moodle_id and not late.timezone:
        return None if policy.days_late(time.replace(tzinfo=FURTHEST_WEST), due, late) else 0
    return policy.days_late(time, due, late)


def _had_an_extension(mark: Mark, rubric: Rubric) -> bool:
    """Whether Gradescope, which knows each student's own due date, took off fewer days than are counted here."""
    submission = mark.submission
    unpenalised = mark.before if submission.earlier_sum is None else submission.earlier_sum
    if not submission.earlier_score or not unpenalised or submission.had_no_policy:
        return False
    lighter = (policy.with_penalty(unpenalised, days, rubric.late) for days in range(mark.days_late or 0))
    return any(abs(score - submission.earlier_score) < 0.011 for score in lighter)


def _apply_attempts(mark: Mark, latest: Submission, received: list[Submission], rubric: Rubric) -> None:
    """An export has the scores of the other attempts, but not their files."""
    written, attempts = mark.written or 0, rubric.attempts
    score = (mark.score or 0) - written
    if latest.submitted and latest.history:
        graded = policy.counted(latest.history, latest.submitted, attempts)
        if policy.comes_back_at(latest.submitted, graded, attempts):
            score = policy.standing_score(graded, rubric)
            mark.notes.append(
                f"This attempt was past the limit of {attempts.per_day} in 24 hours, so the earlier score stands."
            )
    others = [attempt for attempt in latest.history if all(attempt.time != sent.submitted for sent in received)]
    comparable = [(now, attempt) for attempt in others if (now := policy.score_now(attempt, rubric)) is not None]
    best, attempt = max(comparable, key=lambda pair: pair[0], default=(0.0, None))
    is_kept = attempts.keep == "best" and best > score
    if attempt and (is_kept or attempt.score > (score if latest.earlier_score is None else latest.earlier_score)):
        counts = "That is the one that counts." if is_kept else "Its files are not in the export."
        time = policy.as_shown(attempt.time, rubric.late)
        mark.notes.append(
            f"The attempt of {time:%Y-%m-%d %H:%M %Z} had a higher score on Gradescope, {best:g}. {counts}"
        )
        mark.has_better_attempt = True
    if attempts.keep == "best" and len(comparable) < len(others):
        mark.notes.append("An attempt that another autograder scored can't be compared, and does not count.")
        mark.has_better_attempt = True
    before, mark.score = mark.score or 0, round((best if is_kept else score) + written, 2)
    mark.from_another_attempt = round(mark.score - before, 2)
