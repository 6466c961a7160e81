"""From outcomes to points. Nothing here starts a process."""

from typing import Any

from autograder.assignment.checks import Check
from autograder.grading.explaining import Explanation
from autograder.grading.runner import Outcome
from autograder.results import CheckResult, Status, printable

FAULT = "The grader itself went wrong in this check. That is not your fault: please tell the course staff."


def unscored(check: Check, status: Status, message: str, score: float = 0.0, **details: Any) -> CheckResult:
    identity: dict[str, Any] = {"id": check.id, "part": check.part, "title": check.title, "hidden": check.hidden}
    return CheckResult(**identity, status=status, score=score, max_score=check.max_score, message=message, **details)


def scored(outcome: Outcome, explanation: Explanation) -> CheckResult:
    check = outcome.check
    if outcome.is_fault:
        return unscored(check, "fault", FAULT)
    credit = min(max(outcome.miss.failure.credit, 0), 1) if outcome.miss else 1
    leaderboard = None
    if check.leaderboard and outcome.leaderboard_value is not None:
        leaderboard = check.leaderboard[0], outcome.leaderboard_value, check.leaderboard[1]
    return unscored(
        check,
        "failed" if outcome.miss else "passed",
        printable(explanation.message),
        min(round(check.max_score * credit, 2), check.max_score) if outcome.miss else check.max_score,
        notes=[printable(note) for note in (*outcome.notes, *explanation.notes)],
        hint=explanation.hint,
        image=outcome.image,
        leaderboard=leaderboard,
        cases=outcome.cases,
    )
