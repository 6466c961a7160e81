"""Choosing the file to grade, beyond the table of accidents."""

import pytest
from helpers import STOPPED, blank, solution, write, zipped

from autograder.intake import entries_at, receive

RIGHT = solution(STOPPED)
PLOT = "def main():\n    print(1)\n"


def received(tmp_path, files):
    return receive(STOPPED, entries_at(write(tmp_path, files)))


@pytest.mark.parametrize(
    "files",
    [
        {"alice.py": RIGHT, "notes.py": "x = 1"},
        {"my_hw6.py": RIGHT, "old/my_hw6.py": "x = 1"},
        {"my_hw6.py": RIGHT, "my_hw6 copy.py": "x = 1"},
        {"a/my_hw6.py": RIGHT, "b/my_hw6.py": RIGHT.replace("\n", "\r\n")},
        {"my_hw6.py": RIGHT, "damaged.zip": "PK"},
        {"my_hw6.py": blank(STOPPED), "work.zip": zipped({"work\\my_hw6.py": RIGHT})},
        {"my_hw6.py": blank(STOPPED), "solved.py": RIGHT},
        {"solved.py": RIGHT, "plot.py": PLOT},
        {"my_hw6.py": blank(STOPPED) + "# Ann\nimport os", "solved.py": RIGHT, "plot.py": PLOT},
        {"my_hw6.py": blank(STOPPED).replace("raise NotImplementedError", "pass"), "my_hw6 (1).py": RIGHT},
        {"my_hw6_final.py": RIGHT, "plot_my_hw6.py": "import my_hw6"},
        {"kit/my_hw6.py": RIGHT, ".ipynb_checkpoints/my_hw6.py": "x = 1"},
    ],
    ids=lambda files: " + ".join(files),
)
def test_the_solution_is_found(files, tmp_path):
    assert received(tmp_path, files).source.decode() == RIGHT


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"work.zip": "PK"}, "not a zip"),
        ({"work.zip": zipped({"/etc/my_hw6.py": RIGHT})}, "leaves the zip"),
        ({"work.zip": zipped({"C:\\my_hw6.py": RIGHT})}, "leaves the zip"),
        ({"work.zip": zipped({f"{n}.txt": "" for n in range(10_001)})}, "too large"),
        ({"work.docx": "x"}, "The upload has work.docx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(files, cause, tmp_path):
    assert cause in received(tmp_path, files).refusal


def test_a_link_to_the_reference_is_not_followed(tmp_path):
    (tmp_path / "my_hw6.py").symlink_to(STOPPED.solution)
    assert "my_hw6.py is a link" in received(tmp_path, {}).refusal


@pytest.mark.parametrize(
    "left", ["# raise NotImplementedError", "raise NotImplementedError", "'''raise NotImplementedError'''"]
)
def test_what_is_left_of_the_blanks_does_not_make_a_file_blank(left, tmp_path):
    source = RIGHT.replace("# END_YOUR_CODE", left)
    assert received(tmp_path, {"my_hw6.py": source, "plot.py": PLOT, "old.py": RIGHT}).source.decode() == source
