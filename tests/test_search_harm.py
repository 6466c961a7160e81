"""A kit runs edited code with the student's own rights, and nothing of theirs may change."""

import sqlite3

import pytest
from accidents import RIGHT, in_totals
from helpers import TOY, edited, like_windows, python, write

SIGN = edited(RIGHT, "number + decay", "number - decay")
# What runs at the top of the file, and what one edit of `if DEBUG:` would run.
HARMS = {
    "an open log": ("LOG = open(NOTES, 'a')", "LOG.truncate(0)"),
    "a database": ("import sqlite3\nDB = sqlite3.connect(DATA)", "DB.executescript('drop table marks')"),
    "an attached database": (
        "import sqlite3",
        "sqlite3.connect('').executescript(f'attach {DATA!r} as a; drop table a.marks')",
    ),
    "a path": ("from pathlib import Path", "Path(NOTES).write_text('')"),
    "a descriptor": ("import os", "os.open(NOTES, os.O_TRUNC | os.O_WRONLY)"),
    "a folder": ("import os, shutil", "shutil.rmtree(os.path.dirname(NOTES))"),
    "a rename": ("import os", "os.replace(NOTES, 'mine')"),
    "a shell": ("import os", "os.system(f'rm {NOTES}')"),
    "an array": ("", "np.savetxt(NOTES, [1.0])"),
}


@pytest.mark.parametrize("system", ["Linux", "Windows"])
def test_nothing_outside_changes_and_the_slip_is_still_found(system, kit, tmp_path):
    notes, data = write(tmp_path / "mine", {"notes.txt": "precious"}) / "notes.txt", tmp_path / "mine" / "marks.db"
    sqlite3.connect(data).executescript("create table marks (mark)").connection.close()
    before = data.read_bytes()
    top = "".join(f"{top}\n" for top, _ in HARMS.values())
    harms = "".join(f"if DEBUG:\n    {harm}\n" for _, harm in HARMS.values())
    source = f"DEBUG, NOTES, DATA = False, {str(notes)!r}, {str(data)!r}\n{top}{in_totals(harms, SIGN)}"
    env = like_windows(tmp_path) if system == "Windows" else {}
    report = python(kit(TOY, source), "grader.py", "totals", env=env).stdout
    assert (notes.read_text(), data.read_bytes()) == ("precious", before)
    assert "total = number - decay * total" in report and "Score: 4.2/6" in report


def test_a_function_that_keeps_a_log_gets_its_line_and_edits_write_nothing_there(kit, tmp_path):
    logging = f"with open({str(tmp_path / 'log')!r} + str(int(decay > 5)), 'a') as log:\n    log.write('x')\n    n = 1"
    report = python(kit(TOY, in_totals(logging, SIGN)), "grader.py", "totals").stdout
    assert "Look at" in report and [path.name for path in tmp_path.glob("log*")] == ["log0"]
