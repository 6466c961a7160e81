"""What is wrong with an upload, as plain records. A score is a function of these and of the rubric."""

from typing import NamedTuple

import msgspec

from autograder.assignment.catalogue import Mistake


class Edit(msgspec.Struct, frozen=True, tag=True):
    """One small change to a function's syntax tree, named so that a worker can make it again."""

    file: str
    function: str
    operator: str
    position: tuple[int, int]  # the line and column of the node that the operator is given
    checksum: int  # which of its changes there
    after: int = 0  # how many edits were in force when it was found, since it may be an edit of one of them


class Rename(msgspec.Struct, frozen=True, tag=True):
    """A misspelt function or class gets the name that the checks call."""

    file: str
    function: str
    old: str
    new: str


class Location(NamedTuple):
    file: str
    line: int


class Patch(msgspec.Struct, frozen=True, tag=True):
    """A fix made of the student's own code."""

    edits: tuple[Edit | Rename, ...]


class UseReference(msgspec.Struct, frozen=True, tag=True):
    """A fix for the parts that build on this one: the solution answers for its functions."""


class Fault(msgspec.Struct, frozen=True, omit_defaults=True):
    part: str
    explains: frozenset[str]  # the failed checks of its part that it accounts for
    fix: Patch | UseReference = UseReference()
    locations: tuple[Location, ...] = ()  # a patch of any one of these lines would do
    mistake: Mistake | None = None
    is_no_attempt: bool = False  # the function is blank, a stub, missing or not Python


class Standing(msgspec.Struct, frozen=True, omit_defaults=True):
    """The shares of its points that one check earned, from 0 to 1."""

    unaided: float
    aided: float | None = None  # with other parts' faults out of the way, where that did better
    aided_by: tuple[str, ...] = ()  # those parts
    with_solution: float | None = None  # for a long check: with the solution's functions
    # For a long check: the parts that it rests on, less any faulty one that it never calls.
    parts_under: tuple[str, ...] = ()


class Findings(msgspec.Struct, frozen=True):
    """All that is known after the visible checks, or after the hidden ones too."""

    standings: dict[str, Standing]  # by the check
    faults: list[Fault]
