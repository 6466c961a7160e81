"""A check's outcome and its explanation, as the record that reports are drawn from. It has no points yet."""

from autograder.assignment.checks import Check
from autograder.feedback.explaining import Explanation
from autograder.results import CheckResult, Hint, Status, printable
from autograder.running.outcomes import Outcome

GRADER_ERROR = "The grader itself went wrong in this check. That is not your fault: please tell the course staff."


def bare_result(check: Check, status: Status, message: str) -> CheckResult:
    return CheckResult(
        id=check.id,
        part=check.part,
        title=check.title,
        hidden=check.hidden,
        status=status,
        score=0.0,
        max_score=check.max_score,
        is_extra=check.is_extra,
        message=message,
        is_in_kit=not check.file.is_private,
        visibility=check.visibility if check.file.is_suite else "",
        number=check.number,
        tags=list(check.tags),
    )


def result_of(outcome: Outcome, explanation: Explanation) -> CheckResult:
    check = outcome.check
    if outcome.is_grader_error:
        return bare_result(check, "fault", GRADER_ERROR)
    result = bare_result(check, "passed" if outcome.passed else "failed", printable(explanation.message))
    result.cases, result.image = outcome.cases, outcome.image
    result.notes = [printable(note) for note in (*outcome.notes, *explanation.notes)]
    result.aid, result.same_as = printable(explanation.aid), explanation.same_as
    result.places, result.needs_every_place = list(explanation.places), explanation.needs_every_place
    result.is_where_it_stopped, result.is_only_a_lead = explanation.is_where_it_stopped, explanation.is_only_a_lead
    result.kind, result.signature = explanation.kind, explanation.signature
    if explanation.mistake:
        result.hint = Hint(explanation.mistake.id, " ".join(explanation.mistake.hint.split()))
    if check.failure_text and not outcome.passed:
        result.message, result.notes, result.same_as = printable(check.failure_text), [], ""
    if check.leaderboard and outcome.leaderboard_value is not None:
        result.leaderboard = check.leaderboard[0], outcome.leaderboard_value, check.leaderboard[1]
    return result
