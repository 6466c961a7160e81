"""Which edits that fail by themselves are the likeliest first of two."""

from collections.abc import Sequence
from typing import NamedTuple

from autograder.errors import Crashed, Failure, Halted
from autograder.repair.relations import ALL_ZEROS, relation_of
from autograder.repair.search_worker import Attempt, SearchWorker, in_turns
from autograder.running.calling import Unusable
from autograder.sandbox import requests as ask

SAMPLE_SIZE = 10  # of inputs that fail, with half as many that pass
CRASH, RESULT, NUMBERS, PASS = 0.0, 0.25, 0.5, 1.5  # how far an input gets
ONLY_NAMED_EDITS = ask.TryEdits(0, 0, 0, 0)


class Progress(NamedTuple):
    score: float
    mends_many: bool  # at least half of a full sample of failing inputs, and it breaks none that passed


def progress_of(
    offers: list[ask.Offer], failing: list[Attempt], worker: SearchWorker, steps: int
) -> dict[ask.Offer, Progress]:
    """Add up how much further a sample of inputs gets. To be wrong in one simple way on all is progress too."""
    sample, unedited = zip(*_sample(failing, worker), strict=True)
    # Any edit can end a loop, so there only a pass counts.
    stages = [max(_stage(failure), NUMBERS if worker.is_endless else CRASH) for failure in unedited]
    bonus, progress = 0 if _is_simply_wrong(unedited) else PASS, {}
    worker.request(ONLY_NAMED_EDITS)
    for offer in offers:
        try:
            steps_before = worker.steps()
            worker.request(ask.UseEdit(offer.edit))
            failures = [worker.failure_of([attempt]) for attempt in sample]
            steps -= worker.steps() - steps_before
        except Halted as halt:
            if not worker.lose(halt):
                break
            worker.request(ONLY_NAMED_EDITS)
            continue
        gains = [_stage(failure) - stage for failure, stage in zip(failures, stages, strict=True)]
        changed = [old for old, new in zip(unedited, failures, strict=True) if bool(old) != bool(new)]
        mends_many = len(changed) >= SAMPLE_SIZE // 2 and all(changed)
        progress[offer] = Progress(sum(gains) + bonus * _is_simply_wrong(failures), mends_many)
        if steps <= 0:
            break
    return progress


def _sample(failing: list[Attempt], worker: SearchWorker) -> list[tuple[Attempt, Failure | None]]:
    """Return simple inputs of the failed checks, each with what the unedited code does."""
    usual = in_turns([worker.usual_inputs(check) for check, _ in failing])
    attempts = [*failing, *(attempt for attempt in usual if attempt not in failing)]
    worker.request(ask.StartRound(None))
    most = SAMPLE_SIZE if worker.is_endless else 3 * SAMPLE_SIZE
    tried = [(attempt, worker.failure_of([attempt])) for attempt in attempts[:most]]
    failed, passed = [pair for pair in tried if pair[1]], [pair for pair in tried if not pair[1]]
    return [*failed[:SAMPLE_SIZE], *passed[: SAMPLE_SIZE // 2]]


def _stage(failure: Failure | None) -> float:
    if failure is None:
        return PASS
    return CRASH if isinstance(failure, Crashed | Unusable) else NUMBERS if failure.compared else RESULT


def _is_simply_wrong(failures: Sequence[Failure | None]) -> bool:
    comparisons = [failure.compared for failure in failures if failure and failure.compared]
    try:
        return relation_of(comparisons) not in (None, ALL_ZEROS)
    except TypeError, ValueError:  # an author may give anything as `compared`
        return False
