"""Drivers: small functions that run beside student code, so that a hot loop costs one round trip.

Student code can read a driver and tamper with it. So a driver holds no answers and decides nothing.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from types import FunctionType, ModuleType
from typing import Any, Concatenate

from autograder.sandbox.remote import Student
from autograder.sandbox.requests import DRIVERS, Drive


def driver[**P](function: Callable[Concatenate[ModuleType, P], Any]) -> Callable[Concatenate[Student, P], Any]:
    """A check passes `student` first. The function then runs in that worker, and gets the real module."""
    if function.__module__ != DRIVERS:
        raise TypeError("a driver must be defined in checks/drivers.py, the one file of checks that workers import.")

    @wraps(function)
    def run(student: Student, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        if not isinstance(student, Student):
            return function(student, *args, **kwargs)
        return student.__worker__.request(Drive(run, args, kwargs))

    return run


@dataclass(frozen=True)
class StandIn:
    """How the judge answers for one function when a later part is tried again."""

    question: Callable[..., tuple[Any, ...]]  # turns the student's call into plain data
    answer: Callable[..., Any]  # the judge calls this with the reference and that data


def script_steps(student: ModuleType) -> Iterator[tuple[dict[str, Any], BaseException | None]]:
    """In a driver: run the file anew as `python FILE` would. Yields its globals, and any error, after each statement.

    A statement that hung when the file was loaded is run only if it calls one of the file's own functions.
    """
    script, usual = ModuleType("__main__"), sys.modules["__main__"]
    script.__file__ = student.__file__
    sys.modules["__main__"] = script
    try:
        for code, has_hung in student.__statements__:
            if has_hung and not any(isinstance(vars(script).get(name), FunctionType) for name in code.co_names):
                continue
            problem = None
            try:
                exec(code, vars(script))
            except BaseException as error:
                problem = error
            yield vars(script), problem
    finally:
        sys.modules["__main__"] = usual
