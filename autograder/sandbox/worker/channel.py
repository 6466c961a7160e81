"""A worker's end of its pipes."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from types import CodeType
from typing import IO, Any, NoReturn

from autograder.sandbox import wire
from autograder.sandbox.orders import CLOCK_MARGIN, STEPS_PER_SECOND, Homework
from autograder.sandbox.requests import Begin, CountSteps, Forget, OpenSearch, Request, Several
from autograder.sandbox.worker.printing import Printed
from autograder.sandbox.worker.search import Search
from autograder.sandbox.worker.server import Server
from autograder.sandbox.worker.watchdog import Watchdog
from autograder.sandbox.worker.writing import Scratch


class Channel:
    def __init__(self, homework: Homework, given: dict[str, CodeType], memory_used: Callable[[], int] | None) -> None:
        self._search: Search | None = None
        self._reported = 0  # how many of the functions that were called
        self._waiting: deque[bytes] = deque()  # requests that were sent ahead
        self._writing = threading.Lock()
        self._printed = Printed()
        self._watchdog = Watchdog(self._give_up, memory_used)
        self._server = Server(homework, given, self._tell_judge, self._watchdog)
        self._cpu_start, self._steps_start = 0.0, 0
        self._reserve: bytes | None = bytes(8 * 2**20)  # freed to make room for reporting a MemoryError

    def serve(self, requests: IO[bytes], replies: IO[bytes], *, confined: bool = False) -> NoReturn:
        self._requests, self._replies, self._is_harmless = requests, replies, confined
        self._printed.capture()
        self._scratch = Scratch()
        if confined:
            self._scratch.redirect_writes()
        sys.breakpointhook = _refuse_breakpoint
        self._watchdog.start()
        while True:
            self._reply_to(self._waiting.popleft() if self._waiting else self._receive()[1], self._answer)

    def _reply_to(self, data: bytes, answer: Callable[[Request, bytes], wire.Value]) -> None:
        server, request, frames = self._server, None, list[tuple[str, int, str]]()
        reply: wire.Returned | wire.Raised
        self._watchdog.watching = True
        try:
            request = server.keeper.unpickle(data)
            value = answer(request, data)
            self._watchdog.check_memory([])
            reply = wire.Returned(value, "", self._seconds_used())
        except BaseException as error:
            self._reserve = None
            reply = server.describe(error, request)
            frames = reply.frames
        self._watchdog.watching = False
        if isinstance(request, Begin | Forget | Several):
            return
        reply.printed, reply.called = self._printed.take(), self._newly_called()
        if server.meter.exceeded:  # even if student code has caught the exception
            frames = server.meter.endless_loop(server.texts) or frames
            self._send(wire.Stuck(server.meter.exceeded, frames, reply.printed, reply.called))
        else:
            self._send(reply)

    def _answer(self, request: Request, data: bytes) -> wire.Value:
        if isinstance(request, Begin):
            self._begin(request)
        elif isinstance(request, Several):
            self._waiting.extend(request.requests)
        elif isinstance(request, CountSteps):
            return self._server.meter.taken
        elif isinstance(request, OpenSearch):
            self._search = Search(request, self._server, lambda index: self._send(wire.Reached(index)))
        else:
            return self._search.answer(request, data) if self._search else self._server.answer(request)
        return None

    def _tell_judge(self, message: wire.Asked | wire.Reached) -> bytes:
        """While the judge works out its answer, the check may make further requests."""
        self._send(message)
        if isinstance(message, wire.Reached):
            return b""
        while True:
            self._watchdog.watching = False
            is_answer, data = self._receive()
            self._watchdog.watching = True
            if is_answer:
                return data
            self._reply_to(data, lambda request, data: self._server.answer(request))

    def _begin(self, begin: Begin) -> None:
        if begin.is_edited and not self._is_harmless:
            self._is_harmless = True
            self._scratch.forbid_harm()
        limits, meter = begin.limits, self._server.meter
        self._search, self._reported = None, 0
        self._scratch.return_to()
        self._cpu_start, self._steps_start = self._watchdog.cpu_seconds(), meter.used
        self._server.allow(begin.share * limits.call_seconds)
        meter.total_limit = meter.used + STEPS_PER_SECOND * limits.check_seconds
        self._watchdog.cpu_deadline = self._cpu_start + CLOCK_MARGIN * limits.check_seconds
        self._watchdog.memory_limit = limits.memory_mb * 2**20
        self._printed.limit = limits.output_chars
        self._printed.take()

    def _seconds_used(self) -> float:
        steps, cpu_seconds = self._server.meter.used - self._steps_start, self._watchdog.cpu_seconds() - self._cpu_start
        return max(steps / STEPS_PER_SECOND, cpu_seconds / CLOCK_MARGIN)

    def _newly_called(self) -> list[str]:
        called, reported = self._server.meter.called, self._reported
        self._reported = len(called)
        return list(called)[reported:][:500] if len(called) > reported else []

    def _give_up(self, kind: Any, frames: wire.Frames) -> None:
        self._send(wire.Stuck(kind, frames, self._printed.take(), self._newly_called()))
        os._exit(1)

    def _send(self, message: Any) -> None:
        with self._writing:
            self._replies.write(wire.encode(message) + b"\n")
            if not (
                self._waiting and isinstance(message, wire.Returned)
            ):  # waking the judge costs more than most calls
                self._replies.flush()

    def _receive(self) -> tuple[bool, bytes]:
        """Return whether it is an answer to a question of this worker's, and its pickle."""
        if not (heading := self._requests.read(5)):
            os._exit(0)
        return bool(heading[0]), self._requests.read(int.from_bytes(heading[1:]))


def _refuse_breakpoint(*args: Any, **kwargs: Any) -> None:
    raise RuntimeError("breakpoint() can't run during grading. Remove it; to debug, add --pdb to grader.py.")
