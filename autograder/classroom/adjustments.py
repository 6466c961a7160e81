"""`--adjust`: the extensions, regrades, written points, matches and notes that staff keep in a sheet."""

from dataclasses import dataclass, field
from pathlib import Path

from autograder.assignment.rubric import Rubric
from autograder.classroom.names import is_identifier, names_agree
from autograder.classroom.roster import Roster, Student
from autograder.classroom.tables import Row, Table, heading, number_in, read_sheet

MOST_DAYS = 3_650
FOR_PEOPLE = ["name", "full name", "first name", "last name", "section"]  # columns that change nothing


@dataclass
class Adjustment:
    numbers: dict[str, float] = field(default_factory=dict)  # by the column
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Line:
    row: Row
    student: str
    name: str
    match: str
    numbers: dict[str, float]
    note: str


class Adjustments:
    def __init__(self, path: Path, rubric: Rubric) -> None:
        """Reads the whole sheet, and refuses it if a cell can't be used."""
        table = read_sheet(path, lambda row, _: "student" in map(heading, row.cells), "a column called student")
        maxima = {"extension_days": MOST_DAYS, "days_late": MOST_DAYS, "written": rubric.written_points}
        maxima |= {part: points for part, points in rubric.points.items() if points}
        columns = _columns(table, ["student", *maxima, "match", "note"])
        self._table, self.lines = table, list[Line]()
        for row in table.rows:
            cells = {name: row[index] for name, index in columns.items()}
            numbers = {
                name: _number(table, row, name, cells[name], most) for name, most in maxima.items() if cells.get(name)
            }
            name = cells.get("name") or cells.get("full name", "")
            self.lines.append(Line(row, cells["student"], name, cells.get("match", ""), numbers, cells.get("note", "")))

    @property
    def matches(self) -> list[tuple[str, str]]:
        return sorted({(line.student, line.match) for line in self.lines if line.match})

    def by_student(self, roster: Roster) -> tuple[dict[Student, Adjustment], list[str]]:
        """Return each student's adjustment, and why the other rows could not be applied."""
        found: dict[Student, Adjustment] = {}
        unapplied = []
        for line in self.lines:
            meant = roster.find(line.student)
            if problem := roster.unsettled.get((line.student, line.match)) or _why_not(line, meant):
                unapplied.append(f"{self._table.path}, row {line.row.number} was not applied: {problem}")
            elif meant and (line.numbers or line.note):
                for student in meant[0]:
                    self._add(line, found.setdefault(student, Adjustment()))
        return found, unapplied

    def _add(self, line: Line, adjustment: Adjustment) -> None:
        for name, value in line.numbers.items():
            if adjustment.numbers.setdefault(name, value) != value:
                self._table.refuse(line.row, f"an earlier row gives '{line.student}' another {name}.")
        if line.note and line.note not in adjustment.notes:
            adjustment.notes.append(line.note)


def _why_not(line: Line, meant: list[list[Student]]) -> str:
    if not line.numbers and not line.note:
        return ""
    if not meant:
        return (
            f"no student has the id, email, login or submission '{line.student}'. "
            "Correct it, or pass --gradebook if they sent nothing."
        )
    if len(meant) > 1:
        names = " or ".join(students[0].person.name for students in meant[:3])
        return f"'{line.student}' could be {names}. Write the email or the submission's name."
    names_known = [name for student in meant[0] if not is_identifier(name := student.person.name)]
    if names_known and not line.match and not any(names_agree(line.name, name) for name in names_known):
        return f"'{line.student}' is {names_known[0]}, and not {line.name}. Correct the one that is wrong."
    return ""


def _columns(table: Table, known: list[str]) -> dict[str, int]:
    by_heading, columns = {heading(name): name for name in (*FOR_PEOPLE, *known)}, dict[str, int]()
    for index, cell in enumerate(table.header.cells):
        if not cell and not any(row[index] for row in table.rows):
            continue
        if heading(cell) not in by_heading:
            table.refuse(table.header, f"there is no column '{cell}'. The columns can be {', '.join(known)} and name.")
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
