"""Running one check on one program, and recording what happened."""

import threading
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, replace

from hypothesis.errors import Flaky, InvalidArgument, Unsatisfiable, UnsatisfiedAssumption

from autograder.assignment.checks import Arguments, Check
from autograder.assignment.rubric import Rubric
from autograder.errors import Absent, CannotGrade, Failure, Halted, HostTrouble
from autograder.running.inputs import Case, Inputs, explore, seed_of
from autograder.running.trial import Progress, Trial, Unusable
from autograder.sandbox.sessions import RunConfig

SHRINK_CALLS = 120  # a count, not a time, so that the same file always gets the same report


@dataclass(frozen=True)
class Miss:
    failure: Failure
    case: Case
    printed: str = ""
    is_smallest: bool = False


@dataclass(frozen=True)
class Outcome:
    check: Check
    miss: Miss | None = None
    is_fault: bool = False  # of the grader's own
    cases: int = 0
    notes: tuple[str, ...] = ()
    image: bytes | None = None
    leaderboard_value: float | None = None
    stand_ins: tuple[str, ...] = ()  # that were offered
    answered: tuple[str, ...] = ()  # those of them that student code called
    barred_by: str = ""  # the check that it needs, if it was not run

    @property
    def passed(self) -> bool:
        return self.miss is None and not self.is_fault


class _Stop(BaseException):
    """Passes through Hypothesis, which would shrink an Exception."""


class Runner:
    def __init__(self, rubric: Rubric, concurrency: int) -> None:
        self.inputs = Inputs(rubric)
        self._rubric = rubric
        self._slots = threading.Semaphore(concurrency)

    def run(self, check: Check, config: RunConfig, progress: Progress) -> Outcome:
        try:
            with self.trial(check, config, progress) as trial:
                miss, cases = self._first_miss(trial, config)
            if miss and isinstance(miss.failure, Unusable):
                self._expect_reference_passes(check, config, miss)
        except (CannotGrade, HostTrouble):
            raise
        except Exception:
            traceback.print_exc()  # for staff; on Gradescope students don't see it
            return Outcome(check, is_fault=True)
        notes, answered = tuple(dict.fromkeys(trial.report.notes)), tuple(sorted(trial.student.answered))
        image, value = trial.report.image, trial.leaderboard_value
        return Outcome(check, miss, False, cases, notes, image, value, tuple(config.stand_ins), answered)

    def smallest(self, trial: Trial, miss: Miss) -> Miss:
        """The miss that Hypothesis shrinks this one to."""
        if not miss.case.can_shrink:
            return miss
        row = {name: miss.case.arguments[name] for name in trial.check.parameters[0]}
        return self._explore(trial, row, miss.case.seed)[0] or miss

    def trial(self, check: Check, config: RunConfig, progress: Progress = lambda text: None) -> Trial:
        config = config.with_limits(call_seconds=config.limits.call_seconds * check.patience)
        seeded = replace(config, seed=seed_of(check, self._rubric))
        return Trial(check, self._rubric, seeded, self._slots, progress)

    def later_cases(self, check: Check, config: RunConfig) -> list[Case]:
        """Those that follow the usual ones. Hypothesis doesn't shrink an explicit example, so they come last."""
        if check.hidden or check.is_long or config.reference is None:
            return self.inputs.examples(check)
        return self.inputs.examples(check) + self.inputs.fresh(check, config.program.digest)

    def _first_miss(self, trial: Trial, config: RunConfig) -> tuple[Miss | None, int]:
        check, usual = trial.check, self.inputs.usual(trial.check)
        miss, tried = replay(trial, usual or [])
        # Hypothesis must run the check itself if that draws from it, or rejects inputs and so needs more.
        if usual is None or (miss is None and tried < len(usual)):
            tried = 0
            for row in check.parameters:
                miss, count = self._explore(trial, row, seed_of(check, self._rubric))
                tried += count
                if miss:
                    break
        if miss:
            return miss, tried
        miss, later = replay(trial, self.later_cases(check, config))
        return miss, tried + later

    def _explore(self, trial: Trial, row: Arguments, rng_seed: int) -> tuple[Miss | None, int]:
        """Under Hypothesis, shrinking a failure. Also returns how many inputs came before it."""
        misses: list[Miss] = []
        tried = shrinks = 0

        def test(drawn: Arguments) -> None:
            nonlocal tried, shrinks
            shrinks += bool(misses)
            if shrinks > SHRINK_CALLS:
                raise _Stop
            try:
                failure = trial.attempt(case := Case(row | drawn, rng_seed))
            except (HostTrouble, CannotGrade) as trouble:
                raise _Stop from trouble
            tried += not misses
            if failure is None:
                return
            must_stop = isinstance(failure, Halted | Absent)
            if not (must_stop and misses):
                misses.append(Miss(failure, case, trial.printed, is_smallest=not must_stop))
            raise _Stop if must_stop else AssertionError  # from one place, so that Hypothesis sees one bug

        try:
            explore(trial.check, seed_of(trial.check, self._rubric), test)
        except Unsatisfiable as error:
            failure = Unusable("No input gave a result that this check could use.")
            failure.__cause__ = error
            return Miss(failure, Case(row, rng_seed)), tried
        except (_Stop, AssertionError, Flaky) as stop:  # random student code may fail once and then pass
            if isinstance(stop.__cause__, HostTrouble | CannotGrade):
                raise stop.__cause__ from None
            if not misses:
                raise
        return (misses[-1] if misses else None), tried

    def _expect_reference_passes(self, check: Check, config: RunConfig, miss: Miss) -> None:
        """Otherwise the check is broken. A kit has no reference, but `build` has proved its checks."""
        if config.reference is not None:
            with self.trial(check, replace(config.for_reference(), deadline=float("inf"))) as trial:
                if self._first_miss(trial, config)[0]:
                    raise RuntimeError(f"the check {check.id} is broken") from miss.failure.__cause__


def replay(trial: Trial, cases: Iterable[Case]) -> tuple[Miss | None, int]:
    """The first miss, and how many inputs the check accepted."""
    tried = 0
    for case in cases:
        try:
            failure = trial.attempt(case)
        except (UnsatisfiedAssumption, InvalidArgument):  # the second is from `note` and its like
            continue
        tried += 1
        if failure:
            return Miss(failure, case, trial.printed), tried
    return None, tried
