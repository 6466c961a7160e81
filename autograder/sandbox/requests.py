"""What the judge may ask of a worker. These travel as pickles, since a worker has no need to distrust the judge."""

import functools
from collections.abc import Callable
from typing import Any

import msgspec

from autograder.assignment.rubric import Limits
from autograder.assignment.solution import Heading
from autograder.faults import Edit, Rename
from autograder.submission.upload import Source

DRIVERS = "checks.drivers"
# Where to start, and the attributes to follow from there. The start is a kept object's place, a module's name, or 0
# for whichever of the student's files should define the first attribute.
Address = tuple[int | str, tuple[str, ...]]
KEPT: list[Any] = []  # in a worker: a function that finds the student's modules, then what the judge has handles to


def kept(address: Address) -> Any:
    start, attributes = address
    owner = KEPT[start] if start and isinstance(start, int) else KEPT[0](start, *attributes[:1])
    return functools.reduce(getattr, attributes, owner)


class Request(msgspec.Struct, frozen=True):
    pass


class Begin(Request, frozen=True):
    """Has no reply."""

    limits: Limits
    is_edited: bool = False  # it will run edits of the student's code, which could do anything
    share: float = 1.0  # of the limit on one call


class Several(Request, frozen=True):
    """Pickled requests, each of which has its own reply."""

    requests: list[bytes]


class Compile(Request, frozen=True):
    sources: tuple[Source, ...]
    answers: tuple[str, ...] = ()  # the top-level names that the checks use
    edits: tuple[Edit | Rename, ...] = ()
    is_first: bool = True  # otherwise only its code and its outline are wanted


class Compilation(msgspec.Struct, frozen=True):
    """The reply to Compile. No student code has run by then, so it can be believed."""

    code: bytes = b""  # only workers look inside
    digest: str = ""  # of what the code does, whatever its comments, layout and debugging output
    names: tuple[str, ...] = ()  # that its top level mentions
    statements: tuple[tuple[str, int], ...] = ()  # the files and lines of its top-level ones
    syntax_errors: tuple[str, ...] = ()
    rebindings: tuple[str, ...] = ()  # notes on the cells that give another meaning to an answer's name
    outline: dict[str, Heading] = {}


class Load(Request, frozen=True):
    code: bytes
    skipped: frozenset[tuple[str, int]]
    seed: int
    first: bool
    files: tuple[str, ...] = ()  # to load now. Any other is loaded when it is first used.


class Call(Request, frozen=True):
    address: Address
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    function: Callable[..., Any] | None = None  # of a library's, in place of the address


class Operate(Request, frozen=True):
    name: str  # one of OPERATIONS or FUNCTIONS
    operands: tuple[Any, ...]


class Read(Request, frozen=True):
    address: Address


class Import(Request, frozen=True):
    """Run one of the student's files anew, as Python's `import` would."""

    module: str
    run_name: str = ""  # in place of its own
    is_reload: bool = False  # so its names are kept


class RunScript(Request, frozen=True):
    """The reply is its output, its errors, its exit status, and the file and line of any crash."""

    file: str
    stdin: str
    args: tuple[str, ...]


class Patches(msgspec.Struct, frozen=True):
    """What a check has done to the libraries, which must hold for the student's code too."""

    names: list[tuple[str, str, Any]]  # the full name of a module or class, an attribute, and its value
    seeds: list[tuple[str, tuple[Any, ...]]]  # the full names of seeding functions, and what they were called with
    environment: dict[str, str]
    folder: str  # that the check has moved into


class Exchange(Request, frozen=True):
    """A request or an Answer of the check's own, with the containers that both sides share."""

    message: Any
    new: dict[int, Any]
    changes: list[tuple[int, Any]]
    patches: Patches | None


class Answer(msgspec.Struct, frozen=True):
    """To a call of something that was lent."""

    value: Any
    error: BaseException | None
    data: dict[str, Any]  # its public attributes now


class Drive(Request, frozen=True):
    driver: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Forget(Request, frozen=True):
    """The objects that were kept for the last input. It has no reply."""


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
    is_endless: bool  # the failing input is known never to finish
    least_steps: int  # that an edit gets for one request, however few the unedited code took
    blank: str


class StartRound(Request, frozen=True):
    """The requests that follow, for a failing input, show which statements to edit."""

    first: Edit | None  # of two edits


class CountSteps(Request, frozen=True):
    """How many steps this worker has taken."""


class HasPassed(Request, frozen=True):
    """Says that what has been asked in this round until now passed."""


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
