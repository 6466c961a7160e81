"""Which checks are run on an upload, and in what order."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from autograder.assignment.checks import Check
from autograder.assignment.definition import LoadedAssignment, with_bases
from autograder.errors import Absent, Halted
from autograder.running.outcomes import Case, Counterexample, Outcome, Outcomes, failures
from autograder.running.runner import Runner
from autograder.running.trial import Progress
from autograder.sandbox.sessions import RunConfig

# Shares of a call's limit: for a first try, and for a function that has already used a whole limit.
SLIVER, AFTER_A_HANG = 0.01, 0.1


@dataclass
class Schedule:
    assignment: LoadedAssignment
    runner: Runner
    concurrency: int
    progress: Progress
    # Functions, each with the edits that were in force.
    _endless: set[tuple[object, str]] = field(default_factory=set)
    _returned: set[tuple[object, str]] = field(default_factory=set)

    def run_phase(self, checks: list[Check], selected: list[Check], config: RunConfig, earlier: Outcomes) -> Outcomes:
        """Run the selected checks, and the others that their scores depend on."""
        prerequisites = tuple(prefix for check in selected for prefix in check.needs)
        wanted = [check for check in checks if check in selected or check.id.startswith(prerequisites)]
        found = self.run([check for check in wanted if not check.is_long], config)
        # Long checks come last, so that they can't use up the quick ones' time.
        long = [check for check in wanted if check.is_long]
        found |= {check.id: unmet for check in long if (unmet := _unmet_prerequisite(check, earlier | found))}
        found |= self.run([check for check in long if check.id not in found], config)
        # A selection scores as it would in a whole run, so the rest of a failed part and what it builds on are run too.
        failed = [outcome.check for outcome in failures(found).values()]
        needed = {part for check in failed for part in with_bases(self.assignment.parts, check.direct_parts)}
        further = [check for check in checks if check.part in needed and check.id not in found and not check.is_long]
        found |= self.run(further, config)
        return {check.id: found[check.id] for check in checks if check.id in found}

    def run(self, checks: list[Check], config: RunConfig) -> Outcomes:
        """Every quick check first gets a sliver of its limit, and then the whole of it only if that can matter."""
        outcomes = self._run_all(checks, config)
        for outcome in outcomes.values():
            # A stack from inside C names a method without its class.
            names = {*outcome.returned, *(name.rpartition(".")[2] for name in outcome.returned)}
            self._returned |= {(config.program.edits, name) for name in names}
        for name, outcome in outcomes.items():
            function = config.program.edits, outcome.stuck_in
            if function[1] and not outcome.check.is_long and function not in self._endless - self._returned:
                share = AFTER_A_HANG if function in self._endless else 1
                outcomes[name] = self._run_one(outcome.check, replace(config, reusing=False, call_share=share))
                (self._endless if outcomes[name].stuck_in == function[1] else self._returned).add(function)
        return outcomes

    def never_returns(self, function: str) -> bool:
        """Whether it has used a whole limit, and has not been seen to return."""
        return function in {name for _, name in self._endless - self._returned}

    def call_share(self, function: str) -> float:
        """Return the share of a call's limit that is still worth waiting for."""
        has_hung = function in {name for _, name in self._endless}
        return SLIVER if self.never_returns(function) else AFTER_A_HANG if has_hung else 1

    def _run_one(self, check: Check, config: RunConfig) -> Outcome:
        self.progress(check.id)
        return self.runner.run(check, config, lambda text: self.progress(f"{check.id}: {text}"))

    def _run_all(self, checks: list[Check], config: RunConfig) -> Outcomes:
        def run_one(check: Check) -> Outcome:
            return self._run_one(check, config if check.is_long else replace(config, call_share=SLIVER))

        # Such a check has a worker of its own beside those of `workers`, so it runs alone.
        is_crowded = any(check.is_long and "student" in check.fixtures for check in checks)
        concurrency = 1 if is_crowded else min(self.concurrency, len(checks))
        is_serial = concurrency <= 1 or not self.assignment.concurrent
        outcomes = map(run_one, checks) if is_serial else side_by_side(run_one, checks, concurrency)
        return {outcome.check.id: outcome for outcome in outcomes}


def side_by_side[T, R](work: Callable[[T], R], items: Iterable[T], concurrency: int) -> list[R]:
    pool = ThreadPoolExecutor(concurrency)
    try:
        return list(pool.map(work, items))
    except Exception:
        pool.shutdown(cancel_futures=True)  # so that nothing is still running when the upload is tried again
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _unmet_prerequisite(check: Check, outcomes: Outcomes) -> Outcome | None:
    """Return the outcome of a check that needs what the student's own code has not shown."""
    for prefix in check.needs:
        tried = [outcome for name, outcome in outcomes.items() if name.startswith(prefix)]
        if not tried or any(outcome.passed for outcome in tried):
            continue
        first = tried[0]
        if not first.counterexample:
            return Outcome(check=check, is_grader_error=True)
        failure = first.counterexample.failure
        advice = failure.message if isinstance(failure, Absent | Halted) else ""
        reason = Absent(f"Not run, because it needs your code to pass {first.check.id} unaided. {advice}".strip())
        return Outcome(
            check=check, counterexample=Counterexample(reason, Case(0, {}, 0)), unmet_prerequisite=first.check.id
        )
    return None
