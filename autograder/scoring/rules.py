"""The three rules that turn findings into points. docs/grading.md states them for people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from autograder.assignment.checks import Check
from autograder.assignment.definition import Part
from autograder.assignment.rubric import Rubric
from autograder.faults import Fault, Findings, Patch, Standing
from autograder.results import Credit


@dataclass
class Scores:
    shares: dict[str, float] = field(default_factory=dict)  # that each check earned, by its name
    points: dict[str, float] = field(default_factory=dict)
    credits: list[Credit] = field(default_factory=list)

    def of(self, checks: Sequence[Check]) -> float:
        """Add up what the quick checks have earned, and what their parts have kept for slips."""
        parts = {check.part for check in checks}
        kept = [credit.points for credit in self.credits if credit.part in parts and not credit.check]
        return math.fsum([*kept, *(self.points[check.id] for check in checks)])


def score(phases: Sequence[Findings], checks: Sequence[Check], parts: dict[str, Part], rubric: Rubric) -> Scores:
    """The visible checks are scored first and for good, so their points tell nothing of the hidden ones."""
    scores = Scores()
    for index, findings in enumerate(phases):
        known = [check for check in checks if check.id in findings.standings]
        new = [check for check in known if check.id not in scores.points]
        for check in new:
            scores.shares[check.id] = _earned(findings.standings[check.id], parts[check.part], rubric)
            scores.points[check.id] = round(check.max_score * scores.shares[check.id], 2)
        if not rubric.slip_credit:
            continue
        quick = [check for check in known if not check.is_long]
        for part in dict.fromkeys(check.part for check in new if not check.is_long):
            faults = [fault for fault in findings.faults if fault.part == part]
            _keep_for_slips([check for check in quick if check.part == part], faults, scores, rubric, hidden=index > 0)
        for check in (check for check in new if check.is_long):
            _keep_for_long_check(check, findings, quick, scores)
    return scores


def _earned(standing: Standing, part: Part, rubric: Rubric) -> float:
    """Rule 1: a check that passes once another part's fault is out of the way has passed.

    With slip credit off, that holds only for the parts that its author says it builds on.
    """
    if standing.aided is not None and (rubric.slip_credit or set(standing.aided_by) <= set(part.builds_on)):
        return standing.aided
    return standing.unaided


def _keep_for_slips(checks: list[Check], faults: list[Fault], scores: Scores, rubric: Rubric, *, hidden: bool) -> None:
    """Rule 2: a part gets what its checks earn or, if that is more, the product of its slips' shares."""
    shares = {fault.mistake or index: share_of(fault, rubric) for index, fault in enumerate(faults)}
    explained = {name for fault in faults for name in fault.explains}
    if not shares or any(scores.shares[check.id] < 1 and check.id not in explained for check in checks):
        return
    share, most = math.prod(shares.values()), math.fsum(check.max_score for check in checks)
    if (points := round(min(share * most, most - 0.01) - scores.of(checks), 2)) > 0:
        has_line = all(fault.locations for fault in faults)
        scores.credits.append(Credit(checks[0].part, hidden, points, share, slips=len(shares), has_line=has_line))


def share_of(fault: Fault, rubric: Rubric) -> float:
    """Return the share of its part that a fault leaves. It is 0 for one that is no slip."""
    mistake, is_patched = fault.mistake, isinstance(fault.fix, Patch)
    if fault.is_no_attempt:
        return 0.0
    if mistake is None:
        return rubric.slip_credit if is_patched else 0.0
    if mistake.id in rubric.credit:
        return rubric.credit[mistake.id]
    if mistake.like_a_stub and not is_patched:
        return 0.0
    if mistake.credit is not None:
        return mistake.credit
    return rubric.slip_credit**2 if mistake.misconception else rubric.slip_credit


def _keep_for_long_check(check: Check, findings: Findings, quick: list[Check], scores: Scores) -> None:
    """Rule 3: it earns what it does with the solution's functions, times the square of the share earned under it."""
    standing = findings.standings[check.id]
    under = [other for other in quick if other.part in standing.parts_under and other.max_score]
    graded = {other.part for other in under}
    if standing.with_solution is None or any(fault.is_no_attempt and fault.part in graded for fault in findings.faults):
        return
    share = (scores.of(under) / math.fsum(other.max_score for other in under)) ** 2 if under else 1.0
    if (points := round(share * standing.with_solution * check.max_score - scores.points[check.id], 2)) > 0:
        with_solution = round(standing.with_solution * check.max_score, 2)
        scores.credits.append(
            Credit(check.part, check.hidden, points, share, check=check.id, with_solution=with_solution)
        )
