"""Handing a check its workers: started on first use, loaded with a program, and never too many at once."""

import hashlib
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, Self

import msgspec
import numpy as np

from autograder.assignment.rubric import Limits
from autograder.errors import Failure, OutOfTime
from autograder.files import put_file
from autograder.sandbox.clock import CLOCK
from autograder.sandbox.connection import Connection
from autograder.sandbox.hosts import Host
from autograder.sandbox.program import Program
from autograder.sandbox.remote import Student
from autograder.sandbox.requests import Request, UseStandIn

REFERENCE_LIMITS = Limits(call_seconds=5, check_seconds=60)  # whatever the rubric allows students


@dataclass(frozen=True)
class RunConfig:
    """Where, and under what limits, a program runs."""

    host: Host
    program: Program
    limits: Limits
    deadline: float = float("inf")
    seed: int = 0
    reference: Program | None = None
    digest: str = ""  # of the upload as it was sent, which chooses its fresh inputs
    stand_ins: dict[str, Any] = field(default_factory=dict)  # by the function that each answers for
    reusing: bool = False  # a worker that has served another check will do
    call_share: float = 1  # of its limit, that a call gets
    data: dict[str, Path] = field(default_factory=dict)  # files for the worker, besides the template's
    long_runs_program: Program | None = None  # for the `workers` fixture, in place of `program`

    def for_reference(self) -> RunConfig:
        assert self.reference is not None
        limits = msgspec.structs.replace(REFERENCE_LIMITS, memory_mb=max(self.limits.memory_mb, Limits().memory_mb))
        return replace(self, program=self.reference, limits=limits, stand_ins={}, reusing=True, call_share=1)

    def for_long_runs(self) -> RunConfig:
        return replace(self, program=self.long_runs_program or self.program)

    def with_limits(self, **limits: float) -> RunConfig:
        return replace(self, limits=msgspec.structs.replace(self.limits, **limits))


def derived_seed(*sources: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(sources).encode()).digest()[:4]) >> 1


class Surroundings(Protocol):
    """What a check has changed around itself, which a worker must feel too."""

    def request(self, session: Session, request: Request) -> Any: ...


class Session:
    """One worker, with the program loaded anew."""

    def __init__(self, config: RunConfig) -> None:
        self.config = config
        self.answered: set[str] = set()  # stand-ins that student code really called
        self.connection: Connection | None = None
        self.surroundings: Surroundings | None = None
        self._reference: Student | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    @property
    def printed(self) -> str:
        return self.connection.printed if self.connection else ""

    def request(self, request: Request) -> Any:
        if self.surroundings:
            return self.surroundings.request(self, request)
        return self.connect().request(request)

    def start_input(self) -> None:
        if self.connection:
            self.connection.forget()

    def connect(self) -> Connection:
        if self.connection:
            return self.connection
        config = self.config
        worker = Connection(
            config.host,
            config.program,
            config.limits,
            config.deadline,
            reusing=config.reusing,
            call_share=config.call_share,
        )
        for name, path in config.data.items():
            put_file(path, worker.process.folder / name)
        self.connection, worker.values.owner = self._cleanup.enter_context(worker), self
        worker.request(config.program.load(config.seed))
        worker.printed = ""
        for function in config.stand_ins:
            worker.answer = self._answer
            worker.request(UseStandIn(function))
        return worker

    def _answer(self, function: str, arguments: Any) -> Any:
        if function not in self.config.stand_ins or not isinstance(arguments, tuple):
            raise Failure("not a question that may be asked")
        if self._reference is None:
            self._reference = Student(self._cleanup.enter_context(Session(self.config.for_reference())))
        self.answered.add(function)
        return self.config.stand_ins[function].answer(self._reference, *arguments)


class WorkerPool:
    """The `workers` fixture. Its runs share the learning time limit, and `slots` with other long checks."""

    def __init__(self, config: RunConfig, slots: threading.Semaphore) -> None:
        self._config, self._slots = config, slots
        self._spent = 0.0
        self._runs = 0
        self.answered: set[str] = set()
        self.printed = ""

    def map[T, R](self, run: Callable[[Student, T], R], inputs: Iterable[T], *, share: float = 1) -> list[R]:
        """Side by side where there are cores, with the same results where there aren't."""
        inputs = list(inputs)
        if not 0 < share <= 1:
            raise ValueError(f"share should be above 0 and at most 1, not {share}")
        if not inputs:
            return []
        total = self._config.limits.learning_seconds
        if (seconds := share * (total - self._spent) / len(inputs)) <= 0:
            raise OutOfTime(f"Your code is too slow: this check ran past its limit of {total:g} s.")
        now = CLOCK.now()
        deadline = now + share * (self._config.deadline - now)
        config = replace(self._config.with_limits(check_seconds=seconds), deadline=deadline, reusing=False)

        def run_one(item: T, number: int) -> tuple[R | Failure, float, str]:
            with self._slots, Session(replace(config, seed=derived_seed(config.seed, number))) as session:
                try:
                    with np.errstate(all="ignore"):  # students' numbers may be anything
                        result: R | Failure = run(Student(session), item)
                except Failure as failure:
                    result = failure
                self.answered.update(session.answered)
                return result, session.connection.seconds if session.connection else 0.0, session.printed

        numbers = range(self._runs, self._runs + len(inputs))
        self._runs += len(inputs)
        with ThreadPoolExecutor(min(len(inputs), 64)) as pool:
            outcomes = list(pool.map(run_one, inputs, numbers))
        results = []
        for result, seconds, printed in outcomes:
            self._spent += seconds
            self.printed = printed or self.printed
            if isinstance(result, Failure):
                raise result
            results.append(result)
        return results
