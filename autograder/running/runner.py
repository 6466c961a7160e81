"""Running one check on one program, and recording what happened."""

import threading
import traceback
from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from hypothesis.errors import Flaky, InvalidArgument, Unsatisfiable, UnsatisfiedAssumption

from autograder.assignment.checks import Arguments, Check
from autograder.assignment.rubric import Rubric
from autograder.errors import Absent, CannotGrade, Failure, Halted, HostTrouble
from autograder.memory import Memory
from autograder.running.ahead import sent_ahead
from autograder.running.calling import Unusable
from autograder.running.inputs import Inputs, explore, seed_of
from autograder.running.outcomes import Case, Counterexample, Outcome
from autograder.running.surroundings import Stage
from autograder.running.trial import Progress, Trial
from autograder.sandbox.remembering import Replies
from autograder.sandbox.sessions import RunConfig

SHRINK_CALLS = 120  # a count, not a time, so that the same file always gets the same report
MOST_WORKERS = 6  # for the rows of one check. Once so many have hung or died, the rest count as failed.


class _Stop(BaseException):
    """Passes through Hypothesis, which would shrink an Exception."""


class Runner:
    def __init__(
        self, rubric: Rubric, concurrency: int, stage: Stage | None = None, memory: Memory | None = None
    ) -> None:
        self.memory = memory or Memory()
        self.inputs = Inputs(rubric, self.memory)
        self._replies = self.memory.shelf("replies", Replies)  # the solution's, by the check
        self._requests = self.memory.shelf("requests", list[bytes])  # by the check and the row
        self._rubric, self._stage = rubric, stage
        self._on_reference: dict[str, Outcome] = {}  # by the check
        self._slots = threading.Semaphore(concurrency)

    def run(self, check: Check, config: RunConfig, progress: Progress = lambda text: None) -> Outcome:
        try:
            outcome = self._run_rows(check, config, progress)
            if outcome.counterexample and outcome.used_old_worker and not _is_certain(outcome.counterexample.failure):
                outcome = self._run_rows(check, replace(config, reusing=False), progress)  # it may have been left dirty
            if outcome.counterexample and isinstance(outcome.counterexample.failure, Unusable):
                self._expect_reference_passes(check, config)
            if outcome.mixed_operations and config.reference and not config.program.trusted:
                outcome = self._unless_self_judged(outcome, config)
        except CannotGrade, HostTrouble:
            raise
        except Exception:
            traceback.print_exc()  # for staff; on Gradescope students don't see it
            return Outcome(check=check, is_grader_error=True)
        return outcome

    def smallest(self, trial: Trial, found: Counterexample) -> Counterexample:
        """Return the counterexample that Hypothesis shrinks this one to."""
        if not found.case.can_shrink:
            return found
        return self._explore(trial, found.case.row, found.case.seed)[0] or found

    def trial(self, check: Check, config: RunConfig, progress: Progress = lambda text: None) -> Trial:
        config = config.with_limits(call_seconds=config.limits.call_seconds * check.patience)
        seeded = replace(config, seed=seed_of(check, self._rubric))
        # A check's patches and files are not part of its requests, so with those the solution is always asked.
        is_remembered = "reference" in check.fixtures and self._stage is None
        replies = self._replies.get(check.id, dict) if is_remembered else None
        return Trial(check, self._rubric, seeded, self._stage, self._slots, progress, replies)

    def later_cases(self, check: Check, config: RunConfig) -> list[Case]:
        """Those that follow the usual ones. Hypothesis doesn't shrink an explicit example, so they come last."""
        if check.hidden or check.is_long or config.reference is None:
            return self.inputs.examples(check)
        return self.inputs.examples(check) + self.inputs.fresh(check, config.digest)

    def _run_rows(self, check: Check, config: RunConfig, progress: Progress) -> Outcome:
        """Each row of `parametrize` earns its share. One that stops its worker leaves the rest a new one."""
        rows, trials, tried = deque(range(len(check.parameters))), list[Trial](), 0
        found: list[Counterexample] = []
        usual = self.inputs.usual(check)
        later = self.later_cases(check, config)
        while rows and len(trials) < MOST_WORKERS:
            with self.trial(check, config, progress) as trial:
                trials.append(trial)
                while rows:
                    counterexample, count = self._run_row(trial, rows.popleft(), usual, later)
                    tried += count
                    found += filter(None, [counterexample])
                    if counterexample and isinstance(counterexample.failure, Halted):
                        break
        if any(trial.reference and trial.reference.has_learned for trial in trials):
            self._replies.put(check.id, self._replies.known[check.id])
        lost = len(rows) + sum(1 - _credit(counterexample.failure) for counterexample in found)
        connections = [trial.student.connection for trial in trials if trial.student.connection]
        halts = [connection.fatal for connection in connections if isinstance(connection.fatal, Halted)]
        return Outcome(
            check=check,
            earned=1 - lost / len(check.parameters),
            counterexample=found[0] if found else None,
            cases=tried,
            stuck_in=next((halt.stuck_in for halt in halts if halt.stuck_in), ""),
            notes=tuple(dict.fromkeys(note for trial in trials for note in trial.report.notes)),
            image=trials[-1].report.image,
            leaderboard_value=trials[-1].leaderboard_value,
            called=frozenset().union(*(connection.called for connection in connections)),
            returned=frozenset().union(*(connection.returned for connection in connections)),
            mixed_operations=frozenset().union(*(connection.mixed_operations for connection in connections)),
            used_old_worker=any(connection.process.is_used for connection in connections),
            answered=frozenset().union(*(trial.answered for trial in trials)),
            questions=frozenset().union(*(connection.questions for connection in connections)),
            results=frozenset().union(*(connection.results for connection in connections)),
        )

    def _run_row(
        self, trial: Trial, row: int, usual: list[Case] | None, later: list[Case]
    ) -> tuple[Counterexample | None, int]:
        size = len(usual or []) // len(trial.check.parameters)
        cases, config = (usual or [])[row * size : (row + 1) * size], trial.student.config
        is_plain = config.reusing and not config.stand_ins and self._stage is None
        ahead = sent_ahead(cases, trial.student, self._requests, f"{trial.check.id} {row}")
        found, tried = replay(trial, ahead if is_plain else cases)
        # Hypothesis must run the check itself if that draws from it, or rejects inputs and so needs more.
        if usual is None or (found is None and tried < size):
            found, tried = self._explore(trial, row, seed_of(trial.check, self._rubric))
        if found:
            return found, tried
        found, more = replay(trial, (case for case in later if case.row == row))
        return found, tried + more

    def _explore(self, trial: Trial, row: int, rng_seed: int) -> tuple[Counterexample | None, int]:
        """Under Hypothesis, shrinking a failure. Also returns how many inputs came before it."""
        found: list[Counterexample] = []
        tried = shrinks = 0

        def test(drawn: Arguments) -> None:
            nonlocal tried, shrinks
            shrinks += bool(found)
            if shrinks > SHRINK_CALLS:
                raise _Stop
            try:
                failure = trial.attempt(case := Case(row, drawn, rng_seed, is_live=True))
            except (HostTrouble, CannotGrade) as trouble:
                raise _Stop from trouble
            tried += not found
            if failure is None:
                return
            must_stop = isinstance(failure, Halted | Absent)
            if not (must_stop and found):
                found.append(Counterexample(failure, case, trial.printed, is_smallest=not must_stop))
            raise _Stop if must_stop else AssertionError  # from one place, so that Hypothesis sees one bug

        try:
            explore(trial.check, seed_of(trial.check, self._rubric), test)
        except Unsatisfiable as error:
            failure = Unusable("No input gave a result that this check could use.")
            failure.__cause__ = error
            return Counterexample(failure, Case(row, {}, rng_seed)), tried
        except (_Stop, AssertionError, Flaky) as stop:  # random student code may fail once and then pass
            if isinstance(stop.__cause__, HostTrouble | CannotGrade):
                raise stop.__cause__ from None
            if not found:
                raise
        return (found[-1] if found else None), tried

    def _unless_self_judged(self, outcome: Outcome, config: RunConfig) -> Outcome:
        """An object could claim to equal anything. So it is compared with plain data only where the solution's is."""
        if self._of_reference(outcome.check, config).mixed_operations:
            return outcome
        failure = Failure(
            "Your code returned an object of its own, where a plain value such as a number or a list is due."
        )
        return replace(
            outcome, earned=0.0, counterexample=outcome.counterexample or Counterexample(failure, Case(0, {}, 0))
        )

    def _expect_reference_passes(self, check: Check, config: RunConfig) -> None:
        """Otherwise the check is broken. A kit has no reference, but `build` has proved its checks."""
        again = self._of_reference(check, config).counterexample if config.reference else None
        if again and isinstance(again.failure, Unusable):
            raise RuntimeError(f"the check {check.id} is broken: {again.failure.message}") from again.failure.__cause__

    def _of_reference(self, check: Check, config: RunConfig) -> Outcome:
        """A check without generated inputs goes the same way every time."""
        if check.strategies or check.id not in self._on_reference:
            as_reference = replace(config.for_reference(), deadline=float("inf"))
            self._on_reference[check.id] = self._run_rows(check, as_reference, lambda text: None)
        return self._on_reference[check.id]


def _is_certain(failure: Failure) -> bool:
    """Whether it is the code's own doing in any worker: a blank, or a loop that used up its count of steps."""
    return isinstance(failure, Absent) or (isinstance(failure, Halted) and bool(failure.stuck_in))


def _credit(failure: Failure) -> float:
    return min(failure.credit, 1.0) if failure.credit > 0 else 0.0


def replay(trial: Trial, cases: Iterable[Case]) -> tuple[Counterexample | None, int]:
    """Return the first counterexample, and how many inputs the check accepted."""
    tried = 0
    for case in cases:
        try:
            failure = trial.attempt(case)
        except UnsatisfiedAssumption, InvalidArgument:  # the second is from `note` and its like
            continue
        tried += 1
        if failure:
            return Counterexample(failure, case, trial.printed), tried
    return None, tried
