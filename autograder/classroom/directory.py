"""Finding who is meant by an id or an email that a spreadsheet may have changed."""

import re
from collections import defaultdict
from collections.abc import Iterable


class Directory[T]:
    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._entries: dict[str, list[tuple[str, T]]] = defaultdict(list)
        self.add(entries)

    def add(self, entries: Iterable[tuple[str, T]]) -> None:
        for key, value in entries:
            if key := _plain(key):
                self._entries[_without_zeros(key)].append((key, value))

    def find(self, key: str) -> list[T]:
        """All that it could mean. "42" may be 42 or 0042 with its zeros lost, but "0042" is itself if that exists."""
        key = _plain(key)
        found = self._entries.get(_without_zeros(key), [])
        if key != _without_zeros(key):
            exact = [(other, value) for other, value in found if other == key]
            found = exact or [(other, value) for other, value in found if other == _without_zeros(key)]
        return list(dict.fromkeys(value for _, value in found))


def _plain(key: str) -> str:
    """A spreadsheet may have made a number of it, or marked it as text."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", key.strip().removeprefix("'").casefold())


def _without_zeros(key: str) -> str:
    return key.lstrip("0") or "0" if key.isdecimal() else key
