"""From outcomes and findings to points. Nothing here starts a process."""

from dataclasses import dataclass, field
from typing import Any

from autograder.assignment.checks import Check
from autograder.assignment.rubric import Rubric
from autograder.errors import Absent, Crashed, Failure, Halted
from autograder.feedback.explaining import Explanation
from autograder.repair.findings import Findings
from autograder.results import CheckResult, Hint, Status, printable
from autograder.running.runner import Outcome
from autograder.running.schedule import Outcomes
from autograder.scoring.slips import kept_share, slip_shares, topped_up

FAULT = "The grader itself went wrong in this check. That is not your fault: please tell the course staff."


@dataclass(frozen=True)
class Phase:
    """All that was learned from the visible checks, or from the hidden ones."""

    outcomes: Outcomes
    findings: Findings = field(default_factory=dict)
    explanations: dict[str, Explanation] = field(default_factory=dict)
    second_runs: Outcomes = field(default_factory=dict)


def unscored(check: Check, status: Status, message: str, **details: Any) -> CheckResult:
    identity: dict[str, Any] = {"id": check.id, "part": check.part, "title": check.title, "hidden": check.hidden}
    return CheckResult(
        **identity,
        status=status,
        score=0.0,
        max_score=check.max_score,
        is_extra=check.is_extra,
        message=message,
        **details,
    )


def score(phases: list[Phase], rubric: Rubric) -> dict[str, CheckResult]:
    """A phase's results depend only on it and the one before, so the visible ones tell nothing of the hidden ones."""
    results: dict[str, CheckResult] = {}
    for count, phase in enumerate(phases, 1):
        own = {name: _result(outcome, phase, rubric) for name, outcome in phase.outcomes.items()}
        results |= own
        for part in phase.findings:
            shares = slip_shares([each.findings[part] for each in phases[:count] if part in each.findings], rubric)
            quick = [
                name for each in phases[:count] for name, outcome in each.outcomes.items() if not outcome.check.is_long
            ]
            so_far = [results[name] for name in quick if results[name].part == part]
            _credit_slips(so_far, [result for result in so_far if result.id in own], shares, rubric)
    return results


def _earned(outcome: Outcome) -> float:
    credit = min(max(outcome.miss.failure.credit, 0), 1) if outcome.miss else float(outcome.passed)
    return round(outcome.check.max_score * credit, 2)


def _kind(failure: Failure) -> str:
    if isinstance(failure, Crashed):
        return f"raises {type(failure).__name__}"
    if isinstance(failure, Halted):
        return "hangs, or stops Python"
    return "not written, or not run" if isinstance(failure, Absent) else ""


def _result(outcome: Outcome, phase: Phase, rubric: Rubric) -> CheckResult:
    check = outcome.check
    if outcome.is_fault:
        return unscored(check, "fault", FAULT)
    finding, explanation = phase.findings.get(check.part), phase.explanations.get(check.id, Explanation())
    if finding and check.id in finding.shared and rubric.slip_credit:
        note = f"Graded with the slip in part {finding.shared_with} mended, so one bug costs once."
        outcome, explanation = Outcome(check, cases=outcome.cases), Explanation(notes=(note,))
    result = unscored(
        check, "failed" if outcome.miss else "passed", printable(explanation.message), cases=outcome.cases
    )
    result.score, result.image = _earned(outcome), outcome.image
    result.notes = [printable(note) for note in (*outcome.notes, *explanation.notes)]
    result.places, result.same_as = list(explanation.places), explanation.same_as
    result.kind, result.signature = _kind(outcome.miss.failure) if outcome.miss else "", explanation.signature
    if explanation.mistake:
        result.hint = Hint(explanation.mistake.id, " ".join(explanation.mistake.hint.split()))
    if check.leaderboard and outcome.leaderboard_value is not None:
        result.leaderboard = check.leaderboard[0], outcome.leaderboard_value, check.leaderboard[1]
    if (again := phase.second_runs.get(check.id)) and (
        kept := round(rubric.slip_credit * _earned(again), 2)
    ) > result.score:
        result.score = kept
        result.notes.append(
            f"With your slip mended this earns {_earned(again):g}, so it keeps {rubric.slip_credit:.0%} of that."
        )
    elif again and again.miss:
        result.notes.append(printable(f"With your slip mended it still falls short. {again.miss.failure.message}"))
    return result


def _credit_slips(so_far: list[CheckResult], own: list[CheckResult], shares: list[float], rubric: Rubric) -> None:
    """Tops up this phase's checks, until the part's checks so far have their share."""
    share = kept_share(shares, rubric)
    target = share * sum(result.max_score for result in so_far) - sum(each.score for each in so_far if each not in own)
    failed = [result for result in own if result.status == "failed"]
    target -= sum(result.score for result in own if result not in failed)
    scores = [result.score for result in failed]
    raised = topped_up(scores, [result.max_score for result in failed], target)
    if raised != scores:
        what = "one slip" if len(shares) == 1 else f"{len(shares)} slips"
        keeps = f"part {failed[0].part} as a whole keeps {share:.0%} of its points"
        failed[0].credit = f"Your code is only {what} away from right, so {keeps}."
        failed[0].notes.append(failed[0].credit)
    for result, points in zip(failed, raised, strict=True):
        result.score = points
