"""The worker in which a search tries its edits. One that an edit ends is replaced, a limited number of times."""

import contextlib
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Self

from hypothesis.errors import HypothesisException

from autograder.assignment.checks import Check
from autograder.errors import Failure, Halted, OutOfTime
from autograder.running.calling import Unusable
from autograder.running.outcomes import Case, Outcome
from autograder.running.runner import Runner
from autograder.running.trial import Trial
from autograder.sandbox import requests as ask
from autograder.sandbox.remembering import BrokenReference
from autograder.sandbox.sessions import RunConfig

MOST_LOST_WORKERS, MOST_HANGS = 12, 3  # an edit that hangs inside a library costs seconds, and other losses don't
SEARCH_SECONDS = 40  # only a backstop
SMALL_CALL, LARGE_CALL = 25_000, 250_000  # steps
SLOWNESS = 20  # how many times the solution's steps a right edit may need
Attempt = tuple[Check, Case]


class SearchWorker:
    def __init__(self, runner: Runner, config: RunConfig, opening: ask.OpenSearch, checks: list[Check]) -> None:
        self._runner, self._opening = runner, opening
        self.is_endless = opening.is_endless
        config = config.with_limits(check_seconds=SEARCH_SECONDS, output_chars=0)
        self._config = replace(config, program=replace(config.program, is_edited=True), reusing=False)
        self._most_patient = max(checks, key=lambda check: check.patience)
        self._cleanup = contextlib.ExitStack()
        self._trial: Trial | None = None
        self._losses: list[Halted] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def usual_inputs(self, check: Check) -> list[Attempt]:
        """The simplest come first. A check that draws while it runs has none."""
        return [(check, case) for case in self._runner.inputs.usual(check) or []]

    def all_inputs(self, check: Check) -> list[Attempt]:
        """Its examples and its largest inputs come first, so that a wrong edit fails soon."""
        later = [(check, case) for case in self._runner.later_cases(check, self._config)]
        return later + self.usual_inputs(check)[::-1]

    def failure_of(self, attempts: list[Attempt]) -> Failure | None:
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

    def request(self, request: ask.Request) -> object:
        return self._open_trial().student.request(request)

    def steps(self) -> int:
        return _steps_of(self._open_trial())

    def reached(self) -> int | None:
        """Return the number of the last edit that it began."""
        connection = self._trial.student.connection if self._trial else None
        return connection.reached if connection else None

    def lose(self, halt: Halted) -> bool:
        """Return whether to go on. The next request then starts a new worker."""
        self._cleanup.close()
        self._trial = None
        self._losses.append(halt)
        return not self.is_spent

    @property
    def is_spent(self) -> bool:
        hangs = sum(bool(loss.stuck_in) or isinstance(loss, OutOfTime) for loss in self._losses)
        return len(self._losses) >= MOST_LOST_WORKERS or hangs >= MOST_HANGS

    def _open_trial(self) -> Trial:
        if self._trial is None:
            self._trial = self._cleanup.enter_context(self._runner.trial(self._most_patient, self._config))
            self._trial.student.request(self._opening)
        return self._trial


def least_steps(runner: Runner, config: RunConfig, outcomes: list[Outcome]) -> int:
    """Many edits never end. Where the solution needs few steps for the failing inputs, they are cut short sooner."""
    if config.reference is None:
        return LARGE_CALL
    steps = SMALL_CALL
    for outcome in outcomes:
        if outcome.counterexample and steps < LARGE_CALL:
            try:
                with runner.trial(outcome.check, config.for_reference()) as trial:
                    before, failure = _steps_of(trial), trial.attempt(outcome.counterexample.case)
                    steps += LARGE_CALL if failure else SLOWNESS * (_steps_of(trial) - before)
            except HypothesisException, Failure:  # the check draws while it runs, or the time is up
                return LARGE_CALL
    return min(steps, LARGE_CALL)


def _steps_of(trial: Trial) -> int:
    steps = trial.student.request(ask.CountSteps())
    return steps if isinstance(steps, int) else 0


def in_turns(lists: list[list[Attempt]]) -> list[Attempt]:
    return [attempt for attempt in chain.from_iterable(zip_longest(*lists)) if attempt]
