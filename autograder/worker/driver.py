"""Drivers: small functions that run beside student code, so that a hot loop costs one round trip.

Student code can read a driver and tamper with it. So a driver holds no answers and decides nothing.
"""

import marshal
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from types import FunctionType, ModuleType
from typing import Any, Concatenate

from autograder.worker.wire import Misuse

__all__ = ["Misuse", "StandIn", "driver", "script_steps"]


def driver[**P](function: Callable[Concatenate[Any, P], Any]) -> Callable[Concatenate[Any, P], Any]:
    """A check passes `student` first. The function then runs in that worker, and gets the real module."""

    @wraps(function)
    def run(module: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        if isinstance(module, ModuleType):
            return function(module, *args, **kwargs)
        return module._worker.request("drive", run, args, kwargs)

    return run


@dataclass(frozen=True)
class StandIn:
    """How the judge answers for one function when a later part is tried again."""

    question: Callable[..., tuple[Any, ...]]  # turns the student's call into plain data
    answer: Callable[..., Any]  # a driver, which the judge runs on the reference with that data


def script_steps(student: Any) -> Iterator[tuple[dict[str, Any], BaseException | None]]:
    """In a driver: run the file anew as `python FILE` would. Yields its globals, and any error, after each statement.

    A statement that hung when the file was loaded is run only if it calls one of the file's own functions.
    """
    load = student.__loader__
    script, usual = ModuleType("__main__"), sys.modules["__main__"]
    script.__file__ = load.filename
    sys.modules["__main__"] = script
    try:
        for index, (code, _) in enumerate(marshal.loads(load.code)):
            used = [vars(script).get(name) for name in code.co_names]
            if index in load.skipped and not any(isinstance(each, FunctionType) for each in used):
                continue
            problem = None
            try:
                exec(code, vars(script))
            except BaseException as error:
                problem = error
            yield vars(script), problem
    finally:
        sys.modules["__main__"] = usual
