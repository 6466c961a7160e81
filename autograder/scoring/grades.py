"""Putting points on a grade's checks. It can be done again under another rubric, without running anything."""

from collections.abc import Sequence

from msgspec.structs import replace

from autograder.assignment.checks import Check
from autograder.assignment.definition import Part
from autograder.assignment.rubric import Rubric
from autograder.results import CheckResult, Credit, Grade
from autograder.scoring.rules import Scores, score


def scored(grade: Grade, checks: Sequence[Check], parts: dict[str, Part], rubric: Rubric) -> Grade:
    """Return the grade with the points that its findings earn, and only the checks that the rubric lists."""
    scores, by_name = score(grade.findings, checks, parts, rubric), {result.id: result for result in grade.checks}
    results = [_with_points(by_name[check.id], check, scores) for check in checks if check.listed]
    credits = [_for_selection(credit, results, scores) for credit in scores.credits]
    return replace(grade, checks=results, credits=[credit for credit in credits if credit.points])


def _with_points(result: CheckResult, check: Check, scores: Scores) -> CheckResult:
    result = replace(result, max_score=check.max_score, is_extra=check.is_extra)
    if result.status in ("skipped", "fault") or check.id not in scores.points:
        return result
    is_full = scores.shares[check.id] >= 1 and (not result.message or bool(result.aid))  # `fail` can give full credit
    return replace(result, score=scores.points[check.id], status="passed" if is_full else "failed")


def _for_selection(credit: Credit, results: list[CheckResult], scores: Scores) -> Credit:
    """Where only some checks are selected, they get the credit in proportion to what they lost."""
    own = [
        result
        for result in results
        if result.id in scores.points and (result.part, result.hidden) == (credit.part, credit.hidden)
    ]
    own = [check for check in own if credit.check in ("", check.id)]
    lost = sum(check.max_score - scores.points[check.id] for check in own)
    lost_in_selection = sum(check.max_score - check.score for check in own if check.status != "skipped")
    if all(check.status != "skipped" for check in own) and own:
        return credit
    return replace(credit, points=round(credit.points * lost_in_selection / lost, 2) if lost else 0.0)
