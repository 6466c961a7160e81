"""From each site's download to its gradebook."""

import csv
import io
from pathlib import PurePosixPath

import classes
import pytest
from classes import CELLS, STUDENTS, as_csv
from helpers import batch, grades, roster, write, zipped
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from autograder.classroom.gradebook import Gradebook
from autograder.errors import CannotGrade
from autograder.submission.downloads import from_download
from autograder.submission.entries import Entry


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
        student.score for student in classes.SENDERS
    )


def opened(tmp_path, text, title="Homework 6"):
    return Gradebook(write(tmp_path, {"book.csv": text}) / "book.csv", title, "toy")


def test_a_worksheet_in_another_language_keeps_its_decimal_commas(tmp_path):
    filled = opened(tmp_path, classes.moodle_worksheet(german=True), None).filled({"moodle 700": 38.5}).decode()
    assert filled == classes.moodle_worksheet(german=True).replace(",x,,", ',x,"38,50",', 1)


@pytest.mark.parametrize(
    "dialect", [{"delimiter": ";"}, {"delimiter": "\t", "lineterminator": "\n"}, {"quoting": csv.QUOTE_ALL}]
)
def test_all_else_stays_as_it_was(dialect, tmp_path):
    text = "\ufeffFall term\r\n\r\n" + classes.canvas_gradebook(**dialect).upper()
    filled = opened(tmp_path, text).filled({"canvas 701": 7}).decode()
    assert filled != text and filled.replace("7,00" if dialect.get("delimiter") == ";" else "7.00", "") == text


def test_the_column_must_be_certain(tmp_path):
    with pytest.raises(CannotGrade, match=r"--column .* Quiz \(11\), Homework 6 \(12\)"):
        opened(tmp_path, classes.canvas_gradebook(), None)


def test_a_class_that_only_looks_like_canvas_is_not_merged(tmp_path):
    files = {f"{name}_2027_01_toy.py": classes.RIGHT for name in ("ann", "bo")}
    assert [submission.name for submission, _ in roster(write(tmp_path, files))] == list(files)


def test_canvas_names_as_its_source_writes_them(tmp_path):
    names = ["LATE_anon_aB3x9_90_toy.py", "LATE_anon_aB3x9_91_a.pdf", "anon_12345_text.html", "team_1_101_9001_toy.py"]
    names += ["ashann_102_9002_hw6-1.py", "ashann_102_9003_hw6-2.py", "birchbo_LATE_103_9004_2027_toy.py"]
    assert [
        (sent.name, sent.is_marked_late, count) for sent, count in roster(write(tmp_path, dict.fromkeys(names, "")))
    ] == [
        ("anon_12345", False, 1),
        ("anon_aB3x9", True, 2),
        ("ashann_102", False, 2),
        ("birchbo_103", True, 1),
        ("team_1_101", False, 1),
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
        assert book.filled(dict.fromkeys(book.enrolments, 9.75)).replace(b"9,75", b"9.75").count(b"9.75") >= len(
            book.enrolments
        )
