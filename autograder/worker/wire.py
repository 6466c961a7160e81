"""What a worker may say to the judge: one line of JSON that fits these types. Requests go the other way as pickles."""

import math
import numbers
import reprlib
from collections import deque
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

MAX_LINE = 2 * 2**20
MAX_VALUES, MAX_DEPTH = 50_000, 20
Text = Annotated[str, msgspec.Meta(max_length=20_000)]
Frames = Annotated[list[tuple[int, Text]], msgspec.Meta(max_length=10)]  # the student's lines and functions


class Message(msgspec.Struct, tag=True, array_like=True):
    pass


class Items(Message):
    is_tuple: bool
    values: "Annotated[list[Value], msgspec.Meta(max_length=MAX_VALUES)]"


class Pairs(Message):
    keys: Items
    values: Items


class Array(Message):
    dtype: Literal["float64", "int64", "bool"]
    shape: list[Annotated[int, msgspec.Meta(ge=0, le=MAX_LINE)]]
    data: bytes


class Blob(Message):
    data: bytes


class Opaque(Message):
    """Anything that is not plain data. It equals nothing that a check expects."""

    description: Text

    def __repr__(self) -> str:
        return self.description


Integer = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]
Value = bool | Integer | float | Text | Items | Pairs | Array | Blob | Opaque | None


class Returned(Message):
    value: Value
    printed: Text
    cpu_seconds: Annotated[float, msgspec.Meta(ge=0)]


class Raised(Message):
    kind: Literal["exception", "memory", "blank", "missing", "misuse"]
    text: Text
    frames: Frames
    printed: Text


class Stuck(Message):
    kind: Literal["busy", "waiting", "slow"]
    frames: Frames
    printed: Text


class Asked(Message):
    """Student code called a function that the judge is answering for."""

    function: Text
    arguments: Items


class Reached(Message):
    """The first load is about to run this top-level statement."""

    statement: int


Reply = Returned | Raised | Stuck | Asked | Reached
encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Reply).decode


class Misuse(Exception):
    """Student code returned something that can't be used. The text is the whole message."""


def clipped(text: str, limit: int) -> str:
    return text[:limit].encode("utf-8", "backslashreplace").decode()[:limit]


def pack(whole: Any) -> Any:
    remaining = MAX_VALUES

    def packed(value: Any, depth: int) -> Any:
        nonlocal remaining
        remaining -= 1
        if depth > MAX_DEPTH:
            raise Misuse("Your code returned a value that contains itself, or is nested too deeply.")
        if remaining < 0 or (isinstance(value, np.ndarray) and value.size > MAX_LINE // 16):
            raise Misuse("Your code returned a value that is far too large to be the answer.")
        if value is None or isinstance(value, bool | np.bool_):
            return value if value is None else bool(value)
        if isinstance(value, int | np.integer):
            return int(value) if abs(int(value)) <= 2**62 else Opaque("a huge integer")
        if isinstance(value, float | numbers.Real | Decimal):
            return float(value) if math.isfinite(value) else packed(np.array(float(value)), depth)
        if isinstance(value, np.ndarray) and value.dtype.kind in _DTYPES:
            dtype = _DTYPES[value.dtype.kind]
            return Array(dtype, list(value.shape), np.asarray(value, dtype).tobytes())
        if isinstance(value, np.ndarray):
            return packed(value.tolist(), depth + 1)
        if isinstance(value, list | tuple | deque | range):
            return Items(isinstance(value, tuple), [packed(item, depth + 1) for item in value])
        if isinstance(value, str):
            return clipped(value, 1_000)
        if isinstance(value, bytes):
            return Blob(value)
        if isinstance(value, Mapping):
            return Pairs(packed(list(value), depth), packed(list(value.values()), depth))
        name = reprlib.repr(value) if isinstance(value, complex | set) else f"<a {type(value).__name__} object>"
        return Opaque(clipped(name, 200))

    return packed(whole, 0)


_DTYPES: dict[str, Any] = {"f": "float64", "i": "int64", "u": "int64", "b": "bool"}


def unpack(value: Any, depth: int = 0) -> Any:
    """The inverse of `pack`. Raises ValueError or TypeError for what `pack` could not have made."""
    if not isinstance(value, Message):
        return value
    if depth > MAX_DEPTH + 1:
        raise ValueError("nested too deeply")
    if isinstance(value, Items):
        items = [unpack(item, depth + 1) for item in value.values]
        return tuple(items) if value.is_tuple else items
    if isinstance(value, Pairs):
        return dict(zip(unpack(value.keys, depth), unpack(value.values, depth), strict=True))
    if isinstance(value, Array):
        array = np.frombuffer(value.data, value.dtype).reshape(value.shape)
        return array.copy() if value.shape else array.item()
    return value.data if isinstance(value, Blob) else value
