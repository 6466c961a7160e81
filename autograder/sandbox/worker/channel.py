"""A worker's end of its pipes."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, Any, NoReturn

from autograder.sandbox import wire
from autograder.sandbox.requests import Begin, CountLoops, NextEdit, Request, StartSearch
from autograder.sandbox.worker.describing import describe
from autograder.sandbox.worker.printing import Printed
from autograder.sandbox.worker.search import Search
from autograder.sandbox.worker.server import Server, packed, seed_everything
from autograder.sandbox.worker.watchdog import Watchdog


class Channel:
    def __init__(self, requests: IO[bytes], replies: IO[bytes], memory_used: Callable[[], int] | None = None) -> None:
        self._requests, self._replies = requests, replies
        self._writing = threading.Lock()
        self._printed = Printed()
        self._watchdog = Watchdog(self._give_up, memory_used)
        self._server = Server(self._send, self._receive, self._watchdog)
        self._cpu_start = 0.0
        self._reserve: bytes | None = bytes(8 * 2**20)  # freed to make room for reporting a MemoryError

    def serve(self) -> NoReturn:
        self._printed.capture()
        sys.breakpointhook = _refuse_breakpoint
        self._watchdog.start()
        while True:
            data = self._receive()
            self._watchdog.watching = True
            try:
                request = pickle.loads(data)
                if isinstance(request, Begin):
                    self._begin(request)
                    continue
                value = self._answer(request, data)
                self._watchdog.check_memory([])
                reply: Any = wire.Returned(value, self._printed.take(), time.process_time() - self._cpu_start)
            except BaseException as error:
                self._reserve = None
                reply = describe(error, self._server.texts, self._server.unbound, self._printed.take())
            finally:
                self._watchdog.watching = False
            self._send(reply)

    def _answer(self, request: Request, data: bytes) -> wire.Value:
        server, search = self._server, Search.current
        if isinstance(request, StartSearch):
            Search(request, server.texts, server.answer, lambda: seed_everything(server.seed))
            return None
        if search is None:
            return server.answer(request)
        if isinstance(request, CountLoops):
            return search.count_loops()
        if isinstance(request, NextEdit):
            return packed(search.next_edit(request.was_mend, lambda index: self._send(wire.Reached(index))))
        return search.answer(request, data)

    def _begin(self, begin: Begin) -> None:
        Search.stop()
        self._cpu_start = time.process_time()
        self._watchdog.allow(begin.limits.call_seconds)
        self._watchdog.cpu_deadline = self._cpu_start + begin.limits.check_seconds
        self._watchdog.memory_limit = begin.limits.memory_mb * 2**20
        self._printed.limit = begin.limits.output_chars

    def _give_up(self, kind: Any, frames: wire.Frames) -> None:
        self._send(wire.Stuck(kind, frames, self._printed.take()))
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
