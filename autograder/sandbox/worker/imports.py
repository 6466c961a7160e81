"""What student code can import: the libraries that Gradescope has and no others, and then its own modules."""

import functools
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, ModuleType
from typing import Any, cast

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
        finders[:] = [each for each in finders if getattr(each, "__name__", "").endswith("Importer")] + [self]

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


class OwnModules:
    """Finds the student's helper modules and packages. It is asked last, so they never shadow a library."""

    def __init__(self) -> None:
        self._files: dict[str, CodeType | str] = {}
        self._imported: list[str] = []

    def offer(self, files: dict[str, CodeType | str]) -> None:
        """In place of those that were offered before."""
        for name in self._imported:
            sys.modules.pop(name, None)
        self._files, self._imported = files, []
        finders: list[Any] = sys.meta_path
        finders[:] = [*(each for each in finders if each is not self), self]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        stem, loader = name.replace(".", "/"), cast(Any, self)
        is_package = any(file.startswith(f"{stem}/") for file in self._files)
        file = f"{stem}/__init__.py" if is_package else f"{stem}.py"
        is_ours = "." not in name or name.rpartition(".")[0] in self._imported
        if not is_ours or not (is_package or file in self._files):
            return None
        return ModuleSpec(name, loader, origin=file, is_package=is_package)

    def create_module(self, spec: ModuleSpec) -> None:
        self._imported.append(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        module.__file__ = module.__spec__.origin
        code = self._files.get(module.__file__)
        if isinstance(code, str):
            raise ImportError(code)
        if code:
            exec(code, vars(module))
