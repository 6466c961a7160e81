"""What student code can import: the libraries that Gradescope has, and no others."""

import functools
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from autograder.assignment.libraries import importable_names


class OnlyAllowed:
    """Takes the place of Python's PathFinder."""

    def __init__(self, libraries: Sequence[str]) -> None:
        self._libraries = libraries
        self._standard = [path for path in sys.path if path.startswith(sys.base_prefix) and "-packages" not in path]
        self._looking_up = False

    def install(self) -> None:
        finders: list[Any] = sys.meta_path
        # Other finders belong to editable installs.
        finders[:] = [finder for finder in finders if getattr(finder, "__name__", "").endswith("Importer")] + [self]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if path is not None or self._looking_up:
            return PathFinder.find_spec(name, path, target)
        if standard := PathFinder.find_spec(name, self._standard):
            return standard
        found = PathFinder.find_spec(name)
        return found if found and name in self._allowed else None

    def __getattr__(self, name: str) -> Any:
        return getattr(PathFinder, name)

    @functools.cached_property
    def _allowed(self) -> set[str]:
        self._looking_up = True
        try:
            return importable_names(self._libraries)
        finally:
            self._looking_up = False
