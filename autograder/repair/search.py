"""The judge's half of the search for a patch: one or two small edits of the student's code that pass its checks.

The edits are made and run only in a worker. The judge learns their names and lines, and shows only the lines.
"""

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Self

import msgspec
from hypothesis.errors import HypothesisException

from autograder.assignment.checks import Check
from autograder.errors import Crashed, Failure, Halted, OutOfTime
from autograder.faults import Edit, Location
from autograder.repair.isolation import ENOUGH_RESULTS, Slip
from autograder.repair.relations import ALL_ZEROS, relation_of
from autograder.results import printable
from autograder.running.calling import Unusable
from autograder.running.outcomes import Case, Outcome
from autograder.running.runner import Runner
from autograder.running.trial import Trial
from autograder.sandbox import requests as ask
from autograder.sandbox.remembering import BrokenReference
from autograder.sandbox.sessions import RunConfig

# Counts and not times, so that the same file gets the same result on any machine.
MOST_EDITS, MOST_STEPS = 4_000, 200_000_000
MOST_RANKED, SAMPLE_SIZE = 300, 10  # first edits, and the inputs that they are ranked on
OTHER_TARGETS, GUIDED_STARTS = 3, 12
MOST_LOST_WORKERS, MOST_HANGS = 12, 3  # an edit that hangs inside a library costs seconds, and other losses don't
MOST_LINES = 4  # a longer list would tell the student nothing
SEARCH_SECONDS = 40  # only a backstop
ALL_TIERS, SECOND_TIERS = 4, 3  # the last is the largest, and too costly to follow every first edit
CRASH, RESULT, NUMBERS, PASS = 0.0, 0.25, 0.5, 1.5  # how far an input gets
Attempt = tuple[Check, Case]


@dataclass
class Round:
    """What came of trying single edits."""

    patches: dict[Location, Edit] = field(default_factory=dict)
    near: list[ask.Offer] = field(default_factory=list)  # they fail, each in its own way, but got further than a crash


class PatchSearch:
    """For the first of the failed outcomes. An edit must pass every one of the outcomes' checks that runs it."""

    def __init__(self, runner: Runner, config: RunConfig, opening: ask.OpenSearch, outcomes: list[Outcome]) -> None:
        self._runner, self._opening, self._outcomes = runner, opening, outcomes
        config = config.with_limits(check_seconds=SEARCH_SECONDS, output_chars=0)
        self._config = replace(config, program=replace(config.program, is_edited=True))
        self._failing = [(outcome.check, outcome.counterexample.case) for outcome in outcomes if outcome.counterexample]
        self._attempts: dict[frozenset[str], list[Attempt]] = {}  # by the edited functions
        self._cleanup = contextlib.ExitStack()
        self._trial: Trial | None = None
        self._losses: list[Halted] = []
        self._edits_left, self._steps_left = MOST_EDITS, 2 * MOST_STEPS
        self._screen: list[Attempt] = []
        self._promising: list[ask.Offer] = []  # they pass an input that failed
        self._partial: list[list[Slip]] = []  # they pass a whole check that failed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def find(self, *, pairs: bool) -> list[Slip]:
        """Return one slip, or two that pass only together. Failing that, slips that pass the whole of one check."""
        if self._runner.inputs.usual(self._failing[0][0]) is None:
            return []
        try:
            self._screen = self._cheapest_pass()
            single = self._round(None, self._failing, ALL_TIERS, MOST_EDITS)
            if single.patches:
                return [_slip(single)]
            if pairs and single.near and (pair := self._find_pair(single.near)):
                return pair
        except Halted:
            pass
        except Failure as failure:  # of one of the search's own requests, which staff should hear of
            print(f"The search for a slip stopped: {printable(failure.message, 300)}", file=sys.stderr)
        return min(self._partial, key=len, default=[])

    def _find_pair(self, near: list[ask.Offer]) -> list[Slip]:
        """Start from the edits that make most progress. After one that makes none, try only the likeliest."""
        self._steps_left = MOST_STEPS // 2
        for target in self._other_targets():
            self._edits_left = MOST_EDITS
            near += self._round(None, [target], SECOND_TIERS, MOST_EDITS).near
        progress = self._progress_of(list(dict.fromkeys([*self._promising, *near]))[:MOST_RANKED])
        self._edits_left, self._steps_left = 2 * MOST_EDITS, MOST_STEPS
        ranked = sorted(progress, key=lambda offer: -progress[offer])
        guided = [offer for offer in ranked[:GUIDED_STARTS] if progress[offer] >= PASS]  # less is often luck
        # Any edit can end a loop, so that alone is no reason to go on from it.
        unguided = [] if self._opening.is_endless else ranked[len(guided) :]
        for starts, tiers in ((guided[:1], SECOND_TIERS), (guided[1:], 1), (guided[1:], SECOND_TIERS), (unguided, 1)):
            for first in starts:
                if self._edits_left <= 0 or self._steps_left <= 0:
                    return []
                if (second := self._round(first, self._failing, tiers, MOST_EDITS)).patches:
                    return [_slip_of(first), _slip(second)]
        return []

    def _other_targets(self) -> list[Attempt]:
        """A bug may not show on the first failing input, and then the edit that mends it seems to do nothing."""
        if self._opening.is_endless:
            return []
        return self._failing[1:][-OTHER_TARGETS:] or self._inputs_of(self._failing[0][0])[:1]

    def _progress_of(self, offers: list[ask.Offer]) -> dict[ask.Offer, float]:
        """Add up how much further a sample of inputs gets. To be wrong in one simple way on all is progress too."""
        cases = [[(check, case) for case in self._runner.inputs.usual(check) or []] for check, _ in self._failing]
        attempts = [*self._failing, *(attempt for attempt in _in_turns(cases) if attempt not in self._failing)]
        self._ask(ask.StartRound(None))
        tried = [
            (attempt, self._failure_of([attempt]))
            for attempt in attempts[: (1 if self._opening.is_endless else 3) * SAMPLE_SIZE]
        ]
        failed, passed = [pair for pair in tried if pair[1]], [pair for pair in tried if not pair[1]]
        sample, unedited = zip(*failed[:SAMPLE_SIZE], *passed[: SAMPLE_SIZE // 2], strict=True)
        stages = [max(_stage(failure), NUMBERS * self._opening.is_endless) for failure in unedited]
        bonus = 0 if _is_simply_wrong(unedited) else PASS
        self._ask(ask.TryEdits(0, 0, 0, 0))
        progress, steps_left = {}, MOST_STEPS // 2
        for offer in offers:
            if steps_left <= 0:
                break
            try:
                steps_before = self._steps()
                self._ask(ask.UseEdit(offer.edit))
                failures = [self._failure_of([attempt]) for attempt in sample]
                steps_left -= self._steps() - steps_before
            except Halted as halt:
                self._replace_worker(halt)
                self._ask(ask.TryEdits(0, 0, 0, 0))
                continue
            gains = [_stage(failure) - stage for failure, stage in zip(failures, stages, strict=True)]
            progress[offer] = sum(gains) + bonus * _is_simply_wrong(failures)
        return progress

    def _round(self, first: ask.Offer | None, targets: list[Attempt], tiers: int, most: int) -> Round:
        found, start, end = Round(), 0, min(most, self._edits_left)
        while True:
            try:
                self._try_edits(first, targets, ask.TryEdits(start, end, tiers, self._steps_left), found)
                return found
            except Halted as halt:
                reached = self._reached()
                self._replace_worker(halt, may_give_up=not found.patches)
                if found.patches or reached is None:
                    return found
                start = max(reached, start) + 1

    def _replace_worker(self, halt: Halted, *, may_give_up: bool = True) -> None:
        """The next request starts a new one. Raises the halt once too many are lost."""
        self._cleanup.close()
        self._trial = None
        self._losses.append(halt)
        hangs = sum(bool(loss.stuck_in) or isinstance(loss, OutOfTime) for loss in self._losses)
        if may_give_up and (len(self._losses) >= MOST_LOST_WORKERS or hangs >= MOST_HANGS):
            raise halt

    def _try_edits(self, first: ask.Offer | None, targets: list[Attempt], request: ask.TryEdits, found: Round) -> None:
        already, steps_before = [first] if first else [], self._steps()
        if not (opening := self._start_round(first.edit if first else None, targets)):
            return
        screen, target, unedited = opening
        self._ask(request)
        passed = False
        for _ in range(request.end - request.start):
            if not (offer := _as_offer(self._ask(ask.NextEdit(passed)))):
                break
            # An edit that the judge has not verified may add a location, but never credit.
            passed = offer.behaves_as_a_patch and bool(found.patches)
            if not passed and not self._failure_of(screen):
                failure = self._failure_of([target]) or self._further_failure([*already, offer], target[0])
                passed = failure is None
                if failure and (not isinstance(failure, Crashed) or _is_later(failure, unedited)):
                    found.near.append(offer)
            if passed:
                found.patches.setdefault(Location(offer.edit.file, offer.line), offer.edit)
            if len(found.patches) >= MOST_LINES:
                break
        self._edits_left -= (self._reached() or 0) - request.start + 1
        self._steps_left -= self._steps() - steps_before

    def _further_failure(self, offers: list[ask.Offer], check: Check) -> Failure | None:
        """For edits that have passed one input of the check.

        The rest of that check comes first. Otherwise a second bug would make the right edit look like any lucky one.
        """
        self._promising += offers if len(offers) == 1 else []
        if failure := self._failure_of(own := self._inputs_of(check)):
            return failure
        others = self._attempts_for(frozenset(offer.edit.function for offer in offers))
        failure = self._failure_of([attempt for attempt in others if attempt[0] is not check])
        if failure and len(own) >= ENOUGH_RESULTS:
            self._partial.append(list(map(_slip_of, offers)))
        return failure

    def _start_round(self, first: Edit | None, targets: list[Attempt]) -> tuple[list[Attempt], Attempt, Failure] | None:
        """Run an input that passes, if one does, and one that fails. Random code may do either only sometimes."""
        for target in targets if first is None else filter(None, [self._still_failing(first)]):
            for screen in [self._screen, []] if self._screen else [[]]:
                self._ask(ask.StartRound(first))
                if not self._failure_of(screen):
                    self._ask(ask.HasPassed())
                    if failure := self._failure_of([target]):
                        return screen, target, failure
        return None

    def _still_failing(self, first: Edit) -> Attempt | None:
        self._ask(ask.StartRound(first))
        self._ask(ask.TryEdits(0, 0, 0, 0))
        attempts = [self._failing[0], *self._attempts_for(frozenset([first.function]))]
        return next((attempt for attempt in attempts if self._failure_of([attempt])), None)

    def _cheapest_pass(self) -> list[Attempt]:
        """Return the passed input with fewest steps. Tried first, it cuts short the edits that never finish."""
        passed = [outcome.check for outcome in self._outcomes if outcome.passed and outcome.check.strategies]
        steps = []
        for attempt in ((check, case) for check in passed for case in (self._runner.inputs.usual(check) or [])[:1]):
            before = self._steps()
            if not self._failure_of([attempt]):
                steps.append((self._steps() - before, attempt))
        return [min(steps, key=lambda pair: pair[0])[1]] if any(count for count, _ in steps) else []

    def _inputs_of(self, check: Check) -> list[Attempt]:
        """Its examples and its largest inputs come first, so that a wrong edit fails soon."""
        cases = [*self._runner.later_cases(check, self._config), *reversed(self._runner.inputs.usual(check) or [])]
        return [(check, case) for case in cases]

    def _attempts_for(self, functions: frozenset[str]) -> list[Attempt]:
        """Return the inputs of the first check and of all that run these functions. The checks take turns."""
        if functions not in self._attempts:
            first = self._failing[0][0]
            checks = [
                outcome.check for outcome in self._outcomes if outcome.check is first or outcome.called & functions
            ]
            known = [attempt for attempt in self._failing if attempt[0] in checks]
            attempts = [*known, *_in_turns(list(map(self._inputs_of, checks)))]
            self._attempts[functions] = sorted(attempts, key=lambda attempt: attempt[0].patience)
        return self._attempts[functions]

    def _failure_of(self, attempts: list[Attempt]) -> Failure | None:
        """Return the first failure. Raises Halted if the worker is lost."""
        for check, case in attempts:
            try:
                failure = self._open_trial().attempt(case, check)
            except HypothesisException:  # the check rejects this input
                continue
            except BrokenReference:  # it was given what the edit returned
                return Unusable("")
            if isinstance(failure, Halted):
                raise failure
            if failure:
                return failure
        return None

    def _open_trial(self) -> Trial:
        if self._trial is None:
            most_patient = max((outcome.check for outcome in self._outcomes), key=lambda check: check.patience)
            self._trial = self._cleanup.enter_context(self._runner.trial(most_patient, self._config))
            self._trial.student.request(self._opening)
        return self._trial

    def _ask(self, request: ask.Request) -> object:
        return self._open_trial().student.request(request)

    def _steps(self) -> int:
        steps = self._ask(ask.CountSteps())
        return steps if isinstance(steps, int) else 0

    def _reached(self) -> int | None:
        connection = self._trial.student.connection if self._trial else None
        return connection.reached if connection else None


def _slip(found: Round) -> Slip:
    return Slip(next(iter(found.patches.values())), tuple(sorted(list(found.patches)[:MOST_LINES])))


def _slip_of(offer: ask.Offer) -> Slip:
    return Slip(offer.edit, (Location(offer.edit.file, offer.line),))


def _in_turns(lists: list[list[Attempt]]) -> list[Attempt]:
    return [attempt for attempt in chain.from_iterable(zip_longest(*lists)) if attempt]


def _stage(failure: Failure | None) -> float:
    if failure is None:
        return PASS
    return CRASH if isinstance(failure, Crashed | Unusable) else NUMBERS if failure.compared else RESULT


def _is_simply_wrong(failures: Sequence[Failure | None]) -> bool:
    comparisons = [failure.compared for failure in failures if failure and failure.compared]
    try:
        return relation_of(comparisons) not in (None, ALL_ZEROS)
    except (TypeError, ValueError):  # an author may give anything as `compared`
        return False


def _is_later(crash: Crashed, unedited: Failure) -> bool:
    return isinstance(unedited, Crashed) and crash.origin != unedited.origin and crash.line > unedited.line


def _as_offer(reply: object) -> ask.Offer | None:
    try:
        return msgspec.convert(reply, ask.Offer | None)
    except msgspec.ValidationError:
        return None
