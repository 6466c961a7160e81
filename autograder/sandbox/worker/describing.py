"""An exception of student code, as a reply to the judge."""

import difflib
import re
import traceback
from collections.abc import Container
from types import ModuleType
from typing import Any

from autograder.errors import Misuse
from autograder.sandbox import wire
from autograder.sandbox.worker.watchdog import student_frames


def describe(error: BaseException, filenames: Container[str], printed: str) -> wire.Raised:
    frames = student_frames(traceback.walk_tb(error.__traceback__), filenames)
    kind: Any = "memory" if isinstance(error, MemoryError) else "exception"
    text = summary(error)
    if isinstance(error, Misuse):
        kind, text = "misuse", str(error)
    elif isinstance(error, NotImplementedError) or text == "Exception: Not implemented yet":  # a course's blank
        kind = "blank"
    elif isinstance(error, AttributeError) and error.name and not frames:
        kind, text = "missing", _missing(error.obj, error.name)
    return wire.Raised(kind, wire.clipped(text, 1_000), frames, printed, lineage(type(error)))


def summary(error: BaseException) -> str:
    try:
        text = str(error)
    except BaseException:
        text = "(its message can't be shown)"
    if isinstance(error, ModuleNotFoundError) and "." not in (error.name or "."):
        text += ". This homework has only the standard library, what requirements.txt lists, and the files you upload."
    return wire.clipped(type(error).__name__ + (f": {text}" if text else ""), 500)


def lineage(kind: type) -> tuple[str, ...]:
    names = [f"{each.__module__}.{each.__name__}" for each in kind.__mro__[:-2]]
    return tuple(re.sub(r"[^\w.]", "_", name, flags=re.ASCII)[:200] for name in names[:10])


def _missing(owner: Any, name: str) -> str:
    where = "Your file" if isinstance(owner, ModuleType) else getattr(owner, "__name__", type(owner).__name__)
    defined = {other.replace("_", "").lower(): other for other in dir(owner) if not other.startswith("__")}
    nearest = difflib.get_close_matches(name.replace("_", "").lower(), defined, n=1, cutoff=0.75)
    advice = f" The nearest name that it has is {defined[nearest[0]]}; the spelling must match." if nearest else ""
    return f"{where} does not define {name}.{advice}"
