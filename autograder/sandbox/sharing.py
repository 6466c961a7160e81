"""The containers that a check and the student's code both hold, so that each sees what the other does to them.

Each side has a copy, which it knows by the same index. A message carries the new contents of those that have changed.
"""

import operator
import sys
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from autograder.sandbox.tables import table_kind

SEQUENCES = (list, deque, bytearray)
ATOMS = {int, float, str, bytes, bool, type(None)}
MOST_SHARED = 5_000  # items. Each is looked at in every call, so more than this are shared for one call only.


class Shared:
    """One side's copies. The worker numbers those that it adds upwards, and the judge downwards."""

    def __init__(self, direction: int) -> None:
        self.parts: dict[int, Any] = {}
        self._direction = direction
        self._last = 0
        self._seen: dict[int, Any] = {}  # the contents that the other side has
        self._indices: dict[int, int] = {}  # by a part's id

    def index_of(self, value: Any) -> int | None:
        return self._indices.get(id(value)) if self._indices else None

    def add(self, part: Any, index: int | None = None) -> int:
        if index is None:
            index = self._last = self._last + self._direction
        self.parts[index], self._seen[index], self._indices[id(part)] = part, contents(part), index
        return index

    def add_within(self, values: Iterable[Any], stays_here: Callable[[Any], bool]) -> dict[int, Any]:
        """Add the containers and simple objects that the values hold, and return those that are new."""
        added, waiting = {}, list(values)
        while waiting:
            value = waiting.pop()
            if type(value) in ATOMS or self.index_of(value) is not None or stays_here(value):
                continue
            if is_container(value) or _is_simple_object(value):
                added[index := self.add(value)] = value
                value = self._seen[index]
            if isinstance(value, list | tuple | dict):
                waiting += value.values() if isinstance(value, dict) else value
        return added

    def changes(self) -> list[tuple[int, Any]]:
        """Return the new contents of each part that has changed since this was last asked."""
        changed = [(index, contents(part)) for index, part in self.parts.items() if _differs(part, self._seen[index])]
        self._seen.update(changed)
        return changed

    def update(self, index: int, new: Any) -> None:
        refill(self.parts[index], new)
        self._seen[index] = contents(self.parts[index])

    def keep_only(self, indices: Iterable[int]) -> None:
        for index in self.parts.keys() - set(indices):
            self._drop(index)
        if not self.parts:
            self._last = 0

    def drop_unused(self) -> None:
        """Drop the parts that nothing else on this side refers to, or all if there are too many to go on watching."""
        if sum(map(_size, self._seen.values())) > MOST_SHARED:
            self.keep_only(())
        while unused := [index for index in self.parts if sys.getrefcount(self.parts[index]) <= 2]:
            for index in unused:
                self._drop(index)

    def _drop(self, index: int) -> None:
        self._indices.pop(id(self.parts.pop(index)), None)
        del self._seen[index]


def is_container(value: Any) -> bool:
    return isinstance(value, (*SEQUENCES, dict, set, np.ndarray)) or _is_table(value)


def contents(part: Any) -> Any:
    """Return a shallow copy of what it holds."""
    if isinstance(part, SEQUENCES):
        return list(part)
    if isinstance(part, set):
        return set(part)
    if isinstance(part, dict):
        return dict(part.items())
    if isinstance(part, np.ndarray):
        return part.copy()
    if _is_table(part):
        return part.detach().clone() if table_kind(part) == "Tensor" else part.copy()
    return dict(vars(part))


def refill(part: Any, new: Any) -> None:
    """Give it those contents. Raises an Exception if they can't be a part's of its kind."""
    if isinstance(part, SEQUENCES):
        part.clear()
        part.extend(new)
    elif isinstance(part, np.ndarray):
        part[...] = new
    elif table_kind(part) == "Tensor":
        part.detach().copy_(new)
    elif _is_table(part):
        part.__init__(new)
    elif isinstance(part, set):
        part.clear()
        part.update(new)
    else:
        holder = part if isinstance(part, dict) else vars(part)
        holder.clear()
        for key, value in new.items():  # a Counter's `update` would add
            holder[key] = value


def _differs(part: Any, seen: Any) -> bool:
    if isinstance(part, SEQUENCES):
        return len(part) != len(seen) or any(map(operator.is_not, part, seen, strict=False))
    if isinstance(part, set):
        return set(part) != seen
    if isinstance(part, np.ndarray):
        return (part.shape, part.tobytes()) != (seen.shape, seen.tobytes())
    if not isinstance(seen, dict):
        return not (part.equal(seen) if table_kind(part) == "Tensor" else part.equals(seen))
    now = part if isinstance(part, dict) else vars(part)
    return _differs([*now, *now.values()], [*seen, *seen.values()])


def _size(seen: Any) -> int:
    """An array's numbers are compared far more quickly than a list's items."""
    return 1 + (len(seen) if isinstance(seen, list | set | dict) else int(np.prod(seen.shape)) // 100)


def _is_table(value: Any) -> bool:
    return table_kind(value) in ("DataFrame", "Series", "Tensor")


def _is_simple_object(value: Any) -> bool:
    """Whether a pickle of it holds just its attributes, as that of an author's own class usually does."""
    kind = type(value)
    is_usual = all(
        getattr(kind, name) is getattr(object, name) for name in ("__reduce_ex__", "__reduce__", "__getstate__")
    )
    return is_usual and hasattr(value, "__dict__") and not callable(value) and kind.__module__ != "builtins"
