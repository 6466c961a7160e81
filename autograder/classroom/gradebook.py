"""`--gradebook`: the instructor's own download from Canvas, Moodle or Blackboard, returned with the marks filled in."""

import re
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from autograder.classroom.names import words
from autograder.classroom.roster import Enrolment
from autograder.classroom.tables import Row, heading, number_in, read_table, with_cell
from autograder.errors import CannotGrade
from autograder.submission.senders import Person

PARTICIPANT = re.compile(r"(\D+)(\d+)")  # in the site's language
ASSIGNMENT_COLUMN = re.compile(r"(.*?) *(?:\(\d+\)|\[Total Pts: *([\d.,]+)?.*\|\d+)", re.DOTALL)
EMPTY = ("", "-", "needs grading", "needs marking")
MOODLE_TIMES = ("%A, %d %B %Y, %I:%M %p", "%A, %d %B %Y, %H:%M", "%A, %B %d, %Y, %I:%M %p")  # in English


class Gradebook:
    def __init__(self, path: Path, title: str | None, assignment: str) -> None:
        wanted = "Canvas's Student and ID, Moodle's Identifier, or Blackboard's Username"
        self._table = table = read_table(path, _is_header, wanted)
        self._is_moodle = not _has_named_columns(table.header)
        self._column = self._moodle_column(title) if self._is_moodle else self._titled_column(title, assignment)
        self.title = table.header[self._column]
        read = self._moodle_student if self._is_moodle else self._named_student
        listed = [(row, enrolment) for row in table.rows if (enrolment := read(row))]
        self.enrolments = {enrolment.key: enrolment for _, enrolment in listed}
        self._rows: dict[str, list[Row]] = {}
        for row, enrolment in listed:
            self._rows.setdefault(enrolment.key, []).append(row)

    @property
    def points_possible(self) -> float | None:
        if self._is_moodle:
            return next((number_in(row[self._column + 1]) for row in self._table.rows), None)
        stated = [row[self._column] for row in self._table.rows if "points possible" in map(heading, row.cells)]
        title = ASSIGNMENT_COLUMN.fullmatch(self.title)
        return number_in(stated[0] if stated else (title and title[2]) or "")

    def why_kept(self, key: str, mark: float, given: Collection[float], *, overwrite: bool) -> str:
        """Say why this student's cell must stay as it is, if it must. `given` are marks that may be replaced."""
        if self._is_moodle and mark > (self.points_possible or mark):
            return f"Moodle won't import a mark above {self.points_possible:g}. Raise its maximum grade."
        for cell in (row[self._column] for row in self._rows[key] if heading(row[self._column]) not in EMPTY):
            if (held := number_in(cell.removeprefix("-"))) is None:
                return f"the gradebook has '{cell}'. To give the mark, empty that cell."
            if not overwrite and not any(abs(held - earlier) < 0.0051 for earlier in (mark, *given)):
                return f"the gradebook has {cell}, which batch did not give. Put that in --adjust, or pass --overwrite."
        return ""

    def filled(self, marks: dict[str, float]) -> bytes:
        """Return the file with these students' cells replaced, and every other byte as it was."""
        table, point = self._table, self._decimal_mark()
        texts = {
            row.number: f"{mark:.2f}".replace(".", point) for key, mark in marks.items() for row in self._rows[key]
        }
        rows = [
            with_cell(table, row, self._column, texts[row.number]) if row.number in texts else row.text
            for row in table.everything
        ]
        return "".join(rows).encode(table.encoding)

    def _decimal_mark(self) -> str:
        """Only the columns of marks can tell, since a section may be called "1,2"."""
        columns = [self._column, self._column + 1] if self._is_moodle else list(self._titles())
        cells = [row[column] for row in self._table.rows for column in columns]
        numbers = [cell for cell in cells if re.fullmatch(r"\d+[.,]\d\d?", cell)]
        has_commas = any("," in cell for cell in numbers) if numbers else self._table.delimiter == ";"
        return "," if has_commas else "."

    def _cell(self, row: Row, *names: str) -> str:
        return row[self._table.column(*names)]

    def _named_student(self, row: Row) -> Enrolment | None:
        first, last = self._cell(row, "First Name", "FirstName"), self._cell(row, "Last Name", "LastName")
        login, site_id = self._cell(row, "SIS Login ID", "Username"), self._cell(row, "ID")
        if not site_id and not self._cell(row, "Username"):
            return None
        name, sid = (
            self._cell(row, "Student") or f"{first} {last}".strip(),
            self._cell(row, "SIS User ID", "Student ID"),
        )
        return Enrolment(Person(name, sid, login if "@" in login else "", login, site_id.removesuffix(".0")))

    def _moodle_student(self, row: Row) -> Enrolment | None:
        if not (participant := PARTICIPANT.fullmatch(row[0])):
            return None
        email = next((cell for cell in row.cells if re.fullmatch(r"[^@\s]+@[^@\s]+", cell)), "")
        # Under anonymous marking there is no name, and the status comes second.
        is_anonymous = self._table.column("Status") == 1 or self._column == 2
        sid, login = self._cell(row, "ID number"), self._cell(row, "Username")
        person = Person(row[0] if is_anonymous else row[1], sid, email, login, moodle_id=participant[2])
        group = self._cell(row, "Group", "Gruppe", "Groupe", "Grupo", "Gruppo", "Groep")
        return Enrolment(person, group, participant[1], _moodle_time(self._cell(row, "Last modified (submission)")))

    def _moodle_column(self, title: str | None) -> int:
        table = self._table
        if (column := table.column(title or "Grade")) is not None:
            return column
        # In any language the grade comes just before the maximum, which is the same for everyone.
        cells = [{row[index] for row in table.rows} for index in range(len(table.header.cells))]
        maxima = [
            index for index, values in enumerate(cells) if index > 2 and len(values) == 1 and number_in(min(values))
        ]
        if title or len(maxima) != 1 or any(cell and number_in(cell) is None for cell in cells[maxima[0] - 1]):
            raise CannotGrade(
                f"Say with --column which of these holds the grade in {table.path}: {', '.join(table.header.cells)}."
            )
        return maxima[0] - 1

    def _titles(self) -> dict[int, str]:
        cells = enumerate(self._table.header.cells)
        return {index: match[1] for index, cell in cells if (match := ASSIGNMENT_COLUMN.fullmatch(cell))}

    def _titled_column(self, title: str | None, assignment: str) -> int:
        cells, titles = self._table.header.cells, self._titles()
        if title:
            chosen = [index for index in titles if heading(title) in (heading(titles[index]), heading(cells[index]))]
        else:
            chosen = [index for index in titles if _title_words(titles[index]) == _title_words(assignment)]
            if not chosen and len(titles) == 1:
                chosen = [index for index in titles if _numbers(assignment) in (set(), _numbers(titles[index]))]
        if len(chosen) != 1:
            listed = ", ".join(cells[index] for index in titles) or "it has none"
            raise CannotGrade(f"Say with --column which assignment of {self._table.path} this is: {listed}.")
        return chosen[0]


def _title_words(title: str) -> list[str]:
    """In order, since 1.2 is not 2.1."""
    return [word.lstrip("0") for word in re.findall(r"[^\W\d_]+|\d+", title.casefold().replace("homework", "hw"))]


def _numbers(title: str) -> set[int]:
    return {int(word) for word in words(title) if word.isdecimal()}


def _moodle_time(cell: str) -> datetime | None:
    for form in MOODLE_TIMES:
        try:
            return datetime.strptime(" ".join(cell.split()), form)
        except ValueError:
            continue
    return None


def _has_named_columns(row: Row) -> bool:
    names = set(map(heading, row.cells))
    return any(wanted <= names for wanted in ({"student", "id"}, {"lastname", "id"}, {"last name", "username"}))


def _is_header(row: Row, following: Row | None) -> bool:
    is_moodle = following and PARTICIPANT.fullmatch(following[0]) and not PARTICIPANT.fullmatch(row[0])
    return _has_named_columns(row) or bool(is_moodle and sum(map(bool, row.cells)) > 2)
