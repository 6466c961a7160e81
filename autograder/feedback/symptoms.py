"""What a check's wrong numbers have in common, for the student and for comparing students."""

import hashlib
from typing import Any

import numpy as np

from autograder.repair.relations import WITNESSES, relation_of


def signature(comparisons: list[tuple[Any, Any]]) -> str:
    """Equal for two uploads that go wrong alike. It is empty where that is no surprise."""
    if len(comparisons) < WITNESSES or ((relation := relation_of(comparisons)) and relation.is_common):
        return ""
    numbers = [f"{round(number, 6) + 0.0:.4g}" for got, _ in comparisons for number in np.ravel(got).tolist()]
    return hashlib.sha256(" ".join(numbers).encode()).hexdigest()[:12] if len(set(numbers)) >= WITNESSES else ""


def symptom(comparisons: list[tuple[Any, Any]]) -> str:
    relation = relation_of(comparisons)
    return f"On every failing input that was tried, what this check compares is {relation.words}." if relation else ""
