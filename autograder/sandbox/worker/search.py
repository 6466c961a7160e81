"""A worker's half of the search for a mend: it makes each edit, and passes over those whose verdict is already known.

The judge's verdict on an edit depends only on the replies to its requests. So the requests are kept in a tree that
branches on the replies, and an edit that follows a known path to its end needs no judge.
"""

import os
import pickle
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from types import CodeType
from typing import Any

from autograder.sandbox import wire
from autograder.sandbox.requests import DRIVERS, KEPT, Forget, Request, StartSearch
from autograder.sandbox.worker.candidates import Editable, editables
from autograder.sandbox.worker.edits import Change

# Counts, not times, so that the same file gets the same result on any machine.
MOST_EDITS, MOST_JUMPS = 4_000, 12_000_000
MOST_DRIVEN = 2_500_000  # iterations of the drivers' loops, each of which may call student code
SPARE_FUEL, LEAST_FUEL, FIRST_FUEL = 500, 25_000, 2_000_000  # loop iterations for one request
METERED_REQUESTS = 12  # an edit that gets further is most likely a mend, and only the time limit holds it
TOOL, EVENTS = 3, sys.monitoring.events
METERED = EVENTS.JUMP | EVENTS.PY_START
CALLS_A_JUMP = 4  # calls are metered too, since `max(..., key=...)` loops without a jump
HARMLESS_EVENTS = ("os.listdir", "os.scandir")


class OutOfFuel(BaseException):
    pass


@dataclass
class Step:
    request: bytes = b""
    by_reply: dict[bytes, "Step"] = field(default_factory=dict)
    is_mend: bool | None = None  # set where a path ends


class Search:
    current: "Search | None" = None
    _is_set_up = False

    def __init__(
        self,
        start: StartSearch,
        texts: dict[str, bytes],
        answer: Callable[[Request], wire.Value],
        reseed: Callable[[], None],
    ) -> None:
        self._start, self._texts, self._answer, self._reseed = start, texts, answer, reseed
        self._executed: set[tuple[str, int]] = set()
        self._drivers_file = getattr(sys.modules.get(DRIVERS), "__file__", None)
        self._tree = Step()
        self._path: list[tuple[bytes, bytes]] = []
        self._edits: Iterator[tuple[int, tuple[int, Editable, Change]]] | None = None
        self._edit: tuple[int, Editable, Change] | None = None
        self._mended_lines: set[tuple[str, int]] = set()
        self._last_tier: int | None = None
        self._jumps = self._calls = self._driven = self._fuel = self._passed = 0
        self._allowances: list[int] = []  # for each of the first requests, from what the unedited code used
        self._watch()

    @classmethod
    def stop(cls) -> None:
        if cls.current:
            sys.monitoring.set_events(TOOL, 0)
        cls.current = None

    def answer(self, request: Request, data: bytes) -> wire.Value:
        """For the judge, whose requests and their replies are remembered."""
        if isinstance(request, Forget) and not self._path:
            return None
        self._fill_up(len(self._path))
        try:
            value = self._answer(request)
        except BaseException as error:
            self._record(data, type(error).__name__.encode())
            raise
        if value != wire.Handle(None, ""):  # the judge asks for a function by name only once
            self._record(data, wire.encode(value))
        return value

    def count_loops(self) -> int:
        self._passed = len(self._path)
        return self._jumps

    def _record(self, request: bytes, reply: bytes) -> None:
        self._path.append((request, reply))
        if self._edits is None:
            self._allowances.append(10 * (FIRST_FUEL - self._fuel) if self._fuel >= 0 else 0)

    def _reply_to(self, data: bytes) -> bytes:
        try:
            return wire.encode(self._answer(pickle.loads(data)))
        except BaseException as error:
            return type(error).__name__.encode()

    def _fill_up(self, depth: int) -> None:
        """On an input that passed, right code loops about as much as the unedited code. Elsewhere it may need more."""
        if self._edits is None:
            self._fuel = FIRST_FUEL
            return
        if depth < len(self._allowances):
            self._fuel = self._allowances[depth] + (SPARE_FUEL if depth < self._passed else LEAST_FUEL)
        else:
            self._fuel = max(self._allowances, default=0) + 20 * LEAST_FUEL
        sys.monitoring.set_events(TOOL, METERED if depth < len(self._allowances) + METERED_REQUESTS else 0)

    def next_edit(self, was_mend: bool, starting: Callable[[int], None]) -> tuple[Any, ...] | None:
        """Takes the verdict on the last edit. Returns the next that needs one, or that is known to be a mend."""
        if self._path:
            self._remember(was_mend)
        if self._edits is None:  # that was the unedited code
            self._edits = islice(enumerate(self._all_edits()), self._start.first_edit, MOST_EDITS)
        elif was_mend and self._edit:
            self._last_tier, function, change = self._edit
            self._mended_lines.add((function.file, function.line_of(change)))
        self._path = []
        for index, edit in self._edits:
            if self._edit:
                self._edit[1].restore()
            self._edit = tier, function, change = edit
            is_spent = self._jumps > MOST_JUMPS or self._driven > MOST_DRIVEN
            if is_spent or (self._last_tier is not None and tier > self._last_tier):
                break
            if (function.file, line := function.line_of(change)) in self._mended_lines or not function.apply(change):
                continue
            starting(index)
            if (is_mend := self._known_verdict()) is not False:
                self._start_afresh()
                return function.file, function.name, line, function.changed_lines(change), bool(is_mend)
        return None

    def _all_edits(self) -> Iterator[tuple[int, Editable, Change]]:
        functions = editables(self._texts, set(self._executed), self._start)
        for tier, generators in enumerate(zip(*(function.edits.tiers() for function in functions), strict=True)):
            for function, generate in zip(functions, generators, strict=True):
                yield from ((tier, function, change) for change in dict.fromkeys(generate()))

    def _known_verdict(self) -> bool | None:
        self._start_afresh()
        step: Step | None = self._tree
        depth = 0
        while step and step.is_mend is None and step.request:
            self._fill_up(depth)
            step, depth = step.by_reply.get(self._reply_to(step.request)), depth + 1
        return step.is_mend if step else None

    def _remember(self, is_mend: bool) -> None:
        step = self._tree
        for request, reply in self._path:
            if step.is_mend is not None or step.request not in (b"", request):
                return  # the code or the check is not repeatable
            step.request = request
            step = step.by_reply.setdefault(reply, Step())
        if not step.request:
            step.is_mend = is_mend

    def _start_afresh(self) -> None:
        del KEPT[1:]
        for value in list(vars(KEPT[0]).values()):
            if type(value).__name__ == "_lru_cache_wrapper":
                value.cache_clear()
        self._reseed()

    def _watch(self) -> None:
        if not Search._is_set_up:
            Search._is_set_up = True
            sys.monitoring.use_tool_id(TOOL, "autograder")
            sys.addaudithook(_forbid_side_effects)
        Search.current = self
        warnings.simplefilter("ignore")
        sys.monitoring.register_callback(TOOL, EVENTS.LINE, self._on_line)
        sys.monitoring.register_callback(TOOL, EVENTS.JUMP, self._on_jump)
        sys.monitoring.register_callback(TOOL, EVENTS.PY_START, self._on_call)
        sys.monitoring.restart_events()
        sys.monitoring.set_events(TOOL, EVENTS.LINE | METERED)
        self._reseed()

    def _on_line(self, code: CodeType, line: int) -> object:
        self._executed.add((code.co_filename, line))
        return sys.monitoring.DISABLE

    def _on_call(self, code: CodeType, offset: int) -> object:
        if code.co_filename not in self._texts:
            return sys.monitoring.DISABLE
        self._calls += 1
        self._fuel -= self._calls % CALLS_A_JUMP == 0
        if self._fuel < 0:
            raise OutOfFuel
        return None

    def _on_jump(self, code: CodeType, origin: int, target: int) -> object:
        if target < origin and code.co_filename == self._drivers_file:
            self._driven += 1
            return None
        if target > origin or code.co_filename not in self._texts:
            return sys.monitoring.DISABLE
        self._jumps += 1
        self._fuel -= 1
        if self._fuel < 0:
            raise OutOfFuel
        return None


def _forbid_side_effects(event: str, arguments: tuple[Any, ...]) -> None:
    """A kit is not confined, and edited code could do anything. So what touches files is never mended."""
    if event == "open":
        is_harmful = arguments[2] & (os.O_WRONLY | os.O_RDWR)
    else:
        is_harmful = (
            event.startswith(("os.", "subprocess.", "shutil.", "socket.", "ctypes.")) and event not in HARMLESS_EVENTS
        )
    if is_harmful and Search.current:
        raise PermissionError(event)
