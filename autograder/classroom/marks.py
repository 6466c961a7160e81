"""Each student's final mark: the grade, then staff's regrades, the course's policy and the written points."""

from datetime import timedelta

from autograder.assignment.rubric import Rubric
from autograder.classroom.adjustments import Adjustment
from autograder.reports.records import Mark
from autograder.results import Grade, total
from autograder.scoring import policy
from autograder.submission.senders import Submission

NO_TIME = "Its time of submission is not known, so no late penalty was applied. Give days_late with --adjust."


def marks_of(submission: Submission, grade: Grade | None, adjustments: list[Adjustment], rubric: Rubric) -> list[Mark]:
    """One for each of its people, who have one adjustment each. A group has the longest of their extensions."""
    extension = max((each.numbers.get("extension_days", 0) for each in adjustments), default=0)
    marks = []
    for person, adjustment in zip(submission.people, adjustments, strict=True):
        mark = Mark(submission, person, (grade.max_score if grade else rubric.max_score) + rubric.written_points)
        mark.staff_notes, mark.written = adjustment.notes, adjustment.numbers.get("written")
        stated = adjustment.numbers.get("days_late")
        mark.days_late = _days_late(submission, extension, rubric) if stated is None else int(stated)
        if extension:
            mark.notes.append(f"The due date was extended by {extension:g} day{'' if extension == 1 else 's'}.")
        if grade:
            _score(mark, grade, adjustment, rubric)
        marks.append(mark)
    return marks


def _days_late(submission: Submission, extension: float, rubric: Rubric) -> int | None:
    if submission.submitted and rubric.late.due:
        return policy.days_late(submission.submitted, rubric.late.due + timedelta(days=extension), rubric.late)
    return 0 if submission.is_marked_late is False else None


def _score(mark: Mark, grade: Grade, adjustment: Adjustment, rubric: Rubric) -> None:
    regraded = {part: adjustment.numbers[part] for part in grade.part_scores if part in adjustment.numbers}
    mark.before, mark.parts = grade.score, grade.part_scores | regraded
    mark.notes += [
        f"Staff set {part} to {points:g}, in place of {grade.part_scores[part]:g}." for part, points in regraded.items()
    ]
    score = total(list(mark.parts.values()))
    if rubric.late.per_day and mark.days_late is None:
        mark.doubt = NO_TIME
    elif rubric.late.per_day and mark.days_late:
        score = policy.with_penalty(score, mark.days_late, rubric.late)
        mark.notes.append(policy.penalty_note(mark.days_late, rubric.late))
    if not regraded:  # what staff decided for this attempt stands
        score = _among_attempts(mark, score, rubric)
    mark.score = round(score + (mark.written or 0), 2)


def _among_attempts(mark: Mark, score: float, rubric: Rubric) -> float:
    """An export has the other attempts' scores, but not their files."""
    submission, attempts = mark.submission, rubric.attempts
    if submission.submitted and submission.history:
        graded = policy.counted(submission.history, submission.submitted, attempts)
        if policy.comes_back_at(submission.submitted, graded, attempts):
            score = policy.standing_score(graded, attempts)
            mark.notes.append(
                f"This attempt was past the limit of {attempts.per_day} in 24 hours, so the earlier score stands."
            )
    best = max(submission.history, key=lambda attempt: attempt.score, default=None)
    if best is None:
        return score
    is_kept = attempts.keep == "best" and best.score > score
    if is_kept or best.score > (score if submission.earlier_score is None else submission.earlier_score):
        counts = "That is the one that counts." if is_kept else "Its files are not in the export."
        mark.notes.append(
            f"The attempt of {best.time:%Y-%m-%d %H:%M %Z} had a higher score on Gradescope, {best.score:g}. {counts}"
        )
        mark.has_better_attempt = True
    return best.score if is_kept else score
