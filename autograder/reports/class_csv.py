"""The CSV files on a class."""

import csv
import io
from collections.abc import Iterable

from autograder.reports.records import Mark
from autograder.results import printable

FIRST = ["submission", "name", "sid", "email", "score", "max_score"]
LAST = ["submitted_at", "days_late", "score_before_adjustments", "written", "note"]


def grades_csv(parts: list[str], marks: Iterable[Mark]) -> bytes:
    return as_csv([*FIRST, *parts, *LAST], (_row(mark, parts) for mark in marks))


def _row(mark: Mark, parts: list[str]) -> list[str | float | None]:
    person, submitted = mark.person, mark.submitted
    return [
        *(mark.submission.name, person.name, person.sid, person.email, mark.score, mark.max_score),
        *map(mark.parts.get, parts),
        *(
            submitted.isoformat(" ", "seconds") if submitted else None,
            mark.days_late,
            mark.before,
            mark.written,
            mark.note,
        ),
    ]


def as_csv(header: list[str], rows: Iterable[Iterable[str | float | None]]) -> bytes:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")  # without the mark, Excel assumes a legacy encoding


def _cell(value: str | float | None) -> str:
    """Spreadsheets run a cell that begins like a formula. Joiners and wide spaces, which names use, are kept."""
    if not isinstance(value, str):
        return "" if value is None else f"{value:.10g}"
    cell = "".join(printable(c) if c < "\xa0" else c for c in value)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
