"""What a check can do to an object that stays in a worker, by the name of Python's method for it."""

import functools
import inspect
import itertools
import operator
from collections.abc import Callable
from typing import Any

ARITHMETIC = "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift".split()  # noqa: SIM905
BINARY = {*ARITHMETIC, "eq", "ne", "lt", "le", "gt", "ge"}
# Libraries look for these to tell what kind of thing an object is, so a proxy has only those that its object has.
OPTIONAL = frozenset(
    "call len iter next reversed contains getitem enter exit index int float instancecheck subclasscheck".split()  # noqa: SIM905
)


def _parameters(function: Any) -> list[tuple[Any, ...]]:
    parameters = inspect.signature(function).parameters.values()
    return [
        (parameter.name, int(parameter.kind), *([] if parameter.default is parameter.empty else [parameter.default]))
        for parameter in parameters
    ]


OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, f"__{name}__") for name in (*BINARY, *(f"i{name}" for name in ARITHMETIC))},
    **{name: getattr(operator, name) for name in ("neg", "pos", "abs", "invert", "index")},
    **{name: getattr(operator, name) for name in ("contains", "getitem", "setitem", "delitem")},
    **{
        function.__name__: function
        for function in (bool, len, iter, reversed, str, repr, format, hash, int, float, round, dir)
    },
    "next": lambda iterator: list(itertools.islice(iterator, 1)),  # empty at the end
    "instancecheck": lambda kind, value: isinstance(value, kind),
    "subclasscheck": lambda kind, other: issubclass(other, kind),
    "enter": lambda manager: type(manager).__enter__(manager),
    "exit": lambda manager, kind, text: type(manager).__exit__(manager, kind, kind and kind(text), None),
}
# These are no methods of a proxy.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (setattr, delattr, vars, type)},
    "parameters": _parameters,
    "source": inspect.getsource,
    "keep": lambda value: value,
}


@functools.lru_cache(1024)
def optional_operations(kind: type) -> frozenset[str]:
    return frozenset(name for name in OPTIONAL if any(vars(base).get(f"__{name}__") for base in kind.__mro__))
