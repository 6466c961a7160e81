"""The types of the fixtures, and of a probe."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from autograder.sandbox.remote import Student


@dataclass
class Report:
    """The `report` fixture: what a check has to say besides passing or failing."""

    progress: Callable[[str], None]
    notes: list[str] = field(default_factory=list)
    image: bytes | None = None  # a PNG


class ScriptResult(NamedTuple):
    stdout: str
    stderr: str
    returncode: int


class Script(Protocol):
    """The `script` fixture."""

    def __call__(self, name: str | None = None, *, stdin: str = "", args: Sequence[Any] = ()) -> ScriptResult:
        """Runs one of the student's files as a program: by default the first."""


class Workers(Protocol):
    """The `workers` fixture, which makes a check a long one."""

    def map[T, R](self, run: Callable[[Student, T], R], inputs: Iterable[T], *, share: float = 1) -> list[R]:
        """Calls `run` with a fresh worker for each input. Raises OutOfTime past this share of the time left."""


@dataclass(frozen=True)
class Probe:
    """For diagnosis: `observe(student, index, rng)` sums up behaviour on one input, as a word or an array."""

    observe: Callable[[Student, int, np.random.Generator], Any]
    inputs: int = 6
    tolerance: float = 1e-6
