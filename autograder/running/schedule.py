"""Which checks are run on an upload, in what order, and which are tried again with the reference's answers."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from autograder.assignment.checks import Check, stand_ins
from autograder.assignment.definition import LoadedAssignment
from autograder.errors import Absent, Halted
from autograder.running.inputs import Case
from autograder.running.runner import Miss, Outcome, Runner
from autograder.running.trial import Progress
from autograder.sandbox.sessions import RunConfig

Outcomes = dict[str, Outcome]  # by the check's name


@dataclass(frozen=True)
class Schedule:
    assignment: LoadedAssignment
    runner: Runner
    concurrency: int
    progress: Progress

    def run_phase(self, checks: list[Check], selected: list[Check], config: RunConfig, earlier: Outcomes) -> Outcomes:
        """The outcomes that count, for the selected checks and for others that their scores depend on."""
        evidence = tuple(prefix for check in selected for prefix in check.needs)
        wanted = [check for check in checks if check in selected or check.id.startswith(evidence)]
        own = self.run([check for check in wanted if not check.is_long], config)
        # Long checks come last, so that they can't use up the quick ones' time.
        long = [check for check in wanted if check.is_long]
        own |= {check.id: barred for check in long if (barred := _without_evidence(check, earlier | own))}
        own |= self.run([check for check in long if check.id not in own], config)
        # A selection scores as it would in a whole run, so the rest of a failed part and what it builds on are run too.
        needed = {part for outcome in own.values() if outcome.miss for part in self.parts_under(outcome.check)}
        further = [check for check in checks if check.part in needed and check.id not in own and not check.is_long]
        own |= self.run(further, config)
        return self._with_bugs_charged_once(own, config, earlier) if config.reference else own

    def parts_under(self, check: Check) -> set[str]:
        """Its own part, those that it needs, and those that they build on."""
        direct = {check.part, *(prefix.split("-")[0] for prefix in check.needs)}
        return direct | {base for part in direct for base in self.assignment.parts[part].builds_on}

    def run(self, checks: list[Check], config: RunConfig) -> Outcomes:
        def run_one(check: Check) -> Outcome:
            self.progress(check.id)
            return self.runner.run(check, config, lambda text: self.progress(f"{check.id}: {text}"))

        # Such a check has a worker of its own beside those of `workers`, so it runs alone.
        is_crowded = any(check.is_long and "student" in check.fixtures for check in checks)
        return {
            outcome.check.id: outcome
            for outcome in side_by_side(run_one, checks, 1 if is_crowded else self.concurrency)
        }

    def _with_bugs_charged_once(self, own: Outcomes, config: RunConfig, earlier: Outcomes) -> Outcomes:
        """Each part's failed checks are tried again, with the failed parts that it builds on answered for."""
        parts, counted = self.assignment.parts, dict(own)
        for name, part in parts.items():
            failed = [outcome.check for outcome in counted.values() if outcome.miss and outcome.check.part == name]
            bases = [base for base in part.builds_on if base in failed_parts(earlier | counted)]
            if not failed or not bases or part.own_code_only:
                continue
            functions = {function for base in bases for function in parts[base].functions}
            offered = {function: each for function, each in stand_ins(self.assignment).items() if function in functions}
            for check, retry in self.run(failed, replace(config, stand_ins=offered)).items():
                # If the retry passed without using a stand-in, that was luck, and the first result stands.
                if retry.answered or not retry.passed:
                    counted[check] = retry
        return counted


def failed_parts(outcomes: Outcomes) -> set[str]:
    return {outcome.check.part for outcome in outcomes.values() if outcome.miss}


def side_by_side[T, R](work: Callable[[T], R], items: Iterable[T], concurrency: int) -> list[R]:
    pool = ThreadPoolExecutor(concurrency)
    try:
        return list(pool.map(work, items))
    except Exception:
        pool.shutdown(cancel_futures=True)  # so that nothing is still running when the upload is tried again
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _without_evidence(check: Check, outcomes: Outcomes) -> Outcome | None:
    """The outcome of a check that needs what the student's own code has not shown."""
    for prefix in check.needs:
        tried = [outcome for name, outcome in outcomes.items() if name.startswith(prefix)]
        if any(outcome.passed for outcome in tried):
            continue
        if not tried or not tried[0].miss:
            return Outcome(check, is_fault=True) if tried else None
        failure = tried[0].miss.failure
        advice = failure.message if isinstance(failure, Absent | Halted) else ""
        reason = Absent(f"Not run, because it needs your code to pass {tried[0].check.id} unaided. {advice}".strip())
        return Outcome(check, Miss(reason, Case({}, 0)), barred_by=tried[0].check.id)
    return None
