"""What a worker may say to the judge: one line of JSON that fits these types."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from autograder.errors import Misuse

MAX_LINE = 2 * 2**20
MAX_VALUES, MAX_DEPTH = 50_000, 20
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
    kind: Literal["list", "tuple", "set", "frozenset"]
    values: "Annotated[list[Value], msgspec.Meta(max_length=MAX_VALUES)]"


class Pairs(Message):
    keys: Items
    values: Items


class Array(Message):
    dtype: Literal["float64", "complex128", "int64", "uint64", "bool"]
    shape: list[Annotated[int, msgspec.Meta(ge=0, le=MAX_LINE)]]
    data: bytes


class Blob(Message):
    """Bytes, or the bytes of a value that JSON can't hold exactly."""

    kind: Literal["bytes", "str", "int"]
    data: bytes


class Exact(Message):
    kind: Literal["Fraction", "Decimal"]
    text: Annotated[str, msgspec.Meta(pattern=r"^[-+/.\w]{1,8000}$")]


class Handle(Message):
    """Anything that is not plain data. It stays in the worker."""

    kept: Annotated[int, msgspec.Meta(ge=1)] | None  # None for a function or class that was read by its name
    description: Text
    lineage: Lineage = ()  # for a class of exceptions


Integer = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]
Value = bool | Integer | float | str | Items | Pairs | Array | Blob | Exact | Handle | None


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
    because: tuple[int, Text] | None = None  # the top-level line that should have defined a missing name, and its error
    called: Called = []


class Stuck(Message):
    kind: Literal["busy", "waiting", "slow", "memory"]
    frames: Frames
    printed: Text
    called: Called = []


class Asked(Message):
    """Student code called a function that the judge is answering for."""

    function: Text
    arguments: Items


class Reached(Message):
    """The first load is about to run this top-level statement, or the search to try this edit."""

    index: int


Reply = Returned | Raised | Stuck | Asked | Reached
encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Reply).decode


def clipped(text: str, limit: int) -> str:
    return text[:limit].encode("utf-8", "backslashreplace").decode()[:limit]


def pack(whole: Any, keep: Callable[[Any], Handle]) -> Any:
    """A value arrives whole, or is refused. Only floats wider than 64 bits are rounded."""
    remaining = MAX_VALUES

    def packed(value: Any, depth: int) -> Any:
        nonlocal remaining
        remaining -= 1
        if depth > MAX_DEPTH:
            raise Misuse("Your code returned a value that contains itself, or is nested too deeply.")
        if remaining < 0 or (isinstance(value, np.ndarray) and value.size > MAX_LINE // 16):
            raise Misuse(TOO_LARGE)
        if value is None or isinstance(value, bool | np.bool_):
            return value if value is None else bool(value)
        if isinstance(value, int | np.integer):
            return _packed_integer(int(value))
        if isinstance(value, float | np.floating) and math.isfinite(value):
            return float(value)
        if isinstance(value, float | complex | np.inexact):
            value = np.array(value)
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in _DTYPES or np.any(getattr(value, "mask", False)):
                return packed(value.tolist(), depth + 1)
            dtype = _DTYPES[value.dtype.kind]
            return Array(dtype, list(value.shape), np.asarray(value, dtype).tobytes())
        if isinstance(value, list | tuple | set | frozenset | deque | range):
            kind: Any = next((name for name, each in _CONTAINERS.items() if isinstance(value, each)), "list")
            return Items(kind, [packed(item, depth + 1) for item in value])
        if isinstance(value, str):
            return str(value) if value.isascii() else Blob("str", value.encode(errors="surrogatepass"))
        if isinstance(value, bytes | bytearray):
            return Blob("bytes", bytes(value))
        if isinstance(value, Mapping):
            return Pairs(packed(list(value), depth), packed(list(value.values()), depth))
        if isinstance(value, Fraction | Decimal):
            return Exact("Fraction" if isinstance(value, Fraction) else "Decimal", str(value))
        return keep(value)

    return packed(whole, 0)


def _packed_integer(value: int) -> int | Blob:
    if abs(value) <= 2**62:
        return value
    if value.bit_length() > MAX_BITS:
        raise Misuse(TOO_LARGE)
    return Blob("int", value.to_bytes(value.bit_length() // 8 + 1, signed=True))


_DTYPES: dict[str, Any] = {"f": "float64", "c": "complex128", "i": "int64", "u": "uint64", "b": "bool"}
_CONTAINERS: dict[str, type] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


def unpack(value: Any, handle: Callable[[Handle], Any], depth: int = 0) -> Any:
    """The inverse of `pack`. Raises ValueError, TypeError or ArithmeticError for what `pack` could not have made."""
    if not isinstance(value, Message):
        return value
    if depth > MAX_DEPTH + 1:
        raise ValueError("nested too deeply")
    match value:
        case Items():
            return _CONTAINERS[value.kind]([unpack(item, handle, depth + 1) for item in value.values])
        case Pairs():
            return dict(zip(unpack(value.keys, handle, depth), unpack(value.values, handle, depth), strict=True))
        case Array():
            array = np.frombuffer(value.data, value.dtype).reshape(value.shape)
            return array.copy() if value.shape else array.item()
        case Blob(kind="int"):
            if 8 * len(value.data) > MAX_BITS + 8:
                raise ValueError("too many digits")
            return int.from_bytes(value.data, signed=True)
        case Blob():
            return value.data.decode(errors="surrogatepass") if value.kind == "str" else value.data
        case Exact(kind="Fraction"):
            return Fraction(*map(int, value.text.split("/")))
        case Exact():
            return Decimal(value.text)
        case Handle():
            return handle(value)
    raise ValueError("not a value")
