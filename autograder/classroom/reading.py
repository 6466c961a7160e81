"""Reading a class: Gradescope's export, another site's download, or a folder with one file or subfolder a student."""

import base64
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
import yaml

from autograder.assignment.definition import LoadedAssignment
from autograder.errors import CannotGrade, Refusal
from autograder.files import is_clutter
from autograder.results import printable
from autograder.submission.downloads import from_download
from autograder.submission.entries import MB, UNREADABLE, Entry, entries_at, entries_in, open_zip
from autograder.submission.intake import is_solution
from autograder.submission.metadata import ledger_in, tests_in
from autograder.submission.senders import Attempt, Person, Received, Submission

METADATA = "submission_metadata.yml"
SEVERAL = (
    "It holds several solutions. If it is a folder of students, run batch on it by itself, and give this one to nobody "
    "in the column match of --adjust. Otherwise say there whose it is."
)
EXPORT_FOLDER = re.compile(r"assignment_\d+_export")


class Record(msgspec.Struct):
    submitters: list[Person] = []
    score: str = ""
    created_at: str = ""
    status: str = ""
    results: Any = None
    history: list[Record] | str = []  # an empty value is read as text


class _TextLoader(yaml.CBaseLoader):
    """Every value stays text, so that an id such as 0042 is not read as a number."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Ruby's keys begin with a colon."""
        return {str(key).removeprefix(":"): value for key, value in super().construct_mapping(node, deep).items()}


# How Ruby writes a name whose encoding it doesn't know.
for _tag in ("!binary", "tag:yaml.org,2002:binary"):
    _TextLoader.add_constructor(_tag, lambda _, node: base64.b64decode(node.value).decode(errors="replace"))


@contextmanager
def open_class(assignment: LoadedAssignment, path: Path, not_submissions: list[Path]) -> Iterator[list[Received]]:
    """`not_submissions` are staff's own files and folders, which may lie among the submissions."""
    ours = [submission.resolve() for submission in not_submissions]
    with ExitStack() as stack:
        while path.is_dir() and (inner := _class_inside(assignment, path, ours)):
            path = inner
        if path.is_dir():
            files = _files_in(path, ours)
            folders = [child for child in path.iterdir() if child.is_dir() and not is_clutter(child.name)]
            names = [folder.name for folder in folders if not any(own.is_relative_to(folder.resolve()) for own in ours)]
        else:
            files, names = _archived_files(assignment, path, stack), []
        downloaded, files = ([], files) if any(_is_metadata(file, 1) for file in files) else from_download(files)
        if not (received := downloaded + _submissions(assignment, path, files, [] if downloaded else names)):
            raise CannotGrade(f"There are no submissions in {path}.")
        if len(received) == 1 and sum(is_solution(assignment, file) for file in received[0][1]) > 2:
            received[0][0].doubt = SEVERAL
        yield sorted(received, key=lambda pair: pair[0].name)


def _files_in(folder: Path, ours: list[Path]) -> list[Entry]:
    inside = [own.relative_to(folder.resolve()).as_posix() for own in ours if own.is_relative_to(folder.resolve())]
    return [file for file in entries_at(folder) if not any(map(file.path.is_relative_to, inside))]


def _class_inside(assignment: LoadedAssignment, folder: Path, ours: list[Path]) -> Path | None:
    """The one folder or zip in this folder that is really the class."""
    files = _files_in(folder, ours)
    if (wrapper := _wrapper(assignment, files)) is not None:
        return folder / wrapper
    solutions = list(islice((file for file in files if is_solution(assignment, file)), 2))
    if len(solutions) == 1 and solutions[0].path.suffix.lower() == ".zip":
        with suppress(*UNREADABLE), open_zip(folder / solutions[0].path) as archive:
            inner = list(entries_in(archive))
            if _is_class(assignment, inner) or _wrapper(assignment, inner):
                return folder / solutions[0].path
    return None


def _wrapper(assignment: LoadedAssignment, files: list[Entry]) -> str | None:
    """The folder that holds the class, if all the work is in one."""
    if any(_is_metadata(file, 1) for file in files):
        return None
    tops = set()
    for file in files:
        if file.path.parts[0] not in tops and (file.path.name == METADATA or is_solution(assignment, file)):
            tops.add(file.path.parts[0])
            if len(tops) > 1:
                return None
    top = min(tops, default="")
    inner = _inside(top, files)
    holds_class = inner and (
        EXPORT_FOLDER.fullmatch(top) or _is_class(assignment, inner) or _wrapper(assignment, inner)
    )
    return top if holds_class else None


def _is_class(assignment: LoadedAssignment, files: list[Entry]) -> bool:
    """Several solutions side by side. Beside one that is named as asked, others are one student's drafts."""
    if any(_is_metadata(file, 1) for file in files) or from_download(files)[0]:
        return True
    if any(str(file.path) in (wanted.path, Path(wanted.path).name) for file in files for wanted in assignment.files):
        return False
    return len({file.path.parts[0] for file in files if is_solution(assignment, file)}) > 1


def _archived_files(assignment: LoadedAssignment, path: Path, stack: ExitStack) -> list[Entry]:
    try:
        archive = stack.enter_context(open_zip(path))
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} in it is damaged")
    except UNREADABLE as error:
        raise CannotGrade(f"{path} can't be read as an export: {error}. Download it again.") from None
    files = list(entries_in(archive))
    while (wrapper := _wrapper(assignment, files)) is not None:
        files = _inside(wrapper, files)
    return files


def _submissions(
    assignment: LoadedAssignment, path: Path, files: list[Entry], folder_names: list[str]
) -> list[Received]:
    records = next((_read_metadata(path, file) for file in files if _is_metadata(file, 1)), None)
    grouped: dict[str, list[Entry]] = defaultdict(list, {name: [] for name in (*folder_names, *(records or ()))})
    for file in files:
        if len(file.path.parts) > 1:
            grouped[file.path.parts[0]].append(_one_level_down(file))
        elif records is None or file.path.name in records:
            grouped[file.path.name].append(file)
    return [(_submission(assignment, name, grouped[name], records), grouped[name]) for name in sorted(grouped)]


def _submission(
    assignment: LoadedAssignment, name: str, files: list[Entry], records: dict[str, Record] | None
) -> Submission:
    record, shown = (records or {}).get(name, Record()), printable(name)
    is_file = records is None and [str(file.path) for file in files] == [name]
    submission = Submission(shown, record.submitters or [Person(PurePosixPath(shown).stem if is_file else shown)])
    submission.earlier_score, submission.submitted = _score(record), _time(record)
    results = _results(record)
    uncounted, tests = ledger_in(results).uncounted, tests_in(results)
    submission.earlier_sum = tests.score
    submission.had_no_policy = tests.score is not None and not isinstance(results.get("extra_data"), dict)
    for other in record.history if isinstance(record.history, list) else []:
        if (time := _time(other)) and (score := _score(other)) is not None and time != submission.submitted:
            is_refused = any(abs(time - refused) < timedelta(seconds=1) for refused in uncounted)
            then = tests_in(_results(other)) if _results(other) else tests
            counts = other.status in ("", "processed") and not is_refused
            submission.history.append(Attempt(time, score, counts, then.maximum, then.is_foreign))
    if not record.submitters and (records is not None or re.fullmatch(r"submission_\d+", name)):
        submission.warning = f"is not in {METADATA}, so it has no student"
    elif records is None and len(files) > 2 and _is_class(assignment, files):
        submission.doubt = SEVERAL
    return submission


def _results(record: Record) -> dict[str, Any]:
    return record.results if isinstance(record.results, dict) else {}


def _score(record: Record) -> float | None:
    return float(record.score) if re.fullmatch(r"-?\d{1,9}(\.\d*)?", record.score, re.ASCII) else None


def _time(record: Record) -> datetime | None:
    """Such as 2023-12-02 02:52:07.938335000 Z."""
    try:
        time = datetime.fromisoformat(re.sub(r" (?=Z|[-+])", "", record.created_at))
    except ValueError:
        return None
    return time if time.tzinfo else None


def _inside(folder: str, files: list[Entry]) -> list[Entry]:
    return [_one_level_down(file) for file in files if len(file.path.parts) > 1 and file.path.parts[0] == folder]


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
