"""From each site's download to its gradebook."""

import csv
import io
from pathlib import PurePosixPath

import classes
import pytest
from classes import STUDENTS, as_csv
from helpers import batch, grades, roster, write, zipped
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from autograder.classroom.gradebook import Gradebook
from autograder.errors import CannotGrade
from autograder.submission.downloads import from_download
from autograder.submission.entries import Entry
from autograder.submission.senders import Person, Submission


@pytest.mark.parametrize(
    ("download", "gradebook", "column", "options"),
    [
        (classes.gradescope_export, classes.canvas_gradebook, 6, ["--column", "homework 6"]),
        (classes.canvas_download, classes.canvas_gradebook, 6, ["--column", "Homework 6 (12)"]),
        (classes.moodle_download, classes.moodle_worksheet, 4, []),
        (classes.blackboard_download, classes.canvas_gradebook, 6, ["--column", "Homework 6"]),
    ],
    ids=["Gradescope", "Canvas", "Moodle", "Blackboard"],
)
def test_one_command_fills_the_gradebook(download, gradebook, column, options, tmp_path):
    write(tmp_path, {"download.zip": zipped(download()), "mine.csv": gradebook()})
    done = batch(tmp_path / "download.zip", tmp_path / "out", "--gradebook", tmp_path / "mine.csv", *options)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("sent nothing") == 2 and "matches no one" not in done.stderr

    rows = list(csv.reader(io.StringIO(gradebook())))
    for row, student in zip(rows[-30:], STUDENTS, strict=True):
        row[column] = row[column] if student.score is None else f"{student.score:.2f}"
    assert (tmp_path / "out" / "gradebook.csv").read_bytes() == as_csv(rows).encode()
    assert sorted(float(row["score"]) for row in grades(tmp_path / "out")) == sorted(
        each.score for each in classes.SENDERS
    )


def opened(tmp_path, text, title="Homework 6"):
    return Gradebook(write(tmp_path, {"book.csv": text}) / "book.csv", title, "toy")


def matches(book, *people):
    rows, problems = book.match([Submission(f"s{index}", [person]) for index, person in enumerate(people)])
    return [rows.get((f"s{index}", 0)) for index in range(len(people))], "\n".join(problems)


def test_no_mark_goes_by_a_guess(tmp_path):
    book = opened(tmp_path, classes.canvas_gradebook().replace("0004001", "4001").replace("0004002", "04003"))
    people = [Person("Ames, Ana"), Person(sid="0004001"), Person(sid="4003"), Person(sid="0004004", login="st_5")]
    rows, problems = matches(book, *people, Person(canvas_id="706"), Person(sid="0004006"))
    assert rows == [None, 4, None, None, None, None]
    assert "matches no one" in problems and "could be row 5 or 6" in problems and "one of several for row 9" in problems


def test_a_moodle_group_is_not_taken_for_the_participant_with_its_number(tmp_path):
    book = opened(tmp_path, classes.moodle_worksheet(), None)
    people = [
        Person("Group A", moodle_id="700"),
        Person("OHara Bo", moodle_id="701"),
        Person("Chloe Diaz", moodle_id="702"),
    ]
    assert matches(book, *people)[0] == [None, 3, 4]


def test_a_worksheet_in_another_language_keeps_its_decimal_commas(tmp_path):
    filled = opened(tmp_path, classes.moodle_worksheet(german=True), None).filled({2: 38.5}).decode()
    assert filled == classes.moodle_worksheet(german=True).replace(",x,,", ',x,"38,50",', 1)


@pytest.mark.parametrize(
    "dialect", [{"delimiter": ";"}, {"delimiter": "\t", "lineterminator": "\n"}, {"quoting": csv.QUOTE_ALL}]
)
def test_all_else_stays_as_it_was(dialect, tmp_path):
    text = "\ufeffFall term\r\n\r\n" + classes.canvas_gradebook(**dialect).upper()
    filled = opened(tmp_path, text).filled({5: 7}).decode()
    assert filled != text and filled.replace("7,00" if dialect.get("delimiter") == ";" else "7.00", "") == text


def test_the_column_must_be_certain(tmp_path):
    with pytest.raises(CannotGrade, match=r"--column .* Quiz \(11\), Homework 6 \(12\)"):
        opened(tmp_path, classes.canvas_gradebook(), None)


def test_a_class_that_only_looks_like_canvas_is_not_merged(tmp_path):
    files = {f"{name}_2027_01_toy.py": classes.RIGHT for name in ("ann", "bo")}
    assert [submission.name for submission, _ in roster(write(tmp_path, files))] == list(files)


def test_anonymous_canvas_names(tmp_path):
    files = {"anon_Xy1_LATE_7_90_toy.py": classes.RIGHT, "anon_Xy1_LATE_7_91_a.pdf": "", "anon_Q2_8_text.html": ""}
    assert [(each.name, each.is_marked_late, count) for each, count in roster(write(tmp_path, files))] == [
        ("anon_Q2_8", False, 1),
        ("anon_Xy1_7", True, 2),
    ]


PIECES = [
    "_",
    "7",
    "12",
    "LATE",
    "anon",
    "attempt",
    "2027-03-01-10-00-00",
    "2027-13-01-10-00-00",
    "assignsubmission_file",
    "/",
    ".txt",
    "toy.py",
    "-1",
    "é\n",
]


@seed(3)
@settings(max_examples=500, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("_".join), max_size=5, unique=True))
def test_any_names_give_submissions_and_lose_no_student(names):
    files = [Entry(PurePosixPath("x" + name), 0, io.BytesIO) for name in names]
    received, others = from_download(files)
    assert len({submission.name for submission, _ in received}) == len(received)
    assert bool(received) == (len(others) < len(files))


CELLS = [
    "Student",
    "ID",
    "Username",
    "Last Name",
    "Grade",
    "Hw (1)",
    "Participant 3",
    "3",
    "4,5",
    "",
    '"',
    "a@b",
    "\ufeff",
    "\0",
]
TABLES = st.lists(
    st.tuples(st.sampled_from(CELLS), st.sampled_from([",", ",", ",", ";", "\n", "\r\n", "\r"])).map("".join),
    max_size=25,
)


@seed(4)
@settings(max_examples=500, deadline=None, database=None)
@given(
    st.sampled_from(["", "Student,ID,Hw (1)\n", "Identifier,Full name,Status,Grade\nParticipant 1,"]),
    TABLES.map("".join),
)
def test_any_gradebook_gives_a_result_or_a_message(tmp_path_factory, start, rest):
    try:
        book = opened(tmp_path_factory.getbasetemp(), start + rest, None)
    except CannotGrade as error:
        assert "book.csv" in str(error)
    else:
        assert book.filled({}) == (start + rest).encode()
        assert book.filled(dict.fromkeys(book.students, 9.75)).replace(b"9,75", b"9.75").count(b"9.75") == len(
            book.students
        )
