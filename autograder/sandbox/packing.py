"""Turning a value into the wire's types, and back."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from autograder.errors import Misuse
from autograder.sandbox import tables
from autograder.sandbox.recipes import RECIPE_NAMES, RECIPES
from autograder.sandbox.sharing import ATOMS, Shared, is_container
from autograder.sandbox.wire import (
    MAX_BITS,
    MAX_CELLS,
    MAX_DEPTH,
    MAX_VALUES,
    TOO_LARGE,
    Array,
    Blob,
    Built,
    Derived,
    Items,
    Pairs,
    Part,
)

CONTAINERS: dict[Any, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
BASES = (*CONTAINERS.values(), dict, str, int, float, bytes)
WIDEST = {"f": np.float64, "c": np.complex128, "i": np.int64, "u": np.uint64, "b": np.bool_}


class Packer:
    """For a driver's result, where any kind of number, sequence or mapping becomes the plainest of its kind.

    A value arrives whole, or is refused. Only floats wider than 64 bits are rounded.
    """

    def __init__(self, keep: Callable[[Any], Any]) -> None:
        self._keep = keep  # for what is not plain data
        self._remaining = MAX_VALUES

    def pack(self, value: Any, depth: int = 0) -> Any:
        self._remaining -= 1
        if self._remaining < 0:
            raise Misuse(TOO_LARGE)
        kind = type(value)
        if value is None or kind is bool or (kind is float and math.isfinite(value)):
            return value
        if kind is int:
            return value if abs(value) <= 2**62 else _large_integer(value)
        if kind is str:
            return value if value.isascii() else Blob("str", value.encode(errors="surrogatepass"))
        if depth > MAX_DEPTH:
            raise Misuse("Your code returned a value that contains itself, or is nested too deeply.")
        return self._pack_other(value, depth + 1)

    def _pack_other(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is list or kind is tuple:
            return self._items(kind.__name__, value, depth)
        if kind is np.ndarray and value.dtype == np.float64 and value.ndim:
            return Array("<f8", list(value.shape), _within_limit(value).tobytes())
        if isinstance(value, np.generic) and value.dtype.kind in "iub":
            return self.pack(value.item())
        if isinstance(value, float | np.floating):
            return float(value) if math.isfinite(value) else self._built("float", (str(float(value)),), depth)
        if isinstance(value, list | tuple | set | frozenset | deque | range):
            names = (name for name, base in CONTAINERS.items() if isinstance(value, base) and base is not deque)
            return self._items(next(names, "list"), value, depth)
        if isinstance(value, np.ndarray):
            if value.dtype.kind in WIDEST and value.ndim and not np.any(getattr(value, "mask", False)):
                return _array(np.asarray(value, WIDEST[value.dtype.kind]))
            return self.pack(_within_limit(value).tolist(), depth)
        if isinstance(value, Mapping):
            return Pairs(self._items("list", value, depth), self._items("list", value.values(), depth))
        if isinstance(value, int):
            return self.pack(int(value))
        if isinstance(value, str):
            return self.pack(str.__str__(value))
        if isinstance(value, bytes | bytearray):
            return Blob("bytes", bytes(value))
        if isinstance(value, complex | np.complexfloating):
            value = complex(value)
        if type(value) in (complex, Fraction, Decimal):
            return self._by_recipe(value, depth)
        return self._as_table(value, depth) or self._keep(value)

    def _items(self, kind: Any, values: Any, depth: int) -> Items:
        return Items(kind, [self.pack(item, depth) for item in values])

    def _built(self, kind: str, pieces: tuple[Any, ...], depth: int) -> Built:
        return Built(kind, self._items("tuple", pieces, depth))

    def _by_recipe(self, value: Any, depth: int) -> Built | None:
        name = RECIPE_NAMES.get(type(value))
        pieces = RECIPES[name].take_apart(value) if name else None
        return self._built(name, pieces, depth) if name and pieces else None

    def _as_table(self, value: Any, depth: int) -> Built | None:
        if not (kind := tables.table_kind(value)):
            return None
        if kind in ("DataFrame", "Series"):  # whose cells have a limit of their own
            self._remaining = min(self._remaining + 3 * _within_limit(value).size + 2 * len(value), 3 * MAX_CELLS)
        return self._built(kind, tables.take_apart(kind, value), depth)


class ExactPacker(Packer):
    """For what a check asks for itself. A value keeps its type, and a container its identity."""

    def __init__(self, keep: Callable[[Any], Any], shared: Shared) -> None:
        super().__init__(keep)
        self._shared = shared
        self._packaging = 0  # inside a value that is built anew, the containers are only packaging

    def pack_contents(self, contents: Any) -> Any:
        """Pack a shared container's new contents, which are not themselves to be shared."""
        return self._exactly(contents, 0)

    def _pack_other(self, value: Any, depth: int) -> Any:
        if (index := self._shared.index_of(value)) is not None:
            return Part(index)
        packed = self._exactly(value, depth)
        if packed is None:
            return self._keep(value)
        return Part(self._shared.add(value), packed) if is_container(value) and not self._packaging else packed

    def _exactly(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in CONTAINERS.values():
            return self._items(kind.__name__, value, depth)
        if kind in BASES:
            return super()._pack_other(value, depth)
        if isinstance(value, np.ndarray | np.generic):
            if value.dtype.kind in "biufcMm" and not np.any(getattr(value, "mask", False)):
                return _array(value)
            if kind is not np.ndarray:
                return super()._pack_other(value, depth) if value.ndim else self.pack(value.item(), depth)
        if built := self._by_recipe(value, depth) or self._as_table(value, depth):
            return built
        return Derived(self._keep(value), super()._pack_other(value, depth)) if isinstance(value, BASES) else None

    def _built(self, kind: str, pieces: tuple[Any, ...], depth: int) -> Built:
        is_packaging = kind not in ("Counter", "frozendict", "OrderedDict", "defaultdict")
        self._packaging += is_packaging
        packed = [self._exactly(piece, depth) if type(piece) is dict else self.pack(piece, depth) for piece in pieces]
        self._packaging -= is_packaging
        return Built(kind, Items("tuple", packed))


def _within_limit(value: Any) -> Any:
    if value.size > MAX_CELLS:
        raise Misuse(TOO_LARGE)
    return value


def _array(value: Any) -> Array:
    plain = np.asarray(_within_limit(value), value.dtype.newbyteorder("<"))
    return Array(plain.dtype.str, None if isinstance(value, np.generic) else list(plain.shape), plain.tobytes())


def _large_integer(value: int) -> Blob:
    if value.bit_length() > MAX_BITS:
        raise Misuse(TOO_LARGE)
    return Blob("int", value.to_bytes(value.bit_length() // 8 + 1, signed=True))


def unpack(value: Any, other: Callable[[Any, int], Any], depth: int = 0) -> Any:
    """`other` unpacks what is not plain data. Raises an Exception for what no Packer could have made."""
    if type(value) in ATOMS:
        return value
    if depth > 4 * MAX_DEPTH:
        raise ValueError("nested too deeply")
    match value:
        case Items():
            items = [item if type(item) in ATOMS else unpack(item, other, depth + 1) for item in value.values]
            return items if value.kind == "list" else CONTAINERS[value.kind](items)
        case Pairs():
            return dict(zip(unpack(value.keys, other, depth), unpack(value.values, other, depth), strict=True))
        case Array():
            array = np.frombuffer(value.data, value.dtype).reshape(value.shape or ())
            return array[()] if value.shape is None else array.copy()
        case Blob(kind="int"):
            if 8 * len(value.data) > MAX_BITS + 8:
                raise ValueError("too many digits")
            return int.from_bytes(value.data, signed=True)
        case Blob():
            return value.data.decode(errors="surrogatepass") if value.kind == "str" else value.data
        case Built():
            pieces = unpack(value.arguments, other, depth + 1)
            return RECIPES[value.kind].build(*pieces) if value.kind in RECIPES else tables.build(value.kind, *pieces)
    return other(value, depth + 1)
