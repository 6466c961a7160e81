"""What a worker may say to the judge: one line of JSON that fits these types."""

from typing import Annotated, Literal

import msgspec

MAX_LINE = 8 * 2**20
MAX_VALUES, MAX_DEPTH = 50_000, 20
MAX_CELLS = 1_000_000  # of an array, a range or a table
MAX_BITS = 14_000  # Python prints no integer of over 4,300 digits
TOO_LARGE = "Your code returned a value that is far too large to be the answer."
Text = Annotated[str, msgspec.Meta(max_length=20_000)]
Frames = Annotated[list[tuple[Text, int, Text]], msgspec.Meta(max_length=10)]  # the student's files, lines, functions
Called = Annotated[list[Text], msgspec.Meta(max_length=500)]  # the functions that ran for the first time
ClassName = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_.]{1,200}$")]
Lineage = Annotated[tuple[ClassName, ...], msgspec.Meta(max_length=10)]  # an exception's class, and then its bases


class Message(msgspec.Struct, tag=True, array_like=True):
    pass


class Items(Message):
    kind: Literal["list", "tuple", "set", "frozenset", "deque"]
    values: Annotated[list[Value], msgspec.Meta(max_length=MAX_CELLS)]


class Pairs(Message):
    keys: Items
    values: Items


class Array(Message):
    dtype: Annotated[str, msgspec.Meta(pattern=r"^[<|]([biufc]\d\d?|[Mm]8\[[A-Za-z]{1,2}\])$")]
    shape: list[Annotated[int, msgspec.Meta(ge=0, le=MAX_CELLS)]] | None  # None for one of NumPy's scalars
    data: bytes


class Blob(Message):
    """Bytes, or the bytes of a value that JSON can't hold exactly."""

    kind: Literal["bytes", "str", "int"]
    data: bytes


class Built(Message):
    """A value of a library's, such as a date, which the judge builds anew from plain data."""

    kind: Text  # one of `recipes.RECIPES`
    arguments: Items


class Handle(Message):
    """Anything that is not plain data. It stays in the worker."""

    kept: Annotated[int, msgspec.Meta(ge=1)] | None  # None for a function or class that was read by its name
    lineage: Lineage = ()  # of its class, or of itself if it is a class of exceptions
    operations: Annotated[frozenset[Text], msgspec.Meta(max_length=30)] = frozenset()  # the optional ones that it has
    is_exception_class: bool = False


class Derived(Message):
    """Plain data of a class of the student's, such as a named tuple."""

    handle: Handle
    value: Value


class Lent(Message):
    """Something that the check handed over."""

    index: int


class Part(Message):
    """A container that both sides will know by this index. Without a value, it is one that they know already."""

    index: int
    value: Value = None


class Exchanged(Message):
    """A value, with the new contents of the shared containers that changed, and which are still shared."""

    value: Value
    changes: Annotated[list[tuple[int, Value]], msgspec.Meta(max_length=MAX_VALUES)]
    shared: list[int]


Integer = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]
Plain = bool | Integer | float | str | Items | Pairs | Array | Blob | Built | None
Value = Plain | Handle | Derived | Lent | Part | Exchanged


class Returned(Message):
    value: Value
    printed: Text
    seconds: Annotated[float, msgspec.Meta(ge=0)]  # of its time limit, used so far
    called: Called = []


class Raised(Message):
    kind: Literal["exception", "memory", "blank", "unreadable", "missing", "misuse"]
    text: Text
    frames: Frames
    printed: Text
    lineage: Lineage = ()
    values: Text = ""  # of the names on the line that raised
    because: tuple[Text, int, Text] | None = None  # the top-level line that should have defined a missing name, and why
    called: Called = []
    value: Value = None  # the exception's attributes


class Stuck(Message):
    kind: Literal["busy", "waiting", "slow", "memory"]
    frames: Frames
    printed: Text
    called: Called = []


class Asked(Message):
    """Student code called a stand-in, or something that the check has lent it."""

    function: Text | int  # the stand-in's name, or the index of what was lent
    value: Value


class Reached(Message):
    """The first load is about to run this top-level statement, or the search to try this edit."""

    index: int


Reply = Returned | Raised | Stuck | Asked | Reached
encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Reply).decode


def clipped(text: str, limit: int) -> str:
    return text[:limit].encode("utf-8", "backslashreplace").decode()[:limit]
