"""Answering the judge's requests about one submission."""

import builtins
import dis
import importlib
import marshal
import os
import pickle
import random
import sys
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

import msgspec
import numpy as np

from autograder.errors import Misuse
from autograder.internals import seed_default_generators
from autograder.sandbox import requests as ask
from autograder.sandbox import wire
from autograder.sandbox.requests import KEPT, kept
from autograder.sandbox.worker.compiling import Compiled, compile_upload
from autograder.sandbox.worker.describing import Unbound, lineage, summary
from autograder.sandbox.worker.imports import OwnModules
from autograder.sandbox.worker.recovery import UNREADABLE, Unreadable
from autograder.sandbox.worker.steps import Meter
from autograder.sandbox.worker.stubs import inspect_functions
from autograder.sandbox.worker.watchdog import Watchdog

NEEDED_SECONDS, OTHER_SECONDS = 10.0, 0.25  # for a top-level statement that an answer may depend on, and for another


class Server:
    """`Channel` serves it over pipes, and the debugger calls it directly."""

    def __init__(self, send: Callable[[Any], None], receive: Callable[[], bytes], watchdog: Watchdog) -> None:
        self._send, self._receive, self._watchdog = send, receive, watchdog
        self._own_modules = OwnModules()
        self.texts: dict[str, bytes] = {}
        self.unbound: Unbound = {}
        self.seed = 0
        self.meter = Meter()
        vars(builtins)[UNREADABLE] = Unreadable

    def allow(self, call_seconds: float) -> None:
        self.meter.allow(call_seconds)
        self._watchdog.allow(call_seconds)

    def answer(self, request: ask.Request) -> wire.Value:
        match request:
            case ask.Drive(driver, args, kwargs):
                return packed(driver(KEPT[0], *args, **kwargs))
            case ask.Call(address, args, kwargs):
                function = kept(address)
                result = function(*args, **kwargs)
                return _keep(result) if isinstance(function, type) else packed(result)
            case ask.Read(address):
                value = kept(address)
                if isinstance(value, type) and issubclass(value, Exception):
                    return wire.Handle(None, "", lineage(value))
                return wire.Handle(None, "") if callable(value) else packed(value)
            case ask.Write(address, name, value):
                setattr(kept(address), name, value)
            case ask.Forget():
                del KEPT[1:]
            case ask.Compile():
                return packed(msgspec.structs.asdict(compile_upload(request)))
            case ask.Inspect(functions, blank):
                return packed(inspect_functions(functions, self.texts, blank))
            case ask.Load():
                return packed(self._load(request))
            case ask.UseStandIn(function):
                self._use_stand_in(function)
            case ask.TryBreaches(secrets):
                return packed(sys.modules["autograder.sandbox.worker.confine"].breaches(secrets))
        return None

    def _load(self, load: ask.Load) -> list[tuple[int, str]]:
        """Run the file's top level, and return the statements that raised."""
        compiled = Compiled(*marshal.loads(load.code))
        module = ModuleType(os.path.basename(compiled.filename).removesuffix(".py"))
        statements = [(code, index in load.skipped) for index, (code, _) in enumerate(compiled.statements)]
        vars(module).update(__file__=compiled.filename, __statements__=statements)
        sys.modules[module.__name__], sys.argv, KEPT[:] = module, [compiled.filename], [module]
        self._own_modules.offer(compiled.helpers)
        self.meter.filenames = self._watchdog.filenames = set(compiled.texts)
        self.texts, self.unbound, self.seed = compiled.texts, {}, load.seed
        seed_everything(load.seed)
        call_seconds, raised = self._watchdog.call_seconds, []
        for index, (code, is_needed) in enumerate(compiled.statements):
            if index in load.skipped:
                continue
            if load.first:
                self._send(wire.Reached(index))
            # What finished in the first load must not be cut short in a later one.
            self.allow(OTHER_SECONDS if load.first and not is_needed else NEEDED_SECONDS)
            try:
                exec(code, vars(module))
            except BaseException as error:
                # A statement that failed for want of an earlier one has the same cause, and needs no note.
                if not (cause := self.unbound.get(error.name or "") if isinstance(error, NameError) else None):
                    cause = _line_in(error, compiled.filename), summary(error)
                    raised.append((index, cause[1]))
                self.unbound |= {
                    each.argval: cause for each in dis.get_instructions(code) if each.opname == "STORE_NAME"
                }
            if self.meter.exceeded:
                return []
        self.allow(call_seconds)
        self.meter.called.clear()
        seed_everything(load.seed)  # the top level may have set a seed of its own
        return raised[:20]

    def _use_stand_in(self, function: str) -> None:
        """Replace one of the student's functions with a question to the judge."""
        question = importlib.import_module(ask.DRIVERS).STAND_INS[function].question
        answers: dict[bytes, bytes] = {}

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            asked = wire.Asked(function, packed(question(*args, **kwargs)))
            if (key := wire.encode(asked)) not in answers:
                self._watchdog.watching = False
                self._send(asked)
                answers[key] = self._receive()
                self._watchdog.watching = True
            if isinstance(answer := pickle.loads(answers[key]), Misuse):  # a fresh copy, which the caller may change
                raise answer
            return answer

        *owners, name = function.split(".")
        owner = kept((0, tuple(owners)))
        # The function may have been written in a helper module, whose other functions call it there.
        home = getattr(getattr(owner, name, None), "__globals__", {}) if not owners else {}
        if name in home:
            home[name] = stand_in
        setattr(owner, name, stand_in)


def _line_in(error: BaseException, filename: str) -> int:
    lines = (line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == filename)
    return next(lines, 0) or 0


def packed(value: Any) -> Any:
    return wire.pack(value, _keep)


def _keep(value: Any) -> wire.Handle:
    KEPT.append(value)
    return wire.Handle(len(KEPT) - 1, wire.clipped(f"<a {type(value).__name__} object>", 200))


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    seed_default_generators(seed + 1)
