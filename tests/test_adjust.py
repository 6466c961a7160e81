"""`--adjust`, and the policy in `batch`."""

import json

import pytest
from classes import CELLS, HALF, RIGHT
from helpers import TOY, batch, grades, write, zipped
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from autograder.assignment.rubric import lay_over
from autograder.classroom.adjustments import Adjustments
from autograder.classroom.roster import Roster
from autograder.errors import CannotGrade
from autograder.submission.senders import Person, Submission

RUBRIC = "written_points = 20\n[late]\nper_day = 0.1\ndue = 2027-03-13T23:59:00-08:00\n"
CLEAN = "student,extension_days,written,totals,note\n0042,2,17.5,,\nbo@x.edu,,,7.5,=Regraded by hand\n"
CLASS = [
    Submission("submission_1", [Person("Ann", "0042", "ann@x.edu")], id="1"),
    Submission("submission_2", [Person("Bo", "7", "bo@x.edu"), Person("Cy", "007", "cy@x.edu")], id="2"),
]


def record(name, sid, created_at, score, *history):
    others = [{":created_at": time, ":score": points, ":status": "processed"} for time, points in history]
    person = {":name": name, ":sid": sid, ":email": f"{name}@x.edu"}
    return {":submitters": [person], ":created_at": created_at, ":score": score, ":history": others}


@pytest.fixture
def export(tmp_path):
    metadata = {
        "submission_1": record("ann", "0042", "2027-03-16 09:00:00.1 Z", 40),  # 2 days and an hour late
        "submission_2": record("bo", "7", "2027-03-14 09:00:00.1 Z", 18, ("2027-03-14 05:00:00.1 Z", 31)),
    }
    files = {"submission_1/toy.py": RIGHT, "submission_2/toy.py": HALF, "submission_metadata.yml": json.dumps(metadata)}
    write(tmp_path, {"rubric.toml": RUBRIC, "adjust.csv": CLEAN})
    return write(tmp_path / "export", files)


def columns(out, *names):
    return [tuple(row[name] for name in names) for row in grades(out)]


@pytest.mark.slow
def test_adjustments_apply_without_grading_and_survive_a_regrade(export, tmp_path):
    out, rubric = tmp_path / "out", ["--rubric", tmp_path / "rubric.toml"]
    first = batch(export, out, *rubric)
    assert columns(out, "score", "max_score", "days_late", "submitted_at") == [
        ("28", "60", "3", "2027-03-16 09:00:00+00:00"),
        ("18", "60", "1", "2027-03-14 09:00:00+00:00"),
    ]
    assert "submission_2: The attempt of 2027-03-14 05:00 UTC had a higher score on Gradescope, 31" in first.stderr

    assert "Graded 0 of 2" in batch(export, out, *rubric, "--adjust", tmp_path / "adjust.csv").stdout
    expected = [("53.5", "40", "1", "10"), ("24.75", "20", "1", "7.5")]
    assert columns(out, "score", "score_before_adjustments", "days_late", "totals") == expected
    assert grades(out)[1]["note"].startswith("'=Regraded by hand Staff set totals to 7.5, in place of 0.")

    write(tmp_path, {"rubric.toml": "seed = 3\n" + RUBRIC})
    assert "Graded 2 of 2" in batch(export, out, *rubric).stdout
    assert columns(out, "score", "score_before_adjustments", "days_late", "totals") == expected
    (tmp_path / "adjust.csv").unlink()
    assert "which is gone" in batch(export, out, *rubric).stderr


@pytest.mark.parametrize("attempts", ["keep = 'best'", "per_day = 1"])
@pytest.mark.slow
def test_the_policy_on_attempts_holds_in_batch(attempts, export, tmp_path):
    batch(
        export, tmp_path / "out", "--rubric", write(tmp_path, {"rubric.toml": f"attempts.{attempts}"}) / "rubric.toml"
    )
    assert columns(tmp_path / "out", "score") == [("40",), ("31",)]


@pytest.mark.slow
def test_no_penalty_is_guessed_without_a_time(export, tmp_path):
    folder, rubric = write(tmp_path / "mailed", {"ann.py": RIGHT}), ["--rubric", tmp_path / "rubric.toml"]
    done = batch(folder, tmp_path / "out", *rubric)
    assert done.returncode == 2 and "Give days_late" in done.stderr
    write(tmp_path, {"adjust.csv": "student,days_late\nann,2"})
    assert batch(folder, tmp_path / "out", *rubric, "--adjust", tmp_path / "adjust.csv").returncode == 0
    assert columns(tmp_path / "out", "score") == [("32",)]


def read(folder, text, name="adjust.csv"):
    rubric = lay_over(TOY.defaults, {"written_points": 20}, folder)
    found, unapplied = Adjustments(write(folder, {name: text}) / name, rubric).by_student(Roster(CLASS, []))
    if unapplied:
        raise CannotGrade(unapplied[0].replace(" was not applied", ""))
    return {student.person.name: adjustment for student, adjustment in found.items()}


def workbook(text):
    """The least that a spreadsheet writes. A cell that looks like a number is one."""
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def cell(value):
        is_number = value.replace(".", "").isdecimal()
        return f"<c><v>{float(value)}</v></c>" if is_number else f'<c t="inlineStr"><is><t>{value}</t></is></c>'

    rows = "".join(f"<row>{''.join(map(cell, line.split(',')))}</row>" for line in text.splitlines())
    sheets = '<sheets><sheet name="a" r:id="r"/></sheets>'
    link = '<Relationships><Relationship Id="r" Type="%s/%s" Target="%s"/></Relationships>'
    return zipped(
        {
            "_rels/.rels": link % (relation, "officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook {main} xmlns:r="{relation}">{sheets}</workbook>',
            "xl/_rels/workbook.xml.rels": link % (relation, "worksheet", "worksheets/a.xml"),
            "xl/worksheets/a.xml": f"<worksheet {main}><sheetData>{rows}</sheetData></worksheet>",
        }
    )


def test_a_workbook_reads_as_the_clean_file(tmp_path):
    assert read(tmp_path, workbook(CLEAN), "adjust.xlsx") == read(tmp_path, CLEAN)
    with pytest.raises(CannotGrade, match="can't be read as a workbook"):
        read(tmp_path, workbook(CLEAN)[:-99], "adjust.xlsx")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
def test_a_note_keeps_its_accents(encoding, tmp_path):
    assert read(tmp_path, "student\tnote\r\n0042\tZoë\u2019s café\r\n".encode(encoding))["Ann"].notes == [
        "Zoë\u2019s café"
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".5", ",5"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("student,extension_days", " Student , Extension Days").replace("bo@x", "BO@X"),
        "Homework 6,,\n\n" + CLEAN.replace("\n", "\n,,,,\n"),
        CLEAN.replace("0042", "42"),
        CLEAN.replace("0042", "42.0"),
        CLEAN.replace("student", "Name,student").replace("0042", "Ann,0042").replace("bo@", "Bo,bo@"),
        CLEAN.replace("\n", ",\n").replace("17.5", '"17,5"'),
        CLEAN.replace("0042,2,17.5", "submission_1,2,,,\nann@x.edu,,17.5"),
    ],
    ids=[
        "semicolons",
        "Windows",
        "case",
        "title and empty rows",
        "lost zeros",
        "a float",
        "names",
        "extra column",
        "two rows",
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text, tmp_path):
    clean = read(tmp_path, CLEAN)
    assert clean["Ann"].numbers == {"extension_days": 2, "written": 17.5}
    assert read(tmp_path, text) == clean


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (CLEAN + "zed,1,,,", "row 4: no student has the id, email, login or submission 'zed'"),
        (CLEAN + "7,1,,,", "row 4: '7' could be"),
        (CLEAN + "0042,3,,,", "row 4: an earlier row gives '0042' another extension_days"),
        (CLEAN + "007,,21,,", "row 4: written should be a number from 0 to 20, but is '21'"),
        (CLEAN + "007,,,7,5,late", "row 4: it has more cells than the header"),
        (CLEAN + '007,,,,"late', "in row 4"),
        (CLEAN.replace("totals", "total"), "row 1: there is no column 'total'"),
        (CLEAN.replace("student", "name"), "no header row with a column called student"),
        ("name,student,written\nZed Zorn,0042,3", "row 2: '0042' is Ann, and not Zed Zorn"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_an_error_names_the_row(text, says, tmp_path):
    with pytest.raises(CannotGrade, match=says):
        read(tmp_path, text)


WORDS = st.sampled_from(
    [*CELLS, "student", "written", "note", "0042", "7", "1e999", "nan", "-1", "\u0663", ",", ",", ";", "\n"]
)


@seed(5)
@settings(max_examples=500, deadline=None, database=None)
@given(st.sampled_from(["", "student,written\n", "student,written\n0042,"]), st.lists(WORDS, max_size=12).map("".join))
def test_any_file_gives_adjustments_or_a_message(tmp_path_factory, start, rest):
    try:
        found = read(tmp_path_factory.getbasetemp(), start + rest)
    except CannotGrade as error:
        assert "adjust.csv" in str(error)
    else:
        assert all(0 <= number <= 20 for adjustment in found.values() for number in adjustment.numbers.values())
