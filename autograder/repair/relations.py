"""How wrong numbers relate to the right ones, if they do so in the same way on every failing input."""

from typing import Any, NamedTuple

import numpy as np

WITNESSES = 3
ROUND_NUMBERS = (0.1, 0.5, 1, 2, 10)


class Relation(NamedTuple):
    words: str
    is_common: bool = True  # many come to it by themselves, as to a sign, an order or a round factor


ALL_ZEROS = Relation("all zeros")


def relation_of(comparisons: list[tuple[Any, Any]]) -> Relation | None:
    """Each comparison is what was got and what was expected."""
    if len(comparisons) < WITNESSES:
        return None
    pairs = [(np.asarray(got, float), np.asarray(expected, float)) for got, expected in comparisons]
    if any(got.shape != expected.shape for got, expected in pairs):
        return None
    got, expected = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
    if len(np.unique(np.abs(expected[expected != 0]).round(6))) < WITNESSES:
        return None
    tolerance = 1e-3 * np.abs(expected).max()

    def close(one: Any, other: Any) -> bool:
        return one.shape == other.shape and np.allclose(one, other, 2e-3, min(tolerance, 1e-3))

    multiple, offset = got @ expected / (expected @ expected), np.mean(got - expected)
    if not got.any():
        return ALL_ZEROS
    if close(got, -expected):
        return Relation("the negative of the expected one")
    if close(got, multiple * expected) and abs(multiple - 1) > 0.005:
        return Relation(f"{multiple:.4g} times the expected one", _is_round(multiple))
    if close(got, expected + offset) and abs(offset) > tolerance:
        return Relation(f"the expected one {'plus' if offset > 0 else 'less'} {abs(offset):.4g}", _is_round(offset))
    if all(close(theirs, ours.T) for theirs, ours in pairs):
        return Relation("the transpose of the expected one")
    if all(ours.ndim and close(theirs, ours[::-1]) for theirs, ours in pairs):
        return Relation("the expected one in reverse")
    return None


def _is_round(number: float) -> bool:
    return float(f"{abs(number):.4g}") in ROUND_NUMBERS
