"""The judge's half of the search for a mend: one small edit of the student's code that passes the checks of a part.

The edits are made and run only in a worker. The judge learns the edited lines, and shows only where they are.
"""

import contextlib
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import Any

import msgspec
from hypothesis.errors import HypothesisException

from autograder.assignment.checks import Check
from autograder.errors import Absent, Failure, Halted, Refusal
from autograder.running.inputs import Case
from autograder.running.runner import Outcome
from autograder.running.schedule import Schedule
from autograder.running.trial import Trial
from autograder.sandbox.loading import prepare
from autograder.sandbox.requests import CountLoops, NextEdit, StartSearch
from autograder.sandbox.sessions import BrokenReference, RunConfig

SEARCH_SECONDS = 40  # of CPU. It is only a backstop: the worker's counts end a search long before.
MOST_VERDICTS = 4_000  # as many as an honest worker can ask for
WORKERS = 3  # that edits may bring down before the search gives up
SECOND_SEARCHES = 2
Attempts = list[tuple[Check, Case]]


@dataclass(frozen=True)
class Edit:
    file: str
    function: str
    line: int
    new_lines: tuple[tuple[int, bytes], ...]  # by their numbers


@dataclass(frozen=True)
class Mend:
    edits: tuple[Edit, ...]  # each on a line of its own. Any one will do, and the first is the one that is applied.
    checks: frozenset[str]  # the failed ones that it makes pass


def with_mends(config: RunConfig, mends: list[Mend]) -> RunConfig:
    """The program keeps its digest, and so its fresh inputs."""
    if not mends:
        return config
    program, sources = config.program, []
    for source in program.sources:
        lines = source.data.splitlines()
        for edit in (mend.edits[0] for mend in mends if mend.edits[0].file == source.name):
            for number, text in edit.new_lines:
                lines[number - 1 : number] = [text]
        sources.append(msgspec.structs.replace(source, data=b"\n".join([*lines, b""])))
    try:
        mended = prepare(config.host, tuple(sources), config.limits, config.deadline, compile_only=True)
    except Refusal:
        return config
    return replace(config, program=replace(mended, digest=program.digest, skipped=program.skipped))


def find_mends(
    schedule: Schedule, outcomes: list[Outcome], left_alone: tuple[str, ...], config: RunConfig
) -> list[Mend]:
    """For one part: one mend of all its failures, or two that each mend some, or one that mends some, or none."""
    whole, partial = _search(schedule, outcomes, left_alone, config)
    if whole:
        return [Mend(tuple(whole), frozenset(outcome.check.id for outcome in outcomes if outcome.miss))]
    best: list[Mend] = []
    for edit in partial[:SECOND_SEARCHES]:
        half_mended = with_mends(config, [Mend((edit,), frozenset())])
        again = schedule.run([outcome.check for outcome in outcomes if outcome.miss], half_mended)
        mended = frozenset(name for name, outcome in again.items() if outcome.passed)
        if not mended:
            continue
        left = [again.get(outcome.check.id, outcome) for outcome in outcomes]
        if second := _search(schedule, left, left_alone, half_mended)[0]:
            return [Mend((edit,), mended), Mend(tuple(second), frozenset(again.keys() - mended))]
        # With other failures left unexplained, the edit may only hide one, unless what is left is not written yet.
        if all(isinstance(outcome.miss.failure, Absent) for outcome in left if outcome.miss):
            best = best or [Mend(tuple(partial), mended)]
    return best


def find_one_edit(
    schedule: Schedule, outcomes: list[Outcome], left_alone: tuple[str, ...], config: RunConfig
) -> tuple[Edit, ...]:
    """The edits that each pass every one of the checks, which may be of several parts."""
    return tuple(_search(schedule, outcomes, left_alone, config)[0])


def _search(
    schedule: Schedule, outcomes: list[Outcome], left_alone: tuple[str, ...], config: RunConfig
) -> tuple[list[Edit], list[Edit]]:
    """The edits that pass every check, and those that pass the first failed one and all that passed before."""
    failed = [outcome for outcome in outcomes if outcome.miss]
    first = next((outcome for outcome in failed if outcome.miss and not isinstance(outcome.miss.failure, Absent)), None)
    if first is None or first.miss is None or schedule.runner.inputs.usual(first.check) is None:
        return [], []
    check, others = first.check, [outcome for outcome in failed if outcome is not first]
    required = [
        (check, first.miss.case),
        *_attempts(schedule, [first, *(each for each in outcomes if each.passed)], config),
    ]
    rest = [(each.check, each.miss.case) for each in others if each.miss] + _attempts(schedule, others, config)
    passed = [outcome.check for outcome in outcomes if outcome.passed and outcome.check.strategies]
    simplest = [(each, case) for each in passed for case in (schedule.runner.inputs.usual(each) or [])[:1]]
    given = frozenset(b"".join(line.split()) for line in schedule.assignment.blank.encode().splitlines())
    functions = schedule.assignment.parts[check.part].functions
    most_patient = max((outcome.check for outcome in outcomes), key=lambda each: each.patience)
    config = config.with_limits(check_seconds=SEARCH_SECONDS, output_chars=0)
    whole: dict[tuple[str, int], Edit] = {}
    partial: dict[tuple[str, int], Edit] = {}
    start = 0
    for _ in range(WORKERS):
        with schedule.runner.trial(most_patient, config) as trial:
            try:
                begin = StartSearch(functions, left_alone, given, start)
                screen = _cheapest(trial, begin, simplest)
                trial.student.request(begin)
                _passes(trial, screen)
                trial.student.request(CountLoops())
                was_mend = _passes(trial, required[:1])
                if was_mend:  # it fails only sometimes
                    break
                for _ in range(MOST_VERDICTS):
                    if not (found := _as_edit(trial.student.request(NextEdit(was_mend)))):
                        break
                    edit, behaves_as_a_mend = found
                    was_mend = behaves_as_a_mend and bool(whole)  # the worker's word can add a line, and no more
                    if not was_mend and _passes(trial, screen + required):
                        was_mend = _passes(trial, rest)
                        partial.setdefault((edit.file, edit.line), edit)
                    if was_mend:
                        whole.setdefault((edit.file, edit.line), edit)
                break
            except Failure:
                reached = trial.student.connection.reached if trial.student.connection else None
                if reached is None or whole:
                    break
                start = max(reached, start) + 1
    return list(whole.values()), list(partial.values())


def _cheapest(trial: Trial, begin: StartSearch, attempts: Attempts) -> Attempts:
    """The one that loops least, if the code loops at all. Tried first, it cuts short the edits that never finish."""
    loops = []
    for attempt in attempts:
        trial.student.request(begin)
        _passes(trial, [attempt])
        count = trial.student.request(CountLoops())
        loops.append(count if isinstance(count, int) else 0)
    return [attempts[loops.index(min(loops))]] if any(loops) else []


def _attempts(schedule: Schedule, outcomes: list[Outcome], config: RunConfig) -> Attempts:
    """The checks take turns, each with its examples and largest inputs first, so that a wrong edit fails soon.

    Checks whose calls have real work to do come last.
    """
    runner, by_check = schedule.runner, []
    for check in (outcome.check for outcome in outcomes):
        cases = [*runner.later_cases(check, config), *reversed(runner.inputs.usual(check) or [])]
        by_check.append([(check, case) for case in cases])
    attempts = [attempt for attempt in chain.from_iterable(zip_longest(*by_check)) if attempt]
    return sorted(attempts, key=lambda attempt: attempt[0].patience)


def _passes(trial: Trial, attempts: Attempts) -> bool:
    """Raises Halted if the worker is lost."""
    for check, case in attempts:
        with contextlib.suppress(HypothesisException):  # the check rejects this input
            try:
                failure = trial.attempt(case, check)
            except BrokenReference:  # it was given what the edit returned
                return False
            if isinstance(failure, Halted):
                raise failure
            if failure:
                return False
    return True


def _as_edit(reply: Any) -> tuple[Edit, bool] | None:
    """And whether it gave the same replies as an edit that has passed."""
    match reply:
        case (str(file), str(function), int(line), list(lines), bool(is_known)) if line > 0:
            if all(isinstance(text, bytes) for text in lines):
                return Edit(file, function, line, tuple(enumerate(lines, line))), is_known
    return None
