"""Importing an author's modules. Every assignment has a `checks`, so only one can be importable at a time."""

import contextlib
import functools
import importlib
import os
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import NoReturn

from autograder.errors import CannotGrade
from autograder.internals import compile_with_assertions

SUITES = ("public_tests", "private_tests")  # the packages that the two folders called tests are imported as


class _AssertionLoader(SourceFileLoader):
    """Gives a failing `assert` pytest's explanation."""

    def get_code(self, fullname: str) -> CodeType | None:
        rewritten = _rewritten(self.path, (stat := os.stat(self.path)).st_mtime_ns, stat.st_size)
        return rewritten or super().get_code(fullname)

    def set_data(self, *args: object, **options: object) -> None:
        """It reads the bytecode that `setup.sh` has compiled, and writes none into the author's folders."""

    def exec_module(self, module: ModuleType) -> None:
        module.__file__ = FOLDERS.copies.get(self.path, self.path)
        super().exec_module(module)


def _may_be_lazy(importer: str | None, *imported: object) -> bool:
    """Not in a file of checks, whose imports tell which of the student's files it needs."""
    return not isinstance(getattr(sys.modules.get(importer or ""), "__loader__", None), _AssertionLoader)


sys.set_lazy_imports_filter(_may_be_lazy)


@functools.cache
def _rewritten(path: str, time: int, size: int) -> CodeType | None:
    """Return None if it has no `assert`, since importing pytest takes longer than most checks do."""
    source = Path(path).read_bytes()
    return compile_with_assertions(source, path) if re.search(rb"\bassert[ (]", source) else None


def _path_of(module: str) -> str:
    top = module.partition(".")[0]
    spec = getattr(sys.modules.get(top), "__spec__", None)
    if spec is None or top == "autograder":
        return ""
    return next(iter(spec.submodule_search_locations or ()), spec.origin or "")


class Folders:
    """The folders of the one assignment whose modules can be imported now. Those of the others are put aside."""

    def __init__(self) -> None:
        self.copies: dict[str, str] = {}  # while a check runs, where its files lie beside the student's
        self._current: tuple[Path, ...] = ()
        self._homes: dict[str, tuple[int, bool]] = {}  # by each folder with modules: its side, and if it holds tests
        self._aside: dict[Path, dict[str, ModuleType]] = {}

    def enter(self, template_dir: Path, reference_dir: Path | None) -> None:
        folders = (template_dir, reference_dir) if reference_dir else (template_dir,)
        if folders == self._current:
            return
        if self._current:
            self._aside[self._current[0]] = {name: sys.modules.pop(name) for name in self.loaded(sys.modules)}
            sys.path[:] = [path for path in sys.path if Path(path) not in self._current]
        sys.modules.update(self._aside.pop(template_dir, {}))
        self._current, self._homes = folders, {str(folder): (side, False) for side, folder in enumerate(folders)}
        sys.path.insert(0, str(template_dir))
        for side, folder in enumerate(folders):
            self._homes |= {str(path.parent): (side, True) for path in sorted(folder.glob("tests/**/*.py"))}
        for home in (*self._homes, str(template_dir / "checks")):
            sys.path_importer_cache[home] = FileFinder(home, (_AssertionLoader, [".py"]))

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """For starting another Python with this one's path. A template may have an autograder.py of its own."""
        usual = list(sys.path)
        sys.path[:] = [path for path in usual if Path(path) not in self._current]
        try:
            yield
        finally:
            sys.path[:] = usual

    def loaded(self, among: Iterable[str]) -> list[str]:
        """Return those of the imported modules that are the author's."""
        return [name for name in list(among) if self.holds(name)]

    def holds(self, module: str) -> bool:
        """Whether an imported module is the author's."""
        return self._home(module) is not None

    def only_the_judge_has(self, module: str) -> bool:
        is_test = module in ("checks.public", "checks.conftest") or module.partition(".")[0] in (*SUITES, "tests")
        return is_test or self._home(module) not in (None, (0, False))

    def _home(self, module: str) -> tuple[int, bool] | None:
        return self._homes.get(os.path.dirname(_path_of(module)))

    @contextlib.contextmanager
    def searching(self, *, private: bool) -> Iterator[None]:
        """What ships is imported without the reference folder, so that it can't come to depend on it."""
        usual = list(sys.path)
        sys.path[1:1] = [home for home, (side, _) in self._homes.items() if side <= private][1:]
        for name, folder in zip(SUITES, self._current, strict=False):
            if name not in sys.modules and os.path.isdir(tests := os.path.join(folder, "tests")):
                spec = ModuleSpec(name, None, is_package=True)
                spec.submodule_search_locations = [tests]
                sys.modules[name] = module_from_spec(spec)
        try:
            yield
        finally:
            sys.path[:] = usual

    def load(self, module: str, *, private: bool = False) -> ModuleType:
        if module in sys.modules:  # which checks that run side by side ask for
            return sys.modules[module]
        try:
            with self.searching(private=private):
                return importlib.import_module(module)
        except Exception as error:
            if isinstance(error, SyntaxError):
                raise CannotGrade(f"{error.filename}, line {error.lineno}: {error.msg}") from None
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if any(map(Path(frame.filename).is_relative_to, self._current))]
            where = f"{own[-1].filename}, line {own[-1].lineno}" if own else module
            raise CannotGrade(f"{where}: {type(error).__name__}: {error}") from None


FOLDERS = Folders()


def refuse(path: Path, word: str, problem: str) -> NoReturn:
    """Points at the first line of the author's file that has the word."""
    lines = path.read_text(encoding="utf-8-sig").splitlines() if path.is_file() else []
    number = next((number for number, line in enumerate(lines, 1) if word in line), None)
    raise CannotGrade(f"{path}, line {number}: {problem}" if number else f"{path}: {problem}")
