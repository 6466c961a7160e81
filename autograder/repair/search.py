"""The judge's half of the search for a patch: one or two small edits of the student's code that pass its checks.

The edits are made and run only in a worker. The judge learns their names and lines, and shows only the lines.
"""

import contextlib
import sys
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Self

import msgspec
from hypothesis.errors import HypothesisException

from autograder.assignment.checks import Check
from autograder.errors import Crashed, Failure, Halted, OutOfTime
from autograder.faults import Edit, Location
from autograder.repair.isolation import Slip
from autograder.results import printable
from autograder.running.calling import Unusable
from autograder.running.outcomes import Case, Outcome
from autograder.running.runner import Runner
from autograder.running.trial import Trial
from autograder.sandbox import requests as ask
from autograder.sandbox.remembering import BrokenReference
from autograder.sandbox.sessions import RunConfig

# Counts and not times, so that the same file gets the same result on any machine.
MOST_EDITS, MOST_STEPS = 4_000, 400_000_000  # for the first edit, and as many again for the second
MOST_RANKED, SAMPLE_SIZE = 300, 8  # first edits, and the inputs that they are ranked on
GUIDED_STARTS, EDITS_AFTER_A_START = 12, 1_200
MOST_LOST_WORKERS, MOST_HANGS = 12, 2  # an edit that hangs inside a library costs seconds, and other losses don't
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
    partial: list[Slip] = field(default_factory=list)  # those of them that pass the whole of the first check


class PatchSearch:
    """For the first of the failed outcomes. An edit must pass every one of the outcomes' checks that runs it."""

    def __init__(self, runner: Runner, config: RunConfig, opening: ask.OpenSearch, outcomes: list[Outcome]) -> None:
        self._runner, self._opening, self._outcomes = runner, opening, outcomes
        config = config.with_limits(check_seconds=SEARCH_SECONDS, output_chars=0)
        self._config = replace(config, program=replace(config.program, is_edited=True))
        self._failing = [(outcome.check, outcome.counterexample.case) for outcome in outcomes if outcome.counterexample]
        self._attempts: dict[frozenset[str], tuple[list[Attempt], list[Attempt]]] = {}  # by the edited functions
        self._cleanup = contextlib.ExitStack()
        self._trial: Trial | None = None
        self._losses: list[Halted] = []
        self._edits_left, self._steps_left = MOST_EDITS, MOST_STEPS
        self._screen: list[Attempt] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def find(self, *, pairs: bool) -> list[Slip]:
        """Return one slip, or two that pass only together. Failing that, one that passes only the first check."""
        if self._runner.inputs.usual(self._failing[0][0]) is None:
            return []
        try:
            self._screen = self._cheapest_pass()
            single = self._round(None, ALL_TIERS, MOST_EDITS)
            if single.patches:
                return [_slip(single)]
            return (self._find_pair(single.near) if pairs and single.near else []) or single.partial[:1]
        except Halted:
            return []
        except Failure as failure:  # of one of the search's own requests, which staff should hear of
            print(f"The search for a slip stopped: {printable(failure.message, 300)}", file=sys.stderr)
            return []

    def _find_pair(self, near: list[ask.Offer]) -> list[Slip]:
        """Start from the edits that pass most inputs. After one that passes none, try only the likeliest."""
        self._edits_left, self._steps_left = 2 * MOST_EDITS, MOST_STEPS
        progress = self._inputs_gained(near[:MOST_RANKED])
        for place, first in enumerate(sorted(progress, key=lambda offer: -progress[offer])):
            if self._edits_left <= 0 or self._steps_left <= 0:
                break
            if progress[first] > 0 and place < GUIDED_STARTS:
                second = self._round(first.edit, SECOND_TIERS, max(self._edits_left // 2, EDITS_AFTER_A_START))
            elif self._opening.is_endless:  # any edit can end a loop
                break
            else:
                second = self._round(first.edit, 1, EDITS_AFTER_A_START)
            if second.patches:
                return [_slip_of(first), _slip(second)]
        return []

    def _inputs_gained(self, offers: list[ask.Offer]) -> dict[ask.Offer, float]:
        """Count the failing inputs that each passes. Turning a crash or a wrong shape into numbers is half of one."""
        failed = [outcome for outcome in self._outcomes if outcome.counterexample]
        cases = [
            [(outcome.check, case) for case in self._runner.inputs.usual(outcome.check) or []] for outcome in failed
        ]
        self._ask(ask.StartRound(None))
        sample, stages = list[Attempt](), list[float]()
        for attempt in [*self._failing, *_in_turns(cases)][: 4 * SAMPLE_SIZE]:
            if len(sample) < SAMPLE_SIZE and attempt not in sample and (failure := self._failure_of([attempt])):
                sample.append(attempt)
                stages.append(NUMBERS if self._opening.is_endless else _stage(failure))
        self._ask(ask.TryEdits(0, 0, 0, 0))
        gains, last_step = {}, self._steps() + MOST_STEPS // 2
        for offer in offers:
            if self._steps() > last_step:
                break
            self._ask(ask.UseEdit(offer.edit))
            gains[offer] = sum(
                max(_stage(self._failure_of([attempt])) - stage, 0)
                for attempt, stage in zip(sample, stages, strict=True)
            )
        return gains

    def _round(self, first: Edit | None, tiers: int, most: int) -> Round:
        found, start, end = Round(), 0, min(most, self._edits_left)
        while True:
            try:
                self._try_edits(first, ask.TryEdits(start, end, tiers, self._steps_left), found)
                return found
            except Halted as halt:
                reached = self._reached()
                self._cleanup.close()
                self._trial = None
                self._losses.append(halt)
                if found.patches:
                    return found
                hangs = sum(bool(loss.stuck_in) or isinstance(loss, OutOfTime) for loss in self._losses)
                if len(self._losses) >= MOST_LOST_WORKERS or hangs >= MOST_HANGS:
                    raise
                if reached is None:
                    return found
                start = max(reached, start) + 1

    def _try_edits(self, first: Edit | None, request: ask.TryEdits, found: Round) -> None:
        already = [first.function] if first else []
        steps_before = self._steps()
        if not (opening := self._start_round(first)):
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
                own, others = self._attempts_for([*already, offer.edit.function])
                if not (failure := self._failure_of([target, *own])) and (failure := self._failure_of(others)):
                    found.partial.append(_slip_of(offer))
                passed = failure is None
                if failure and (not isinstance(failure, Crashed) or _is_later(failure, unedited)):
                    found.near.append(offer)
            if passed:
                found.patches.setdefault(Location(offer.edit.file, offer.line), offer.edit)
            if len(found.patches) >= MOST_LINES:
                break
        self._edits_left -= (self._reached() or 0) - request.start + 1
        self._steps_left -= self._steps() - steps_before

    def _start_round(self, first: Edit | None) -> tuple[list[Attempt], Attempt, Failure] | None:
        """Run an input that passes, if one does, and one that fails. Random code may do either only sometimes."""
        for target in self._failing if first is None else filter(None, [self._still_failing(first)]):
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
        attempts = chain(self._failing[:1], *self._attempts_for([first.function]))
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

    def _attempts_for(self, functions: list[str]) -> tuple[list[Attempt], list[Attempt]]:
        """Return the first check's inputs, and those of the others in turns. The largest come first, and fail most.

        If another check came sooner, a second bug would make the right edit look like any that fits the first input.
        """
        if (key := frozenset(functions)) not in self._attempts:
            target = self._failing[0][0]
            checks = [outcome.check for outcome in self._outcomes if outcome.check is target or outcome.called & key]
            inputs, later = self._runner.inputs, self._runner.later_cases
            by_check = [
                [(check, case) for case in (*later(check, self._config), *reversed(inputs.usual(check) or []))]
                for check in checks
            ]
            known = [attempt for attempt in self._failing[1:] if attempt[0] in checks]
            others = sorted([*known, *_in_turns(by_check[1:])], key=lambda attempt: attempt[0].patience)
            self._attempts[key] = by_check[0], others
        return self._attempts[key]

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


def _is_later(crash: Crashed, unedited: Failure) -> bool:
    return isinstance(unedited, Crashed) and crash.origin != unedited.origin and crash.line > unedited.line


def _as_offer(reply: object) -> ask.Offer | None:
    try:
        return msgspec.convert(reply, ask.Offer | None)
    except msgspec.ValidationError:
        return None
