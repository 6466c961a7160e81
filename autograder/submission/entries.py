"""The files in a folder or a zip. Nothing is unpacked to disk."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from autograder.errors import Refusal
from autograder.files import is_clutter

MB = 2**20
MAX_ZIP, MAX_UNPACKED, MAX_FILES = 20 * MB, 100 * MB, 10_000
UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class Entry:
    """A file in a folder or a zip."""

    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    is_link: bool = False  # never followed, since it could point at a secret

    def read(self, limit: int) -> bytes:
        if self.size > limit:
            raise Refusal(f"{self.path} is too large: {self.size:,} bytes, and the limit is {limit // MB} MB.")
        try:
            with self.open() as file:
                return file.read(limit)
        except UNREADABLE as error:
            raise Refusal(f"{self.path} can't be read: {error}") from error


def entries_at(path: Path, leaving_out: Collection[str] = ()) -> Iterator[Entry]:
    """The file itself, or the files and links below a folder."""
    if not path.is_dir():
        yield Entry(PurePosixPath(path.name), path.stat().st_size, partial(_open, path))
    for folder, subfolders, names in path.walk():  # which lists a link to a folder among the names
        if folder == path:
            subfolders[:] = [name for name in subfolders if name not in leaving_out]
        subfolders[:] = sorted(
            name for name in subfolders if not is_clutter(name) and not _is_environment(folder / name)
        )
        for file in (folder / name for name in sorted(names) if not is_clutter(name)):
            inside = PurePosixPath(file.relative_to(path).as_posix())
            if file.is_symlink():
                yield Entry(inside, 0, io.BytesIO, is_link=True)
            elif file.is_file():
                yield Entry(inside, file.stat().st_size, partial(_open, file))


def open_zip(file: Path | IO[bytes]) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    # Without its own index, a zip opens as the last zip that it holds. Up to 4 bytes can be a marker.
    if min((member.header_offset for member in archive.infolist()), default=0) > 4:
        archive.close()
        raise zipfile.BadZipFile("it was cut short")
    return archive


def entries_in(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if path.parts and not member.filename.endswith(("/", "\\")) and not any(map(is_clutter, path.parts)):
            yield Entry(path, member.file_size, partial(archive.open, member))


def unzip(file: Entry) -> list[Entry]:
    try:
        archive = open_zip(io.BytesIO(file.read(MAX_ZIP)))
    except UNREADABLE as error:
        raise Refusal(f"{file.path} is not a zip that can be opened: {error}") from error
    members = archive.infolist()
    if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_UNPACKED:
        raise Refusal(f"{file.path} is too large: the limit is {MAX_FILES:,} files and {MAX_UNPACKED // MB} MB.")
    for path in (PureWindowsPath(member.filename) for member in members):  # splits at either kind of slash
        if path.anchor or ".." in path.parts:
            raise Refusal(f"{file.path} has a path that leaves the zip: {path.as_posix()}")
    return [Entry(file.path / inner.path, inner.size, inner.open) for inner in entries_in(archive)]


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
