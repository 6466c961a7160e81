"""The judge's end of one worker: send a request, and turn whatever comes back into a value or a Failure."""

import contextlib
import pickle
from collections.abc import Callable
from typing import Any, Self

from autograder.errors import Failure, Halted, HostTrouble, OutOfTime
from autograder.judge import explain
from autograder.judge.clock import CLOCK
from autograder.judge.hosts import Host, log_tail
from autograder.judge.program import Program
from autograder.rubric import Limits
from autograder.worker import wire

WALL_PER_CPU_SECOND = 6  # the clock is only a backstop, and must leave room for a slow, busy host
GARBLED = "Your code wrote to the grader's own channel, so its reply could not be read."


class Connection:
    def __init__(self, host: Host, program: Program, limits: Limits, deadline: float) -> None:
        seconds = min(deadline - CLOCK.now(), WALL_PER_CPU_SECOND * limits.check_seconds + 10)
        if seconds <= 0:
            raise OutOfTime(explain.NO_TIME_LEFT)
        self.printed = ""
        self.cpu_seconds = 0.0
        self.statement: int | None = None  # the last one that the first load reached
        self.answer: Callable[[str, Any], Any] | None = None  # for functions that have a stand-in
        self._host, self._program, self._limits = host, program, limits
        self._expired = False
        self._process = host.start("staff" if program.trusted else program.source, limits)
        CLOCK.set_alarm(self._expire, seconds)
        self._send(("begin", limits))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        CLOCK.cancel(self._expire)
        self._host.release(self._process)

    def request(self, *request: Any) -> Any:
        self._send(request)
        try:
            return self._await_value()
        except Halted:
            self._host.kill(self._process)
            raise

    def log(self) -> str:
        return log_tail(self._process.log)

    def _await_value(self) -> Any:
        while True:
            reply, value = self._receive()
            if isinstance(reply, wire.Reached):
                self.statement = reply.statement
            elif isinstance(reply, wire.Asked):
                self._send(self._answer(reply.function, value))
            else:
                self.printed = (self.printed + reply.printed)[: self._limits.output_chars + 1]
                if isinstance(reply, wire.Returned):
                    self.cpu_seconds = reply.cpu_seconds
                    return value
                raise explain.failure(reply, self._program, self._limits)

    def _answer(self, function: str, arguments: Any) -> Any:
        if self.answer is None:
            raise Halted(GARBLED)
        try:
            return self.answer(function, arguments)
        except Failure:
            raise Halted(f"Your code called {function} with arguments that a right one can't work with.") from None

    def _send(self, message: Any) -> None:
        with contextlib.suppress(OSError):  # a dead worker is noticed when its reply is read
            self._process.requests.write(pickle.dumps(message))
            self._process.requests.flush()

    def _receive(self) -> tuple[wire.Reply, Any]:
        line = self._process.replies.readline(wire.MAX_LINE)
        cut_short = len(line) < wire.MAX_LINE and not line.endswith(b"\n")
        if cut_short or self._expired:
            self._host.kill(self._process, fell_silent=True)
            if self._expired:
                raise OutOfTime(explain.NO_TIME_LEFT)
            assert self._process.ending
            if self._process.ending.cause == "killed from outside":
                raise HostTrouble("a worker was killed from outside")
            raise explain.death(self._process.ending, self.log(), self._program, self._limits)
        if len(line) == wire.MAX_LINE:
            raise Halted(wire.TOO_LARGE)
        try:
            reply = wire.decode(line)
            if isinstance(reply, wire.Asked):
                return reply, wire.unpack(reply.arguments)
            return reply, wire.unpack(reply.value) if isinstance(reply, wire.Returned) else None
        except (ValueError, TypeError, ArithmeticError, RecursionError):
            raise Halted(GARBLED) from None

    def _expire(self) -> None:
        self._expired = True
        self._host.kill(self._process)
