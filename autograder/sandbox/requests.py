"""What the judge may ask of a worker. These travel as pickles, since a worker has no need to distrust the judge."""

import functools
from collections.abc import Callable
from typing import Any

import msgspec

from autograder.assignment.rubric import Limits
from autograder.submission.upload import Source

DRIVERS = "checks.drivers"
Address = tuple[int, tuple[str, ...]]  # a kept object, and the attributes to follow from it
KEPT: list[Any] = []  # in a worker: the student's module, then the objects that the judge has handles to


def kept(address: Address) -> Any:
    return functools.reduce(getattr, address[1], KEPT[address[0]])


class Request(msgspec.Struct, frozen=True):
    pass


class Begin(Request, frozen=True):
    """Has no reply."""

    limits: Limits


class Compile(Request, frozen=True):
    sources: tuple[Source, ...]


class Load(Request, frozen=True):
    code: bytes
    skipped: frozenset[int]
    seed: int
    first: bool


class Call(Request, frozen=True):
    address: Address
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Read(Request, frozen=True):
    address: Address


class Write(Request, frozen=True):
    address: Address
    name: str
    value: Any


class Drive(Request, frozen=True):
    driver: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Forget(Request, frozen=True):
    """The objects that were kept for the last input."""


class UseStandIn(Request, frozen=True):
    function: str


class TryBreaches(Request, frozen=True):
    secrets: list[str]


class StartSearch(Request, frozen=True):
    """For a mend. The requests that follow, for the failing input, show which lines to edit."""

    functions: tuple[str, ...]  # of the failing part
    left_alone: tuple[str, ...]  # those of parts that passed
    given: frozenset[bytes]  # the blank file's lines, without spaces
    first_edit: int


class CountLoops(Request, frozen=True):
    """How many loop iterations the search has seen. What has been asked until now passed."""


class NextEdit(Request, frozen=True):
    was_mend: bool  # the verdict on the last
