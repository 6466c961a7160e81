"""A batch's output folder: what we wrote there, and which results still hold."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import msgspec

from autograder.errors import CannotGrade
from autograder.files import write_atomically
from autograder.reports.gradescope import results_json, write_json
from autograder.results import Grade
from autograder.rubric import Rubric

FORMAT = 1
MANIFEST, GRADES, REPORT = ".autograder.json", "grades.csv", "report.html"


class Manifest(msgspec.Struct):
    format: int
    files: list[str]


class Saved(msgspec.Struct):
    fingerprint: str  # of the upload, the rubric and the grader
    grade: Grade


class ResultsFile(msgspec.Struct):
    extra_data: Saved


class Store:
    def __init__(self, out: Path, submissions: Iterable[str]) -> None:
        """Claims the names of its files before writing any, so that a killed run knows them for its own."""
        self.out = out
        try:
            manifest = msgspec.json.decode((out / MANIFEST).read_bytes(), type=Manifest)
        except FileNotFoundError:
            manifest = Manifest(FORMAT, [])
        except ValueError as error:
            raise CannotGrade(f"{out / MANIFEST} is damaged: {error}. Choose another --out.") from None
        if manifest.format > FORMAT:
            raise CannotGrade(f"{out} was written by a later release. Upgrade, or choose another --out.")
        wanted = {GRADES, REPORT, *map(_results_name, submissions)}
        for name in sorted(wanted.difference(manifest.files)):
            if (out / name).exists() or (out / name).is_symlink():
                raise CannotGrade(f"{out / name} exists, and batch did not write it. Move it, or choose another --out.")
        write_atomically(out / MANIFEST, [msgspec.json.encode(Manifest(FORMAT, sorted(wanted.union(manifest.files))))])

    def save(self, submission: str, saved: Saved, rubric: Rubric) -> None:
        results = results_json(saved.grade, rubric.hidden_visibility) | {"extra_data": saved}
        write_json(self.out / _results_name(submission), results)

    def load(self, submission: str) -> Saved:
        return msgspec.json.decode((self.out / _results_name(submission)).read_bytes(), type=ResultsFile).extra_data

    def holds(self, submission: str, fingerprint: str) -> bool:
        try:
            saved = self.load(submission)
        except (FileNotFoundError, ValueError):
            return False
        return saved.fingerprint == fingerprint and not saved.grade.faulty


def _results_name(submission: str) -> str:
    name = "".join(c if c.isalnum() else quote(c, safe=" ") for c in submission)
    if len(name.encode()) > 200:
        name = hashlib.sha256(name.encode()).hexdigest()
    return f"results/{name}.json"
