"""`--adjust`: the extensions, regrades, written points and notes that staff keep in a CSV."""

from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path

from autograder.assignment.rubric import Rubric
from autograder.classroom.directory import Directory
from autograder.classroom.tables import Row, Table, heading, number_in, read_table
from autograder.submission.senders import Submission

Seat = tuple[str, int]  # a submission's name, and a person's place among its people
MOST_DAYS = 3_650


@dataclass
class Adjustment:
    numbers: dict[str, float] = field(default_factory=dict)  # by the column
    notes: list[str] = field(default_factory=list)


def read_adjustments(
    path: Path, rubric: Rubric, submissions: list[Submission], absent: Container[str] = ()
) -> dict[Seat, Adjustment]:
    """`absent` has the ids of students who sent nothing. A row about one of them is no error, and has no effect."""
    table = read_table(path, lambda row, _: "student" in map(heading, row.cells), "a column called student")
    maxima = {"extension_days": MOST_DAYS, "days_late": MOST_DAYS, "written": rubric.written_points}
    maxima |= {part: points for part, points in rubric.points.items() if points}
    columns = _columns(table, ["student", *maxima, "note"])
    directory = Directory((key, seats) for submission in submissions for key, seats in _keys_of(submission))
    found: dict[Seat, Adjustment] = {}
    for row in table.rows:
        student = row[columns["student"]]
        meant = directory.find(student)
        if not meant and student in absent:
            continue
        if not meant:
            table.refuse(row, f"no student has the id, email or submission '{student}'.")
        if len(meant) > 1:
            names = " or ".join(seats[0][0] for seats in meant[:3])
            table.refuse(row, f"'{student}' could be {names}. Write the email or the submission's name.")
        numbers = {
            name: _number(table, row, name, cell, most)
            for name, most in maxima.items()
            if (cell := row[columns.get(name)])
        }
        for seat in meant[0]:
            adjustment = found.setdefault(seat, Adjustment())
            for name, value in numbers.items():
                if adjustment.numbers.setdefault(name, value) != value:
                    table.refuse(row, f"an earlier row gives '{student}' another {name}.")
            if (note := row[columns.get("note")]) and note not in adjustment.notes:
                adjustment.notes.append(note)
    return found


def _keys_of(submission: Submission) -> list[tuple[str, tuple[Seat, ...]]]:
    seats = tuple((submission.name, index) for index in range(len(submission.people)))
    own = [(key, (seat,)) for seat, person in zip(seats, submission.people, strict=True) for key in person.identifiers]
    return [(submission.name, seats), *own]


def _columns(table: Table, known: list[str]) -> dict[str, int]:
    by_heading, columns = {heading(name): name for name in known}, dict[str, int]()
    for index, cell in enumerate(table.header.cells):
        if not cell and not any(row[index] for row in table.rows):
            continue
        if heading(cell) not in by_heading:
            table.refuse(table.header, f"there is no column '{cell}'. The columns can be {', '.join(known)}.")
        if columns.setdefault(by_heading[heading(cell)], index) != index:
            table.refuse(table.header, f"the column '{cell}' is there twice.")
    return columns


def _number(table: Table, row: Row, column: str, cell: str, most: float) -> float:
    if column == "written" and not most:
        table.refuse(row, "it gives written points, but the rubric's written_points is 0.")
    value = number_in(cell)
    if value is None or value > most or (column == "days_late" and not value.is_integer()):
        kind = "whole number" if column == "days_late" else "number"
        table.refuse(row, f"{column} should be a {kind} from 0 to {most:g}, but is '{cell}'.")
    return value
