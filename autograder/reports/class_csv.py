"""grades.csv: one row for each student."""

import csv
import io
from collections.abc import Iterable

from autograder.results import Grade, printable
from autograder.submission.senders import Submission


def grades_csv(parts: list[str], max_score: float, rows: Iterable[tuple[Submission, Grade | None]]) -> bytes:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["submission", "name", "sid", "email", "score", "max_score", *parts])
    for submission, grade in rows:
        marks = [None, max_score, *[None] * len(parts)]  # what was not graded is not a 0
        if grade:
            marks = [grade.score, grade.max_score, *map(grade.part_scores.get, parts)]
        for person in submission.people:
            identity = map(_as_text, (submission.name, person.name, person.sid, person.email))
            writer.writerow([*identity, *("" if points is None else f"{points:.10g}" for points in marks)])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel assumes a legacy encoding


def _as_text(cell: str) -> str:
    """Spreadsheets run a cell that begins like a formula. Joiners and wide spaces, which names use, are kept."""
    cell = "".join(printable(c) if c < "\xa0" else c for c in cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
