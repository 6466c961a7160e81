"""How wrong numbers relate to the right ones, if they do so in the same way on every failing input."""

import hashlib
import re
from typing import Any

import numpy as np

WITNESSES = 3


def signature(comparisons: list[tuple[Any, Any]]) -> str:
    """Equal for two uploads that go wrong alike. Many come by themselves to a sign, an order or a round factor."""
    if len(comparisons) < WITNESSES or re.search(
        r"zeros|negative|transpose|reverse| (0\.5|2|1|10|0\.1)\b(?!\.\d)", symptom(comparisons)
    ):
        return ""
    numbers = [f"{round(number, 6) + 0.0:.4g}" for got, _ in comparisons for number in np.ravel(got).tolist()]
    return hashlib.sha256(" ".join(numbers).encode()).hexdigest()[:12] if len(set(numbers)) >= WITNESSES else ""


def symptom(comparisons: list[tuple[Any, Any]]) -> str:
    """Each comparison is what was got and what was expected."""
    if len(comparisons) < WITNESSES:
        return ""
    pairs = [(np.asarray(got, float), np.asarray(expected, float)) for got, expected in comparisons]
    if any(got.shape != expected.shape for got, expected in pairs):
        return ""
    got, expected = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
    if len(np.unique(np.abs(expected[expected != 0]).round(6))) < WITNESSES:
        return ""
    tolerance = 1e-3 * np.abs(expected).max()

    def close(one: Any, other: Any) -> bool:
        return one.shape == other.shape and np.allclose(one, other, 2e-3, min(tolerance, 1e-3))

    multiple, offset = got @ expected / (expected @ expected), np.mean(got - expected)
    if not got.any():
        relation = "all zeros"
    elif close(got, -expected):
        relation = "the negative of the expected one"
    elif close(got, multiple * expected) and abs(multiple - 1) > 0.005:
        relation = f"{multiple:.4g} times the expected one"
    elif close(got, expected + offset) and abs(offset) > tolerance:
        relation = f"the expected one plus {offset:.4g}" if offset > 0 else f"the expected one less {-offset:.4g}"
    elif all(close(theirs, ours.T) for theirs, ours in pairs):
        relation = "the transpose of the expected one"
    elif all(ours.ndim and close(theirs, ours[::-1]) for theirs, ours in pairs):
        relation = "the expected one in reverse"
    else:
        return ""
    return f"On every failing input that was tried, what this check compares is {relation}."
