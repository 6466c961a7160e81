"""Values as a student reads them."""

import operator
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

MOST_ITEMS, MOST_ROWS = 24, 12
_plainly = reprlib.Repr(
    maxlevel=4,
    maxdict=MOST_ROWS,
    maxset=MOST_ITEMS,
    maxlist=MOST_ITEMS,
    maxtuple=MOST_ITEMS,
    maxstring=200,
    maxother=100,
).repr


def show(value: Any) -> str:
    """Numbers to six figures, and nothing long."""
    if isinstance(value, np.ndarray | np.generic):
        return show(value.tolist())
    if type(value) in (list, tuple):
        width = MOST_ROWS if any(isinstance(item, list | tuple) for item in value[:1]) else MOST_ITEMS
        inside = ", ".join([show(item) for item in value[:width]] + ["..."] * (len(value) > width))[:1500]
        return f"[{inside}]" if isinstance(value, list) else f"({inside}{',' * (len(value) == 1)})"
    return f"{value + 0.0:.6g}" if isinstance(value, float) else _plainly(value)


def swap_note(got: list[Any], expected: list[Any], same: Callable[[Any, Any], bool] = operator.eq) -> str:
    """Say which two items are in each other's places, if that is all that is wrong."""
    wrong = [index for index, pair in enumerate(zip(got, expected, strict=False)) if not same(*pair)]
    if len(got) != len(expected) or len(wrong) != 2:
        return ""
    first, second = wrong
    is_swap = same(got[first], expected[second]) and same(got[second], expected[first])
    return f"The items at {first} and {second} are swapped." if is_swap else ""
