"""Answering the judge's requests about one submission."""

import difflib
import functools
import importlib
import marshal
import os
import pickle
import random
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import IO, Any, NoReturn

import numpy as np

from autograder.rubric import Limits
from autograder.worker import wire
from autograder.worker.printing import Printed
from autograder.worker.statements import compile_statements
from autograder.worker.watchdog import Watchdog, student_frames

STATEMENT_SECONDS, IMPORT_SECONDS = 0.5, 10.0
Address = tuple[int, tuple[str, ...]]  # a kept object, and the attributes to follow from it


@dataclass(frozen=True)
class Load:
    filename: str
    code: bytes
    skipped: frozenset[int]
    seed: int
    first: bool


class Server:
    """Each public method is a request. The debugger calls them directly; `Channel` serves them over pipes."""

    def __init__(self, send: Callable[[Any], None], receive: Callable[[], Any], watchdog: Watchdog) -> None:
        self._send, self._receive, self._watchdog = send, receive, watchdog
        self._kept: list[Any] = []

    def compile(self, source: bytes, filename: str) -> dict[str, Any]:
        return compile_statements(source, filename)

    def load(self, load: Load) -> list[tuple[int, str]]:
        """Run the file's top level, and return the statements that raised."""
        module = ModuleType(os.path.basename(load.filename).removesuffix(".py"))
        module.__file__ = self._watchdog.filename = load.filename
        sys.modules[module.__name__] = module
        sys.argv = [load.filename]
        self._kept = [module]
        vars(module)["__loader__"] = load
        _seed_everything(load.seed)
        call_seconds, raised = self._watchdog.call_seconds, []
        for index, (code, is_import) in enumerate(marshal.loads(load.code)):
            if index in load.skipped:
                continue
            if load.first:
                self._send(wire.Reached(index))
            # What finished in the first load must not be cut short in a later one.
            self._watchdog.allow(STATEMENT_SECONDS if load.first and not is_import else IMPORT_SECONDS)
            try:
                exec(code, vars(module))
            except BaseException as error:
                raised.append((index, _summary(error)))
        self._watchdog.allow(call_seconds)
        _seed_everything(load.seed)  # the top level may have set a seed of its own
        return raised[:20]

    def call(self, address: Address, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[int | None, Any]:
        """A constructor's result is kept here and its number is returned. Anything else is returned as data."""
        function = self.read(address)
        result = function(*args, **kwargs)
        if not isinstance(function, type):
            return None, result
        self._kept.append(result)
        return len(self._kept) - 1, None

    def read(self, address: Address) -> Any:
        return functools.reduce(getattr, address[1], self._kept[address[0]])

    def write(self, address: Address, name: str, value: Any) -> None:
        setattr(self.read(address), name, value)

    def drive(self, driver: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return driver(self._kept[0], *args, **kwargs)

    def run(self, function: Callable[..., Any], *args: Any) -> Any:
        return function(*args)

    def stand_in(self, drivers: str, function: str) -> None:
        """Replace one of the student's functions with a question to the judge."""
        question = importlib.import_module(drivers).STAND_INS[function].question
        answers: dict[bytes, bytes] = {}

        def ask(*args: Any, **kwargs: Any) -> Any:
            asked = wire.Asked(function, wire.pack(question(*args, **kwargs)))
            if (key := wire.encode(asked)) not in answers:
                self._watchdog.watching = False
                self._send(asked)
                answers[key] = pickle.dumps(self._receive())
                self._watchdog.watching = True
            return pickle.loads(answers[key])  # a fresh copy, which the caller may change

        *owners, name = function.split(".")
        self.write((0, tuple(owners)), name, ask)


class Channel:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests, self._replies = requests, replies
        self._writing = threading.Lock()
        self._printed = Printed()
        self._watchdog = Watchdog(self._give_up)
        self._server = Server(self._send, self._receive, self._watchdog)
        self._cpu_start = 0.0
        self._reserve: bytes | None = bytes(8 * 2**20)  # freed to make room for reporting a MemoryError

    def serve(self) -> NoReturn:
        self._printed.capture()
        sys.breakpointhook = _refuse_breakpoint
        self._watchdog.start()
        while True:
            name, *args = self._receive()
            if name == "begin":
                self._begin(*args)
                continue
            self._watchdog.watching = True
            try:
                value = wire.pack(getattr(self._server, name)(*args))
                reply: Any = wire.Returned(value, self._printed.take(), time.process_time() - self._cpu_start)
            except BaseException as error:
                reply = self._describe(error)
            self._watchdog.watching = False
            self._send(reply)

    def _begin(self, limits: Limits) -> None:
        self._cpu_start = time.process_time()
        self._watchdog.allow(limits.call_seconds)
        self._watchdog.cpu_deadline = self._cpu_start + limits.check_seconds
        self._printed.limit = limits.output_chars

    def _describe(self, error: BaseException) -> wire.Raised:
        self._reserve = None
        frames = student_frames(traceback.walk_tb(error.__traceback__), self._watchdog.filename)
        kind: Any = "memory" if isinstance(error, MemoryError) else "exception"
        text = _summary(error)
        if isinstance(error, wire.Misuse):
            kind, text = "misuse", str(error)
        elif isinstance(error, NotImplementedError) or text == "Exception: Not implemented yet":  # a course's blank
            kind = "blank"
        elif isinstance(error, AttributeError) and error.name and not frames:
            kind, text = "missing", _missing(error.obj, error.name)
        return wire.Raised(kind, wire.clipped(text, 1_000), frames, self._printed.take())

    def _give_up(self, kind: Any, frames: wire.Frames) -> None:
        self._send(wire.Stuck(kind, frames, self._printed.take()))
        os._exit(1)

    def _send(self, message: Any) -> None:
        with self._writing:
            self._replies.write(wire.encode(message) + b"\n")
            self._replies.flush()

    def _receive(self) -> Any:
        try:
            return pickle.load(self._requests)
        except EOFError:
            os._exit(0)


def _seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    # Where `np.random.default_rng()` gets its entropy.
    vars(np.random.bit_generator)["randbits"] = random.Random(seed + 1).getrandbits


def _refuse_breakpoint(*args: Any, **kwargs: Any) -> None:
    raise RuntimeError("breakpoint() can't run during grading. Remove it; to debug, add --pdb to grader.py.")


def _summary(error: BaseException) -> str:
    try:
        text = str(error)
    except BaseException:
        text = "(its message can't be shown)"
    if isinstance(error, ModuleNotFoundError) and "." not in (error.name or "."):
        text += ". This homework has only the standard library and what requirements.txt lists."
    return wire.clipped(type(error).__name__ + (f": {text}" if text else ""), 500)


def _missing(owner: Any, name: str) -> str:
    where = "Your file" if isinstance(owner, ModuleType) else getattr(owner, "__name__", type(owner).__name__)
    defined = {other.replace("_", "").lower(): other for other in dir(owner) if not other.startswith("__")}
    nearest = difflib.get_close_matches(name.replace("_", "").lower(), defined, n=1, cutoff=0.75)
    advice = f" The nearest name that it has is {defined[nearest[0]]}; the spelling must match." if nearest else ""
    return f"{where} does not define {name}.{advice}"
