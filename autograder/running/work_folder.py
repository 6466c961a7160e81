"""The folder that checks run in, and keeping it in step with a worker's own.

They are two folders so that student code can neither read nor replace what the author keeps beside the checks.
"""

import contextlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autograder.assignment.definition import LoadedAssignment
from autograder.files import paths_under, put_file
from autograder.sandbox.program import Program

CODE = (".py", ".pyc", ".pyd", ".so", ".pth")  # a worker's never come over, in case a check imports from its folder
TEMPORARY = "tmp"
Stamps = dict[str, tuple[int, int] | None]  # by each name, a file's time and size, or None for a folder


class WorkFolder:
    def __init__(self, assignment: LoadedAssignment) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="autograder-checks-")).resolve()
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)
        self.is_touched = False  # by the check or a worker, since it was last put back
        self.authors = {name: assignment.template_dir / name for name in assignment.given_files}
        for folder in filter(None, (assignment.template_dir, assignment.reference_dir)):
            for top in ("checks", "tests"):
                self.authors |= {f"{top}/{name}": path for name, path in paths_under(folder / top).items()}
        self.authors |= assignment.private_data | assignment.hidden_data
        if assignment.reference_dir and (hidden := assignment.reference_dir / "hidden.py").exists():
            self.authors["hidden.py"] = hidden
        # A suite may have been run from inside its own folder.
        inside = {name.removeprefix("tests/"): path for name, path in self.authors.items() if path.suffix != ".py"}
        self.authors = inside | self.authors
        self._given, self._program = set(assignment.data), Program(())
        self._usual: dict[str, Path | bytes] = dict(self.authors)
        self._handed: dict[Path, Stamps] = {}  # by a worker's folder, the files that it has as they were here
        for name, path in self.authors.items():
            put_file(path, self.path / name)
        (self.path / TEMPORARY).mkdir(exist_ok=True)

    def hold(self, program: Program) -> None:
        """Put the upload's files here, for checks that read them."""
        if (program.sources, program.extras) != (self._program.sources, self._program.extras):
            for name in self._usual.keys() - self.authors.keys():
                (self.path / name).unlink(missing_ok=True)
            own = {
                source.name: source.data
                for source in (*program.sources, *program.extras)
                if source.name not in self.authors
            }
            self._program, self._usual = program, {**self.authors, **own}
            for name, data in own.items():
                put_file(data, self.path / name)

    def name_of(self, path: Any) -> str | None:
        """Return its name here, if it is a path inside this folder."""
        if not isinstance(path, str | os.PathLike) or not 0 < len(text := os.fspath(path)) < 500 or "\0" in text:
            return None
        whole = os.path.abspath(text)
        return (
            whole[len(str(self.path)) + 1 :].replace(os.sep, "/") if whole.startswith(f"{self.path}{os.sep}") else None
        )

    def handed_over(self, argument: Any, scratch: Path) -> Any:
        """Give the worker any private data that an argument names. Returns the argument as it must be there."""
        if (type(argument) is not str and not isinstance(argument, Path)) or not (name := self.name_of(argument)):
            return argument
        is_folder = (self.path / name).is_dir() and (
            "/" in str(argument) or isinstance(argument, Path) or name != "tests"
        )
        for path in (path for path in self.authors if path.startswith(f"{name}/")) if is_folder else [name]:
            if path in self.authors and not path.endswith(CODE) and not (scratch / path).exists():
                put_file(self.path / path, scratch / path)
                self._handed.setdefault(scratch, {})[path] = (0, self.authors[path].stat().st_size)
        return type(argument)(os.path.relpath(argument)) if os.path.isabs(argument) else argument

    def send(self, scratch: Path) -> None:
        """Give a worker what the check has written, and take away what it has removed."""
        if not self.is_touched:
            return
        handed, now = self._handed.setdefault(scratch, {}), dict(_stamps(self.path))
        for name, stamp in now.items():
            is_usual = (
                stamp[0] == 0 and name in self._usual
                if stamp
                else any(path.startswith(f"{name}/") for path in self._usual)
            )
            if not is_usual and (name not in handed or handed[name] != stamp):
                _copy(self.path / name, scratch / name)
                handed[name] = stamp
        for name in handed.keys() - now.keys():
            _remove(scratch / name)
            del handed[name]

    def receive(self, scratch: Path) -> None:
        """Take what a worker has written or removed, but never in place of the author's files or the upload."""
        handed, now = self._handed.setdefault(scratch, {}), dict(_stamps(scratch))
        for name, stamp in now.items():
            is_new = stamp[0] != 0 if stamp else not (self.path / name).exists()
            if is_new and name not in self._usual and not name.endswith(CODE):
                with contextlib.suppress(OSError):  # a file may lie where the other side has a folder
                    _copy(scratch / name, self.path / name)
                    os.utime(scratch / name, (0, 0))
                    self.is_touched, handed[name] = True, stamp and (0, stamp[1])
        for name in handed.keys() - now.keys() - self._usual.keys():
            _remove(self.path / name)
            del handed[name]

    def put_back(self) -> None:
        """Undo all that an input did, here and in the workers' folders."""
        for scratch, handed in self._handed.items():
            for name in handed:
                _remove(scratch / name)
                if name in self._given and scratch.exists():
                    put_file(self.authors[name], scratch / name)
        self._handed.clear()
        if self.is_touched:
            now = dict(_stamps(self.path))
            for name in (name for name in now if not any(f"{path}/".startswith(f"{name}/") for path in self._usual)):
                _remove(self.path / name)
            for name, content in self._usual.items():
                if (now.get(name) or (1, 0))[0]:
                    put_file(content, self.path / name)
            (self.path / TEMPORARY).mkdir(exist_ok=True)
            self.is_touched = False


def _stamps(folder: Path, prefix: str = "") -> Iterator[tuple[str, tuple[int, int] | None]]:
    with contextlib.suppress(OSError):
        for entry in list(os.scandir(folder)):
            if entry.is_file(follow_symlinks=False):
                yield prefix + entry.name, (entry.stat().st_mtime_ns, entry.stat().st_size)
            elif entry.is_dir(follow_symlinks=False) and entry.name != "__pycache__" and prefix.count("/") < 20:
                yield prefix + entry.name, None
                yield from _stamps(Path(entry.path), f"{prefix}{entry.name}/")


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        target.mkdir(parents=True, exist_ok=True)
        target.chmod(0o777)
    else:
        put_file(source, target)


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
