"""A worker's end of its pipes."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, Any, NoReturn

from autograder.sandbox import wire
from autograder.sandbox.orders import CLOCK_MARGIN, STEPS_PER_SECOND
from autograder.sandbox.requests import Begin, OpenSearch, Request
from autograder.sandbox.worker.describing import describe
from autograder.sandbox.worker.printing import Printed
from autograder.sandbox.worker.search import Search
from autograder.sandbox.worker.server import Server
from autograder.sandbox.worker.watchdog import Watchdog
from autograder.sandbox.worker.writing import Scratch


class Channel:
    def __init__(
        self,
        requests: IO[bytes],
        replies: IO[bytes],
        memory_used: Callable[[], int] | None = None,
        *,
        confined: bool = False,
    ) -> None:
        self._requests, self._replies = requests, replies
        self._confined, self._is_harmless = confined, confined
        self._search: Search | None = None
        self._reported = 0  # how many of the functions that were called
        self._writing = threading.Lock()
        self._printed = Printed()
        self._watchdog = Watchdog(self._give_up, memory_used)
        self._server = Server(self._send, self._receive, self._watchdog)
        self._cpu_start, self._steps_start = 0.0, 0
        self._reserve: bytes | None = bytes(8 * 2**20)  # freed to make room for reporting a MemoryError

    def serve(self) -> NoReturn:
        self._printed.capture()
        self._scratch = Scratch()
        if self._confined:
            self._scratch.redirect_writes()
        sys.breakpointhook = _refuse_breakpoint
        self._watchdog.start()
        while True:
            data = self._receive()
            self._watchdog.watching = True
            try:
                reply = self._reply_to(data)
            finally:
                self._watchdog.watching = False
            if reply:
                self._send(reply)

    def _reply_to(self, data: bytes) -> wire.Reply | None:
        server, frames = self._server, list[tuple[str, int, str]]()
        reply: wire.Returned | wire.Raised
        try:
            request = pickle.loads(data)
            if isinstance(request, Begin):
                self._begin(request)
                return None
            value = self._answer(request, data)
            self._watchdog.check_memory([])
            reply = wire.Returned(value, "", self._seconds_used())
        except BaseException as error:
            self._reserve = None
            reply = describe(error, server.texts, server.unbound)
            frames = reply.frames
        if server.meter.exceeded:  # even if student code has caught the exception
            return self._stuck(server.meter.exceeded, frames)
        reply.printed, reply.called = self._printed.take(), self._newly_called()
        return reply

    def _answer(self, request: Request, data: bytes) -> wire.Value:
        if isinstance(request, OpenSearch):
            self._search = Search(request, self._server, lambda index: self._send(wire.Reached(index)))
            return None
        return self._search.answer(request, data) if self._search else self._server.answer(request)

    def _begin(self, begin: Begin) -> None:
        if begin.is_edited and not self._is_harmless:
            self._is_harmless = True
            self._scratch.forbid_harm()
        limits, meter = begin.limits, self._server.meter
        self._search, self._reported = None, 0
        self._cpu_start, self._steps_start = time.process_time(), meter.used
        self._server.allow(limits.call_seconds)
        meter.total_limit = meter.used + STEPS_PER_SECOND * limits.check_seconds
        self._watchdog.cpu_deadline = self._cpu_start + CLOCK_MARGIN * limits.check_seconds
        self._watchdog.memory_limit = limits.memory_mb * 2**20
        self._printed.limit = limits.output_chars

    def _seconds_used(self) -> float:
        steps, cpu_seconds = self._server.meter.used - self._steps_start, time.process_time() - self._cpu_start
        return max(steps / STEPS_PER_SECOND, cpu_seconds / CLOCK_MARGIN)

    def _newly_called(self) -> list[str]:
        called, reported = self._server.meter.called, self._reported
        self._reported = len(called)
        return list(called)[reported:][:500] if len(called) > reported else []

    def _stuck(self, kind: Any, frames: wire.Frames) -> wire.Stuck:
        return wire.Stuck(kind, frames, self._printed.take(), self._newly_called())

    def _give_up(self, kind: Any, frames: wire.Frames) -> None:
        self._send(self._stuck(kind, frames))
        os._exit(1)

    def _send(self, message: Any) -> None:
        with self._writing:
            self._replies.write(wire.encode(message) + b"\n")
            self._replies.flush()

    def _receive(self) -> bytes:
        if not (size := self._requests.read(4)):
            os._exit(0)
        return self._requests.read(int.from_bytes(size))


def _refuse_breakpoint(*args: Any, **kwargs: Any) -> None:
    raise RuntimeError("breakpoint() can't run during grading. Remove it; to debug, add --pdb to grader.py.")
