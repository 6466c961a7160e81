"""The judge's end of one worker: send a request, and turn whatever comes back into a value or a Failure."""

import contextlib
import io
import pickle
from collections.abc import Callable
from types import FunctionType
from typing import Any, Self

from autograder.assignment.importing import FOLDERS
from autograder.assignment.rubric import Limits
from autograder.errors import Failure, Halted, HostTrouble, Misuse, OutOfTime
from autograder.sandbox import trouble, wire
from autograder.sandbox.clock import CLOCK
from autograder.sandbox.hosts import Host, log_tail
from autograder.sandbox.mirrors import mirror
from autograder.sandbox.orders import CLOCK_MARGIN
from autograder.sandbox.program import Program
from autograder.sandbox.remote import CALLABLE, Requester, Student
from autograder.sandbox.requests import Begin, Call, Drive, Read, Request, kept

WALL_PER_SECOND = 3 * CLOCK_MARGIN  # the clock is only a backstop, and must leave room for a slow, busy host
GARBLED = "Your code wrote to the grader's own channel, so its reply could not be read."


class _Pickler(pickle.Pickler):
    owner: Requester

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Student):
            if value._worker is not self.owner:
                raise TypeError(f"{value!r} lives in another worker, so it can't be an argument here.")
            return kept, (value._address,)
        if isinstance(value, type | FunctionType) and _only_the_judge_has(value.__module__):
            raise TypeError(f"{value.__qualname__} can't be sent to a worker. Define it in checks/drivers.py.")
        return NotImplemented


def _only_the_judge_has(module: str) -> bool:
    return module == "checks.public" or FOLDERS.is_private(module)


def pickled(message: Any, owner: Requester) -> bytes:
    pickler = _Pickler(data := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    pickler.owner = owner
    pickler.dump(message)
    return data.getvalue()


class Connection:
    def __init__(self, host: Host, program: Program, limits: Limits, deadline: float) -> None:
        seconds = min(deadline - CLOCK.now(), WALL_PER_SECOND * limits.check_seconds + 10)
        if seconds <= 0:
            raise OutOfTime(trouble.NO_TIME_LEFT)
        self.printed = ""
        self.seconds = 0.0
        self.called: set[str] = set()  # the student's functions that have run
        self.questions: set[int] = set()  # for edited code: hashes of the different requests, and of their results
        self.results: set[int] = set()
        self.reached: int | None = None  # the last statement or edit that the worker began
        self.has_handles = False
        self.owner: Requester = self  # whom handles send their requests to
        self.answer: Callable[[str, Any], Any] | None = None  # for functions that have a stand-in
        self._host, self._program, self._limits = host, program, limits
        self._expired = False
        self._process = host.start(program, limits)
        CLOCK.set_alarm(self._expire, seconds)
        self._send(Begin(limits, program.is_edited))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        CLOCK.cancel(self._expire)
        self._host.release(self._process)

    def request(self, request: Request) -> Any:
        data = self._send(request)
        if self._program.edits and isinstance(request, Call | Drive):
            self.questions.add(hash(data))
        try:
            return self._await_value(is_result=isinstance(request, Call | Drive | Read))
        except Halted:
            self._host.kill(self._process)
            raise

    def log(self) -> str:
        return log_tail(self._process.log)

    def _await_value(self, *, is_result: bool) -> Any:
        while True:
            reply, value = self._receive()
            if isinstance(reply, wire.Reached):
                self.reached = reply.index
            elif isinstance(reply, wire.Asked):
                self._answer(reply.function, value)
            else:
                self.printed = (self.printed + reply.printed)[: self._limits.output_chars + 1]
                self.called.update(reply.called)
                if isinstance(reply, wire.Returned):
                    self.seconds = reply.seconds
                    if self._program.edits and is_result and not isinstance(reply.value, wire.Handle):
                        self.results.add(hash(wire.encode(reply.value)))
                    return value
                raise trouble.failure(reply, self._program, self._limits)

    def _answer(self, function: str, arguments: Any) -> None:
        if self.answer is None:
            raise Halted(GARBLED)
        refusal = f"Your code called {function} with arguments that a right one can't work with."
        try:
            self._send(self.answer(function, arguments))
        except Halted:
            raise Halted(refusal) from None
        except (Failure, TypeError, ValueError, LookupError, AttributeError):
            self._send(Misuse(refusal))

    def _send(self, message: Any) -> bytes:
        data = pickled(message, self.owner)
        with contextlib.suppress(OSError):  # a dead worker is noticed when its reply is read
            self._process.requests.write(len(data).to_bytes(4) + data)
            self._process.requests.flush()
        return data

    def _receive(self) -> tuple[wire.Reply, Any]:
        line = self._process.replies.readline(wire.MAX_LINE)
        cut_short = len(line) < wire.MAX_LINE and not line.endswith(b"\n")
        if cut_short or self._expired:
            self._host.kill(self._process, fell_silent=True)
            if self._expired:
                raise OutOfTime(trouble.NO_TIME_LEFT)
            assert self._process.ending
            if self._process.ending.cause == "killed from outside":
                raise HostTrouble("a worker was killed from outside")
            raise trouble.death(self._process.ending, self.log(), self._program, self._limits)
        if len(line) == wire.MAX_LINE:
            raise Halted(wire.TOO_LARGE)
        try:
            reply = wire.decode(line)
            if isinstance(reply, wire.Asked):
                return reply, wire.unpack(reply.arguments, self._handle)
            return reply, wire.unpack(reply.value, self._handle) if isinstance(reply, wire.Returned) else None
        except (ValueError, TypeError, ArithmeticError, RecursionError):
            raise Halted(GARBLED) from None

    def _handle(self, handle: wire.Handle) -> Any:
        self.has_handles |= handle.kept is not None
        return from_handle(handle, self.owner)

    def _expire(self) -> None:
        self._expired = True
        self._host.kill(self._process)


def from_handle(handle: wire.Handle, owner: Requester) -> Any:
    if handle.lineage:
        return mirror(handle.lineage)
    return CALLABLE if handle.kept is None else Student(owner, (handle.kept, ()), handle.description)
