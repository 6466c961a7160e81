"""Classes that stand for a worker's here, so that `pytest.raises` and `isinstance` work."""

import contextlib
import functools
import sys
import types
from typing import Any, cast

from autograder.errors import Failure

NEVER_RAISED_HERE = (StopIteration, StopAsyncIteration, BaseExceptionGroup, KeyboardInterrupt, GeneratorExit)
OURS = ("autograder", "hypothesis", "pytest")  # whose exceptions steer a check
UNNAMED = {f"builtins.{kind.__name__}": kind for kind in (types.GeneratorType, types.FunctionType, types.MethodType)}


class _Likeness(type):
    """An exception's class here is made for the occasion, and equals the one that it stands for."""

    def __eq__(cls, other: object) -> bool:
        return cls is other or (isinstance(other, type) and other is cls.__bases__[-1])

    __hash__ = type.__hash__


def known_class(name: str) -> type | None:
    """Return the class of that full name, if it is a library's or the author's and is loaded here."""
    module, _, own = name.rpartition(".")
    holder = sys.modules.get(module)
    is_foreign = type(holder) is not types.ModuleType or module.lstrip("_").startswith(OURS)
    found = UNNAMED.get(name) or (None if is_foreign else vars(holder).get(own))
    return found if isinstance(found, type) and found.__module__ == module else None


def mirror(lineage: tuple[str, ...]) -> type[BaseException]:
    """A library's and the author's own exceptions are themselves. One of the student's gets a likeness."""
    if not lineage:
        return Exception
    known = known_class(lineage[0])
    is_test_signal = lineage[0].startswith("unittest.")  # such as SkipTest
    if (
        known
        and issubclass(known, Exception | SystemExit)
        and not issubclass(known, NEVER_RAISED_HERE)
        and not is_test_signal
    ):
        return known
    return _likeness(lineage[0].rpartition(".")[2], lineage[0], cast(type, mirror(lineage[1:])))


@functools.lru_cache(256)
def _likeness(name: str, full_name: str, base: type) -> type[BaseException]:
    return type(name, (base,), {})


def also_of_class(failure: Failure, kind: type[BaseException], attributes: Any = None) -> Failure:
    """Return what a check sees: the failure as an instance of that class too, with the exception's own attributes."""
    try:
        seen: Any = _both(cast(type, type(failure)), cast(type, kind))(failure.message)
    except TypeError:  # its class wants other arguments
        return failure
    vars(seen).update(vars(failure), __failure__=failure)
    for name, value in attributes.items() if isinstance(attributes, dict) else ():
        if isinstance(name, str) and not name.startswith("__") and not callable(getattr(seen, name, None)):
            with contextlib.suppress(TypeError, AttributeError):
                setattr(seen, name, value)
    return seen


@functools.lru_cache(256)
def _both(failure: type, kind: type) -> type:
    text = {"__str__": lambda self: str(self.__failure__)}
    return _Likeness(kind.__name__, (failure, kind), text)


def as_reported(failure: Failure) -> Failure:
    """Return it without the student's attributes, one of which may be called `message` or `credit`."""
    original = vars(failure).get("__failure__", failure)
    if isinstance(failure.detail, types.FunctionType):  # the check has added it on the way
        original.detail = failure.detail
    return original
