"""Drivers: small functions that run beside student code, so that a hot loop costs one round trip.

Student code can read a driver and tamper with it. So a driver holds no answers and decides nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from types import ModuleType
from typing import Any, Concatenate

from autograder.worker.wire import Misuse

__all__ = ["Misuse", "StandIn", "driver"]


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
