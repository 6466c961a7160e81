"""Keeping the start of what student code prints, and making the rest cost nothing."""

import builtins
import io
import sys
from typing import Any

from autograder.sandbox.wire import clipped


class Printed(io.RawIOBase):
    name = "<stdout>"

    def __init__(self) -> None:
        self.limit = 0
        self._kept = bytearray()

    def capture(self) -> None:
        """Take over stdout, stderr and `print` for the rest of this process's life."""
        stream = _Unclosable(self, encoding="utf-8", errors="backslashreplace", newline="\n", write_through=True)
        sys.stdout = sys.stderr = stream
        real_print = builtins.print

        def print_until_full(*values: Any, file: Any = None, **options: Any) -> None:
            # Formatting an array costs more than a whole step of learning.
            if len(self._kept) <= self.limit or (sys.stdout if file is None else file) is not stream:
                real_print(*values, file=file, **options)

        builtins.print = print_until_full

    def take(self) -> str:
        text = self._kept.decode(errors="replace")
        self._kept.clear()
        return clipped(text, self.limit + 1)

    def write(self, data: Any) -> int:
        self._kept += data[: max(0, self.limit + 1 - len(self._kept))]
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """Student code may close stdout, and still print afterwards."""


class _Unclosable(io.TextIOWrapper):
    def close(self) -> None:
        """As for `Printed.close`."""
