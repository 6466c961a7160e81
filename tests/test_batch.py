"""Regrading a small class of invented people."""

import re
import subprocess
import sys
import time

import pytest
from accidents import RIGHT
from helpers import (
    TOY,
    autograder,
    batch,
    blank,
    copy_course,
    edited,
    grades,
    mistake,
    read_results,
    roster,
    toy,
    variant,
    write,
    zipped,
)

from autograder.errors import CannotGrade

UPLOADS = {
    "submission_1": {"toy.py": RIGHT},
    "submission_2": {"hw/toy (1).py": mistake(TOY, "tally-overwrites")},
    "submission_3": {"toy.py": mistake(TOY, "tally-overwrites")},
    "submission_4": {"toy.py": blank(TOY).replace("raise NotImplementedError", "__import__('os').abort()")},
    "submission_5": {"submission.pdf": "%PDF"},
    "submission_6": {"toy.py": blank(TOY).replace("NotImplementedError", "ValueError('<img src=x>')", 1)},
    "submission_7": {"work.zip": zipped({"toy.py": variant(TOY, "accumulated")})},
    "submission_8": {"toy.py": "def running_totals(:"},
}
METADATA = """---
submission_1:
  :submitters:
  - :name: Zoë Ångström
    :sid: '00042'
    :email: zoe@example.edu
  - :name: 李雷
    :sid: 0777
    :email: li@example.edu
  :created_at: 2026-03-01 10:00:00.000000000 Z
  :score: 40.0
  :status: processed
  :results: {tests: [{name: x, output: "..."}]}
  :history: []
...
submission_2:
  :submitters:
  - :name: "<script>alert(1)</script>"
    :email: script@example.edu
  :score: 40.0
...
submission_3:
  :submitters:
  - {":name": "=1+1", ":sid": "+1", ":email": "@x"}
  :score: 37.0
submission_4:
  :submitters:
  - :name: !binary |-
      Sm9zw6k=
    :sid:
submission_5: {":submitters": [{":name": "No, \\"Pdf\\""}]}
submission_6: {":submitters": [{":name": Raiser}]}
submission_8: {":submitters": [{":name": Typo}]}
"""
EXPORT = {
    f"assignment_9_export/{folder}/{name}": data for folder, files in UPLOADS.items() for name, data in files.items()
} | {"assignment_9_export/submission_metadata.yml": METADATA}
BLANKS = {"ann.py": blank(TOY), "bo/toy.py": blank(TOY) + "# bo"}


def test_an_export_is_regraded_and_reported(tmp_path):
    out = write(tmp_path / "out", {"notes.txt": "mine", "results/old.json": "mine"})
    done = batch(write(tmp_path, {"export.zip": zipped(EXPORT)}) / "export.zip", out)
    assert done.returncode == 0
    assert "submission_7 is not in submission_metadata.yml" in done.stderr

    assert (
        (out / "grades.csv")
        .read_bytes()
        .startswith(b"\xef\xbb\xbfsubmission,name,sid,email,score,max_score,totals,largest,")
    )
    assert [(row["name"], row["sid"], row["score"], row["tally"]) for row in grades(out)] == [
        ("Zoë Ångström", "00042", "40", "10"),
        ("李雷", "0777", "40", "10"),
        ("<script>alert(1)</script>", "", "37", "7"),
        ("'=1+1", "'+1", "37", "7"),
        ("José", "", "0", "0"),
        ('No, "Pdf"', "", "0", "0"),
        ("Raiser", "", "0", "0"),
        ("submission_7", "", "40", "10"),
        ("Typo", "", "0", "0"),
    ]
    page = (out / "report.html").read_text()
    assert page.count("<script") == 1 and "<img src=x>" not in page and "http:" not in page and "https:" not in page
    mistakes, changed = (page.split(f">{title}")[-1].split("<h2")[0] for title in ("Most common", "Changed from"))
    assert re.search(r">2</button></td>\s+<td.*>6</td><td><b>tally-overwrites", mistakes)
    assert "&lt;script&gt;" in changed and ">37<" in changed and "=1+1" not in changed and "Zoë" not in changed
    assert (out / "notes.txt").read_text() == (out / "results" / "old.json").read_text() == "mine"

    toy("grade", write(tmp_path / "one", UPLOADS["submission_2"]), "--json", tmp_path / "json")
    assert read_results(out / "results" / "submission_2.json")["tests"] == read_results(tmp_path / "json")["tests"]


@pytest.mark.slow
def test_only_what_changed_is_graded_again(tmp_path):
    folder, out = write(tmp_path / "class", BLANKS), tmp_path / "class" / "out"
    assert "Graded 2 of 2" in batch(folder, out).stdout
    assert "Graded 0 of 2" in batch(folder, out).stdout
    write(folder, {"ann.py": RIGHT})
    assert "Graded 1 of 2" in batch(folder, out).stdout
    write(tmp_path, {"rubric.toml": "points.tally = 30"})
    assert "Graded 0 of 2" in batch(folder, out, "--rubric", tmp_path / "rubric.toml").stdout
    assert [(row["name"], row["score"], row["max_score"]) for row in grades(out)] == [
        ("ann", "60", "60"),
        ("bo", "0", "60"),
    ]


@pytest.mark.slow
def test_a_changed_grader_grades_anew(tmp_path):
    project, folder = copy_course(tmp_path / "project"), write(tmp_path / "class", BLANKS)
    command = ["batch", "toy", folder, "--out", tmp_path / "out"]
    assert "Graded 2 of 2" in autograder(*command, cwd=project).stdout
    checks = project / "reference/toy/hidden.py"
    checks.write_text(edited(checks.read_text(), "@cases(15)", "@cases(16)"))
    assert "Graded 2 of 2" in autograder(*command, cwd=project).stdout


@pytest.mark.slow
def test_a_killed_run_carries_on(tmp_path):
    folder, out = write(tmp_path / "class", {"a.py": blank(TOY), "b.py": RIGHT}), tmp_path / "out"
    command = [
        sys.executable,
        "-m",
        "autograder",
        "batch",
        "toy",
        folder,
        "--out",
        out,
        "--jobs",
        "1",
        "--course",
        TOY.course_dir,
    ]
    with subprocess.Popen(command) as first:
        while not any(b'"grade":{' in path.read_bytes() for path in out.glob(".uploads/*.json")):
            assert first.poll() is None
            time.sleep(0.01)
        first.kill()
    assert "Graded 1 of 2" in batch(folder, out).stdout
    assert [row["score"] for row in grades(out)] == ["0", "40"]


@pytest.mark.slow
def test_a_classmates_work_cannot_be_read(tmp_path):
    folder = tmp_path / "class"
    copying = f"{blank(TOY)}\nexec(open({str(folder / 'ann.py')!r}).read())\n"
    write(folder, {"ann.py": RIGHT, "bo.py": copying})
    batch(folder, tmp_path / "out")
    assert [row["score"] for row in grades(tmp_path / "out")] == ["40", "0"]


def test_someone_elses_grades_are_not_replaced(tmp_path):
    done = batch(write(tmp_path / "class", BLANKS), write(tmp_path / "out", {"grades.csv": "mine"}))
    assert done.returncode == 2 and "grades.csv exists, and batch did not write it" in done.stderr
    assert [path.read_text() for path in (tmp_path / "out").glob("[!.]*")] == ["mine"]


@pytest.mark.parametrize("metadata", [METADATA, "\ufeff" + METADATA.replace("\n", "\r\n")], ids=["clean", "Windows"])
def test_an_export_reads_alike_zipped_or_unzipped(metadata, tmp_path):
    expected = roster(write(tmp_path, {"export.zip": zipped(EXPORT)}) / "export.zip")
    files = EXPORT | {"assignment_9_export/submission_metadata.yml": metadata, "__MACOSX/x": "", ".DS_Store": ""}
    folder = write(tmp_path / "unzipped", files)
    assert len(expected) == 8
    assert roster(folder) == roster(folder / "assignment_9_export") == expected


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (zipped(EXPORT)[:-200], "export.zip can't be read as an export"),
        (zipped({"e/submission_metadata.yml": "a: [1"}), "submission_metadata.yml in .* is damaged: while parsing"),
        (zipped({"e/submission_metadata.yml": "a: {':submitters': 3}"}), "damaged: Expected `array`"),
        (zipped({"e/submission_metadata.yml": b"\xff\xfe"}), "damaged: 'utf-8' codec"),
        (zipped({}), "no submissions in"),
    ],
    ids=["cut short", "not YAML", "wrong shape", "not text", "empty"],
)
def test_a_damaged_export_is_named(archive, cause, tmp_path):
    with pytest.raises(CannotGrade, match=cause):
        roster(write(tmp_path, {"export.zip": archive}) / "export.zip")
