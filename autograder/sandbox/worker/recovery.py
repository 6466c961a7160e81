"""Making Python of a file that isn't: lines for IPython go, and a syntax error costs only the function that has it."""

import re
from typing import NamedTuple

from autograder.errors import Misuse
from autograder.sandbox.worker.syntax import compile_tree, parse
from autograder.submission.upload import Source

UNREADABLE = "__unreadable__"  # the name by which the inserted code raises Unreadable
MOST_REPAIRS, MOST_JOINED = 200, 30
INDENT = rb"((?:\xef\xbb\xbf)?[ \t\f]*)"
TIMED = re.compile(INDENT + rb"%time +(.*)")
FOR_IPYTHON = re.compile(INDENT + rb"(?:[!%?].*|\w+ *= *[!%].*|[\w.]+\?\??\s*|(?:pip3?|conda) +install .*)")
DEFINITION = re.compile(INDENT + rb"(?:async +)?(def|class) +(\w+)")
COMMENTED = re.compile(rb"""((?:[^#'"]|'[^']*'|"[^"]*")*+)(#.*)""")
CONTINUATION = re.compile(rb"\s|#|$|[)\]}]|(else|elif|except|finally)\b")
SYNTAX_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


class Unreadable(NotImplementedError):
    """The function has a syntax error. Its argument is the line."""


class Recovered(NamedTuple):
    text: bytes  # with as many lines as the source
    syntax_errors: list[str]


def recover(source: Source) -> Recovered:
    """Raises Misuse if the file as a whole can't be read."""
    lines, errors = source.data.splitlines(), list[str]()
    for _ in range(MOST_REPAIRS):
        if (error := _error_in(lines)) is None:
            return Recovered(b"\n".join([*lines, b""]), errors)
        number = getattr(error, "lineno", None) or 0
        if not 0 < number <= len(lines) or b"\0" in source.data:
            break
        if "utf-8" in str(error).lower() and (readable := list(map(with_readable_comment, lines))) != lines:
            lines = readable
        # Only where Python stumbles, so that no line of Python is ever taken for IPython's.
        elif not _drop_ipython(lines, number - 1):
            errors.append(_leave_out_piece(lines, number - 1, source, error))
    advice = (
        "\nSave it as plain text with the encoding UTF-8." if re.search("null bytes|codec|UTF-8", str(error)) else ""
    )
    raise Misuse(f"Python 3.15 can't read it.\n{errors[0] if errors else _describe(error, source)}{advice}")


def with_readable_comment(line: bytes) -> bytes:
    """Python refuses a comment in another encoding, although it can't matter."""
    parts = COMMENTED.fullmatch(line)
    return parts[1] + parts[2].decode(errors="replace").encode() if parts else line


def _error_in(lines: list[bytes]) -> Exception | None:
    try:
        compile_tree(parse(b"\n".join([*lines, b""])), "")
    except SYNTAX_ERRORS as error:
        return error
    return None


def _drop_ipython(lines: list[bytes], index: int) -> bool:
    if timed := TIMED.fullmatch(lines[index]):
        lines[index] = timed[1] + timed[2]
    elif magic := FOR_IPYTHON.fullmatch(lines[index]):
        last = next((later for later in range(index, len(lines)) if not lines[later].endswith(b"\\")), index)
        lines[index : last + 1] = [magic[1] + b"pass"] + [b""] * (last - index)
    return bool(timed or magic)


def _leave_out_piece(lines: list[bytes], index: int, source: Source, error: Exception) -> str:
    """Put a raise in place of the broken function, or nothing in place of another statement. Returns the message."""
    start, end = _broken_piece(lines, index, source)
    own_error = _error_in(_by_itself(lines, start, end)) if index >= end else None  # Python may blame a later line
    if isinstance(own_error, SyntaxError) and own_error.lineno:
        error = own_error
        error.lineno = min(own_error.lineno, end)
    definition, replacement, what = DEFINITION.match(lines[start]), b"", "That statement was left out"
    is_placeholder = UNREADABLE.encode() in lines[start]  # which did not help
    if definition and not is_placeholder and not _is_defined_earlier(lines, start, definition):
        indent, kind, name = definition.groups()
        failing = b"(*args, **kwargs): raise %b(%d)" % (UNREADABLE.encode(), getattr(error, "lineno", 0))
        replacement = indent + (
            b"def " + name + failing if kind == b"def" else b"class %b:  # %b" % (name, UNREADABLE.encode())
        )
        what = f"So {name.decode()} can't run" if kind == b"def" else f"The heading of {name.decode()} was left out"
    lines[start:end] = [replacement] + [b""] * (end - start - 1)
    return f"{_describe(error, source)}\n{what}. The rest of {source.notebook or source.name} is unaffected."


def _is_defined_earlier(lines: list[bytes], start: int, definition: re.Match[bytes]) -> bool:
    """As in Jupyter, a function stands when a later cell fails to define it anew."""
    earlier = (DEFINITION.match(line) for line in lines[:start])
    return not definition[1] and any(other and other.groups() == definition.groups() for other in earlier)


def _broken_piece(lines: list[bytes], index: int, source: Source) -> tuple[int, int]:
    """Find the first function or top-level statement that is not Python by itself, or else the one with that line."""
    edges = _edges(lines, source)
    position = 0
    while True:
        start = edges[position]
        # An edge may lie inside a string or brackets, so a piece may run on to a later one.
        ends = edges[position + 1 : position + 1 + MOST_JOINED]
        end = next((end for end in ends if _error_in(_by_itself(lines, start, end)) is None), None)
        if end is None:
            return start, ends[0]
        if end > index:
            return start, end
        position = edges.index(end)


def _edges(lines: list[bytes], source: Source) -> list[int]:
    """Return where each cell, top-level statement and method may start, and the end of the file."""
    edges, is_in_class, method_indent = {0, len(lines), *(first - 1 for first, _ in source.cells)}, False, None
    for index, line in enumerate(lines):
        definition, indent = DEFINITION.match(line), len(line) - len(line.lstrip())
        if not CONTINUATION.match(line):
            edges.add(index)
            if definition:
                is_in_class, method_indent = definition[2] == b"class", None
        elif is_in_class and (definition or line.lstrip().startswith(b"@")) and indent <= (method_indent or indent):
            edges.add(index)
            method_indent = indent
    return sorted(edges)


def _by_itself(lines: list[bytes], start: int, end: int) -> list[bytes]:
    """Return a piece on its own lines, with what a method lacks before it, and a decorator or a class after it."""
    first, following = lines[start], lines[end] if end < len(lines) else b""
    before = [b"class _:", *[b""] * (start - 1)] if first[:1].isspace() and start else [b""] * start
    is_heading = first.startswith(b"class") and following[:1].isspace()
    indent = following[: len(following) - len(following.lstrip())]
    after = [indent + b"def _(): pass"] if is_heading or first.lstrip().startswith(b"@") else []
    return [*before, *lines[start:end], *after]


def _describe(error: Exception | None, source: Source) -> str:
    if not isinstance(error, SyntaxError) or not error.lineno:
        return f"{type(error).__name__}: {error}"
    shown = b"".join(source.data.splitlines()[error.lineno - 1 : error.lineno]).decode(errors="replace")
    column = min(max((error.offset or 1) - 1, 0), len(shown))
    start = max(column - 80, 0)
    quoted = shown.rstrip().replace("\t", " ")[start : start + 160]
    heading = f"{type(error).__name__} on {source.place(error.lineno)}: {error.msg}"
    return f"{heading}\n    {quoted}\n    {' ' * (column - start)}^"
