"""The backstop to the count of steps: a thread that notices when one call goes on for far too long, and says where.

It needs no signals, so it works on Windows and a bare `except:` can't swallow it. Student code can disable it; the
kernel's CPU limit and the judge's clock then end the worker instead.
"""

import faulthandler
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Container, Iterable
from itertools import takewhile
from time import process_time, sleep  # student code may replace those of `time`
from types import FrameType
from typing import Any

from autograder.sandbox.orders import CLOCK_MARGIN
from autograder.sandbox.wire import Frames, clipped

TICK = 0.05
MOST_IMPORTING = 30  # seconds
WAITING_SHARE = 0.02  # a call that uses less of the CPU than this is asleep, even on a very busy machine


def student_frames(stack: Iterable[tuple[FrameType, int]], filenames: Container[str]) -> Frames:
    """The innermost few of the student's own frames, given a stack that starts at the outermost."""
    places = [(frame.f_code.co_filename, line or 0, clipped(frame.f_code.co_qualname, 100)) for frame, line in stack]
    return list(dict.fromkeys(place for place in reversed(places) if place[0] in filenames))[:5][::-1]


class Watchdog:
    def __init__(self, give_up: Callable[[Any, Frames], None], memory_used: Callable[[], int] | None = None) -> None:
        self.filenames: set[str] = set()
        self.call_seconds = self._seconds = self.cpu_deadline = self.memory_limit = float("inf")
        self.watching = False
        self._give_up = give_up
        self._main = threading.get_ident()
        self._memory_used = memory_used
        self._is_started = False
        self._importing = 0.0  # seconds of the CPU

    def cpu_seconds(self) -> float:
        """Without the time that libraries took to import their own modules, which some do at their first use."""
        return process_time() - self._importing

    def start(self) -> None:
        faulthandler.enable(2)
        if hasattr(signal, "setitimer"):
            faulthandler.register(signal.SIGPROF, 2, chain=True)
        self._is_started = True
        threading.Thread(target=self._watch, daemon=True).start()

    def allow(self, call_seconds: float) -> None:
        self.call_seconds, self._seconds = call_seconds, max(call_seconds, TICK)
        self._wind_backstop()

    def _wind_backstop(self) -> None:
        """It fires only if this thread is starved, as by one endless operation inside C."""
        seconds = min(CLOCK_MARGIN * self._seconds, 1e5) + 0.5
        if self._is_started and hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_PROF, seconds)
        elif self._is_started:  # Windows has only a wall clock for this, which must allow for a busy machine
            faulthandler.dump_traceback_later(2 * seconds, exit=True, file=2)

    def check_memory(self, frames: Frames) -> None:
        if self._memory_used and self._memory_used() > self.memory_limit:
            self._give_up("memory", frames)

    def _is_importing(self, stack: list[tuple[FrameType, int]]) -> bool:
        files = (frame.f_code.co_filename for frame, _ in reversed(stack))
        inside = takewhile(lambda file: file not in self.filenames, files)
        return self._importing < MOST_IMPORTING and "<frozen importlib._bootstrap>" in inside

    def _watch(self) -> None:
        call, call_start, waited, before = None, 0.0, 0.0, 0.0
        while True:
            self._wind_backstop()
            sleep(TICK)
            spent, before = process_time() - before, process_time()
            if not self.watching:
                call = None
                continue
            stack = list(traceback.walk_stack(sys._current_frames()[self._main]))[::-1]
            outermost = next((frame for frame, _ in stack if frame.f_code.co_filename in self.filenames), None)
            if self._is_importing(stack):
                self._importing += spent
                waited = 0.0
            now = self.cpu_seconds()
            if outermost is not call or call is None:
                call, call_start, waited = outermost, now, 0.0
            waited += TICK
            self.check_memory(student_frames(stack, self.filenames))
            if now - call_start > CLOCK_MARGIN * self._seconds:
                self._give_up("busy", student_frames(stack, self.filenames))
            elif waited > 2 * self._seconds + TICK and now - call_start < WAITING_SHARE * waited:
                self._give_up("waiting", student_frames(stack, self.filenames))
            elif now > self.cpu_deadline:
                self._give_up("slow", student_frames(stack, self.filenames))
