"""Finding the solution in whatever was uploaded, and the student's own modules that it imports."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path, PurePosixPath

from autograder.assignment.definition import LoadedAssignment
from autograder.errors import Refusal
from autograder.submission.entries import MAX_FILES, MAX_ZIP, MB, Entry, entries_at, unzip
from autograder.submission.notebooks import read_notebook
from autograder.submission.upload import Source, Upload

MAX_CODE, MAX_NOTEBOOKS = MB, 50 * MB
COMMENTARY = re.compile(rb'#[^\r\n]*|""".*?"""|\'\'\'.*?\'\'\'', re.DOTALL)
Candidates = dict[PurePosixPath, list[Source]]  # a file's code; a notebook's cells may write further modules


def receive(assignment: LoadedAssignment, entries: Iterable[Entry]) -> Upload:
    files = list(islice(entries, MAX_FILES + 1))
    try:
        if len(files) > MAX_FILES:
            raise Refusal(f"The upload has over {MAX_FILES:,} files. Upload {assignment.upload} alone.")
        return _choose(assignment, [file for file in files if not file.is_link])
    except Refusal as refusal:
        if links := [file.path for file in files if file.is_link]:
            return Upload(refusal=f"{refusal} {links[0]} is a link, and links are not followed.", has_link=True)
        return Upload(refusal=str(refusal))


def reference_upload(assignment: LoadedAssignment) -> Upload:
    solution = Source(assignment.upload, assignment.solution.read_bytes())
    return Upload(_with_helpers(assignment, [solution], PurePosixPath(), list(entries_at(assignment.private_dir))))


def is_solution(assignment: LoadedAssignment, file: Entry) -> bool:
    """Whether it could be graded as an upload of its own."""
    try:
        return _is_zip(file) or _is_named(assignment, file) or bool(_renamed(assignment, [file], alone=False))
    except Refusal:
        return False


def is_code(file: Entry) -> bool:
    return file.path.name.lower().endswith((".py", ".py.txt", ".ipynb", ".ipynb.txt"))


def _choose(assignment: LoadedAssignment, files: list[Entry]) -> Upload:
    given = _code_lines(assignment.blank.encode())

    def named() -> Candidates:
        return _read(assignment, [file for file in files if _is_named(assignment, file)])

    def is_blank(sources: list[Source]) -> bool:
        data = sources[0].data
        own = {line for line in _code_lines(data) - given if line.startswith(b" ")}
        return not data.strip() or (_defined(assignment, data) > 0 and own <= {b" pass"})

    exact = _read(assignment, [file for file in files if str(file.path) == assignment.upload])
    try:
        found = named()
    except Refusal:
        if all(map(is_blank, exact.values())):
            raise
        found = exact  # a damaged or huge namesake doesn't matter then
    if all(map(is_blank, found.values())):
        zips = list(filter(_is_zip, files))
        if sum(file.size for file in zips) > MAX_ZIP:
            raise Refusal(f"The upload is too large: it has over {MAX_ZIP // MB} MB of zips.")
        files = files + [inner for file in zips for inner in unzip(file)]
        found = named()
    if all(map(is_blank, found.values())):
        found |= _renamed(assignment, [file for file in files if file.path not in found], alone=not found)
    if not found:
        raise Refusal(_why_nothing(assignment, files))

    def rank(path: PurePosixPath) -> tuple[bool, bool, bool, bool, int]:
        source, misnamed = found[path][0], path.name != assignment.upload
        is_unrelated = misnamed and not _defined(assignment, source.data)
        return is_blank(found[path]), misnamed, is_unrelated, bool(source.notebook), len(path.parts)

    best, *others = sorted(found, key=rank)
    rivals = [path for path in others if found[path][0].data.splitlines() != found[best][0].data.splitlines()]
    if tied := [path for path in rivals if rank(path) == rank(best)]:
        raise Refusal(f"Either {best} or {tied[0]} could be your solution, and they differ. Upload only one of them.")
    sources = _with_helpers(assignment, found[best], best.parent, [file for file in files if file.path != best])
    if rivals:
        return Upload(sources, (f"Graded {best}, not {rivals[0]}.",))
    return Upload(sources, () if best.name == assignment.upload else (f"Graded {best}.",))


def _with_helpers(
    assignment: LoadedAssignment, own: list[Source], folder: PurePosixPath, files: list[Entry]
) -> tuple[Source, ...]:
    """Adds the modules and packages beside the solution whose names stand in an import."""
    beside: dict[str, list[Entry]] = {}
    for file in files:
        if file.path.suffix == ".py" and file.path.is_relative_to(folder):
            beside.setdefault(file.path.relative_to(folder).parts[0].removesuffix(".py"), []).append(file)
    for ours in ("autograder", "checks", *assignment.support, *(Path(source.name).stem for source in own)):
        beside.pop(ours, None)
    sources, size = list(own), sum(len(source.data) for source in own)
    for source in sources:  # which grows
        imports = b" ".join(line for line in source.data.splitlines() if b"import" in line)
        for word in re.findall(r"\w+", imports.decode(errors="replace")):
            for file in beside.pop(word, ()):
                if (size := size + file.size) > MAX_CODE:
                    raise Refusal(f"With {file.path} your code is too large: the limit is {MAX_CODE // MB} MB in all.")
                sources.append(Source(str(file.path.relative_to(folder)), file.read(MAX_CODE)))
    return tuple(sources)


def _is_named(assignment: LoadedAssignment, file: Entry) -> bool:
    """As asked, give or take what browsers and editors add."""
    return is_code(file) and _letters(Path(assignment.upload).stem) in _letters(file.path.name)


def _renamed(assignment: LoadedAssignment, files: list[Entry], *, alone: bool) -> Candidates:
    """The files of any name that define most of the homework. One `def main` doesn't beat a blank file."""
    found = _read(assignment, list(filter(is_code, files)))
    counts = {path: _defined(assignment, sources[0].data) for path, sources in found.items()}
    least = max([1 if alone else len(assignment.definitions) / 2, *counts.values()])
    best = {path: found[path] for path, count in counts.items() if count >= least}
    return best or (found if alone and len(found) == 1 else {})


def _read(assignment: LoadedAssignment, files: list[Entry]) -> Candidates:
    notebooks = [file for file in files if ".ipynb" in file.path.name.lower()]
    if sum(file.size for file in notebooks) > MAX_NOTEBOOKS:
        raise Refusal(f"The upload has over {MAX_NOTEBOOKS // MB} MB of notebooks. Clear their outputs.")
    found: Candidates = {}
    size = 0
    for file in files:
        if file in notebooks:
            sources = read_notebook(str(file.path), file.read(MAX_NOTEBOOKS), assignment.upload)
        else:
            sources = [Source(assignment.upload, file.read(MAX_CODE))]
        if (length := sum(len(source.data) for source in sources)) > MAX_CODE:
            raise Refusal(f"{file.path} is too large: {length:,} bytes of code, and the limit is {MAX_CODE // MB} MB.")
        if found.setdefault(file.path, sources) != sources:
            raise Refusal(f"The upload has two different files called {file.path}. Upload only one of them.")
        if (size := size + length) > MAX_ZIP:
            raise Refusal(f"The upload has over {MAX_ZIP // MB} MB of Python files. Upload your solution alone.")
    return found


def _is_zip(file: Entry) -> bool:
    return file.path.suffix.lower() == ".zip"


def _defined(assignment: LoadedAssignment, code: bytes) -> int:
    """How many of the homework's names the code defines."""
    names = re.findall(rb"(?m)^(?:\xef\xbb\xbf)?(?:def|class) +(\w+)", code)
    return len({name.decode() for name in names}.intersection(assignment.definitions))


def _code_lines(code: bytes) -> set[bytes]:
    """Without comments, docstrings and spacing. An indented line starts with one space."""
    lines = COMMENTARY.sub(b"", code).splitlines()
    return {(b" " if line[:1].isspace() else b"") + b"".join(line.split()) for line in lines if line.strip()}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _why_nothing(assignment: LoadedAssignment, files: list[Entry]) -> str:
    suffixes = {file.path.suffix.lower() for file in files}
    if ".pdf" in suffixes and ".py" not in suffixes:
        return f"The upload is a PDF. The write-up is handed in separately; this assignment takes {assignment.upload}."
    found = ", ".join(str(file.path) for file in files[:8]) or "no files"
    return f"No {assignment.upload} was found. The upload has {found}."
