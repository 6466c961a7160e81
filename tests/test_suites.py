"""An existing suite of unittest and gradescope-utils, taken as it is."""

import json

import pytest
from helpers import autograder, edited, lay_out_gradescope, python, run_autograder, unzip, write

SOLUTION = """\
import words

def shout(text):
    return text.upper() + words.END

def size(text):
    return len(text) + 1

if __name__ == "__main__":
    while (line := input("> ")) != "quit":
        print(shout(line))
"""
TESTS = '''\
import subprocess, unittest
from gradescope_utils.autograder_utils.decorators import *
from gradescope_utils.autograder_utils.files import check_submitted_files
from voice import shout, size

class TestVoice(unittest.TestCase):
    @weight(0)
    def test_files(self):
        self.assertEqual(check_submitted_files(["voice.py", "notes.md"]), [])

    @weight(2)
    @number("1.1")
    @tags("text")
    def test_shout(self):
        """Shouts"""
        with open("cases/" + "shout.txt") as cases:
            for line in cases:
                self.assertEqual(shout(line.split()[0]), line.split()[1])

    @weight(3)
    @hide_errors("Count again.")
    @visibility("after_due_date")
    def test_size(self):
        self.assertEqual(size("secret"), 7)

    @partial_credit(4)
    def test_sizes(self, set_score=None):
        set_score(sum(size("a" * n) == n + 1 for n in range(4)))

    @leaderboard("Loudest")
    def test_board(self, set_leaderboard_value=None):
        set_leaderboard_value(shout("a"))

    @weight(1.5)
    def test_talks(self):
        talk = subprocess.Popen("python3 -u voice.py".split(), stdin=-1, stdout=-1, text=True, bufsize=1)
        for word in ("a", "b"):
            talk.stdin.write(word + "\\n")
            self.assertEqual(talk.stdout.readline(), f"> {word.upper()}!\\n")
        talk.communicate("quit\\n")
        self.assertEqual(talk.returncode, 0)

    @unittest.skip("later")
    @weight(9)
    def test_later(self):
        self.fail()
'''
OWN_RUNNER = """
import os, unittest
from gradescope_utils.autograder_utils import files, json_test_runner
files.check_submitted_files.__defaults__ = (os.getcwd(),)
json_test_runner.JSONTestRunner(visibility="visible").run(unittest.defaultTestLoader.discover("tests"))
"""
OLD = {
    "tests/test_voice.py": TESTS,
    "cases/shout.txt": "a A!\nbc BC!\nd D!\n",
    "run_autograder": "cp /autograder/submission/voice.py /autograder/source/\n",
    "solution/voice.py": SOLUTION,
    "solution/words.py": 'END = "!"\n',
    "solution/notes.md": "How it works",
}


def adopt(folder, files):
    write(folder, {f"old/{name}": text for name, text in files.items()})
    done = autograder("new", "hw", "--tests", "old/tests", "--solution", "old/solution", cwd=folder)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    said = adopt(folder := tmp_path_factory.mktemp("course"), OLD)
    assert "Students hand in voice.py." in said and "Every test gives the solution the verdict" in said
    assert (folder / "reference/hw/tests/test_voice.py").read_text() == TESTS
    write(folder, {"plain.toml": "slip_credit = 0"})
    done = autograder("build", "hw", "--rubric", "plain.toml", cwd=folder)
    assert done.returncode == 0 and "MB of memory" in done.stdout, done.stderr
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("edit", [("", ""), ("upper", "lower"), ("len(text) + 1", "max(len(text), 1)")])
def test_the_zip_gives_the_points_of_its_own_runner(edit, course, tmp_path):
    upload = {"voice.py": edited(SOLUTION, *edit)} | ({} if edit[0] == "upper" else {"notes.md": "Mine"})
    plain = write(tmp_path / "plain", OLD | {"words.py": OLD["solution/words.py"]} | upload)
    theirs = json.loads(python(plain, "-c", OWN_RUNNER).stdout)
    ours = run_autograder(lay_out_gradescope(course / "dist/hw-gradescope.zip", tmp_path / "root", upload))

    def rows(results):
        tests = [test for test in results["tests"] if "board" not in test["name"]]
        return [(test["score"], test["max_score"], test["status"], test.get("visibility", "visible")) for test in tests]

    assert (rows(ours), ours["score"], ours["leaderboard"]) == (rows(theirs), theirs["score"], theirs["leaderboard"])
    _, _, shout, size, *_ = ours["tests"]
    assert (shout["name"], shout["number"], shout["tags"]) == ("voice-shout: Shouts", "1.1", ["voice", "text"])
    assert size["output"].startswith("Count again.") == (size["status"] == "failed") and "secret" not in size["output"]
    assert "grader.py" not in shout["output"]


@pytest.mark.slow
def test_the_kit_has_only_the_tests_that_were_moved_to_the_template(course, tmp_path):
    kit = unzip(course / "dist/hw-student.zip", tmp_path) / "hw"
    own = b"".join(path.read_bytes() for path in kit.rglob("*.*") if "autograder" not in path.parts[-4:-1])
    assert (kit / "words.py").exists() and not [word for word in (b"secret", b"shout", b"BC!") if word in own]
    assert "10.5 are checked only on Gradescope" in python(kit, "grader.py").stdout

    moved = tmp_path / "moved"
    adopt(moved, OLD | {"tests/test_open.py": "import voice\ndef test_open(): assert voice.size('') == 1"})
    write(moved, {"student_template/hw/tests/test_open.py": (moved / "reference/hw/tests/test_open.py").read_text()})
    (moved / "reference/hw/tests/test_open.py").unlink()
    assert autograder("build", cwd=moved).returncode == 0
    kit = write(unzip(moved / "dist/hw-student.zip", moved) / "hw", {"voice.py": SOLUTION})
    assert "passed  open-open" in python(kit, "grader.py").stdout


@pytest.mark.slow
def test_what_cannot_work_or_differs_is_listed_with_its_line(tmp_path):
    tests = (
        "import os, voice\nSEEN = []\ndef test_a(caplog): pass\ndef test_b(): os.system('ls')\n"
        "def test_c(): SEEN.append(voice.size(''))\ndef test_d(): assert SEEN\ndef test_e(): assert voice.size('') == 9"
    )
    said = adopt(tmp_path, OLD | {"tests/test_voice.py": tests})
    assert "line 3: test_a asks for 'caplog'" in said and "test_c" not in said
    assert "line 4: test_b cannot work here: a check can't start any process but `python FILE`" in said
    assert "line 6: test_d fails the solution only here" in said
    assert "line 7: test_e fails the solution, with or without this grader" in said


@pytest.mark.slow
def test_validate_reports_the_mutants_that_live_and_the_checks_that_catch_none(tmp_path):
    tests = "import voice\ndef test_size(): assert voice.size('ab') > 2\ndef test_idle(): assert voice.shout"
    adopt(tmp_path, OLD | {"tests/test_voice.py": tests})
    done = autograder("validate", "--mutants", "30", cwd=tmp_path)
    assert done.returncode == 0 and "Keeps full marks: voice.py, line 4: " in done.stdout
    assert "Catches nothing: voice-idle (test_voice.py, line 3)" in done.stdout and "voice-size (" not in done.stdout
