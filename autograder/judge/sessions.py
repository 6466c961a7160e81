"""Handing a check its workers: started on first use, loaded with a program, and never too many at once."""

import hashlib
import importlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import msgspec

from autograder.assignment import Assignment
from autograder.errors import Failure, OutOfTime
from autograder.judge.connection import Connection
from autograder.judge.hosts import Host
from autograder.judge.program import Program
from autograder.judge.remote import Remote
from autograder.rubric import Limits

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Setting:
    """Where and under what limits a program runs."""

    assignment: Assignment
    host: Host
    program: Program
    limits: Limits
    deadline: float
    seed: int = 0
    reference: Program | None = None
    stand_ins: tuple[str, ...] = ()
    slots: AbstractContextManager[Any] = field(default_factory=nullcontext)

    def for_reference(self) -> "Setting":
        assert self.reference is not None
        limits = Limits(call_seconds=5, check_seconds=60)  # whatever the rubric allows students
        return replace(self, program=self.reference, limits=limits, stand_ins=(), slots=nullcontext())


def derived_seed(*sources: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(sources).encode()).digest()[:4]) >> 1


class Session:
    """One fresh worker."""

    def __init__(self, setting: Setting, *, beside_workers: bool = False) -> None:
        self.setting, self._beside_workers = setting, beside_workers
        self.answered: set[str] = set()  # stand-ins that student code really called
        self.connection: Connection | None = None
        self._reference: Session | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def request(self, *request: Any) -> Any:
        return (self.connection or self._connect()).request(*request)

    def _connect(self) -> Connection:
        setting = self.setting
        if not self._beside_workers:
            self._cleanup.enter_context(setting.slots)
        worker = Connection(setting.host, setting.program, setting.limits, setting.deadline)
        self.connection = self._cleanup.enter_context(worker)
        worker.request("load", setting.program.load(setting.seed))
        worker.printed = ""
        for function in setting.stand_ins:
            worker.answer = self._answer
            worker.request("stand_in", f"{setting.assignment.package}.drivers", function)
        return worker

    def _answer(self, function: str, arguments: Any) -> Any:
        if function not in self.setting.stand_ins or not isinstance(arguments, tuple):
            raise Failure("not a question that may be asked")
        if self._reference is None:
            self._reference = self._cleanup.enter_context(Session(self.setting.for_reference()))
        self.answered.add(function)
        stand_ins = importlib.import_module(f"{self.setting.assignment.package}.drivers").STAND_INS
        return stand_ins[function].answer(Remote(self._reference), *arguments)


class ReferenceSession(Session):
    """What goes wrong here is the grader's fault, and must not be worded as the student's."""

    def request(self, *request: Any) -> Any:
        try:
            return super().request(*request)
        except OutOfTime:
            raise
        except Failure as failure:
            raise RuntimeError("the reference solution failed") from failure


class Workers:
    """For a long check, whose runs each get a fresh worker and share the learning time limit."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._spent = 0.0
        self.printed = ""

    def map(self, run: Callable[[Remote, T], R], inputs: Iterable[T]) -> list[R]:
        """Side by side where there are cores, with the same results where there aren't. Raises OutOfTime."""
        inputs = list(inputs)
        total = self._setting.limits.learning_seconds
        if (seconds := (total - self._spent) / len(inputs)) <= 0:
            raise OutOfTime(f"Your code is too slow: this check ran past {total:g} s of CPU.")
        limits = msgspec.structs.replace(self._setting.limits, check_seconds=seconds)

        def run_one(item: T, seed: int) -> tuple[R | Failure, float, str]:
            with Session(replace(self._setting, limits=limits, seed=seed)) as session:
                try:
                    result: R | Failure = run(Remote(session), item)
                except Failure as failure:
                    result = failure
                worker = session.connection
                return (result, worker.cpu_seconds, worker.printed) if worker else (result, 0.0, "")

        self._setting = replace(self._setting, seed=derived_seed(self._setting.seed))
        seeds = [derived_seed(self._setting.seed, index) for index in range(len(inputs))]
        with ThreadPoolExecutor(len(inputs)) as pool:
            outcomes = list(pool.map(run_one, inputs, seeds))
        results = []
        for result, cpu_seconds, printed in outcomes:
            self._spent += cpu_seconds
            self.printed = printed
            if isinstance(result, Failure):
                raise result
            results.append(result)
        return results
