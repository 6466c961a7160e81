"""An exception of student code, as a reply to the judge."""

import contextlib
import difflib
import re
import traceback
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from autograder.errors import Misuse
from autograder.sandbox import wire
from autograder.sandbox.worker.recovery import Unreadable
from autograder.sandbox.worker.watchdog import student_frames
from autograder.showing import MOST_ROWS, show

NOT_IN_A_NAME = re.compile(r"[^\w.]", re.ASCII)
# By the name that it left undefined: a failed top-level statement's file and line, and its error.
Unbound = dict[str, tuple[str, int, str]]


class NotHandedIn(ModuleNotFoundError):
    """Its argument is the file."""


def is_blank(error: BaseException) -> bool:
    return isinstance(error, NotImplementedError) or summary(error) == "Exception: Not implemented yet"  # CS221's


def describe(error: BaseException, texts: dict[str, bytes], unbound: Unbound, *, expects_abstract: bool) -> wire.Raised:
    stack = [
        (frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename in texts
    ]
    frames = student_frames(stack, texts)
    kind: Any = "memory" if isinstance(error, MemoryError) else "exception"
    text, values, missing = summary(error), "", error.name if isinstance(error, NameError) else None
    if isinstance(error, Misuse):
        kind, text = "misuse", str(error)
    elif isinstance(error, Unreadable):
        kind, text = "unreadable", str(error)
    elif isinstance(error, NotHandedIn):
        kind, text = "missing", f"This needs {error}, which your upload lacks."
    elif is_blank(error) and not expects_abstract:
        kind = "blank"
    elif isinstance(error, AttributeError) and error.name and not frames:
        kind, missing = "missing", error.name
        text = f"Your file could not create {missing}." if missing in unbound else _missing(error.obj, missing)
    elif stack and kind != "memory":
        with contextlib.suppress(Exception):  # students' objects can do anything
            values = wire.clipped(_values_on_line(*stack[-1], texts), 800)
    because = unbound.get(missing or "")
    return wire.Raised(kind, wire.clipped(text, 1_000), frames, "", lineage(type(error)), values, because)


def _values_on_line(frame: FrameType, line: int, texts: dict[str, bytes]) -> str:
    text = texts[frame.f_code.co_filename].splitlines()[line - 1].partition(b"#")[0].decode(errors="replace")
    shown = {}
    for name, attribute in re.findall(r"(?<![\w.])([A-Za-z_]\w*)(?:\.(\w+))?", text[:300]):
        if name in frame.f_locals:
            value = frame.f_locals[name]
            if attribute in getattr(value, "__dict__", ()):
                name, value = f"{name}.{attribute}", vars(value)[attribute]
            if description := _brief(value):
                shown[name] = description
    return "\n".join(f"{name} = {description}" for name, description in list(shown.items())[:6])


def _brief(value: Any) -> str:
    """Of plain data only."""
    if isinstance(value, np.ndarray):
        return f"array of shape {value.shape}" + (f": {show(value)}" if value.size <= 12 else "")
    if isinstance(value, list | tuple | dict | set) and len(value) > MOST_ROWS:
        return f"{type(value).__name__} of length {len(value)}: {show(value):.100}..."
    is_plain = value is None or isinstance(value, int | float | str | list | tuple | dict | set | np.generic)
    return show(dict(value) if isinstance(value, dict) else value)[:240] if is_plain else ""


def summary(error: BaseException) -> str:
    try:
        text = re.sub(r"[\w.]*<locals>\.", "", str(error)[:2000])  # whose inner function it is doesn't matter
    except BaseException:
        text = "(its message can't be shown)"
    if isinstance(error, NotHandedIn):
        return wire.clipped(f"ModuleNotFoundError: your upload lacks {text}", 500)
    if isinstance(error, ModuleNotFoundError) and "." not in (error.name or "."):
        text += ". This homework has only the standard library, what requirements.txt lists, and the files you upload."
    return wire.clipped(type(error).__name__ + (f": {text}" if text else ""), 500)


def lineage(kind: type) -> tuple[str, ...]:
    names = [f"{base.__module__}.{base.__name__}" for base in kind.__mro__ if base not in (object, BaseException)]
    return tuple(NOT_IN_A_NAME.sub("_", name)[:200] for name in names[:10])


def _missing(owner: Any, name: str) -> str:
    where = "Your file" if isinstance(owner, ModuleType) else getattr(owner, "__name__", type(owner).__name__)
    defined = {other.replace("_", "").lower(): other for other in dir(owner) if not other.startswith("__")}
    nearest = difflib.get_close_matches(name.replace("_", "").lower(), defined, n=1, cutoff=0.75)
    advice = f" The nearest name that it has is {defined[nearest[0]]}; the spelling must match." if nearest else ""
    return f"{where} does not define {name}.{advice}"
