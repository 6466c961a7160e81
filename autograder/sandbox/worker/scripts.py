"""Running one of the student's files as a program, with its input and its arguments."""

import contextlib
import io
import sys
import traceback
from collections.abc import Iterator
from typing import Any

from autograder.errors import Misuse
from autograder.sandbox.requests import RunScript
from autograder.sandbox.worker.describing import NotHandedIn, is_blank
from autograder.sandbox.worker.modules import Modules

MOST_OUTPUT = 1_000_000  # bytes


class _Output(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() > MOST_OUTPUT:
            raise Misuse("Your program printed over 1 MB. An endless loop?")
        return super().write(data)

    def close(self) -> None:
        """What was written is still wanted."""


def run_script(request: RunScript, modules: Modules, texts: dict[str, bytes]) -> tuple[str, str, int, Any]:
    raw = _Output(), _Output()
    out, err = (io.TextIOWrapper(stream, "utf-8", "backslashreplace", "\n", write_through=True) for stream in raw)
    given = io.TextIOWrapper(io.BytesIO(request.stdin.encode(errors="surrogateescape")), "utf-8", "surrogateescape")
    status, crash = 0, None
    with replaced(
        [
            (sys, "stdin", given),
            (sys, "stdout", out),
            (sys, "stderr", err),
            (sys, "argv", [request.file, *request.args]),
        ]
    ):
        try:
            modules.run_as(request.file, "__main__")
        except SystemExit as ending:
            status = ending.code % 256 if isinstance(ending.code, int) else int(ending.code is not None)
            err.write("" if isinstance(ending.code, int | None) else f"{ending.code}\n")
        except Exception as error:
            if isinstance(error, Misuse | MemoryError | NotHandedIn) or is_blank(error):
                raise
            status, (text, crash) = 1, _traceback(error, texts)
            err.write(text)
    return raw[0].getvalue().decode(errors="replace"), raw[1].getvalue().decode(errors="replace"), status, crash


def _traceback(error: Exception, texts: dict[str, bytes]) -> tuple[str, tuple[str, int] | None]:
    places = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [(code.co_filename, line, code.co_name) for code, line in places if code.co_filename in texts][-5:]
    quoted = [(*place, texts[place[0]].splitlines()[place[1] - 1].decode(errors="replace")) for place in own]
    lines = [
        "Traceback (most recent call last):\n",
        *traceback.format_list(quoted),
        *traceback.format_exception_only(error),
    ]
    return "".join(lines), own[-1][:2] if own else None


@contextlib.contextmanager
def replaced(values: list[tuple[Any, str, Any]]) -> Iterator[None]:
    """Each is an owner, the name of one of its attributes, and a value to put there for now."""
    before = [(owner, name, vars(owner).get(name, _NOTHING)) for owner, name, _ in values]
    try:
        for owner, name, value in values:
            setattr(owner, name, value)
        yield
    finally:
        for owner, name, value in before[::-1]:
            if value is not _NOTHING:
                setattr(owner, name, value)
            elif name in vars(owner):
                delattr(owner, name)


_NOTHING = object()
