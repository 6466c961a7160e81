"""The judge's half of the search for a patch: one or two small edits of the student's code that pass its checks.

The edits are made and run only in a worker. The judge learns their names and lines, and shows only the lines.
"""

import sys
from dataclasses import dataclass, field

import msgspec

from autograder.assignment.checks import Check
from autograder.errors import Crashed, Failure, Halted
from autograder.faults import Edit, Location
from autograder.repair.isolation import ENOUGH_RESULTS, Found, Lead, Slip
from autograder.repair.progress import ONLY_NAMED_EDITS, PASS, Progress, progress_of
from autograder.repair.search_worker import Attempt, SearchWorker, in_turns
from autograder.results import printable
from autograder.running.outcomes import Outcome
from autograder.sandbox import requests as ask

# Counts and not times, so that the same file gets the same result on any machine.
MOST_EDITS, MOST_STEPS = 4_000, 200_000_000
OTHER_TARGETS, MOST_RANKED, GUIDED_STARTS = 3, 300, 12  # in the search for the first of two edits
ENOUGH_OFFERS = 10  # different results, all from edits of one line, to say that no other line matters
MOST_LINES = 4  # a longer list would tell the student nothing
ALL_TIERS, SECOND_TIERS = 4, 3  # the last is the largest, and too costly to follow every first edit


@dataclass
class Round:
    """What came of trying single edits."""

    patches: dict[Location, Edit] = field(default_factory=dict)
    near: list[ask.Offer] = field(default_factory=list)  # they fail, each in its own way, but got further than a crash


class PatchSearch:
    """For the first of the failed outcomes. An edit must pass every one of the outcomes' checks that runs it."""

    def __init__(self, worker: SearchWorker, outcomes: list[Outcome]) -> None:
        self._worker, self._outcomes = worker, outcomes
        self._failing = [(outcome.check, outcome.counterexample.case) for outcome in outcomes if outcome.counterexample]
        self._attempts: dict[frozenset[str], list[Attempt]] = {}  # by the edited functions
        self._edits_left, self._steps_left = MOST_EDITS, MOST_STEPS
        self._screen: list[Attempt] = []
        self._promising: list[ask.Offer] = []  # they pass an input that failed
        self._partial: list[list[Slip]] = []  # they pass a whole check that failed
        self._progress: dict[ask.Offer, Progress] = {}

    def find(self, *, thorough: bool) -> Found:
        """Return one slip, or two that pass only together. Failing that, slips that pass the whole of one check.

        Where the cause is known already, it need not be `thorough`, and tries only the likelier single edits.
        """
        if not self._worker.usual_inputs(self._failing[0][0]):
            return Found([])
        try:
            self._screen = self._cheapest_pass()
            self._steps_left = 2 * MOST_STEPS if thorough else MOST_STEPS // 2
            single = self._round(None, self._failing, ALL_TIERS if thorough else SECOND_TIERS)
            if single.patches:
                return Found([_slip(single)])
            if thorough and single.near and (pair := self._find_pair(single.near)):
                return Found(pair)
        except Halted:
            pass
        except Failure as failure:  # of one of the search's own requests, which staff should hear of
            print(f"The search for a slip stopped: {printable(failure.message, 300)}", file=sys.stderr)
        return Found(min(self._partial, key=len, default=[]), _leads(self._progress))

    def _find_pair(self, near: list[ask.Offer]) -> list[Slip]:
        """Start from the edits that make most progress. After one that makes none, try only the likeliest."""
        self._steps_left = MOST_STEPS // 2
        for target in self._other_targets():
            self._edits_left = MOST_EDITS
            if (other := self._round(None, [target], SECOND_TIERS)).patches:
                return [_slip(other)]
            near += other.near
        offers = list(dict.fromkeys([*self._promising, *near]))[:MOST_RANKED]
        progress = self._progress = progress_of(offers, self._failing, self._worker, MOST_STEPS // 2)
        self._edits_left, self._steps_left = MOST_EDITS, MOST_STEPS
        ranked = sorted(progress, key=lambda offer: -progress[offer].score)
        guided = [offer for offer in ranked[:GUIDED_STARTS] if progress[offer].score >= PASS]  # less is often luck
        pair = (
            self._follow(guided[:1], SECOND_TIERS)
            or self._follow(guided[1:], 1)
            or self._follow(guided[1:], SECOND_TIERS)
        )
        if pair or self._worker.is_endless:  # any edit can end a loop, so that alone is no reason to go on from it
            return pair
        self._edits_left, self._steps_left = MOST_EDITS // 2, MOST_STEPS // 4  # since this seldom pays
        inputs = len(self._attempts_for(self._outcomes[0].called))  # the fewer, the likelier that a pair fits by chance
        return self._follow(ranked[len(guided) : inputs], 1)

    def _follow(self, starts: list[ask.Offer], tiers: int) -> list[Slip]:
        for first in starts:
            if self._edits_left <= 0 or self._steps_left <= 0 or self._worker.is_spent:
                break
            if (second := self._round(first, self._failing, tiers)).patches:
                return [_slip_of(first), _slip(second)]
        return []

    def _other_targets(self) -> list[Attempt]:
        """A bug may not show on the first failing input, and then the edit that mends it seems to do nothing."""
        if self._worker.is_endless or self._worker.is_spent:
            return []
        return self._failing[1:][-OTHER_TARGETS:] or self._worker.all_inputs(self._failing[0][0])[:1]

    def _round(self, first: ask.Offer | None, targets: list[Attempt], tiers: int) -> Round:
        found, start, end = Round(), 0, self._edits_left
        while True:
            try:
                self._try_edits(first, targets, ask.TryEdits(start, end, tiers, self._steps_left), found)
                return found
            except Halted as halt:
                reached = self._worker.reached()
                if not self._worker.lose(halt) or found.patches or reached is None:
                    return found
                start = max(reached, start) + 1

    def _try_edits(self, first: ask.Offer | None, targets: list[Attempt], request: ask.TryEdits, found: Round) -> None:
        already, steps_before = [first] if first else [], self._worker.steps()
        if not (opening := self._start_round(first.edit if first else None, targets)):
            return
        screen, target, unedited = opening
        self._worker.request(request)
        passed = False
        for _ in range(request.end - request.start):
            if not (offer := _as_offer(self._worker.request(ask.NextEdit(passed)))):
                break
            # An edit that the judge has not verified may add a location, but never credit.
            passed = offer.behaves_as_a_patch and bool(found.patches)
            if not passed and not self._worker.failure_of(screen):
                failure = self._worker.failure_of([target]) or self._further_failure([*already, offer], target[0])
                passed = failure is None
                if failure and (not isinstance(failure, Crashed) or _is_later(failure, unedited)):
                    found.near.append(offer)
            if passed:
                found.patches.setdefault(Location(offer.edit.file, offer.line), offer.edit)
            if len(found.patches) >= MOST_LINES:
                break
        self._edits_left -= (self._worker.reached() or 0) - request.start + 1
        self._steps_left -= self._worker.steps() - steps_before

    def _further_failure(self, offers: list[ask.Offer], check: Check) -> Failure | None:
        """For edits that have passed one input of the check.

        The rest of that check comes first. Otherwise a second bug would make the right edit look like any lucky one.
        """
        self._promising += offers if len(offers) == 1 else []
        if failure := self._worker.failure_of(own := self._worker.all_inputs(check)):
            return failure
        others = self._attempts_for(frozenset(offer.edit.function for offer in offers))
        failure = self._worker.failure_of([attempt for attempt in others if attempt[0] is not check])
        if failure and len(own) >= ENOUGH_RESULTS:
            self._partial.append(list(map(_slip_of, offers)))
        return failure

    def _start_round(self, first: Edit | None, targets: list[Attempt]) -> tuple[list[Attempt], Attempt, Failure] | None:
        """Run an input that passes, if one does, and one that fails. Random code may do either only sometimes."""
        for target in targets if first is None else filter(None, [self._still_failing(first)]):
            for screen in [self._screen, []] if self._screen else [[]]:
                self._worker.request(ask.StartRound(first))
                if not self._worker.failure_of(screen):
                    self._worker.request(ask.HasPassed())
                    if failure := self._worker.failure_of([target]):
                        return screen, target, failure
        return None

    def _still_failing(self, first: Edit) -> Attempt | None:
        self._worker.request(ask.StartRound(first))
        self._worker.request(ONLY_NAMED_EDITS)
        attempts = [self._failing[0], *self._attempts_for(frozenset([first.function]))]
        return next((attempt for attempt in attempts if self._worker.failure_of([attempt])), None)

    def _cheapest_pass(self) -> list[Attempt]:
        """Return the passed input with fewest steps. Tried first, it cuts short the edits that never finish."""
        passed = [outcome.check for outcome in self._outcomes if outcome.passed and outcome.check.strategies]
        steps = []
        for attempt in (attempt for check in passed for attempt in self._worker.usual_inputs(check)[:1]):
            before = self._worker.steps()
            if not self._worker.failure_of([attempt]):
                steps.append((self._worker.steps() - before, attempt))
        return [min(steps, key=lambda pair: pair[0])[1]] if any(count for count, _ in steps) else []

    def _attempts_for(self, functions: frozenset[str]) -> list[Attempt]:
        """Return the inputs of the first check and of all that run these functions. The checks take turns."""
        if functions not in self._attempts:
            first = self._failing[0][0]
            checks = [
                outcome.check for outcome in self._outcomes if outcome.check is first or outcome.called & functions
            ]
            known = [attempt for attempt in self._failing if attempt[0] in checks]
            attempts = [*known, *in_turns(list(map(self._worker.all_inputs, checks)))]
            self._attempts[functions] = sorted(attempts, key=lambda attempt: attempt[0].patience)
        return self._attempts[functions]


def _leads(progress: dict[ask.Offer, Progress]) -> tuple[Lead, ...]:
    """An edit that mends only a few inputs is as often on a right line, unless no other line changes the result."""
    is_one_line = len(progress) >= ENOUGH_OFFERS and len({_slip_of(offer).locations for offer in progress}) == 1
    return tuple(Lead(own.score, _slip_of(offer)) for offer, own in progress.items() if own.mends_many or is_one_line)


def _slip(found: Round) -> Slip:
    return Slip(next(iter(found.patches.values())), tuple(sorted(list(found.patches)[:MOST_LINES])))


def _slip_of(offer: ask.Offer) -> Slip:
    return Slip(offer.edit, (Location(offer.edit.file, offer.line),))


def _is_later(crash: Crashed, unedited: Failure) -> bool:
    return isinstance(unedited, Crashed) and crash.origin != unedited.origin and crash.line > unedited.line


def _as_offer(reply: object) -> ask.Offer | None:
    try:
        return msgspec.convert(reply, ask.Offer | None)
    except msgspec.ValidationError:
        return None
