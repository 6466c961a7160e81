"""Expectations that explain themselves."""

import contextlib
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from autograder.errors import Failure
from autograder.showing import show, swap_note

Floats = NDArray[np.float64]


def fail(
    message: str,
    credit: float = 0.0,
    *,
    detail: Callable[[], str] | None = None,
    compared: tuple[ArrayLike, ArrayLike] | None = None,
    cause: str = "",
) -> NoReturn:
    failure = Failure(message, credit)
    failure.detail, failure.compared, failure.origin = detail, compared, cause
    raise failure


def as_numbers(got: Any, what: str) -> Floats:
    """Numbers of any shape, finite or not."""
    if type(got) is np.ndarray and got.dtype == float:
        return got.copy()
    try:
        array = np.asarray(got)
    except ValueError:
        fail(f"{what} should have rows of equal length, but is {show(got)}.")
    if array.dtype == object and all(isinstance(item, int | float | Fraction | Decimal) for item in array.flat):
        with contextlib.suppress(OverflowError, ValueError):
            return array.astype(float)
    if array.dtype.kind not in "fiu":
        advice = " Is a return statement missing?" if got is None else ""
        fail(f"{what} should be numeric, but is {show(got)}.{advice}")
    return array.astype(float)


def expect_array(got: Any, shape: tuple[int, ...], what: str) -> Floats:
    array = as_numbers(got, what)
    if array.shape != shape:
        advice = "\nThat is the transpose of the right shape." if array.shape == shape[::-1] else ""
        fail(f"{what} should be {_shape_name(shape)}, but is {_shape_name(array.shape)}: {show(array)}{advice}")
    if not np.isfinite(array).all():
        fail(f"{what} should be finite, but is {show(array)}.")
    return array


def expect_close(got: Any, expected: ArrayLike, what: str, rtol: float = 1e-5, atol: float = 1e-6) -> None:
    """Type and shape come first, so that nothing is broadcast into agreement."""
    wanted = np.asarray(expected, float)
    array = expect_array(got, wanted.shape, what)
    wrong = np.abs(array - wanted) > atol + rtol * np.abs(wanted)
    if wrong.any():
        first = tuple(np.argwhere(wrong)[0].tolist())
        where = f" at {list(first)}" if wanted.size > 1 else ""
        lines = [f"{what} is wrong{where}: expected {show(wanted[first])}, got {show(array[first])}."]
        if 1 < wanted.size <= 16:
            lines += [f"  expected {show(wanted)}", f"  got      {show(array)}"]
        if wanted.ndim == 1:
            lines += filter(
                None, [swap_note(list(array), list(wanted), lambda a, b: abs(a - b) <= atol + rtol * abs(b))]
            )
        fail("\n".join(lines), compared=(array, wanted))


def expect_items(got: Any, count: int, what: str) -> Sequence[Any]:
    if not isinstance(got, list | tuple) or len(got) != count:
        fail(f"{what} should be {count} values, but is {show(got)}.")
    return got


def is_plausible(count: int, draws: int, probability: float, false_failures: float) -> bool:
    """Whether `count` in `draws` fits. By Chernoff's bound, at most `false_failures` of true ones don't."""
    share = count / draws
    pairs = [(seen, due) for seen, due in ((share, probability), (1 - share, 1 - probability)) if seen > 0]
    divergence = sum(seen * math.log(seen / due) if due > 0 else math.inf for seen, due in pairs)
    return draws * divergence <= math.log(2 / false_failures)


def _shape_name(shape: tuple[int, ...]) -> str:
    return "one number" if not shape else f"of length {shape[0]}" if len(shape) == 1 else f"of shape {shape}"
