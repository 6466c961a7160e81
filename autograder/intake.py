"""Finding the one file to grade in whatever was uploaded. Nothing is unpacked to disk."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from autograder.assignment import Assignment
from autograder.errors import Refusal

MB = 2**20
MAX_SOURCE, MAX_ZIP, MAX_UNPACKED, MAX_FILES = MB, 20 * MB, 100 * MB, 10_000
BLANK = b"raise NotImplementedError"
COMMENTARY = re.compile(rb'#[^\r\n]*|""".*?"""|\'\'\'.*?\'\'\'', re.DOTALL)
CLUTTER = {"__MACOSX", "__pycache__", "site-packages"}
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


@dataclass(frozen=True)
class Upload:
    """The source to grade, or why there is none."""

    source: bytes = b""
    notes: tuple[str, ...] = ()
    refusal: str = ""
    has_link: bool = False  # which may be why it was refused


def receive(assignment: Assignment, entries: Iterable[Entry]) -> Upload:
    links = []
    try:
        files = list(islice(entries, MAX_FILES + 1))
        if len(files) > MAX_FILES:
            raise Refusal(f"The upload has over {MAX_FILES:,} files. Upload {assignment.upload} alone.")
        links = [file.path for file in files if file.is_link]
        return _choose(assignment, [file for file in files if not file.is_link])
    except Refusal as refusal:
        if links:
            return Upload(refusal=f"{refusal} {links[0]} is a link, and links are not followed.", has_link=True)
        return Upload(refusal=str(refusal))


def entries_at(path: Path) -> Iterator[Entry]:
    """The file itself, or the files and links below a folder."""
    if not path.is_dir():
        yield Entry(PurePosixPath(path.name), path.stat().st_size, partial(_open, path))
    for folder, subfolders, names in path.walk():  # which lists a link to a folder among the names
        subfolders[:] = sorted(name for name in subfolders if not is_clutter(name))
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


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def is_clutter(name: str) -> bool:
    return name in CLUTTER or (name.startswith(".") and name != "..")


def _choose(assignment: Assignment, files: list[Entry]) -> Upload:
    given = _code_lines((assignment.template_dir / assignment.upload).read_bytes())

    def is_blank(source: bytes) -> bool:
        own = [line for line in _code_lines(source) - given if line.startswith(b" ")]
        return not source.strip() or (_defined(assignment, source) > 0 and set(own) <= {b" pass"})

    sources = _named(assignment, files)
    if all(map(is_blank, sources.values())):
        zips = [file for file in files if file.path.suffix.lower() == ".zip"]
        if sum(file.size for file in zips) > MAX_ZIP:
            raise Refusal(f"The upload is too large: it has over {MAX_ZIP // MB} MB of zips.")
        files = files + [inner for file in zips for inner in _unzip(file)]
        sources = _named(assignment, files)
    if all(map(is_blank, sources.values())):
        sources |= _renamed(assignment, [file for file in files if file.path not in sources], alone=not sources)
    if not sources:
        raise Refusal(_why_nothing(assignment, files))

    def rank(path: PurePosixPath) -> tuple[bool, bool, bool, int]:
        misnamed = path.name != assignment.upload
        return is_blank(sources[path]), misnamed, misnamed and not _defined(assignment, sources[path]), len(path.parts)

    best, *others = sorted(sources, key=rank)
    rivals = [path for path in others if sources[path].splitlines() != sources[best].splitlines()]
    if tied := [path for path in rivals if rank(path) == rank(best)]:
        raise Refusal(f"Either {best} or {tied[0]} could be your solution, and they differ. Upload only one of them.")
    if rivals or best.name != assignment.upload:
        return Upload(sources[best], (f"Graded {best}" + (f", not {rivals[0]}." if rivals else "."),))
    return Upload(sources[best])


def _named(assignment: Assignment, files: list[Entry]) -> dict[PurePosixPath, bytes]:
    """Files named as asked, give or take what browsers and editors add."""
    stem = _letters(Path(assignment.upload).stem)
    return _read([file for file in files if _is_python(file) and stem in _letters(file.path.name)])


def _renamed(assignment: Assignment, files: list[Entry], *, alone: bool) -> dict[PurePosixPath, bytes]:
    """The Python files of any name that define most of the homework. One `def main` doesn't beat a blank file."""
    sources = _read([file for file in files if _is_python(file)])
    counts = {path: _defined(assignment, source) for path, source in sources.items()}
    least = 1 if alone else len(assignment.definitions) / 2
    found = {path: sources[path] for path, count in counts.items() if count >= max(least, *counts.values())}
    return found or (sources if alone and len(sources) == 1 else {})


def is_solution(assignment: Assignment, file: Entry) -> bool:
    """Whether it could be graded as an upload of its own."""
    try:
        return file.path.suffix.lower() == ".zip" or bool(
            _named(assignment, [file]) or _renamed(assignment, [file], alone=False)
        )
    except Refusal:
        return False


def _read(files: list[Entry]) -> dict[PurePosixPath, bytes]:
    sources: dict[PurePosixPath, bytes] = {}
    size = 0
    for file in files:
        source = file.read(MAX_SOURCE)
        if sources.setdefault(file.path, source) != source:
            raise Refusal(f"The upload has two different files called {file.path}. Upload only one of them.")
        if (size := size + len(source)) > MAX_ZIP:
            raise Refusal(f"The upload has over {MAX_ZIP // MB} MB of Python files. Upload your solution alone.")
    return sources


def _unzip(file: Entry) -> list[Entry]:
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


def _is_python(file: Entry) -> bool:
    return file.path.name.lower().endswith((".py", ".py.txt"))


def _defined(assignment: Assignment, source: bytes) -> int:
    """How many of the homework's names the file defines."""
    names = re.findall(rb"(?m)^(?:\xef\xbb\xbf)?(?:def|class) +(\w+)", source)
    return len({name.decode() for name in names}.intersection(assignment.definitions))


def _code_lines(source: bytes) -> set[bytes]:
    """Without comments, docstrings and spacing. An indented line starts with one space."""
    lines = COMMENTARY.sub(b"", source).splitlines()
    return {(b" " if line[:1].isspace() else b"") + b"".join(line.split()) for line in lines if line.strip()}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _why_nothing(assignment: Assignment, files: list[Entry]) -> str:
    wanted = assignment.upload
    suffixes = {file.path.suffix.lower() for file in files}
    if ".ipynb" in suffixes:
        return f"The upload is a notebook, which can't be graded. Put your code in {wanted} and upload that."
    if ".pdf" in suffixes and ".py" not in suffixes:
        return f"The upload is a PDF. The write-up is handed in separately; this assignment takes {wanted}."
    found = ", ".join(str(file.path) for file in files[:8]) or "no files"
    return f"No {wanted} was found. The upload has {found}."
