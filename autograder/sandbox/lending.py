"""What a check hands to student code and can't be copied: its functions, mocks, streams and objects of its own classes.

They stay in the judge. A worker gets a copy of their public data, and may call them. It can read nothing else of them.
"""

import functools
import io
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from autograder.assignment.importing import FOLDERS
from autograder.errors import Halted
from autograder.sandbox.operations import OPERATIONS
from autograder.sandbox.worker.borrowed import borrowed, likeness_of_error, set_public_data

STREAM_METHODS = {
    *("read", "readline", "readlines", "write", "writelines", "flush", "close", "seek", "tell", "isatty"),
    *("__iter__", "__next__", "__enter__", "__exit__"),
}
SPECIAL_METHODS = {f"__{name}__" for name in (*OPERATIONS, "call", "radd", "rmul", "rsub")} - {"__dir__"}
# A mock or a stream keeps all that it is given, so an endless loop of calls must not fill the judge's memory.
MOST_BYTES, BYTES_OF_A_CALL, BYTES_OF_A_MOCK_CALL = 50_000_000, 100, 2_000


class Lender:
    """For one worker. A loan lasts until the check's next input."""

    serving = 0  # how many calls from workers are being answered; see `running.guard`

    def __init__(self) -> None:
        self.lent: list[Any] = []
        self._indices: dict[int, int] = {}
        self._bytes = 0

    def forget(self) -> None:
        self.lent, self._indices, self._bytes = [], {}, 0

    def reduce(self, value: Any) -> tuple[Any, ...]:
        """Say how a worker unpickles it."""
        if isinstance(value, BaseException):
            return _reduced_error(value)
        if id(value) not in self._indices:
            self._indices[id(value)] = len(self.lent)
            self.lent.append(value)
        name = value.__name__ if isinstance(value, FunctionType | type) else type(value).__name__
        is_function, has_any_method = isinstance(value, FunctionType), _is_mock(value)
        arguments = self._indices[id(value)], name, frozenset(_methods(value)), is_function, has_any_method
        return borrowed, arguments, public_data(value), None, None, set_public_data

    def bound_call(self, index: int, question: Any, size: int) -> Callable[[], Any]:
        """Raises LookupError, TypeError or ValueError if a worker may not ask that."""
        target, (path, args, kwargs) = self.lent[index], question
        self._bytes += size + (BYTES_OF_A_MOCK_CALL if _is_mock(target) else BYTES_OF_A_CALL)
        if self._bytes > MOST_BYTES:
            raise Halted("Your code printed, read or called what the check gave it far too often. An endless loop?")
        if path == ("__setattr__",) and _is_public(args[0]) and (_is_mock(target) or _is_own_object(target)):
            if _is_mock(target) and not _is_child(args[0]):
                raise LookupError(args[0])
            return functools.partial(setattr, target, args[0], args[1])
        for name in path:
            if type(name) is not str or not (name in _methods(target) or (_is_mock(target) and _is_child(name))):
                raise LookupError(name)
            if name != "__call__":
                target = getattr(target, name)
        return functools.partial(target, *args, **kwargs)


def is_lent(value: Any) -> bool:
    kind: type = type(value)
    if kind is MethodType or kind is BuiltinFunctionType:  # such as `seen.append`, whose owner must not be copied
        return not isinstance(value.__self__, ModuleType | type | None)
    return _is_own_code(value) if kind is FunctionType or isinstance(value, type) else _is_lent_kind(kind)


@functools.lru_cache(1024)
def _is_own_code(code: Any) -> bool:
    return "<" in code.__qualname__ or FOLDERS.only_the_judge_has(code.__module__ or "")


@functools.lru_cache(1024)
def _is_lent_kind(kind: Any) -> bool:
    return (
        issubclass(kind, io.IOBase)
        or any(base.__name__ == "NonCallableMock" for base in kind.__mro__)
        or _is_own_code(kind)
    )


def public_data(value: Any) -> dict[str, Any]:
    if _is_mock(value):
        names = [name for name in dir(value) if _is_child(name)]
        return {name: getattr(value, name) for name in names if name in vars(value) or not _has_spec(value)}
    if not _is_own_object(value) or hasattr(value, "assertEqual"):  # a test's own state is no one else's
        return {}
    names = [name for name in dir(value) if _is_public(name) and name not in _methods(value)]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def _methods(value: Any) -> set[str]:
    if _is_mock(value):
        return {name for name in SPECIAL_METHODS if name in vars(type(value))} | (
            {"__call__"} if callable(value) else set()
        )
    if isinstance(value, io.IOBase):
        return STREAM_METHODS
    if not _is_own_object(value):
        return {"__call__"}
    kinds = [kind for kind in type(value).__mro__ if kind.__module__ != "unittest.case" and kind is not object]
    names = {name for kind in kinds for name, member in vars(kind).items() if callable(getattr(kind, name, None))}
    return {name for name in names if name in SPECIAL_METHODS or (_is_public(name) and not name.startswith("test"))}


def _reduced_error(error: BaseException) -> tuple[Any, ...]:
    base = next(kind for kind in type(error).__mro__ if not is_lent(kind))
    return likeness_of_error, (type(error).__module__, type(error).__name__, base, error.args)


def _is_own_object(value: Any) -> bool:
    return not isinstance(value, type | FunctionType) and is_lent(type(value))


def _is_mock(value: Any) -> bool:
    mock = sys.modules.get("unittest.mock")
    return mock is not None and isinstance(value, mock.NonCallableMock)


def _has_spec(mock: Any) -> bool:
    return mock.__class__ is not type(mock)


def _is_child(name: str) -> bool:
    """Whether it is a name that the code under test may use of a mock, and none of the mock's own."""
    own = hasattr(sys.modules["unittest.mock"].MagicMock, name) or name.startswith("assert") or name == "method_calls"
    return _is_public(name) and not own


def _is_public(name: object) -> bool:
    return type(name) is str and not name.startswith("_")
