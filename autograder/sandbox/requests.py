"""What the judge may ask of a worker. These travel as pickles, since a worker has no need to distrust the judge."""

import functools
from collections.abc import Callable
from typing import Any

import msgspec

from autograder.assignment.rubric import Limits
from autograder.faults import Edit, Rename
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
    is_edited: bool = False  # it will run edits of the student's code, which could do anything


class Compile(Request, frozen=True):
    sources: tuple[Source, ...]
    answers: tuple[str, ...] = ()  # the top-level names that the checks use
    edits: tuple[Edit | Rename, ...] = ()


class Compilation(msgspec.Struct, frozen=True):
    """The reply to Compile. No student code has run by then, so it can be believed."""

    code: bytes = b""  # only workers look inside
    digest: str = ""  # of what the code does, whatever its comments, layout and debugging output
    names: tuple[str, ...] = ()  # that its top level mentions
    lines: tuple[int, ...] = ()  # of its top-level statements
    syntax_errors: tuple[str, ...] = ()
    outline: dict[str, tuple[int, int, str]] = {}  # see `assignment.solution.outline`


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


class Inspect(Request, frozen=True):
    """For each of the functions that students write: which definition it runs, and whether that is a stub."""

    functions: tuple[str, ...]
    blank: str


class OpenSearch(Request, frozen=True):
    edits: tuple[Edit | Rename, ...]  # that the loaded code already has
    left_alone: frozenset[str]  # the functions of other parts
    blank: str


class StartRound(Request, frozen=True):
    """The requests that follow, for a failing input, show which statements to edit."""

    first: Edit | None  # of two edits


class CountSteps(Request, frozen=True):
    """How many steps this worker has taken. What has been asked in this round until now passed."""


class TryEdits(Request, frozen=True):
    """Has the edits from `start` to `end` wait for NextEdit, as long as they take no more than `steps` in all."""

    start: int
    end: int
    tiers: int
    steps: int


class NextEdit(Request, frozen=True):
    passed: bool  # the verdict on the last


class Offer(msgspec.Struct, frozen=True):
    """The reply to NextEdit: an edit that is now in force."""

    edit: Edit
    line: int
    behaves_as_a_patch: bool  # it gave the same replies as an edit that has passed


class UseEdit(Request, frozen=True):
    edit: Edit
