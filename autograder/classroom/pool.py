"""Grading many uploads on all cores. Each job starts its libraries once, and grades one upload at a time."""

import gc
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from rich.progress import track

from autograder.assignment.course import Course
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.importing import FOLDERS
from autograder.assignment.rubric import Rubric
from autograder.errors import CannotGrade
from autograder.memory import Memory
from autograder.reports.terminal import open_console
from autograder.results import Grade
from autograder.sandbox.hosts import open_host, usable_cores
from autograder.submission.upload import Upload
lazy from autograder.grader import Grader

_grader: Grader | None = None  # this job's


@dataclass(frozen=True)
class Task:
    upload: Upload
    only: Sequence[str] = ()  # prefixes of the checks to run
    seed: int | None = None  # in place of both of the rubric's
    explaining: bool = True  # whether failures are looked into
    spare: frozenset[str] | None = None  # if given, the upload is only screened, as `Grader.screen` says


@dataclass(frozen=True)
class Job:
    """What a new process needs to make a Grader. It holds none of the author's classes, which that can't import yet."""

    course: Course
    assignment: str
    rubric: bytes
    confined: bool
    secrets: tuple[Path, ...]

    @classmethod
    def of(
        cls, assignment: LoadedAssignment, rubric: Rubric, *, confined: bool = False, secrets: tuple[Path, ...] = ()
    ) -> Job:
        return cls(Course(assignment.course_dir), assignment.name, msgspec.json.encode(rubric), confined, secrets)


def grade_all[Key](
    job: Job, tasks: Iterable[tuple[Key, Task]], count: int, jobs: int | None = None
) -> Iterator[tuple[Key, Grade]]:
    """In the order that they finish, showing progress. The `count` tasks are taken only as they are needed."""
    graded, errors = _in_pool(job, iter(tasks), jobs or usable_cores()), open_console(stderr=True)
    if errors.is_terminal:
        yield from track(graded, job.assignment, count, console=errors)
        return
    for done, result in enumerate(graded, 1):
        yield result
        if 10 * done // count > 10 * (done - 1) // count:
            print(f"{job.assignment}: graded {done} of {count}", file=sys.stderr, flush=True)


def _in_pool[Key](job: Job, waiting: Iterator[tuple[Key, Task]], jobs: int) -> Iterator[tuple[Key, Grade]]:
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _follow_parent)
    shared = tempfile.TemporaryDirectory(prefix="autograder-memory-")
    running: dict[Future[Grade], Key] = {}
    try:
        while True:
            for key, task in islice(waiting, jobs + 1 - len(running)):
                with FOLDERS.hidden():
                    running[pool.submit(_grade, job, task, Path(shared.name))] = key
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    except BrokenProcessPool:
        raise CannotGrade("A grading process was killed. Run the command again to carry on.") from None
    finally:
        pool.shutdown(cancel_futures=True)
        shared.cleanup()


def _follow_parent() -> None:
    """A job ends with the command, however that ends."""
    parent: Any = multiprocessing.parent_process()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=lambda: (parent.join(), os._exit(1)), daemon=True).start()


def _grade(job: Job, task: Task, shared: Path) -> Grade:
    global _grader
    if _grader is None:
        gc.set_threshold(50_000)  # the judge makes many small objects, and few cycles
        assignment = job.course.load(job.assignment)
        host = open_host(assignment, confined=job.confined, secrets=(*job.secrets, shared))
        rubric = msgspec.json.decode(job.rubric, type=assignment.rubric_type)
        _grader = Grader(assignment, rubric, host, concurrency=1, memory=Memory(shared))
        for check in random.Random().sample(_grader.checks, len(_grader.checks)):  # so the jobs share this work
            _grader.runner.inputs.usual(check)
        gc.freeze()
    if task.seed is not None and (_grader.rubric.seed, _grader.rubric.public_seed) != (task.seed, task.seed):
        rubric = msgspec.structs.replace(_grader.rubric, seed=task.seed, public_seed=task.seed)
        _grader = type(_grader)(_grader.assignment, rubric, _grader.host, concurrency=1)
    try:
        if task.spare is not None:
            return _grader.screen(task.upload, task.only, task.spare)
        return _grader.grade(task.upload, task.only, explaining=task.explaining)
    except Exception:
        traceback.print_exc()
        grade = _grader.nothing_run("fault", "The grader itself went wrong.")
        _grader.host.close()
        _grader = None  # the next upload gets a new one
        return grade
