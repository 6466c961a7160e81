"""What is the same for every upload, worked out when it is first needed and then kept.

With a folder it is kept there too, for the other jobs of a class or for every later run in Gradescope's image.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from autograder.files import write_atomically


class Shelf:
    """Values of one type, by their keys."""

    def __init__(self, kind: Any, folder: Path | None) -> None:
        self.known: dict[str, Any] = {}
        self._kind, self._folder = kind, folder

    def __contains__(self, key: str) -> bool:
        if key not in self.known and (path := self._path(key)) and path.exists():
            self.known[key] = msgspec.msgpack.decode(path.read_bytes(), type=self._kind)
        return key in self.known

    def get(self, key: str, work_out: Callable[[], Any]) -> Any:
        if key not in self:
            self.put(key, work_out())
        return self.known[key]

    def put(self, key: str, value: Any) -> None:
        self.known[key] = value
        if path := self._path(key):
            write_atomically(path, [msgspec.msgpack.encode(value)], shared=True)

    def _path(self, key: str) -> Path | None:
        return self._folder and self._folder / hashlib.sha256(key.encode()).hexdigest()[:24]


class Memory:
    """The folder must be the grader's own, and for one state of the assignment and its rubric."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    def shelf(self, name: str, kind: Any) -> Shelf:
        return Shelf(kind, self._folder / name if self._folder else None)
