"""A worker's likenesses of what a check has lent it. Calling one asks the judge."""

import functools
from collections.abc import Callable
from types import MethodType
from typing import Any

ASK: list[Callable[[int, Any], Any]] = []  # the worker's way to ask the judge about a loan
LOANS: dict[int, Borrowed] = {}  # by their indices, until the check's next input


class Borrowed:
    __index_of_loan__: int

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            _call(self, ("__setattr__",), name, value)
        vars(self)[name] = value


class _Method:
    """Of a mock, which has any method that one asks for."""

    def __init__(self, owner: Borrowed, path: tuple[str, ...]) -> None:
        self.__owner, self.__path = owner, path

    def __getattr__(self, name: str) -> _Method:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Method(self.__owner, (*self.__path, name))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _call(self.__owner, self.__path, *args, **kwargs)


def borrowed(index: int, name: str, methods: frozenset[str], is_function: bool, has_any_method: bool) -> Borrowed:
    if index not in LOANS:
        LOANS[index] = _class_of(name, methods, is_function, has_any_method)()
        vars(LOANS[index]).update(__index_of_loan__=index, __name__=name)
    return LOANS[index]


def set_public_data(loan: Borrowed, data: dict[str, Any]) -> None:
    vars(loan).update(data)


def likeness_of_error(module: str, name: str, base: type[BaseException], arguments: tuple[Any, ...]) -> BaseException:
    return type(name, (base,), {"__module__": module})(*arguments)


@functools.cache
def _class_of(name: str, methods: frozenset[str], is_function: bool, has_any_method: bool) -> type[Borrowed]:
    members: dict[str, Any] = {method: functools.partialmethod(_call, (method,)) for method in methods}
    if "__exit__" in methods:
        members["__exit__"] = lambda self, *error: _call(self, ("__exit__",), None, None, None) is True
    if is_function:  # it may be patched into a class
        members["__get__"] = lambda self, instance, owner=None: self if instance is None else MethodType(self, instance)
    if has_any_method:
        members["__getattr__"] = lambda self, name: getattr(_Method(self, ()), name)
    return type(name, (Borrowed,), members)


def _call(loan: Borrowed, path: tuple[str, ...], /, *args: Any, **kwargs: Any) -> Any:
    if LOANS.get(loan.__index_of_loan__) is not loan:
        raise RuntimeError("this was handed to your code for an earlier input, and can't be used now")
    return ASK[0](loan.__index_of_loan__, (path, args, kwargs))
