"""An invented class of 30, as each site would hand it over."""

import csv
import io
import json
from typing import NamedTuple

from accidents import RIGHT
from helpers import TOY, blank

HALF = RIGHT.replace("totals.append(total)", "raise NotImplementedError")  # 20 of 40
WORK = [(RIGHT, 40), (HALF, 20), (blank(TOY), 0)]
FIRST_NAMES, LAST_NAMES = ["Ana", "Bo", "Chloé", "Dev", "Eli", "Fen"], ["Ames", "O'Hara", "Díaz", "Ng", "van Dam"]
# Pieces of which any table may be made.
CELLS = ["Student", "ID", "Username", "Last Name", "Grade", "Hw (1)", "Participant 3", "3", "4,5", "", '"', "a@b"]
CELLS += ["\ufeff", "\0"]


class Student(NamedTuple):
    number: int
    first: str
    last: str
    sid: str
    login: str
    source: str | None
    score: float | None


STUDENTS = [
    Student(
        700 + n,
        FIRST_NAMES[n % 6],
        LAST_NAMES[n % 5],
        f"{4000 + n:07}",
        f"s_{n}",
        *(WORK[n % 3] if n < 28 else (None, None)),
    )
    for n in range(30)
]
SENDERS = [student for student in STUDENTS if student.source]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def login_of(student):
    return student.login.replace("s_", "st_" if student.number % 2 else "s_")


def gradescope_export():
    people = {
        f"submission_{student.number + 5000}": {
            ":submitters": [
                {
                    ":name": f"{student.first} {student.last}",
                    ":sid": student.sid,
                    ":email": f"{student.login}@example.edu",
                }
            ],
            ":created_at": "2027-03-13 02:52:07.938335000 Z",
        }
        for student in SENDERS
    }
    files = {f"submission_{student.number + 5000}/toy.py": student.source for student in SENDERS}
    return {
        f"assignment_1_export/{name}": data
        for name, data in (files | {"submission_metadata.yml": json.dumps(people)}).items()
    }


def canvas_download():
    files = {}
    for student in SENDERS:
        start = "".join(filter(str.isalpha, student.last + student.first)).lower() + (
            "_LATE" if student.number == 703 else ""
        )
        start += f"_{student.number}_{student.number}"
        files |= {
            f"{start}09_toy.py": "old = 1",
            f"{start}10_toy-1.py": student.source,
            f"{start}11_writeup.pdf": "%PDF",
        }
    return files


def moodle_download():
    folders = [
        f"{student.first} {student.last}_{student.number}_assignsubmission_file{['/', '_/', '_'][student.number % 3]}"
        for student in SENDERS
    ]
    files = {f"{folder}toy.py": student.source for folder, student in zip(folders, SENDERS, strict=True)}
    return files | {f"{folder}notes.pdf": "%PDF" for folder in folders}


def blackboard_download():
    files = {}
    for student in SENDERS:
        for time, source in (("09-10-00-00", RIGHT + "x = 1"), ("12-08-30-00", student.source)):
            start = f"Home_work 6_{login_of(student)}_attempt_2027-03-{time}"
            files |= {f"{start}.txt": "A receipt", f"{start}_toy.py": source}
    return files


def canvas_gradebook(**dialect):
    rows = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (11)", "Homework 6 (12)", "Final Score"]]
    rows.append(["    Points Possible", "", "", "", "", "5", "40", "(read only)"])
    for student in STUDENTS:
        login = login_of(student)
        rows.append(
            [
                f"{student.last}, {student.first}",
                student.number,
                student.sid,
                login,
                "=A",
                "4",
                "EX" if student.number == 729 else "",
                "",
            ]
        )
    return as_csv(rows, **dialect)


def moodle_worksheet(german=False):
    header = ["Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade", "Last modified (grade)"]
    if german:
        header = [
            "ID",
            "Vollständiger Name",
            "E-Mail-Adresse",
            "Status",
            "Bewertung",
            "Bestwertung",
            "Zuletzt geändert (Bewertung)",
        ]
    word, maximum = ("Teilnehmer/in", "40,00") if german else ("Participant ", "40.00")
    rows = [
        [
            f"{word}{student.number}",
            f"{student.first} {student.last}",
            f"{student.login}@example.edu",
            "x",
            "",
            maximum,
            "-",
        ]
        for student in STUDENTS
    ]
    return "\ufeff" + as_csv([header, *rows])
