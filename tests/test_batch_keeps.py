"""`batch` loses no grade, and misses no student."""

import json
import shutil

import pytest
from helpers import FIRST_RELEASE, MOUNTAIN, TOY, autograder, batch, blank, grades, roster, solution, write, zipped

from autograder.classroom.store import Store, open_store
from autograder.errors import CannotGrade

RIGHT, BLANK = solution(TOY), blank(TOY)


def export(folder, *submissions):
    """Each is (number, day, emails, source)."""
    metadata = {
        f"submission_{number}": {
            ":submitters": [{":name": email[:2], ":email": email} for email in emails],
            ":created_at": f"2026-03-{day:02} 10:00:00.938335000 Z",
        }
        for number, day, emails, _ in submissions
    }
    files = {f"submission_{number}/toy.py": source for number, _, _, source in submissions}
    return write(folder, files | {"submission_metadata.yml": json.dumps(metadata)})


def table(out):
    return [(row["submission"], row["email"], row["score"]) for row in grades(out)]


@pytest.mark.slow
def test_earlier_rows_stay_and_the_newer_submission_counts(tmp_path):
    out = tmp_path / "out"
    first = export(tmp_path / "first", (1, 1, ["an@x.edu", "bo@x.edu"], BLANK), (2, 1, ["cy@x.edu"], BLANK))
    batch(first, out)
    assert "Kept the rows of 2" in batch(export(tmp_path / "late", (3, 5, ["Bo@x.edu"], RIGHT)), out).stdout
    expected = [
        ("submission_1", "an@x.edu", "0"),
        ("submission_2", "cy@x.edu", "0"),
        ("submission_3", "Bo@x.edu", "40"),
    ]
    assert table(out) == expected
    batch(first, out)
    assert table(out) == expected
    batch(write(tmp_path / "mailed", {"cy@x.edu.py": BLANK}), out)
    assert table(out) == [("cy@x.edu.py", "cy@x.edu", "0"), expected[0], expected[2]]


def test_an_edited_table_is_never_overwritten(tmp_path):
    folder, out = write(tmp_path / "class", {"ann.py": BLANK, "bo.py": BLANK}), tmp_path / "out"
    batch(folder, out)
    edited = (out / "grades.csv").read_bytes().replace(b",0,40", b",12,40", 1)
    write(out, {"grades.csv": edited})
    done = batch(folder, out)
    assert done.returncode == 2 and "was changed after batch wrote it" in done.stderr
    assert (out / "grades.csv").read_bytes() == edited
    (out / "grades.csv").rename(out / "mine.csv")
    batch(write(tmp_path / "late", {"cy.py": BLANK}), out)
    assert [row["name"] for row in grades(out)] == ["ann", "bo", "cy"]


def test_output_of_the_first_release_is_kept(tmp_path):
    out = shutil.copytree(FIRST_RELEASE / "batch", tmp_path / "out")
    before = grades(out)
    done = autograder("batch", "mountain-car", write(tmp_path / "late", {"zed.py": blank(MOUNTAIN)}), "--out", out)
    assert done.returncode == 0 and "2 earlier submissions keep the marks" in done.stderr
    assert [{column: row[column] for column in before[0]} for row in grades(out)[:2]] == before
    assert [(row["name"], row["score"]) for row in grades(out)] == [("Ann Ames", "45"), ("'=Bo", "0"), ("zed", "0")]
    assert "fourier-no-pi" in (out / "report.html").read_text()


def test_output_of_the_second_release_is_kept_and_follows_a_change_of_policy(tmp_path):
    out = shutil.copytree(FIRST_RELEASE.with_name("second_release"), tmp_path / "term") / "out"
    before, late = grades(out), write(tmp_path / "late", {"zed.py": BLANK})
    assert "Pass it once more with --rubric" in batch(late, out).stderr
    rubric, book = (
        out.with_name("late.toml"),
        write(tmp_path, {"book.csv": (out / "gradebook.csv").read_bytes()}) / "book.csv",
    )
    assert " -> " not in batch(late, out, "--rubric", rubric).stdout
    assert grades(out)[:4] == before and "tally-overwrites" in (out / "report.html").read_text()
    rubric.write_text(rubric.read_text().replace("0.1", "0.25"))
    assert "Di Dale: 16 -> 10, because" in batch(late, out, "--gradebook", book).stdout
    assert [row["Toy (77)"] for row in grades(out, "gradebook.csv")] == ["50.00", "49.00", "45.00", "37.00", "10.00"]


@pytest.mark.parametrize(("old", "new"), [(b",45,", b",47,"), (b"learning\r", b"learning,note\r")])
def test_an_edited_table_of_the_first_release_is_noticed(old, new, tmp_path):
    out = shutil.copytree(FIRST_RELEASE / "batch", tmp_path / "out")
    write(out, {"grades.csv": (out / "grades.csv").read_bytes().replace(old, new)})
    with pytest.raises(CannotGrade, match="was changed"):
        Store(out)


def test_a_later_format_is_refused(tmp_path):
    with pytest.raises(CannotGrade, match="later release"):
        Store(write(tmp_path, {".autograder.json": json.dumps({"format": 3, "files": []})}))


def test_two_runs_do_not_share_a_folder(tmp_path):
    with open_store(tmp_path / "out"):
        done = batch(write(tmp_path / "class", {"ann.py": BLANK}), tmp_path / "out")
    assert done.returncode == 2 and "Another batch" in done.stderr


CLASS = {"ann/toy.py": RIGHT, "bo.py": RIGHT}


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({f"hw/{name}": data for name, data in CLASS.items()}, ["ann", "bo.py"]),
        ({f"fall/hw/{name}": data for name, data in CLASS.items()} | {"notes.txt": ""}, ["ann", "bo.py"]),
        ({"hw.zip": zipped({f"hw/{name}": data for name, data in CLASS.items()})}, ["ann", "bo.py"]),
        ({"ann/toy.py": RIGHT, "ann/old/toy.py": BLANK}, ["ann"]),
        ({"ann/hw/toy.py": RIGHT, "ann/hw/helper.py": "x = 1"}, ["ann"]),
        ({"ann.zip": zipped({"toy.py": RIGHT})}, ["ann.zip"]),
    ],
    ids=["wrapped", "twice", "zipped", "one student with a draft", "one student", "one zip"],
)
def test_the_class_is_found_inside_other_folders(files, names, tmp_path):
    assert [submission.name for submission, _ in roster(write(tmp_path, files))] == names


def test_a_link_gets_a_row_without_a_score(tmp_path):
    folder = write(tmp_path / "class", {"ann.py": BLANK, "cy/notes.txt": ""})
    (folder / "bo.py").symlink_to(TOY.solution)
    (folder / "cy" / "toy.py").symlink_to(TOY.solution)
    (folder / "di").symlink_to(TOY.reference_dir)
    done = batch(folder, tmp_path / "out")
    assert done.returncode == 2 and done.stderr.count("is a link") == 3
    assert [row["score"] for row in grades(tmp_path / "out")] == ["0", "", "", ""]
