"""Noticing what a check has done to Python and its libraries, so that the same can be done in the worker."""

import contextlib
import functools
import operator
import os
import pkgutil
import re
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from autograder.assignment.importing import FOLDERS
from autograder.sandbox.remote import Student
from autograder.sandbox.worker.scripts import replaced

OF_SYS = ("stdin", "stdout", "stderr", "argv", "exit")
NEVER_PATCHED = ("autograder", "gradescope_utils", "hypothesis", "pytest", "unittest")
TARGET = re.compile(r"""(?:patch(?:\.object|\.multiple)?|setattr)\(\s*["']?([\w.]+)""")
IMPORTED = re.compile(r"(?m)^\s*(?:lazy )?import ([\w., ]+)")


def watched_names(checks_text: str, student_modules: list[str]) -> list[str]:
    """Return the full names of the modules and classes whose attributes the checks might replace."""
    aliases: dict[str, str] = {}
    for words in (piece.split() for line in IMPORTED.findall(checks_text) for piece in line.split(",")):
        aliases |= {words[-1]: words[0]} if words else {}
    for module, name in re.findall(r"(?m)^\s*(?:lazy )?from ([\w.]+) import (\w+)$", checks_text):
        aliases[name] = f"{module}.{name}"
    names = ["builtins", *aliases.values()]
    for first, *rest in (target.split(".") for target in TARGET.findall(checks_text)):
        names += [".".join([aliases.get(first, first), *rest[:count]]) for count in range(len(rest) + 1)]
    unwanted = tuple(f"{name}." for name in (*NEVER_PATCHED, "sys", "self", *student_modules))
    return [name for name in dict.fromkeys(names) if not f"{name}.".startswith(unwanted)]


class Watch:
    """Compares the libraries with how they were when it was made."""

    def __init__(self, names: list[str], *, with_environment: bool) -> None:
        self._owners = [(name, owner, dict(vars(owner))) for name in names if (owner := _owner(name))]
        self._of_sys = {name: getattr(sys, name) for name in OF_SYS}
        self._environment = dict(os.environ) if with_environment else None

    def changes(self) -> list[tuple[str, Any, str, Any]]:
        """Return the owner's name, the owner, the attribute and its usual value, for each that is replaced now."""
        found = [("sys", sys, name, usual) for name, usual in self._of_sys.items() if getattr(sys, name) is not usual]
        for name, owner, before in self._owners:
            now = vars(owner)
            if any(map(operator.is_not, now.values(), before.values(), strict=False)):
                changed = (key for key, usual in before.items() if now.get(key, usual) is not usual)
                found += [(name, owner, key, before[key]) for key in changed if not key.startswith("_")]
        return found

    def environment(self) -> dict[str, str]:
        return {} if self._environment is None else dict(os.environ.items() - self._environment.items())


@contextlib.contextmanager
def seeds_noted(calls: list[tuple[str, tuple[Any, ...]]]) -> Iterator[None]:
    """Add to the list whenever a check seeds a generator that the student's code may draw from."""

    def noting(name: str, seed: Any, *args: Any, **kwargs: Any) -> Any:
        calls.append((name, (*args, *kwargs.values())))
        return seed(*args, **kwargs)

    seeders = [("random", "seed"), ("numpy.random", "seed"), ("torch", "manual_seed")]
    modules = [(sys.modules[module], name) for module, name in seeders if module in sys.modules]
    with replaced(
        [
            (module, name, functools.partial(noting, f"{module.__name__}:{name}", getattr(module, name)))
            for module, name in modules
        ]
    ):
        yield


def _owner(name: str) -> Any:
    try:
        owner = sys.modules.get(name) or pkgutil.resolve_name(name)
    except ImportError, AttributeError, ValueError:
        return None
    if isinstance(owner, Student) or not isinstance(owner, ModuleType | type):
        return None
    return None if FOLDERS.only_the_judge_has(name) else owner
