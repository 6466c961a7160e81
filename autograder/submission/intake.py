"""Finding the solution in whatever was uploaded, and the student's own modules that it imports."""

import re
from collections.abc import Iterable
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from autograder.assignment.course import NOT_THE_STUDENTS
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.handing_in import NOT_HANDED_IN, solution_code
from autograder.errors import Refusal
from autograder.submission.entries import MAX_FILES, MAX_ZIP, MB, Entry, entries_at, unzip
from autograder.submission.notebooks import read_notebook
from autograder.submission.upload import Source, Upload

MAX_CODE, MAX_NOTEBOOKS = MB, 50 * MB
COMMENTARY = re.compile(rb'#[^\r\n]*|""".*?"""|\'\'\'.*?\'\'\'', re.DOTALL)
Candidates = dict[PurePosixPath, list[Source]]  # a file's code; a notebook's cells may write further modules


class Wanted(NamedTuple):
    """One file to look for."""

    upload: str
    file: str  # its name as Python code
    blank: str
    definitions: list[str]
    is_only: bool = True


def receive(assignment: LoadedAssignment, entries: Iterable[Entry]) -> Upload:
    files = list(islice(entries, MAX_FILES + 1))
    try:
        if len(files) > MAX_FILES:
            raise Refusal(f"The upload has over {MAX_FILES:,} files. Upload {assignment.upload} alone.")
        return _gather(assignment, [file for file in files if not file.is_link])
    except Refusal as refusal:
        if links := [file.path for file in files if file.is_link]:
            return Upload(refusal=f"{refusal} {links[0]} is a link, and links are not followed.", has_link=True)
        return Upload(refusal=str(refusal))


def reference_upload(assignment: LoadedAssignment) -> Upload:
    folder = assignment.private_dir
    own = [Source(file.file, solution_code(folder / file.path).encode()) for file in assignment.files]
    files = list(entries_at(folder, leaving_out=NOT_HANDED_IN))
    extras = _extras(assignment, list(entries_at(folder / "handed_in"))) if (folder / "handed_in").is_dir() else ()
    return Upload(_with_helpers(assignment, own, PurePosixPath(), files), extras=extras)


def blank_upload(assignment: LoadedAssignment) -> Upload:
    return reference_upload(assignment).with_files({file.file: file.blank.encode() for file in assignment.files})


def is_solution(assignment: LoadedAssignment, file: Entry) -> bool:
    """Whether it could be graded as an upload of its own."""
    wanted = _wanted(assignment)[0]
    try:
        return _is_zip(file) or _is_named(wanted, file) or bool(_renamed(wanted, [file], alone=False))
    except Refusal:
        return False


def is_code(file: Entry) -> bool:
    return file.path.name.lower().endswith((".py", ".py.txt", ".ipynb", ".ipynb.txt"))


def _wanted(assignment: LoadedAssignment) -> list[Wanted]:
    definitions, is_only = assignment.definitions, len(assignment.files) == 1
    return [
        Wanted(
            file.path, file.file, file.blank, [name for name in definitions if is_only or name in file.names], is_only
        )
        for file in assignment.files
    ]


def _gather(assignment: LoadedAssignment, files: list[Entry]) -> Upload:
    """A file that is missing costs only the checks that need it, as long as another is there."""
    wanted, sources, notes, folders = _wanted(assignment), list[Source](), list[str](), list[PurePosixPath]()
    others = [*(file.upload for file in wanted), *assignment.given_modules]
    if len(wanted) > 1:
        files = _with_zips_opened(files)
    for expected in wanted:
        own = [file for file in files if expected.is_only or _could_be(expected, file, others)]
        try:
            best, found, note, files_seen = _choose(expected, own)
        except Refusal as refusal:
            if expected.is_only:
                raise
            notes.append(str(refusal) if _named_ones(expected, own) else f"Your upload has no {expected.upload}.")
            continue
        files = files_seen if expected.is_only else files
        sources, notes = sources + found, notes + note
        depth = expected.upload.count("/")
        folders.append(
            best.parents[depth]
            if _shared_ending(best.parent, expected.upload.rpartition("/")[0]) >= depth
            else best.parent
        )
        files = [file for file in files if file.path != best]
    if not sources:
        raise Refusal(_why_nothing(" or ".join(file.upload for file in wanted), files))
    if sum(len(source.data) for source in sources) > MAX_CODE:
        raise Refusal(f"Your code is too large: the limit is {MAX_CODE // MB} MB in all.")
    return Upload(
        _with_helpers(assignment, sources, folders[0], files), tuple(notes), extras=_extras(assignment, files)
    )


def _could_be(wanted: Wanted, file: Entry, others: list[str]) -> bool:
    """Not if its path is more like that of another file of the homework."""
    likeness = {other: _shared_ending(file.path, other) for other in others}
    by_letters = {
        other: len(stem) for other in others if (stem := _letters(Path(other).stem)) in _letters(file.path.name)
    }
    scores = likeness if any(likeness.values()) else by_letters
    return not _is_zip(file) and scores.get(wanted.upload, 0) >= max(scores.values(), default=0)


def _shared_ending(path: PurePosixPath, other: str) -> int:
    pairs = zip(reversed(path.parts), reversed(other.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _extras(assignment: LoadedAssignment, files: list[Entry]) -> tuple[Source, ...]:
    """Return the files that are no code, if a check names them. Of a large one, it can only tell that it is there."""
    theirs = {PurePosixPath(name).name for name in (*assignment.data, *assignment.private_data)}
    named = set(
        re.findall(
            r"""["']((?:[\w-]+/)*[\w-]+\.(?:csv|json|md|pdf|png|jpe?g|txt|npy|docx))["']""", assignment.checks_text
        )
    )
    found = {}
    for name in sorted(named):
        matches = [
            file for file in files if file.path.name == PurePosixPath(name).name and file.path.name not in theirs
        ]
        if file := min(matches, key=lambda file: len(file.path.parts), default=None):
            found[name] = file.read(MAX_CODE) if file.size <= MAX_CODE else b""
    return tuple(Source(name, data) for name, data in found.items())


def _with_zips_opened(files: list[Entry]) -> list[Entry]:
    zips = list(filter(_is_zip, files))
    if sum(file.size for file in zips) > MAX_ZIP:
        raise Refusal(f"The upload is too large: it has over {MAX_ZIP // MB} MB of zips.")
    return files + [inner for file in zips for inner in unzip(file)]


def _named_ones(wanted: Wanted, files: list[Entry]) -> list[Entry]:
    return [file for file in files if _is_named(wanted, file)]


def _choose(wanted: Wanted, files: list[Entry]) -> tuple[PurePosixPath, list[Source], list[str], list[Entry]]:
    """Return the best file's path and its code, any note on the choice, and the files with those of any zips."""
    given = _code_lines(wanted.blank.encode())

    def named() -> Candidates:
        return _read(wanted, _named_ones(wanted, files))

    def is_blank(sources: list[Source]) -> bool:
        data = sources[0].data
        own = {line for line in _code_lines(data) - given if line.startswith(b" ")}
        return not data.strip() or (_defined(wanted, data) > 0 and own <= {b" pass"})

    exact = _read(wanted, [file for file in files if str(file.path) == wanted.upload])
    try:
        found = named()
    except Refusal:
        if all(map(is_blank, exact.values())):
            raise
        found = exact  # a damaged or huge namesake doesn't matter then
    if all(map(is_blank, found.values())):
        files = _with_zips_opened(files)
        found = named()
    if all(map(is_blank, found.values())):
        found |= _renamed(
            wanted, [file for file in files if file.path not in found], alone=wanted.is_only and not found
        )
    if not found:
        raise Refusal(_why_nothing(wanted.upload, files))

    name = PurePosixPath(wanted.upload).name

    def rank(path: PurePosixPath) -> tuple[bool, bool, bool, bool, int, int]:
        source, misnamed = found[path][0], path.name != name
        is_unrelated = misnamed and not _defined(wanted, source.data)
        return (
            is_blank(found[path]),
            misnamed,
            is_unrelated,
            bool(source.notebook),
            -_shared_ending(path, wanted.upload),
            len(path.parts),
        )

    best, *others = sorted(found, key=rank)
    rivals = [path for path in others if found[path][0].data.splitlines() != found[best][0].data.splitlines()]
    if tied := [path for path in rivals if rank(path) == rank(best)]:
        raise Refusal(f"Either {best} or {tied[0]} could be your solution, and they differ. Upload only one of them.")
    if rivals:
        return best, found[best], [f"Graded {best}, not {rivals[0]}."], files
    return best, found[best], [] if best.name == name else [f"Graded {best}."], files


def _with_helpers(
    assignment: LoadedAssignment, own: list[Source], folder: PurePosixPath, files: list[Entry]
) -> tuple[Source, ...]:
    """Adds the modules and packages beside the solution whose names stand in an import."""
    beside: dict[str, list[Entry]] = {}
    for file in files:
        if file.path.suffix == ".py" and file.path.is_relative_to(folder):
            beside.setdefault(file.path.relative_to(folder).parts[0].removesuffix(".py"), []).append(file)
    ours = {*assignment.given_modules, *(file.file for file in assignment.files), *(source.name for source in own)}
    for name in (*NOT_THE_STUDENTS, *assignment.support):
        beside.pop(name, None)
    beside = {
        name: [entry for entry in found if str(entry.path.relative_to(folder)) not in ours]
        for name, found in beside.items()
    }
    sources, size = list(own), sum(len(source.data) for source in own)
    for source in sources:  # which grows
        imports = b" ".join(line for line in source.data.splitlines() if b"import" in line)
        for word in re.findall(r"\w+", imports.decode(errors="replace")):
            for file in beside.pop(word, ()):
                if (size := size + file.size) > MAX_CODE:
                    raise Refusal(f"With {file.path} your code is too large: the limit is {MAX_CODE // MB} MB in all.")
                sources.append(Source(str(file.path.relative_to(folder)), file.read(MAX_CODE)))
    return tuple(sources)


def _is_named(wanted: Wanted, file: Entry) -> bool:
    """As asked, give or take what browsers and editors add."""
    is_test = file.path.name.startswith("test_") and "test" not in wanted.upload
    return is_code(file) and not is_test and _letters(Path(wanted.upload).stem) in _letters(file.path.name)


def _renamed(wanted: Wanted, files: list[Entry], *, alone: bool) -> Candidates:
    """The files of any name that define most of the homework. One `def main` doesn't beat a blank file."""
    found = _read(wanted, list(filter(is_code, files)))
    counts = {path: _defined(wanted, sources[0].data) for path, sources in found.items()}
    least = max([1, 0 if alone else len(wanted.definitions) / 2, *counts.values()])
    best = {path: found[path] for path, count in counts.items() if count >= least}
    return best or (found if alone and len(found) == 1 else {})


def _read(wanted: Wanted, files: list[Entry]) -> Candidates:
    notebooks = [file for file in files if ".ipynb" in file.path.name.lower()]
    if sum(file.size for file in notebooks) > MAX_NOTEBOOKS:
        raise Refusal(f"The upload has over {MAX_NOTEBOOKS // MB} MB of notebooks. Clear their outputs.")
    found: Candidates = {}
    size = 0
    for file in files:
        if file in notebooks:
            sources = read_notebook(str(file.path), file.read(MAX_NOTEBOOKS), wanted.file)
        else:
            sources = [Source(wanted.file, file.read(MAX_CODE))]
        if (length := sum(len(source.data) for source in sources)) > MAX_CODE:
            raise Refusal(f"{file.path} is too large: {length:,} bytes of code, and the limit is {MAX_CODE // MB} MB.")
        if found.setdefault(file.path, sources) != sources:
            raise Refusal(f"The upload has two different files called {file.path}. Upload only one of them.")
        if (size := size + length) > MAX_ZIP:
            raise Refusal(f"The upload has over {MAX_ZIP // MB} MB of Python files. Upload your solution alone.")
    return found


def _is_zip(file: Entry) -> bool:
    return file.path.suffix.lower() == ".zip"


def _defined(wanted: Wanted, code: bytes) -> int:
    """How many of the homework's names the code defines."""
    names = re.findall(rb"(?m)^(?:\xef\xbb\xbf)?(?:def|class) +(\w+)", code)
    return len({name.decode() for name in names}.intersection(wanted.definitions))


def _code_lines(code: bytes) -> set[bytes]:
    """Without comments, docstrings and spacing. An indented line starts with one space."""
    lines = COMMENTARY.sub(b"", code).splitlines()
    return {(b" " if line[:1].isspace() else b"") + b"".join(line.split()) for line in lines if line.strip()}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _why_nothing(upload: str, files: list[Entry]) -> str:
    suffixes = {file.path.suffix.lower() for file in files}
    if ".pdf" in suffixes and ".py" not in suffixes:
        return f"The upload is a PDF. The write-up is handed in separately; this assignment takes {upload}."
    found = ", ".join(str(file.path) for file in files[:8]) or "no files"
    return f"No {upload} was found. The upload has {found}."
