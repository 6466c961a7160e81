"""Answering the judge's requests about one submission."""

import builtins
import contextlib
import importlib
import linecache
import marshal
import os
import pickle
import pkgutil
import random
import sys
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

import msgspec
import numpy as np

from autograder.assignment.solution import module_name
from autograder.errors import Misuse
from autograder.internals import seed_default_generators
from autograder.sandbox import requests as ask
from autograder.sandbox import wire
from autograder.sandbox.operations import FUNCTIONS, OPERATIONS
from autograder.sandbox.orders import Homework
from autograder.sandbox.requests import KEPT, kept
from autograder.sandbox.worker import borrowed
from autograder.sandbox.worker.compiling import Compiled, compile_upload
from autograder.sandbox.worker.describing import describe
from autograder.sandbox.worker.keeping import Keeper
from autograder.sandbox.worker.modules import Modules
from autograder.sandbox.worker.recovery import UNREADABLE, Unreadable
from autograder.sandbox.worker.scripts import replaced, run_script
from autograder.sandbox.worker.steps import Meter
from autograder.sandbox.worker.stubs import inspect_functions
from autograder.sandbox.worker.syntax import OUTPUT_FUNCTIONS
from autograder.sandbox.worker.watchdog import Watchdog

Judge = Callable[[wire.Asked | wire.Reached], Any]  # sends the message, and returns any answer to it


class Server:
    """`Channel` serves it over pipes, and the debugger loads a file with it."""

    def __init__(self, homework: Homework, given: dict[str, CodeType], judge: Judge, watchdog: Watchdog) -> None:
        self.homework, self._judge, self._watchdog = homework, judge, watchdog
        self.texts: dict[str, bytes] = {}
        self.seed = 0
        self.meter, self.keeper = Meter(), Keeper()
        self.modules = Modules(homework, given, self.meter, self._limited_to)
        self.has_borrowed = False  # so the same request may not get the same reply
        vars(builtins).update({UNREADABLE: Unreadable, "display": lambda *values, **options: None})  # IPython's
        KEPT[:], borrowed.ASK[:] = [self.modules.find], [self._call_loan]
        if homework.reads_output:
            OUTPUT_FUNCTIONS.clear()

    def allow(self, call_seconds: float) -> None:
        self.meter.allow(call_seconds)
        self._watchdog.allow(call_seconds)

    def answer(self, request: ask.Request) -> wire.Value:
        try:
            return self._answer(request)
        except RecursionError, MemoryError, StopIteration:
            self.meter.open_accounts()
            raise

    def _answer(self, request: ask.Request) -> wire.Value:
        if not isinstance(request, ask.Exchange):
            return self.keeper.plainly(self._plain_answer(request))
        self.keeper.take_in(request)
        with _patched(request.patches) if request.patches else contextlib.nullcontext():
            if not isinstance(request.message, ask.Call | ask.Operate | ask.Read | ask.Import):
                return self._answer(request.message)
            result = self._exact_answer(request.message)
        return self.keeper.exactly(result)

    def describe(self, error: BaseException, request: object) -> wire.Raised:
        raised = describe(error, self.texts, self.modules.unbound, expects_abstract=self.homework.expects_abstract)
        if isinstance(request, ask.Exchange):
            names = ["args", *vars(error), *(extra for extra in ("code", "errno") if hasattr(type(error), extra))]
            try:
                raised.value = self.keeper.exactly({name: getattr(error, name) for name in names})
            except Exception:  # students' objects can do anything
                raised.value = None
        return raised

    def _exact_answer(self, request: ask.Call | ask.Operate | ask.Read | ask.Import) -> Any:
        match request:
            case ask.Call(address, args, kwargs, function):
                function = function or kept(address)
                result = function(*args, **kwargs)
                # An instance of the student's own class stays here, even if that is a kind of list.
                is_own = isinstance(function, type) and isinstance(result, list | dict | set)
                return self.keeper.handle(result) if is_own and function.__module__ in self._own_modules() else result
            case ask.Operate(name, operands):
                result = (OPERATIONS.get(name) or FUNCTIONS[name])(*operands)
                return self.keeper.handle(result) if name == "keep" else result
            case ask.Read(address):
                if (value := kept(address)) is ...:  # Otter's blank
                    raise Misuse(f"{address[1][-1]} is not written yet.")
                if address[1] and not callable(value) and not (address[0] and isinstance(address[0], int)):
                    self.modules.note_variable(address[0], address[1][0])
                return self.keeper.by_name(value)
            case ask.Import(module, ""):
                return self.modules.import_anew(module, is_reload=request.is_reload)
        return self.modules.run_as(f"{request.module.replace('.', '/')}.py", request.run_name)

    def _plain_answer(self, request: ask.Request) -> Any:
        match request:
            case ask.Drive(driver, args, kwargs):
                return driver(kept((0, ())), *args, **kwargs)
            case ask.RunScript():
                return run_script(request, self.modules, self.texts)
            case ask.Forget():
                self.keeper.forget()
            case ask.Compile():
                return msgspec.structs.asdict(compile_upload(request, self.homework.files))
            case ask.Inspect(functions, blank):
                return inspect_functions(functions, self.texts, blank)
            case ask.Load():
                return self._load(request)
            case ask.UseStandIn(function):
                self._use_stand_in(function)
            case ask.TryBreaches(secrets):
                return sys.modules["autograder.sandbox.worker.confine"].breaches(secrets)
        return None

    def _own_modules(self) -> list[str]:
        return list(map(module_name, self.texts))

    def _load(self, load: ask.Load) -> list[tuple[str, int, str]]:
        """Run the top level of the files that it names, and return the statements that raised."""
        compiled = Compiled(*marshal.loads(load.code))
        self.keeper.forget()
        self.modules.offer(compiled, load)
        self.meter.filenames = self._watchdog.filenames = set(compiled.texts)
        self.texts, self.seed, sys.argv = compiled.texts, load.seed, self.homework.files[:1]
        for file, text in self.texts.items():  # for `inspect.getsource`
            linecache.cache[file] = len(text), None, text.decode("utf-8-sig", "replace").splitlines(keepends=True), file
        if load.first:
            self.modules.on_statement = lambda *place: self._judge(wire.Reached(compiled.places.index(place)))
        seed_everything(load.seed)
        try:
            for file in (file for file in load.files if isinstance(compiled.statements.get(file), list)):
                self.modules.find(module_name(file))
        finally:
            self.modules.on_statement = lambda *place: None
        self.meter.called.clear()
        seed_everything(load.seed)  # the top level may have set a seed of its own
        return self.modules.raised[:20]

    @contextlib.contextmanager
    def _limited_to(self, call_seconds: float) -> Iterator[None]:
        usual = self._watchdog.call_seconds
        self.allow(call_seconds)
        yield
        self.allow(usual)

    def _call_loan(self, index: int, question: Any) -> Any:
        self.has_borrowed = True
        exchange = self.keeper.unpickle(self._judge(wire.Asked(index, self.keeper.exactly(question))))
        self.keeper.take_in(exchange)
        if index in borrowed.LOANS:
            borrowed.set_public_data(borrowed.LOANS[index], exchange.message.data)
        if exchange.message.error is not None:
            raise exchange.message.error
        return exchange.message.value

    def _use_stand_in(self, function: str) -> None:
        """Replace one of the student's functions with a question to the judge."""
        question = importlib.import_module(ask.DRIVERS).STAND_INS[function].question
        answers: dict[bytes, bytes] = {}

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            asked = wire.Asked(function, self.keeper.plainly(question(*args, **kwargs)))
            if (key := wire.encode(asked)) not in answers:
                answers[key] = self._judge(asked)
            if isinstance(answer := pickle.loads(answers[key]), Misuse):  # a fresh copy, which the caller may change
                raise answer
            return answer

        *owners, name = function.split(".")
        owner = kept((0, tuple(owners))) if owners else self.modules.find(0, name)
        # The function may have been written in a helper module, whose other functions call it there.
        home = getattr(getattr(owner, name, None), "__globals__", {}) if not owners else {}
        if name in home:
            home[name] = stand_in
        setattr(owner, name, stand_in)


@contextlib.contextmanager
def _patched(patches: ask.Patches) -> Iterator[None]:
    values = []
    for owner, name, value in patches.names:
        with contextlib.suppress(ImportError):  # then student code can't be using it either
            values.append((pkgutil.resolve_name(owner), name, value))
    for function, arguments in patches.seeds:
        pkgutil.resolve_name(function)(*arguments)
    environment = dict(os.environ)
    os.environ.update(patches.environment)
    try:
        with contextlib.chdir(patches.folder or os.curdir), replaced(values):
            yield
    finally:
        for name in patches.environment:
            os.environ.pop(name, None)
        os.environ.update({name: environment[name] for name in patches.environment.keys() & environment.keys()})


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    seed_default_generators(seed + 1)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
