"""Values of Python's own libraries that cross as plain data, and are built anew on the other side."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from autograder.sandbox.wire import MAX_CELLS

FACTORIES = {kind.__name__: kind for kind in (int, float, str, bool, list, set, dict)}


class Recipe(NamedTuple):
    kind: type
    take_apart: Callable[[Any], tuple[Any, ...] | None]  # None for a value that must stay where it is
    build: Callable[..., Any]


def _from_text(kind: type, read: Callable[[str], Any]) -> Recipe:
    return Recipe(kind, lambda value: (str(value),), read)


def _is_short(numbers: range) -> bool:
    return not numbers[MAX_CELLS:]


def _range(start: int, stop: int, step: int) -> range:
    if not _is_short(numbers := range(start, stop, step)):
        raise ValueError("too long")
    return numbers


def _defaults_apart(value: defaultdict[Any, Any]) -> tuple[Any, ...] | None:
    factory = value.default_factory
    return (factory.__name__, dict(value)) if factory in FACTORIES.values() and factory else None


def array_of(data: bytes, dtype: str, shape: tuple[int, ...]) -> Any:
    return np.ndarray(shape, dtype, bytearray(data))


def objects(items: list[Any], shape: tuple[int, ...] = (-1,)) -> Any:
    return np.fromiter(items, object).reshape(shape)


RECIPES: dict[str, Recipe] = {
    "float": _from_text(float, float),
    "complex": _from_text(complex, complex),
    "Fraction": Recipe(Fraction, Fraction.as_integer_ratio, lambda top, bottom: Fraction(int(top), int(bottom))),
    "Decimal": _from_text(Decimal, Decimal),
    "datetime": _from_text(datetime, datetime.fromisoformat),
    "date": _from_text(date, date.fromisoformat),
    "time": _from_text(time, time.fromisoformat),
    "timedelta": Recipe(timedelta, lambda span: (span.days, span.seconds, span.microseconds), timedelta),
    "Path": _from_text(type(Path()), Path),
    "range": Recipe(range, lambda run: (run.start, run.stop, run.step) if _is_short(run) else None, _range),
    "bytearray": Recipe(bytearray, lambda data: (bytes(data),), lambda data: bytearray(memoryview(data))),
    "Counter": Recipe(Counter, lambda counts: (dict(counts),), lambda counts: Counter(dict(counts))),
    "frozendict": Recipe(frozendict, lambda items: (dict(items),), frozendict),
    "OrderedDict": Recipe(OrderedDict, lambda items: (dict(items),), OrderedDict),
    "defaultdict": Recipe(defaultdict, _defaults_apart, lambda factory, items: defaultdict(FACTORIES[factory], items)),
    "objects": Recipe(np.ndarray, lambda array: (array.ravel().tolist(), array.shape), objects),
}
RECIPE_NAMES = {recipe.kind: name for name, recipe in RECIPES.items()}
