"""How wrong numbers relate to the right ones, if they do so in the same way on every failing input."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

WITNESSES = 3
ROUND_NUMBERS = (0.1, 0.5, 1, 2, 10)


class Relation(NamedTuple):
    words: str
    is_common: bool = True  # many come to it by themselves, as to a sign, an order or a round factor


def signature(comparisons: list[tuple[Any, Any]]) -> str:
    """Equal for two uploads that go wrong alike. It is empty where that is no surprise."""
    if len(comparisons) < WITNESSES or ((relation := _relation(comparisons)) and relation.is_common):
        return ""
    numbers = [f"{round(number, 6) + 0.0:.4g}" for got, _ in comparisons for number in np.ravel(got).tolist()]
    return hashlib.sha256(" ".join(numbers).encode()).hexdigest()[:12] if len(set(numbers)) >= WITNESSES else ""


def symptom(comparisons: list[tuple[Any, Any]]) -> str:
    """Each comparison is what was got and what was expected."""
    relation = _relation(comparisons) if len(comparisons) >= WITNESSES else None
    return f"On every failing input that was tried, what this check compares is {relation.words}." if relation else ""


def _relation(comparisons: list[tuple[Any, Any]]) -> Relation | None:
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
        return Relation("all zeros")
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
