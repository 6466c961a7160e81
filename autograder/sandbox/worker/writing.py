"""Keeping what student code writes inside the worker's scratch folder."""

import builtins
import contextlib
import hashlib
import io
import os
import shutil
import sys
import tempfile
from typing import Any, NoReturn

# Python announces these to audit hooks. The first kind is harmless in the scratch folder, and the second nowhere.
CHANGES_A_FILE = (
    *("os.chmod", "os.chown", "os.chflags", "os.link", "os.mkdir", "os.remove", "os.removexattr", "os.rename"),
    *("os.rmdir", "os.setxattr", "os.symlink", "os.truncate", "os.utime", "sqlite3.connect"),
)
REACHES_OUT = (
    *("os.exec", "os.fork", "os.kill", "os.posix_spawn", "os.spawn", "os.startfile", "os.system", "subprocess."),
    *(
        "socket.",
        "ctypes.dlsym",
        "ctypes.call_function",
        "sqlite3.load_extension",
        "winreg.",
        "_winapi.",
        "webbrowser.",
    ),
)


class Scratch:
    """The worker's own folder, which must be the current one when this is made."""

    def __init__(self) -> None:
        self._folder = os.path.realpath(os.getcwd())
        self._copies: dict[str, str] = {}  # by the path of the original

    def return_to(self) -> None:
        """For a worker that is used again."""
        os.chdir(self._folder)
        self._copies.clear()

    def redirect_writes(self) -> None:
        """Have `open` write to a copy of any file elsewhere, so that a log at an absolute path costs nothing."""
        usual_open = io.open

        def open_here(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            is_writing = not set(mode).isdisjoint("wax+")
            return usual_open(
                self._own_path(file, is_writing) if is_writing or self._copies else file, mode, *args, **kwargs
            )

        vars(builtins)["open"] = vars(io)["open"] = open_here

    def forbid_harm(self) -> None:
        """For edited code that is not confined: nothing outside can change. It lasts for the life of this process."""
        self.redirect_writes()
        self._redirect_databases()
        tempfile.tempdir = self._folder
        sys.modules.update(dict.fromkeys(["_dbm", "_gdbm"]))  # type: ignore[arg-type]  # they write unannounced
        if starter := sys.modules.get("_posixsubprocess"):  # and multiprocessing starts processes unannounced
            vars(starter)["fork_exec"] = lambda *args: _refuse("starting a process")
        if confine := sys.modules.get("autograder.sandbox.worker.confine"):
            confine.forbid_writes_outside(self._folder)
        sys.addaudithook(self._audit)

    def _redirect_databases(self) -> None:
        with contextlib.suppress(ImportError):  # some Pythons are built without it
            import sqlite3

            usual_connect = sqlite3.connect

            def connect_here(database: Any, *args: Any, **kwargs: Any) -> Any:
                connection = usual_connect(self._own_path(database, is_writing=True), *args, **kwargs)
                connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
                return connection

            vars(sqlite3)["connect"] = connect_here

    def _own_path(self, file: Any, is_writing: bool) -> Any:
        if not self._is_outside(file):
            return file
        path = os.path.realpath(os.fsdecode(file))
        if is_writing and path not in self._copies:
            copy = os.path.join(self._folder, hashlib.sha256(os.fsencode(path)).hexdigest()[:16])
            with contextlib.suppress(OSError):  # there may be no original, or it may be closed to this worker
                shutil.copyfile(path, copy)
            self._copies[path] = copy
        return self._copies.get(path, file)

    def _is_outside(self, file: object) -> bool:
        if not isinstance(file, str | bytes | os.PathLike) or file in (os.devnull, "/dev/stdout", "/dev/stderr"):
            return False
        return not (os.path.realpath(os.fsdecode(file)) + os.sep).startswith(self._folder + os.sep)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            # An open folder would let later calls name its files by relative paths.
            file, _, flags = arguments
            if self._is_outside(file) and (
                flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC) or os.path.isdir(file)
            ):
                _refuse(event)
        elif event in CHANGES_A_FILE:
            by_descriptor = isinstance(arguments[0], int) and event != "os.truncate"
            is_uri = event == "sqlite3.connect" and str(arguments[0]).startswith("file:")
            if by_descriptor or is_uri or any(map(self._is_outside, arguments)):
                _refuse(event)
        elif event.startswith(REACHES_OUT):
            _refuse(event)


def _refuse(what: str) -> NoReturn:
    raise PermissionError(f"{what} is not allowed while the grader tries edits of your code")
