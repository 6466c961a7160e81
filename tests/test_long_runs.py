"""How the `workers` fixture shares out a long check's time."""

import threading

import pytest

from autograder.assignment.rubric import Limits
from autograder.sandbox.clock import CLOCK
from autograder.sandbox.program import Program
from autograder.sandbox.sessions import RunConfig, WorkerPool


def configs_of_two_runs(deadline, **options):
    config = RunConfig(None, Program(()), Limits(learning_seconds=80), deadline)
    return WorkerPool(config, threading.Semaphore()).map(lambda student, _: student.__worker__.config, "ab", **options)


@pytest.mark.parametrize(("options", "seconds", "wall"), [({}, 40, 1000), ({"share": 0.25}, 10, 250)])
def test_a_share_holds_for_the_limit_and_for_the_deadline(options, seconds, wall):
    start = CLOCK.now()
    first, second = configs_of_two_runs(start + 1000, **options)
    assert first.limits.check_seconds == second.limits.check_seconds == seconds
    assert first.deadline - start == pytest.approx(wall, abs=30)


@pytest.mark.parametrize("share", [0, -1, 90, float("nan")])
def test_what_is_no_share_is_refused(share):
    with pytest.raises(ValueError, match="at most 1"):
        configs_of_two_runs(float("inf"), share=share)
