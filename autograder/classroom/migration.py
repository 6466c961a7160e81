"""Opening a folder of format 1, which kept only each student's latest result."""

import csv
import io
from pathlib import Path
from urllib.parse import unquote

import msgspec

from autograder.classroom.changes import Snapshot
from autograder.classroom.records import FORMAT, GRADES, Manifest, Record, digest, record_name, results_name
from autograder.classroom.roster import Seat
from autograder.files import write_atomically
from autograder.results import Grade
from autograder.submission.senders import Person, Submission
from autograder.submission.upload import Source, Upload

Rows = list[dict[str, str]]


class Saved(msgspec.Struct):
    grade: Grade
    sources: tuple[Source, ...] = ()


class ResultsFile(msgspec.Struct):
    extra_data: Saved


def migrate(out: Path, manifest: Manifest) -> None:
    """Copy each result to a record of its own. The manifest is changed only in memory, and nothing is removed."""
    table = (out / GRADES).read_bytes() if (out / GRADES).exists() else b""
    text = io.StringIO(table.decode("utf-8-sig", errors="replace"))
    rows = [{column: _unquoted(cell or "") for column, cell in row.items() if column} for row in csv.DictReader(text)]
    if manifest.submissions is None:  # the first release kept its class only in grades.csv
        manifest.submissions = _listed(rows) if table else _graded(out, manifest)
        manifest.tables = [digest(table)] if all(_is_unedited(out, row) for row in rows) else []
    for submission in manifest.submissions:
        saved = _saved(out, submission.name)
        submission.id = submission.upload = digest(f"format 1 {submission.name}".encode())[:24]
        record = Record(Upload(saved.sources), saved.grade) if saved else Record(Upload())
        write_atomically(out / record_name(submission.upload), [msgspec.json.encode(record)])
    if digest(table) in manifest.tables:
        _remember_marks(manifest, rows)
    manifest.format = FORMAT


def _remember_marks(manifest: Manifest, rows: Rows) -> None:
    by_name = {submission.name: submission for submission in manifest.submissions or []}
    for row in (row for row in rows if row["submission"] in by_name and row["score"]):
        submission = by_name[row["submission"]]
        key = Seat(submission, Person(row["name"], row["sid"], row["email"])).key
        before, days, written = (row.get(column) for column in ("score_before_adjustments", "days_late", "written"))
        manifest.marks_given[key] = {float(row["score"])}
        manifest.last_marks[key] = Snapshot(
            row["name"],
            float(row["score"]),
            submission.id,
            float(before or row["score"]),
            days_late=int(days) if days else None,
            written=float(written) if written else None,
        )
        manifest.needs_rubric |= any(
            words in row.get("note", "") for words in ("late, so it loses", "that counts", "score stands")
        )
        manifest.earlier_maximum = float(row["max_score"])


def _listed(rows: Rows) -> list[Submission]:
    found: dict[str, Submission] = {}
    for row in rows:
        name, *identity = (row.get(column, "") for column in ("submission", "name", "sid", "email"))
        found.setdefault(name, Submission(name, [])).people.append(Person(*identity))
    return list(found.values())


def _graded(out: Path, manifest: Manifest) -> list[Submission]:
    names = [unquote(Path(name).stem) for name in manifest.files if name.startswith("results/")]
    return [Submission(name, [Person(name)]) for name in names if _saved(out, name)]


def _is_unedited(out: Path, row: dict[str, str]) -> bool:
    if not (saved := _saved(out, row.get("submission", ""))):
        return row.get("score") == ""
    marks = {"score": saved.grade.score, "max_score": saved.grade.max_score} | saved.grade.part_scores
    numbers = {column: cell for column, cell in row.items() if column not in ("submission", "name", "sid", "email")}
    return numbers == {column: f"{points:.10g}" for column, points in marks.items()}


def _saved(out: Path, name: str) -> Saved | None:
    try:
        saved = msgspec.json.decode((out / results_name(name)).read_bytes(), type=ResultsFile).extra_data
    except FileNotFoundError, ValueError:
        return None
    return None if saved.grade.faulty else saved


def _unquoted(cell: str) -> str:
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell
