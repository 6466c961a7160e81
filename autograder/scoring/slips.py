"""How much of a part its slips leave it. These are pure functions of records."""

import math
from collections.abc import Iterable

from autograder.assignment.catalogue import Mistake
from autograder.assignment.rubric import Rubric
from autograder.repair.findings import Finding


def slip_shares(findings: Iterable[Finding], rubric: Rubric) -> list[float]:
    """One for each slip, given a part's findings so far. None at all unless slips explain every failure."""
    failing = [finding for finding in findings if finding.failed]
    if not failing:
        return []
    mistakes = {mistake.id: mistake for finding in failing for mistake in finding.mistakes.values()}
    shares = sorted(_share(mistake, rubric) for mistake in mistakes.values())
    are_named = all(finding.failed.keys() <= finding.mistakes.keys() for finding in failing)
    are_named &= not any(each.like_a_stub and each.id not in rubric.credit for each in mistakes.values())
    if not all(finding.is_mended for finding in failing):
        return shares if are_named else []
    count = len(failing[-1].mends)
    if are_named and len(shares) <= count:
        return shares
    return (shares + [rubric.slip_credit] * count)[:count]


def kept_share(shares: list[float], rubric: Rubric) -> float:
    return math.prod(shares) if shares and rubric.slip_credit else 0.0


def topped_up(scores: list[float], maxima: list[float], target: float) -> list[float]:
    """Raised to the target in all, each by the same share of what it lost. They never reach the maximum."""
    lost = [most - score for score, most in zip(scores, maxima, strict=True)]
    owed = min(round(target - sum(scores), 2), round(sum(lost) - 0.01, 2))
    if owed <= 0:
        return scores
    raised, lost_so_far, paid = [], 0.0, 0.0
    for score, loss in zip(scores, lost, strict=True):
        lost_so_far += loss
        due = round(owed * lost_so_far / sum(lost), 2)  # rounding the running total keeps the sum exact
        raised.append(round(score + due - paid, 2))
        paid = due
    return raised


def _share(mistake: Mistake, rubric: Rubric) -> float:
    return rubric.credit.get(mistake.id, rubric.slip_credit if mistake.credit is None else mistake.credit)
