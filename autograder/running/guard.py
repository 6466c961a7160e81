"""Keeping student code out of the judge, whatever a check does with the student's files or with their output."""

import functools
import os
import sys
from collections.abc import Sequence
from types import CodeType
from typing import Any, ClassVar, NoReturn

from autograder.assignment.importing import FOLDERS
from autograder.files import PACKAGE
from autograder.running.work_folder import WorkFolder
from autograder.sandbox.lending import Lender

STARTS_A_PROCESS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty")
CHANGES_FILES = ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "shutil.rmtree")
RUNS_TEXT = (
    "bdb",
    "code",
    "cProfile",
    "doctest",
    "profile",
    "timeit",
    "trace",
)  # libraries that run what they are given
PYTHONS_OWN = (sys.prefix + os.sep, sys.base_prefix + os.sep)
EVENTS = {*STARTS_A_PROCESS, *CHANGES_FILES, "open", "exec", "pickle.find_class"}


class Unsupported(PermissionError):
    """A check did what can't be done faithfully, or safely."""


class Guard:
    active: ClassVar[Guard | None] = None  # only while the author's code is running

    def __init__(self, folder: WorkFolder, closed: Sequence[str]) -> None:
        self.refusal: Unsupported | None = None  # which no check may swallow
        self._folder, self._closed = folder, tuple(closed)
        self._has_read_theirs = False
        _install()

    def refuse(self, what: str) -> NoReturn:
        self.refusal = Unsupported(f"a check can't {what}.")
        raise self.refusal

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in STARTS_A_PROCESS:
            self.refuse("start any process but `python FILE`, for one of the student's files")
        elif event in CHANGES_FILES:
            self._folder.is_touched = True
        elif event == "open" and isinstance(arguments[0], str | os.PathLike):
            self._opening(os.path.abspath(arguments[0]), is_writing=bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event == "exec" and isinstance(arguments[0], CodeType):
            self._running(arguments[0], sys._getframe(2).f_globals.get("__name__", ""))
        elif event == "pickle.find_class" and self._has_read_theirs:
            self.refuse("unpickle a file of the student's, which could run their code outside its confinement")

    def _opening(self, path: str, *, is_writing: bool) -> None:
        self._folder.is_touched |= is_writing
        is_library = path.startswith(PYTHONS_OWN)
        if Lender.serving and (is_writing or not is_library or path.startswith(str(PACKAGE))):
            self.refuse("open a file for the student's code, which could then ask for any")
        self._has_read_theirs |= not is_writing and not is_library and self._is_theirs(path)

    def _running(self, code: CodeType, caller: str) -> None:
        if not code.co_filename.startswith("<") and self._is_theirs(os.path.abspath(code.co_filename)):
            self.refuse(f"run {os.path.basename(code.co_filename)} outside its confinement. Import it, or use `script`")
        is_literal = not code.co_names and not any(isinstance(constant, CodeType) for constant in code.co_consts)
        if not is_literal and (FOLDERS.holds(caller) or (caller in RUNS_TEXT and self._has_read_theirs)):
            self.refuse("use `exec`, or `eval` on anything but a literal, since the text could be the student's")

    def _is_theirs(self, path: str) -> bool:
        name = self._folder.name_of(path)
        return name not in self._folder.authors if name else f"{path}{os.sep}".startswith(self._closed)


@functools.cache
def _install() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in EVENTS and Guard.active:
            Guard.active.hear(event, arguments)

    sys.addaudithook(hook)
