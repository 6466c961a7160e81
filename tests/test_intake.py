"""Choosing the file to grade, beyond the table of accidents."""

import pytest
from accidents import RIGHT
from helpers import TOY, blank, notebook, write, zipped

from autograder.submission.entries import entries_at
from autograder.submission.intake import receive

PLOT = "def largest_total():\n    print(1)\n"


def received(tmp_path, files):
    return receive(TOY, entries_at(write(tmp_path, files)))


@pytest.mark.parametrize(
    "files",
    [
        {"alice.py": RIGHT, "notes.py": "x = 1"},
        {"toy.py": RIGHT, "old/toy.py": "x = 1"},
        {"toy.py": RIGHT, "toy copy.py": "x = 1"},
        {"a/toy.py": RIGHT, "b/toy.py": RIGHT.replace("\n", "\r\n")},
        {"toy.py": RIGHT, "damaged.zip": "PK"},
        {"toy.py": blank(TOY), "work.zip": zipped({"work\\toy.py": RIGHT})},
        {"toy.py": blank(TOY), "solved.py": RIGHT},
        {"solved.py": RIGHT, "plot.py": PLOT},
        {"toy.py": blank(TOY) + "# Ann\nimport os", "solved.py": RIGHT, "plot.py": PLOT},
        {"toy.py": blank(TOY).replace("raise NotImplementedError", "pass"), "toy (1).py": RIGHT},
        {"toy_final.py": RIGHT, "plot_toy.py": "import toy"},
        {"toy (1).py": RIGHT, "toy.ipynb": notebook(RIGHT + "x = 1")},
        {"toy.py": RIGHT, "toy.ipynb": "{"},
        {"toy.py": blank(TOY), "Untitled.ipynb": notebook(RIGHT)},
        {"kit/toy.py": RIGHT, ".ipynb_checkpoints/toy.py": "x = 1"},
    ],
    ids=lambda files: " + ".join(files),
)
def test_the_solution_is_found(files, tmp_path):
    assert received(tmp_path, files).sources[0].data.decode() == RIGHT


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"work.zip": "PK"}, "not a zip"),
        ({"work.zip": zipped({"/etc/toy.py": RIGHT})}, "leaves the zip"),
        ({"work.zip": zipped({"C:\\toy.py": RIGHT})}, "leaves the zip"),
        ({"work.zip": zipped({f"{n}.txt": "" for n in range(10_001)})}, "too large"),
        ({"toy.ipynb": notebook(RIGHT + "#" * 2**20)}, "the limit is 1 MB"),
        ({"toy.ipynb": "[]"}, "not a notebook"),
        ({"toy.py": "import a", "a.py": "#" * 2**20}, "With a.py your code is too large"),
        ({"work.docx": "x"}, "The upload has work.docx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(files, cause, tmp_path):
    assert cause in received(tmp_path, files).refusal


def test_a_link_to_the_reference_is_not_followed(tmp_path):
    (tmp_path / "toy.py").symlink_to(TOY.solution)
    assert "toy.py is a link" in received(tmp_path, {}).refusal


@pytest.mark.parametrize(
    "left", ["# raise NotImplementedError", "raise NotImplementedError", "'''raise NotImplementedError'''"]
)
def test_what_is_left_of_the_blanks_does_not_make_a_file_blank(left, tmp_path):
    source = RIGHT.replace("# END_YOUR_CODE", left)
    assert received(tmp_path, {"toy.py": source, "plot.py": PLOT, "old.py": RIGHT}).sources[0].data.decode() == source


def test_only_the_modules_that_are_imported_come_along(tmp_path):
    files = {
        "toy.py": "import a, dice",
        "a.py": "from b.c import d",
        "b/c.py": "",
        "dice.py": "",
        "unused.py": "#" * 2**21,
    }
    assert [source.name for source in received(tmp_path, files).sources] == ["toy.py", "a.py", "b/c.py"]


def test_a_notebook_can_write_the_solution_and_its_helpers(tmp_path):
    cells = ["%%writefile mine.py\nx = 1", "%%writefile toy.py\n" + RIGHT, "!python toy.py"]
    own, helper = received(tmp_path, {"hw.ipynb": notebook(*cells)}).sources
    assert RIGHT.encode() in own.data and (helper.name, helper.data) == ("mine.py", b"\nx = 1\n")
