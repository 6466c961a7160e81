"""Saying how a check is run, and drawing its inputs."""

from collections.abc import Callable, Sequence
from functools import cache

from hypothesis import settings
from hypothesis import strategies as st


def cases(count: int) -> settings:
    """How many inputs to generate. No other setting of Hypothesis has any effect on a check."""
    return settings(max_examples=count)


def patience[Test](factor: float) -> Callable[[Test], Test]:
    """Multiplies the time limit of one call, for a check whose calls have real work to do."""

    def mark(test: Test) -> Test:
        vars(test)["patience"] = factor
        return test

    return mark


def needs[Test](*prefixes: str) -> Callable[[Test], Test]:
    """A long check runs only if, for each prefix, the student's own code passes a visible check that starts with it."""

    def mark(test: Test) -> Test:
        vars(test)["needs"] = prefixes
        return test

    return mark


def pick[T](draw: st.DrawFn, choices: Sequence[T]) -> T:
    """One of the choices, shrinking towards the first. Quicker than making a `sampled_from` for every input."""
    return choices[draw(_indices(len(choices)))]


def picks[T](draw: st.DrawFn, choices: Sequence[T], count: int) -> list[T]:
    """`count` of them in one draw, which is far quicker than a list of draws."""
    return [choices[byte % len(choices)] for byte in draw(_bytes(count))]


@cache
def _indices(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


@cache
def _bytes(count: int) -> st.SearchStrategy[bytes]:
    return st.binary(min_size=count, max_size=count)
