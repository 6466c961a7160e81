"""Grading many uploads on all cores. Each job starts its libraries once, and grades one upload at a time."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.assignment import Assignment
from autograder.errors import CannotGrade
from autograder.intake import Upload
from autograder.judge.hosts import open_host, usable_cores
from autograder.results import Grade
from autograder.rubric import Rubric

if TYPE_CHECKING:
    from autograder.judge.grader import Grader

_grader: "Grader | None" = None  # this job's


@dataclass(frozen=True)
class Job:
    assignment: Assignment
    rubric: Rubric
    confined: bool = False
    secrets: tuple[Path, ...] = ()


def grade_all[Key](
    job: Job, tasks: Iterable[tuple[Key, Upload, Sequence[str]]], jobs: int | None = None
) -> Iterator[tuple[Key, Grade]]:
    """Tasks are (key, upload, prefixes of the checks to run), and are taken only as they are needed."""
    jobs, waiting = jobs or usable_cores(), iter(tasks)
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _follow_parent)
    running: dict[Future[Grade], Key] = {}
    try:
        while True:
            for key, upload, only in islice(waiting, jobs + 1 - len(running)):
                running[pool.submit(_grade, job, upload, only)] = key
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    except BrokenProcessPool:
        raise CannotGrade("A grading process was killed. Run the command again to carry on.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A job ends with the command, however that ends."""
    parent: Any = multiprocessing.parent_process()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=lambda: (parent.join(), os._exit(1)), daemon=True).start()


def _grade(job: Job, upload: Upload, only: Sequence[str]) -> Grade:
    global _grader
    if _grader is None:
        host = open_host(job.assignment, confined=job.confined, secrets=job.secrets)
        from autograder.judge.grader import Grader

        _grader = Grader(job.assignment, job.rubric, host, lanes=1)
    try:
        return _grader.grade(upload, only)
    except Exception:
        traceback.print_exc()
        faults = [check.result("fault", "The grader itself went wrong.") for check in _grader.checks]
        _grader.host.close()
        _grader = None  # the next upload gets a new one
        return Grade(assignment=job.assignment.name, checks=faults)
