"""Between a download and the gradebook, no mark is lost, stale or someone else's."""

import codecs
import json

import pytest
from accidents import RIGHT
from classes import HALF, as_csv
from helpers import TOY, grades, write

from autograder.classroom.batch import Options, grade_class
from autograder.classroom.gradebook import Gradebook
from autograder.errors import CannotGrade

SENT = {"in/ashann_101_9001_toy.py": RIGHT, "in/birchbo_102_9002_toy.py": RIGHT}
LATE = "[late]\nper_day = 0.1\ndue = 2027-11-06T23:59:00-04:00\n"  # the clocks go back that night
NEW_YORK = LATE + "timezone = 'America/New_York'\n"


def canvas(first="", title="Toy (7)", name="Ash, Ann", section="A"):
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title]
    students = [[name, 101, 1001, "ann", section, first], ["Birch, Bo", 102, 1002, "bo", section, ""]]
    return as_csv([header, ["    Points Possible", "", "", "", "", "40.00"], *students])


def moodle(time="-", maximum="40.00"):
    header = ["Identifier", "Full name", "Status", "Grade", "Maximum grade", "Last modified (submission)"]
    return as_csv([header, ["Participant 5", "Ann Ash", "Submitted", "", maximum, time]])


def export(created_at="2027-11-01 10:00:00.0 Z", sid="1001", **more):
    record = {":submitters": [{":name": "Ann Ash", ":sid": sid, ":email": "a@home"}], ":created_at": created_at}
    metadata = {"submission_1": record | {f":{key}": value for key, value in more.items()}}
    return {"in/submission_1/toy.py": RIGHT, "in/submission_metadata.yml": json.dumps(metadata)}


@pytest.fixture
def run(tmp_path, capsys, one_process):
    """Runs batch here, with whichever of book.csv, rubric.toml and adjust.csv are among the files."""

    def run_batch(files, path="in", **options):
        write(tmp_path, files)
        names = {"gradebook": "book.csv", "rubric": "rubric.toml", "adjust": "adjust.csv"}
        given = {option: tmp_path / name for option, name in names.items() if name in files}
        status = grade_class(TOY, tmp_path / path, Options(tmp_path / "out", **given, **options))
        return status, "".join(capsys.readouterr())

    return run_batch


def cells(folder, column="Toy (7)"):
    return [row[column] for row in grades(folder / "out", "gradebook.csv")][-2:]


def scores(folder):
    return [row["score"] for row in grades(folder / "out")]


@pytest.mark.parametrize(
    ("held", "options", "left", "status"),
    [
        ("", {}, "40.00", 0),
        ("40", {}, "40.00", 0),
        ("33.5", {}, "33.5", 2),
        ("33.5", {"overwrite": True}, "40.00", 0),
        ("EX", {"overwrite": True}, "EX", 2),
    ],
)
def test_a_cell_is_never_overwritten_by_a_guess(held, options, left, status, run, tmp_path):
    found, said = run(SENT | {"book.csv": canvas(held)}, **options)
    assert (found, cells(tmp_path)) == (status, [left, "40.00"])
    assert ("was not filled in" in said) == bool(status) and "in the column 'Toy (7)'" in said


def test_a_mark_of_batchs_or_the_exports_is_replaced_and_each_change_is_told(run, tmp_path):
    assert run(export(score=12) | {"book.csv": canvas("12.00")})[0] == 0
    status, said = run({"book.csv": canvas("40.00"), "rubric.toml": "points.tally = 5\nwritten_points = 5"})
    assert (status, cells(tmp_path)[0]) == (0, "35.00") and "Graded 0 of 1" in said
    assert "Ann Ash: 40 -> 35, because the checks and the rubric give 35, not 40." in said
    status, said = run({"adjust.csv": "student,written\nann,3\nbo,4"})
    assert "35 -> 38, because its written points are 3, not none" in said and "has older marks" in said
    assert (status, scores(tmp_path)) == (2, ["4", "38"])


@pytest.mark.parametrize(
    ("name", "title", "is_chosen"),
    [("hw-2", "HW 1 (7)", False), ("hw-2", "Homework 02 (7)", True), ("toy", "Lab (7)", True)],
)
def test_a_column_with_another_number_is_not_taken(name, title, is_chosen, tmp_path):
    path = write(tmp_path, {"book.csv": canvas(title=title)}) / "book.csv"
    if is_chosen:
        assert Gradebook(path, None, name).title == title
    else:
        with pytest.raises(CannotGrade, match="--column"):
            Gradebook(path, None, name)


def test_a_mistyped_id_is_in_doubt_until_it_is_matched(run, tmp_path):
    status, said = run(export(sid="1002") | {"book.csv": canvas()})
    assert (status, cells(tmp_path)) == (2, ["", ""]) and "which the gradebook gives to Birch, Bo" in said
    assert run({"book.csv": canvas(), "adjust.csv": "student,match\nsubmission_1,ann"})[0] == 0
    assert cells(tmp_path) == ["40.00", ""]


def test_an_older_canvas_download_undoes_nothing_and_an_unmatched_file_blanks_nothing(run, tmp_path):
    run({"late/ashann_LATE_101_9050_toy-1.py": HALF, "book.csv": canvas()}, "late")
    assert "ashann_101 was left out" in run(SENT | {"book.csv": canvas()})[1]
    status, said = run({"mail/Ann Ash/toy.py": RIGHT, "book.csv": canvas()}, "mail")
    assert (status, cells(tmp_path)) == (2, ["20.00", "40.00"]) and "matches no one" in said


def test_two_students_of_one_name_keep_a_row_each(run, tmp_path):
    run({"a/Al Kim/toy.py": RIGHT, "a/x.py": RIGHT}, "a")
    assert run({"b/Al Kim/toy.py": HALF, "b/y.py": RIGHT}, "b")[0] == 2
    assert run({"adjust.csv": "student,match\nAl Kim (a),1\nAl Kim (b),2"}, "b")[0] == 0
    assert [(row["sid"], row["score"]) for row in grades(tmp_path / "out")][:2] == [("1", "40"), ("2", "20")]


def test_a_class_that_was_read_as_one_student_is_in_doubt(run):
    status, said = run({f"in/hw/{name}.py": RIGHT for name in ("toy", "toy - Bo", "toy - Cy")})
    assert status == 2 and "holds several solutions" in said


def test_moodle_takes_no_mark_above_its_maximum(run, tmp_path):
    status, said = run({"in/Ann Ash_5_assignsubmission_file/toy.py": RIGHT, "book.csv": moodle(maximum="30.00")})
    assert (status, cells(tmp_path, "Grade")) == (2, [""]) and "won't import" in said


@pytest.mark.parametrize(
    ("mark", "encoding", "delimiter"),
    [
        (b"", "cp1252", ","),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\t"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\t"),
        (codecs.BOM_UTF8, "utf-8", ","),
    ],
)
def test_the_gradebook_goes_back_in_its_own_encoding(mark, encoding, delimiter, run, tmp_path):
    text = (
        canvas(name="Zoë Ash", section="1|2")
        .replace(",", delimiter)
        .replace(f"Birch{delimiter}", "Birch,")
        .replace("1|2", '"1,2"')
    )
    run(SENT | {"book.csv": mark + text.encode(encoding)})
    filled = text.replace(f'"1,2"{delimiter}', f'"1,2"{delimiter}40.00')
    assert (tmp_path / "out/gradebook.csv").read_bytes() == mark + filled.encode(encoding)


def test_canvas_with_split_names(run, tmp_path):
    book = canvas().replace("Student,", "LastName,FirstName,").replace("Possible,", "Possible,,").replace('"', "")
    assert run(SENT | {"book.csv": book})[0] == 0 and cells(tmp_path) == ["40.00", "40.00"]


@pytest.mark.parametrize(
    ("time", "rubric", "score", "status"),
    [
        ("Sunday, 7 November 2027, 11:30 PM", NEW_YORK, "36", 0),
        ("Saturday, 6 November 2027, 11:59 PM", NEW_YORK, "40", 0),
        ("Sunday, 7 November 2027, 11:30 PM", LATE, "40", 2),
        ("Monday, 1 November 2027, 9:05 AM", LATE, "40", 0),
        ("Sonntag, 7. November 2027, 23:30", NEW_YORK, "40", 2),
    ],
)
def test_moodles_time_is_used_where_it_takes_no_guess(time, rubric, score, status, run, tmp_path):
    files = {"in/Ann Ash_5_assignsubmission_file/toy.py": RIGHT, "book.csv": moodle(time), "rubric.toml": rubric}
    assert (run(files)[0], scores(tmp_path)) == (status, [score])


def test_days_are_counted_and_shown_on_the_courses_clock(run, tmp_path):
    run(export("2027-11-08 04:30:00.0 Z") | {"rubric.toml": LATE})
    assert "32 -> 36, because its days late are 1, not 2" in run({"rubric.toml": NEW_YORK})[1]
    assert grades(tmp_path / "out")[0]["submitted_at"] == "2027-11-07 23:30:00-05:00"
    with pytest.raises(CannotGrade, match="no time zone"):
        run({"rubric.toml": LATE + "timezone = 'Eastern'"})


def test_an_extension_that_only_gradescope_knows_is_flagged(run, tmp_path):
    status, said = run(export("2027-11-09 01:00:00.0 Z", score=40) | {"rubric.toml": LATE})
    assert status == 2 and "as if it had an extension" in said
    assert (run({"adjust.csv": "student,days_late,extension_days\n1001,2,2"})[0], scores(tmp_path)) == (0, ["40"])


@pytest.mark.parametrize(
    ("score", "test", "due"),
    [(100, {"max_score": 100}, "20"), (100, None, "20"), (70, {"max_score": 80, "extra_data": {"check": "a"}}, "35")],
    ids=["another autograder", "above the maximum", "other points"],
)
def test_the_best_attempt_is_out_of_todays_maximum(score, test, due, run, tmp_path):
    earlier = {":created_at": "2027-10-01 10:00:00.0 Z", ":score": score} | (
        {":results": {"tests": [test]}} if test else {}
    )
    run(export(history=[earlier]) | {"in/submission_1/toy.py": HALF, "rubric.toml": "attempts.keep = 'best'"})
    assert scores(tmp_path) == [due]
