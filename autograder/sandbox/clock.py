"""Wall time that stands still while this process does, so that a suspended run blames nobody."""

import threading
from collections.abc import Callable
from time import monotonic, sleep  # a check may patch those of `time`

TICK, LONGEST_TICK = 0.1, 1.0  # a longer gap between two ticks was a pause


class Clock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_tick, self._paused = monotonic(), 0.0
        self._alarms: dict[Callable[[], None], float] = {}
        threading.Thread(target=self._run, daemon=True).start()

    def now(self) -> float:
        with self._lock:
            real = monotonic()
            self._paused += max(0.0, real - self._last_tick - LONGEST_TICK)
            self._last_tick = real
            return real - self._paused

    def set_alarm(self, ring: Callable[[], None], seconds: float) -> None:
        self._alarms[ring] = self.now() + seconds

    def cancel(self, ring: Callable[[], None]) -> None:
        self._alarms.pop(ring, None)

    def _run(self) -> None:
        while True:
            sleep(TICK)
            now = self.now()
            for ring, due in self._alarms.copy().items():
                if due <= now:
                    self.cancel(ring)
                    ring()


CLOCK = Clock()
