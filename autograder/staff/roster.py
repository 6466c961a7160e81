"""Reading a class: Gradescope's export, or a folder with one file or subfolder a student."""

import base64
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import msgspec
import yaml

from autograder.errors import CannotGrade, Refusal
from autograder.intake import MB, UNREADABLE, Entry, entries_at, entries_in, is_clutter, open_zip
from autograder.results import printable

METADATA = "submission_metadata.yml"
EXPORT_FOLDER = re.compile(r"assignment_\d+_export")


class Person(msgspec.Struct, rename=lambda name: f":{name}"):
    name: str = ""
    sid: str = ""
    email: str = ""


class Record(msgspec.Struct, rename=lambda name: f":{name}"):
    submitters: list[Person] = []
    score: str = ""


@dataclass
class Submission:
    name: str
    people: list[Person]
    earlier_score: float | None
    files: list[Entry]
    warning: str = ""


class _TextLoader(yaml.CBaseLoader):
    """Every value stays text, so that an id such as 0042 is not read as a number."""


# How Ruby writes a name whose encoding it doesn't know.
for _tag in ("!binary", "tag:yaml.org,2002:binary"):
    _TextLoader.add_constructor(_tag, lambda _, node: base64.b64decode(node.value).decode(errors="replace"))


@contextmanager
def open_class(path: Path, out: Path) -> Iterator[list[Submission]]:
    with ExitStack() as stack:
        if path.is_dir():
            inside = out.resolve().is_relative_to(path.resolve())
            ours = PurePosixPath(out.resolve().relative_to(path.resolve())) if inside else None
            files = [file for file in entries_at(path) if not (ours and file.path.is_relative_to(ours))]
            folders = [child for child in path.iterdir() if child.is_dir() and not is_clutter(child.name)]
            names = [folder.name for folder in folders if not out.resolve().is_relative_to(folder.resolve())]
        else:
            files, names = _export_files(path, stack), []
        if not (submissions := _submissions(path, files, names)):
            raise CannotGrade(f"There are no submissions in {path}.")
        yield submissions


def _export_files(path: Path, stack: ExitStack) -> list[Entry]:
    try:
        archive = stack.enter_context(open_zip(path))
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} in it is damaged")
    except UNREADABLE as error:
        raise CannotGrade(f"{path} can't be read as an export: {error}. Download it again.") from None
    return list(entries_in(archive))


def _submissions(path: Path, files: list[Entry], folder_names: list[str]) -> list[Submission]:
    tops = {file.path.parts[0] for file in files}
    wrapped = len(tops) == 1 and all(len(file.path.parts) > 1 for file in files)
    if wrapped and (
        path.is_file() or EXPORT_FOLDER.fullmatch(min(tops)) or any(_is_metadata(file, 2) for file in files)
    ):
        files, folder_names = [_one_level_down(file) for file in files], []
    records = next((_read_metadata(path, file) for file in files if _is_metadata(file, 1)), None)
    grouped: dict[str, list[Entry]] = defaultdict(list, {name: [] for name in (*folder_names, *(records or ()))})
    for file in files:
        if len(file.path.parts) > 1:
            grouped[file.path.parts[0]].append(_one_level_down(file))
        elif records is None:
            grouped[file.path.name].append(file)
    return [_submission(name, grouped[name], records) for name in sorted(grouped)]


def _submission(name: str, files: list[Entry], records: dict[str, Record] | None) -> Submission:
    record, shown = (records or {}).get(name, Record()), printable(name)
    is_file = records is None and [str(file.path) for file in files] == [name]
    people = record.submitters or [Person(PurePosixPath(shown).stem if is_file else shown)]
    score = float(record.score) if re.fullmatch(r"-?\d+(\.\d*)?", record.score) else None
    unlisted = not record.submitters and (records is not None or re.fullmatch(r"submission_\d+", name))
    return Submission(shown, people, score, files, f"is not in {METADATA}, so it has no student" * bool(unlisted))


def _is_metadata(file: Entry, depth: int) -> bool:
    return file.path.name == METADATA and len(file.path.parts) == depth


def _one_level_down(file: Entry) -> Entry:
    return replace(file, path=PurePosixPath(*file.path.parts[1:]))


def _read_metadata(path: Path, file: Entry) -> dict[str, Record]:
    try:
        # Some exports end each entry with `...`, which YAML takes for the end of the document.
        text = re.sub(r"(?m)^(\.\.\.|---)\s*?$", "", file.read(500 * MB).decode("utf-8-sig"))
        return msgspec.convert(yaml.load(text, _TextLoader), dict[str, Record])
    except (Refusal, ValueError, yaml.YAMLError) as error:
        raise CannotGrade(f"{METADATA} in {path} is damaged: {error}") from None
