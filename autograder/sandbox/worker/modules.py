"""The student's files as modules, and the template's modules that they may import."""

import contextlib
import dis
import importlib
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, cast

from autograder.assignment.solution import module_name, top_level_name
from autograder.errors import Misuse
from autograder.sandbox.orders import Homework
from autograder.sandbox.requests import Load
from autograder.sandbox.worker.compiling import Compiled, Statement
from autograder.sandbox.worker.describing import NotHandedIn, Unbound, summary
from autograder.sandbox.worker.steps import Meter, OutOfSteps

NEEDED_SECONDS, OTHER_SECONDS = 10.0, 0.25  # for a top-level statement that an answer may depend on, and for another


def given_modules(template_dir: str, homework: Homework) -> dict[str, CodeType]:
    """A confined worker can't read the template, so they are compiled beforehand."""
    paths = {file: Path(template_dir, file) for file in homework.given if module_name(file) not in sys.modules}
    compiled = {}
    for file, path in paths.items():
        with contextlib.suppress(SyntaxError), warnings.catch_warnings(action="ignore"):  # one may be for Python 2
            compiled[file] = compile(path.read_bytes(), f"given/{file}", "exec", dont_inherit=True)
    return compiled


def _execute(code: CodeType, module: ModuleType) -> None:
    """A statement with `await` gives a coroutine. There is no event loop, so it gets only as far as it can alone."""
    if coroutine := eval(code, vars(module)):
        for _ in coroutine.__await__():
            pass


class Modules:
    """A finder and a loader. A file that is handed in is found before any library, and a helper only after them."""

    def __init__(self, homework: Homework, given: dict[str, CodeType], meter: Meter, limit: Any) -> None:
        self._homework, self._given, self._meter, self._limit = homework, given, meter, limit
        self.statements: dict[str, list[Statement] | str] = {}  # by the file; a string says why it has none
        self.unbound: Unbound = {}
        self.raised: list[tuple[str, int, str]] = []  # by the top-level statements
        self.run_again: set[str] = set()  # the files whose top level has run for a check's sake
        self.on_statement: Callable[[str, int], None] = lambda file, line: None
        self._load = Load(b"", frozenset(), 0, first=False)
        self._unreadable: list[str] = []
        self._loaded: dict[str, ModuleType] = {}
        self._is_strict = False  # an exception ends the file, as it does in Python

    def offer(self, compiled: Compiled, load: Load) -> None:
        """In place of the files that were offered before."""
        self.unload([*self._loaded, *map(module_name, self._homework.files)])
        self.statements, self._load = dict(compiled.statements), load
        self._unreadable = compiled.with_syntax_errors
        self.unbound, self.raised, self.run_again = {}, [], set()
        finders: list[Any] = sys.meta_path
        finders[:] = [self, *(finder for finder in finders if finder is not self)]

    def unload(self, names: list[str]) -> None:
        for name in names:
            self._loaded.pop(name, None)
            sys.modules.pop(name, None)
            package, _, own = name.rpartition(".")
            if package in sys.modules:
                vars(sys.modules[package]).pop(own, None)

    def start_afresh(self) -> None:
        """For the search: nothing that an earlier edit computed is left."""
        self.unload([module_name(file) for file in self._homework.with_top_level_work if file in self.run_again])
        for module in self._loaded.values():
            for value in list(vars(module).values()):
                if type(value).__name__ == "_lru_cache_wrapper":
                    value.cache_clear()

    def note_variable(self, start: int | str, name: str) -> None:
        """A check has read it. If students set it themselves, the top level is part of what is checked."""
        if (file := self.find(start, name).__file__) in self._homework.with_top_level_work:
            self._note_top_level(str(file))

    def _note_top_level(self, file: str) -> None:
        self.run_again.add(file)
        self._meter.called[top_level_name(file)] = True

    def find(self, start: int | str, attribute: str = "") -> ModuleType:
        """Return the module of that name or, for 0, the one that should define the attribute."""
        name = start or module_name(self._homework.homes.get(attribute) or self._homework.files[0])
        assert isinstance(name, str)
        return self._loaded[name] if name in self._loaded else importlib.import_module(name)

    def import_anew(self, name: str, *, is_reload: bool) -> None:
        with self._strictly():
            if is_reload and name in self._loaded:
                self.exec_module(self._loaded[name])
            else:
                self.unload([name])
                importlib.import_module(name)

    def run_as(self, file: str, run_name: str) -> ModuleType:
        """Run it as a new process would, with none of the student's other modules loaded yet."""
        if file not in self.statements:
            raise NotHandedIn(file)
        if file in self._unreadable:  # Python would run none of it
            raise Misuse(f"{file} can't run, because of its syntax error.")
        loaded, usual = dict(self._loaded), sys.modules.get(run_name)
        self.unload(list(loaded))
        script = sys.modules[run_name] = ModuleType(run_name)
        script.__file__ = file
        try:
            with self._strictly():
                self._run(file, script)
        finally:
            self.unload([*self._loaded, run_name])
            self._loaded = loaded
            sys.modules.update(loaded | ({run_name: usual} if usual else {}))
        return script

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        stem, files = name.replace(".", "/"), (*self._homework.files, *self._given, *self.statements)
        inside = [file for file in files if file == f"{stem}.py" or file.startswith(f"{stem}/")]
        if not inside:
            return None
        is_expected = inside[0] in self._homework.files or inside[0] in self._given
        others = (finder for finder in sys.meta_path if finder is not cast(Any, self))
        is_in_library = "." in name and name.rpartition(".")[0] not in self._loaded
        if not is_expected and (is_in_library or any(finder.find_spec(name, path) for finder in others)):
            return None
        is_package = inside[0] != f"{stem}.py"
        origin = f"{stem}/__init__.py" if is_package else inside[0]
        return ModuleSpec(name, cast(Any, self), origin=origin, is_package=is_package)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        file = module.__file__ = module.__spec__.origin
        self._loaded[module.__name__] = module
        try:
            if file in self._given:
                exec(self._given[file], vars(module))
            elif file in self.statements:
                self._run(file, module)
            elif file in self._homework.files:
                raise NotHandedIn(file)
        except BaseException:
            self._loaded.pop(module.__name__, None)
            raise

    def _run(self, file: str, module: ModuleType) -> None:
        if isinstance(statements := self.statements[file], str):
            raise ImportError(statements)
        if self._is_strict:
            self._note_top_level(file)
        if self._is_strict or file not in self._homework.files:
            for code, _, _ in statements:
                _execute(code, module)
            return
        vars(module)["__statements__"] = [(code, (file, line) in self._load.skipped) for code, line, _ in statements]
        for code, line, is_needed in statements:
            if (file, line) not in self._load.skipped:
                self.on_statement(file, line)
                # What finished in the first load must not be cut short in a later one.
                with self._limit(OTHER_SECONDS if self._load.first and not is_needed else NEEDED_SECONDS):
                    self._run_or_abandon(code, file, line, module)

    def _run_or_abandon(self, code: CodeType, file: str, line: int, module: ModuleType) -> None:
        try:
            _execute(code, module)
        except BaseException as error:
            # A statement that failed for want of an earlier one has the same cause, and needs no note.
            if not (cause := self.unbound.get(error.name or "") if isinstance(error, NameError) else None):
                lines = (at for frame, at in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file)
                cause = file, next(lines, 0) or 0, summary(error)
                self.raised.append((file, line, cause[2]))
            self.unbound |= {
                instruction.argval: cause
                for instruction in dis.get_instructions(code)
                if instruction.opname == "STORE_NAME"
            }
        if self._meter.exceeded:
            raise OutOfSteps

    @contextlib.contextmanager
    def _strictly(self) -> Iterator[None]:
        before, self._is_strict = self._is_strict, True
        try:
            yield
        finally:
            self._is_strict = before
