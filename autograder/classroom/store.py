"""A batch's output folder: what we wrote there, whose results it holds, and which of them still stand."""

import csv
import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, unquote

import filelock
import msgspec

from autograder.assignment.rubric import Rubric
from autograder.errors import CannotGrade
from autograder.files import write_atomically
from autograder.reports.gradescope import results_json, write_json
from autograder.results import Grade
from autograder.submission.senders import Person, Submission
from autograder.submission.upload import Source

FORMAT = 1
MANIFEST, GRADES, REPORT = ".autograder.json", "grades.csv", "report.html"
GRADEBOOK, SIMILAR = "gradebook.csv", "similar.csv"
LOCK = ".autograder.lock"


class Manifest(msgspec.Struct):
    format: int
    files: list[str]
    submissions: list[Submission] | None = None  # the first release kept them only in grades.csv
    adjust: str = ""  # the file that staff last gave
    tables: list[str] = []  # digests of grades.csv as we last wrote it, and as it was before


class Saved(msgspec.Struct):
    fingerprint: str  # of the upload, the rubric and the grader
    grade: Grade
    sources: tuple[Source, ...] = ()


class ResultsFile(msgspec.Struct):
    extra_data: Saved


@contextmanager
def open_store(out: Path) -> Iterator["Store"]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(out / LOCK, blocking=False):
            yield Store(out)
    except filelock.Timeout:
        raise CannotGrade(f"Another batch is writing to {out}. Wait for it to end.") from None


class Store:
    def __init__(self, out: Path) -> None:
        self.out = out
        try:
            self._manifest = msgspec.json.decode((out / MANIFEST).read_bytes(), type=Manifest)
        except FileNotFoundError:
            self._manifest = Manifest(FORMAT, [], [])
        except ValueError as error:
            raise CannotGrade(f"{out / MANIFEST} is damaged: {error}. Choose another --out.") from None
        if self._manifest.format > FORMAT:
            raise CannotGrade(f"{out} was written by a later release. Upgrade, or choose another --out.")
        if self._manifest.submissions is None:
            self._migrate()
        self.submissions = self._manifest.submissions or []
        self._expect_table_unedited()

    def expect_assignment(self, name: str) -> None:
        for earlier in self.submissions[:1]:
            if (grade := self.grade_of(earlier)) and grade.assignment != name:
                raise CannotGrade(f"{self.out} holds the grades of {grade.assignment}. Choose another --out.")

    def adjust_file(self, given: Path | None) -> Path | None:
        """It is remembered, so that a later run without --adjust loses nothing."""
        if given:
            self._manifest.adjust = os.path.relpath(given.resolve(), self.out.resolve())
        elif self._manifest.adjust and not (given := (self.out / self._manifest.adjust).resolve()).is_file():
            raise CannotGrade(
                f"These grades were adjusted by {given}, which is gone. Pass its new place with --adjust."
            )
        return given

    def grade_of(self, submission: Submission) -> Grade | None:
        saved = None if submission.problem else self.load(submission.name)
        return saved.grade if saved else None

    def claim(self, names: Iterable[str]) -> None:
        """Before writing any of them, so that a killed run knows them for its own."""
        wanted = set(names)
        for name in sorted(wanted.difference(self._manifest.files)):
            if (path := self.out / name).exists() or path.is_symlink():
                raise CannotGrade(f"{path} exists, and batch did not write it. Move it, or choose another --out.")
        self._manifest.files = sorted(wanted.union(self._manifest.files))
        self._write_manifest()

    def save(self, submission: str, saved: Saved, rubric: Rubric) -> None:
        results = results_json(saved.grade, rubric) | {"extra_data": saved}
        write_json(self.out / results_name(submission), results)

    def load(self, submission: str) -> Saved | None:
        try:
            saved = msgspec.json.decode((self.out / results_name(submission)).read_bytes(), type=ResultsFile).extra_data
        except (FileNotFoundError, ValueError):
            return None
        return None if saved.grade.faulty else saved

    def write_table(self, table: bytes, submissions: list[Submission]) -> None:
        before = self._expect_table_unedited()
        self._manifest.submissions, self._manifest.tables = submissions, [_digest(table), *before]
        self._write_manifest()
        write_atomically(self.out / GRADES, [table])

    def _write_manifest(self) -> None:
        write_atomically(self.out / MANIFEST, [msgspec.json.encode(self._manifest)])

    def _expect_table_unedited(self) -> list[str]:
        """Its digest, if it is there."""
        if GRADES not in self._manifest.files or not (self.out / GRADES).exists():
            return []
        if (digest := _digest((self.out / GRADES).read_bytes())) not in self._manifest.tables:
            raise CannotGrade(
                f"{self.out / GRADES} was changed after batch wrote it, so it is left as it is. "
                "Put your changes in a file for --adjust. Then rename this one, and batch will write every row anew."
            )
        return [digest]

    def _migrate(self) -> None:
        """Takes the class from grades.csv, and trusts that file if its marks are those of the results."""
        if not (self.out / GRADES).exists():
            names = [unquote(Path(name).stem) for name in self._manifest.files if name.startswith("results/")]
            self._manifest.submissions = [Submission(name, [Person(name)]) for name in names if self.load(name)]
            return
        table = (self.out / GRADES).read_bytes()
        found: dict[str, Submission] = {}
        for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig", errors="replace"))):
            name, *identity = (
                _unquoted(row.pop(column, None) or "") for column in ("submission", "name", "sid", "email")
            )
            found.setdefault(name, Submission(name, [])).people.append(Person(*identity))
            if saved := self.load(name):
                marks = {"score": saved.grade.score, "max_score": saved.grade.max_score} | saved.grade.part_scores
                if row != {column: f"{points:.10g}" for column, points in marks.items()}:
                    return
            elif row.get("score") != "":
                return
        self._manifest.submissions, self._manifest.tables = list(found.values()), [_digest(table)]


def results_name(submission: str) -> str:
    return f"results/{_file_name(submission)}.json"


def page_name(submission: str) -> str:
    return f"feedback/{_file_name(submission)}.html"


def _file_name(submission: str) -> str:
    name = "".join(c if c.isalnum() else quote(c, safe=" ") for c in submission)
    return hashlib.sha256(name.encode()).hexdigest() if len(name.encode()) > 200 else name


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _unquoted(cell: str) -> str:
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell
