"""`--gradebook`: the instructor's own download from Canvas, Moodle or Blackboard, returned with the marks filled in."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

import msgspec

from autograder.classroom.adjustments import Seat
from autograder.classroom.directory import Directory
from autograder.classroom.tables import Row, heading, number_in, read_table, with_cell
from autograder.errors import CannotGrade
from autograder.submission.senders import Person, Submission

PARTICIPANT = re.compile(r"\D+(\d+)")  # in the site's language
ASSIGNMENT_COLUMN = re.compile(r"(.*?) *(?:\(\d+\)|\[Total Pts: *([\d.,]+)?.*\|\d+)", re.DOTALL)


class Gradebook:
    def __init__(self, path: Path, title: str | None, assignment: str) -> None:
        wanted = "Canvas's Student and ID, Moodle's Identifier, or Blackboard's Username"
        self._table = table = read_table(path, _is_header, wanted)
        self._is_moodle = not _has_named_columns(table.header)
        read = self._moodle_student if self._is_moodle else self._named_student
        self.students = {row.number: person for row in table.rows if (person := read(row))}
        self._rows = {row.number: row for row in table.rows}
        self._column = self._moodle_column(title) if self._is_moodle else self._titled_column(title, assignment)
        people = self.students.items()
        self._by_identifier = Directory(
            (key, row) for row, person in people for key in (person.sid, person.email, person.login)
        )
        self._by_site_id = Directory((person.canvas_id or person.moodle_id, row) for row, person in people)

    def __contains__(self, identifier: object) -> bool:
        return bool(self._by_identifier.find(str(identifier)))

    @property
    def points_possible(self) -> float | None:
        if self._is_moodle:
            return next((number_in(row[self._column + 1]) for row in self._table.rows), None)
        stated = [row[self._column] for row in self._table.rows if "points possible" in map(heading, row.cells)]
        title = ASSIGNMENT_COLUMN.fullmatch(self._table.header[self._column])
        return number_in(stated[0] if stated else (title and title[2]) or "")

    def match(self, submissions: list[Submission]) -> tuple[dict[Seat, int], list[str]]:
        """Each person's row where that is certain, and why it isn't for the others."""
        found = {
            (each.name, index): self._rows_of(person)
            for each in submissions
            for index, person in enumerate(each.people)
        }
        claims = Counter(rows[0] for rows in found.values() if len(rows) == 1)
        matched, problems = {}, []
        for submission in submissions:
            for index, person in enumerate(submission.people):
                who, rows = f"{submission.name} ({person.name})", found[submission.name, index]
                if not rows:
                    problems.append(f"{who} matches no one in the gradebook.")
                elif len(rows) > 1:
                    problems.append(
                        f"{who} could be row {' or '.join(map(str, rows))} of the gradebook, so gets no mark there."
                    )
                elif claims[rows[0]] > 1:
                    problems.append(
                        f"{who} is one of several for row {rows[0]} of the gradebook, which is left as it was."
                    )
                else:
                    matched[submission.name, index] = rows[0]
        return matched, problems

    def completed(self, person: Person, row: int) -> Person:
        """With what the gradebook knows and the download didn't say."""
        listed = self.students[row]
        name = person.name if person.sid or person.email else listed.name
        return msgspec.structs.replace(
            person, name=name or person.name, sid=person.sid or listed.sid, email=person.email or listed.email
        )

    def filled(self, marks: dict[int, float]) -> bytes:
        table = self._table
        numbers = [cell for row in table.rows for cell in row.cells if re.fullmatch(r"\d+[.,]\d\d?", cell)]
        has_commas = any("," in cell for cell in numbers) if numbers else table.delimiter == ";"
        texts = {row: f"{mark:.2f}".replace(".", "," if has_commas else ".") for row, mark in marks.items()}
        rows = [
            with_cell(table, row, self._column, texts[row.number]) if row.number in texts else row.text
            for row in table.everything
        ]
        return "".join(rows).encode()

    def _rows_of(self, person: Person) -> list[int]:
        if self._is_moodle and person.moodle_id:
            # The number may be a group's, which is another participant's too. So the name must agree.
            rows, words = self._by_site_id.find(person.moodle_id), _words(person.name)
            return [
                row for row in rows if any(words and words >= _words(cell) > set() for cell in self._name_cells(row))
            ]
        if person.canvas_id and not self._is_moodle and self._table.column("ID") is not None:
            return self._by_site_id.find(person.canvas_id)
        return sorted({row for key in person.identifiers for row in self._by_identifier.find(key)})

    def _name_cells(self, row: int) -> list[str]:
        """The full name, or under anonymous grading the identifier's own word."""
        return self._rows[row].cells[:2]

    def _named_student(self, row: Row) -> Person | None:
        def cell(*names: str) -> str:
            return row[self._table.column(*names)]

        name = cell("Student") or f"{cell('First Name')} {cell('Last Name')}".strip()
        login = cell("SIS Login ID", "Username")
        if not cell("ID") and not cell("Username"):
            return None
        return Person(name, cell("SIS User ID", "Student ID"), login if "@" in login else "", login, cell("ID"))

    def _moodle_student(self, row: Row) -> Person | None:
        if not (participant := PARTICIPANT.fullmatch(row[0])):
            return None
        email = next((cell for cell in row.cells if re.fullmatch(r"[^@\s]+@[^@\s]+", cell)), "")
        sid, login = row[self._table.column("ID number")], row[self._table.column("Username")]
        return Person(row[1], sid, email, login, moodle_id=participant[1])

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

    def _titled_column(self, title: str | None, assignment: str) -> int:
        cells = self._table.header.cells
        titles = {index: match[1] for index, cell in enumerate(cells) if (match := ASSIGNMENT_COLUMN.fullmatch(cell))}
        if title:
            chosen = [index for index in titles if heading(title) in (heading(titles[index]), heading(cells[index]))]
        else:
            chosen = [index for index in titles if _words(titles[index]) == _words(assignment)]
            chosen = chosen or (list(titles) if len(titles) == 1 else [])
        if len(chosen) != 1:
            listed = ", ".join(cells[index] for index in titles) or "it has none"
            raise CannotGrade(f"Say with --column which assignment of {self._table.path} this is: {listed}.")
        return chosen[0]


def _has_named_columns(row: Row) -> bool:
    names = set(map(heading, row.cells))
    return {"student", "id"} <= names or {"last name", "username"} <= names


def _is_header(row: Row, following: Row | None) -> bool:
    is_moodle = following and PARTICIPANT.fullmatch(following[0]) and not PARTICIPANT.fullmatch(row[0])
    return _has_named_columns(row) or bool(is_moodle and sum(map(bool, row.cells)) > 2)


def _words(name: str) -> set[str]:
    """Whatever their order, case and accents."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name).casefold() if not unicodedata.combining(c))
    return set(re.findall(r"[^\W\d_]+|(?<=\w)\d+", plain.replace("'", "").replace("\u2019", "")))
