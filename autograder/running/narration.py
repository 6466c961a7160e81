"""What a plain test's failure leaves unsaid: the call or the run that it was about, and what the test printed."""

import io
import reprlib
import shlex
import textwrap
from typing import Any

from autograder.errors import Failure
from autograder.sandbox.remote import Student
from autograder.sandbox.requests import Call, Request, RunScript

MOST_PRINTED = 2_000


class _Brief(reprlib.Repr):
    def repr1(self, x: Any, level: int) -> str:
        return x.__description__ if isinstance(x, Student) else super().repr1(x, level)

    def repr_instance(self, x: Any, level: int) -> str:
        """An object's own `repr` may ask a worker, or hold a place in memory."""
        is_plain = x is None or type(x) in (bool, float, complex, range, bytes)
        return super().repr_instance(x, level) if is_plain else f"<a {type(x).__name__}>"


_brief = _Brief(maxlevel=3, maxlist=12, maxtuple=12, maxdict=8, maxset=12, maxstring=80).repr


class Narration:
    def __init__(self) -> None:
        self.printed = io.StringIO()  # by the check itself
        self.crash: tuple[tuple[str, int], str] | None = None  # of the last program: its place, and its traceback
        self._last = ""

    def note(self, request: Request) -> None:
        if isinstance(request, Call) and request.address[1]:
            arguments = [
                *map(_brief, request.args),
                *(f"{name}={_brief(argument)}" for name, argument in request.kwargs.items()),
            ]
            self._last = f"The last call was {request.address[1][-1]}({', '.join(arguments):.400})."
        elif isinstance(request, RunScript):
            self._last = f"This ran `{shlex.join(['python', request.file, *request.args])}`"
            self._last += (
                f" with the input:\n{textwrap.indent(request.stdin[:1000].rstrip(), '  ')}" if request.stdin else "."
            )

    def add_to(self, failure: Failure, *, has_input: bool) -> None:
        lines = ["" if has_input else self._last]
        if self.crash:
            failure.location, traceback = self.crash
            lines.append(f"Your program crashed:\n{textwrap.indent(traceback[-1500:].rstrip(), '  ')}")
        if printed := self.printed.getvalue()[:MOST_PRINTED].rstrip():
            lines.append(f"The check printed:\n{textwrap.indent(printed, '  ')}")
        failure.context = "\n".join(filter(None, lines))
