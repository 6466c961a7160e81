"""Importing an author's modules. Every assignment has a `checks`, so only one can be importable at a time."""

import importlib
import os
import sys
import traceback
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import NoReturn

from autograder.errors import CannotGrade
from autograder.internals import compile_with_assertions


class _AssertionLoader(SourceFileLoader):
    """Gives a failing `assert` pytest's explanation."""

    def get_code(self, fullname: str) -> CodeType | None:
        source = self.get_data(self.path)
        if b"assert" not in source:  # importing pytest takes longer than most checks do
            return super().get_code(fullname)
        return compile_with_assertions(source, self.path)


def _folder_of(module: str) -> str | None:
    top = module.partition(".")[0]
    spec = getattr(sys.modules.get(top), "__spec__", None)
    if spec is None or top == "autograder":
        return None
    return os.path.dirname(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))


class Folders:
    """The folders of the one assignment whose modules can be imported now. Those of the others are put aside."""

    def __init__(self) -> None:
        self._current: tuple[Path, ...] = ()
        self._aside: dict[Path, dict[str, ModuleType]] = {}

    def enter(self, template_dir: Path, reference_dir: Path | None) -> None:
        folders = (template_dir, reference_dir) if reference_dir else (template_dir,)
        if folders == self._current:
            return
        if self._current:
            tops = {name for name in list(sys.modules) if "." not in name and self.holds(name)}
            names = [name for name in sys.modules if name.partition(".")[0] in tops]
            self._aside[self._current[0]] = {name: sys.modules.pop(name) for name in names}
            sys.path[:] = [path for path in sys.path if Path(path) not in self._current]
        sys.modules.update(self._aside.pop(template_dir, {}))
        self._current = folders
        sys.path.insert(0, str(template_dir))
        for folder in (*folders, template_dir / "checks"):
            sys.path_importer_cache[str(folder)] = FileFinder(str(folder), (_AssertionLoader, [".py"]))

    def holds(self, module: str) -> bool:
        """Whether an imported module is the author's."""
        return _folder_of(module) in [str(folder) for folder in self._current]

    def is_private(self, module: str) -> bool:
        return _folder_of(module) in [str(folder) for folder in self._current[1:]]

    def load(self, module: str, *, private: bool = False) -> ModuleType:
        """What ships is imported without the reference folder, so that it can't come to depend on it."""
        extra = [str(folder) for folder in self._current[1:]] if private else []
        sys.path[1:1] = extra
        try:
            return importlib.import_module(module)
        except Exception as error:
            if isinstance(error, SyntaxError):
                raise CannotGrade(f"{error.filename}, line {error.lineno}: {error.msg}") from None
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if any(map(Path(frame.filename).is_relative_to, self._current))]
            where = f"{own[-1].filename}, line {own[-1].lineno}" if own else module
            raise CannotGrade(f"{where}: {type(error).__name__}: {error}") from None
        finally:
            sys.path[:] = [path for path in sys.path if path not in extra]


FOLDERS = Folders()


def refuse(path: Path, word: str, problem: str) -> NoReturn:
    """Points at the first line of the author's file that has the word."""
    lines = path.read_text(encoding="utf-8-sig").splitlines() if path.is_file() else []
    number = next((number for number, line in enumerate(lines, 1) if word in line), None)
    raise CannotGrade(f"{path}, line {number}: {problem}" if number else f"{path}: {problem}")
