"""Making `import calculator`, in a check, give something that stands for the student's file and never the solution."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, Self, cast

from autograder.assignment.definition import HandIn
from autograder.assignment.importing import FOLDERS
from autograder.assignment.solution import module_name


class StudentModules:
    """A finder and a loader, inside its `with`. The author's modules that may have bound one are dropped afterwards."""

    def __init__(
        self,
        files: Sequence[HandIn],
        create: Callable[[str], Any],
        run: Callable[[str, bool], None],
        *,
        drops_all: bool,
    ) -> None:
        self.imported: list[str] = []  # the files
        self._files = {module_name(file.file): file for file in files}
        self._create, self._run, self._drops_all = create, run, drops_all

    def __enter__(self) -> Self:
        self._aside = {name: sys.modules.pop(name) for name in self._files if name in sys.modules}
        self._sought: list[str] = []  # every module that is imported meanwhile
        sys.meta_path.insert(0, cast(Any, self))
        return self

    def __exit__(self, *error: object) -> None:
        sys.meta_path.remove(cast(Any, self))
        if self.imported or self._drops_all:
            for name in {*FOLDERS.loaded(self._sought), *self._files}:
                sys.modules.pop(name, None)
                package, _, own = name.rpartition(".")
                if type(sys.modules.get(package)) is ModuleType:
                    vars(sys.modules[package]).pop(own, None)
        sys.modules.update(self._aside)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        self._sought.append(name)
        is_package = any(module.startswith(f"{name}.") for module in self._files)
        if name in self._files:
            return ModuleSpec(name, cast(Any, self), is_package=is_package)
        return ModuleSpec(name, None, is_package=True) if is_package and not PathFinder.find_spec(name, path) else None

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._create(spec.name)

    def exec_module(self, module: Any) -> None:
        self.stand_for(module, module.__spec__.name)

    def stand_for(self, module: Any, name: str) -> None:
        # `import *` gives only the solution's names, or an upload could replace those that the check relies on.
        own, is_reload = self._files[name], "__all__" in vars(module)
        module.__all__, module.__file__ = [defined for defined in own.names if not defined.startswith("_")], own.file
        self.imported.append(own.file)
        self._run(name, is_reload)
