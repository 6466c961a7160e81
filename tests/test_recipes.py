"""The manual's recipes, and the shapes of upload that each must take."""

import json
import re
import shlex

import pytest
import yaml
from helpers import (
    ROOT,
    autograder,
    edited,
    lay_out_gradescope,
    notebook,
    open_course,
    python,
    run_autograder,
    unzip,
    write,
)

PAGE = (ROOT / "docs" / "recipes.md").read_text()
FILES = {
    name: notebook(*text.split("# %%\n")) if name.endswith(".ipynb") else text
    for name, text in re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
}
# For each recipe: a slip in one of its files, and where the report must point.
SLIPS = {
    "shop": ("shop/prices.py", "price + price", "price - price", "line 6 of shop/prices.py"),
    "sales": ("sales.py", "[1])", "[0])", "line 5"),
    "halves": ("halves.py", "/ 2", "* 2", "line 5"),
    "heights": ("heights.ipynb", "/ 100", "* 100", "cell 4, line 3"),
    "smallest": ("smallest.py", "number < best", "number > best", "line 6"),
}


def course_of(name):
    return {path.replace(f"/{name}/", "/hw/", 1): text for path, text in FILES.items() if path.split("/")[1] == name}


def solution_of(name):
    own = {path.removeprefix("reference/hw/"): text for path, text in course_of(name).items() if path.startswith("ref")}
    return {path: text for path, text in own.items() if "hidden" not in path}


@pytest.mark.slow
@pytest.mark.parametrize("name", SLIPS)
def test_a_recipe_works_from_validate_to_the_zip(name, tmp_path):
    course, right, (file, old, new, place) = write(tmp_path / "course", course_of(name)), solution_of(name), SLIPS[name]
    steps = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])["jobs"]["prove"]["steps"]
    for command in (shlex.split(step["run"])[1:] for step in steps if step.get("run", "").startswith("autograder")):
        done = autograder(*command, *(["--mutants", 5] if command == ["validate"] else []), cwd=course)
        assert done.returncode == 0, done.stdout + done.stderr
    kit = unzip(course / "dist/hw-student.zip", tmp_path) / "hw"
    blank = {path: (kit / path).read_text() for path in right}
    assert "is not written yet" in python(kit, "grader.py").stdout
    done = python(write(kit, right), "grader.py")
    assert done.returncode == 0 and "Note" not in done.stdout, done.stdout
    slipped = right | {file: edited(right[file], old, new)}
    assert f"Look at {place}:" in python(write(kit, slipped), "grader.py").stdout
    shares = []
    for index, upload in enumerate((right, blank, slipped)):
        results = run_autograder(lay_out_gradescope(course / "dist/hw-gradescope.zip", tmp_path / str(index), upload))
        shares.append(results["score"] / sum(test["max_score"] for test in results["tests"]))
    assert shares[:2] == [1, 0] and 0.69 < shares[2] < 1


@pytest.fixture(scope="module")
def grade_as(tmp_path_factory):
    def grade(name, upload):
        with open_course(tmp_path_factory.mktemp(name), course_of(name)) as grade_upload:
            return grade_upload(upload) if isinstance(upload, dict) else list(map(grade_upload, upload))

    return grade


def test_folders_may_be_flattened_or_nested_and_a_missing_file_costs_only_its_checks(grade_as):
    right = solution_of("shop")
    flat = {"prices (1).py": right["shop/prices.py"], "basket.py": right["basket.py"] + "\nwhile True: pass"}
    nested = {f"hw/{path}": text for path, text in right.items()} | {"hw/shop/rates.py": "TAX = 9"}
    *whole, half = grade_as("shop", [flat, nested, {"prices.py": right["shop/prices.py"]}])
    assert [result.score for result in whole] == [2, 2] and half.part_scores == {"tax": 1, "total": 0}
    assert "This needs basket.py, which your upload lacks" in half.checks[1].message


def test_hidden_data_never_reaches_a_visible_check(grade_as):
    telling = "import pathlib\ndef write_total(shop):\n"
    telling += "    raise ValueError([path.read_text() for path in pathlib.Path().rglob('*.csv')])"
    visible, hidden = grade_as("sales", {"sales.py": telling}).checks
    assert "east,11" in visible.message and "north,40" not in visible.message and hidden.status == "failed"


@pytest.mark.slow
def test_a_scripts_output_is_compared_line_by_line_and_its_crash_is_shown(grade_as):
    right = solution_of("halves")["halves.py"]
    patient = "while True:\n    try:\n        n = int(input('Number? '))\n        break\n"
    patient += "    except:\n        print('Try again.')\nprint(n / 2)"
    uploads = [
        patient,
        edited(right, "Try again.", "No."),
        "n = int(input('Number? '))",
        "while True: print(1)",
        right + "if:",
    ]
    same, worded, crashed, endless, broken = grade_as("halves", [{"halves.py": text} for text in uploads])
    assert same.score == 1 and not same.notes and broken.score < 1
    assert "- Number? Try again." in worded.checks[0].message and "+ Number? No." in worded.checks[0].message
    assert "ValueError: invalid literal" in crashed.checks[0].message and crashed.checks[0].places[0].line == 1
    assert "An endless loop?" in endless.checks[0].message


TALLEST, METRES = "tallest = 190", "def in_metres(cm):\n    return cm / 100\n"
AS_IPYTHON_RUNS_THEM = [
    (" import math", f"  {TALLEST}", METRES),
    ("%%writefile a.py\nK = 100\n", "%%writefile -a a.py\n" + METRES.replace("100", "K"), "from a import *", TALLEST),
    ("%%writefile a.py\n" + METRES, "%run a.py", f"%time {TALLEST}"),
    (METRES, TALLEST, "%%timeit -n1\nin_metres = None"),
    (f"import asyncio\n{METRES}await asyncio.sleep(0)\n{TALLEST}",),
    (f">>> {TALLEST}", "files = !ls\nlen?\ndisplay(files)", f"%%capture\n%%time\n{METRES}", "import absent\ninput()"),
]


def test_notebooks_are_read_as_ipython_runs_them(grade_as):
    grades = grade_as("heights", [{"heights.ipynb": notebook(*cells)} for cells in AS_IPYTHON_RUNS_THEM])
    assert [(result.score, result.notes, result.syntax_errors) for result in grades] == [(2, [], [])] * len(grades)


def test_a_cell_that_rebinds_a_function_is_named(grade_as):
    grade = grade_as("heights", {"heights.ipynb": notebook(METRES, TALLEST, "in_metres = in_metres(180)")})
    assert "in_metres is defined in cell 2, line 1, but cell 4, line 1 gives that name a new meaning" in grade.notes[0]


def test_a_forbidden_name_is_found_under_any_disguise_and_only_then(grade_as):
    right = solution_of("smallest")["smallest.py"]
    uploads = [
        "def smallest(xs):\n    return first(xs)\ndef first(xs):\n    xs.sort()\n    return xs[0]",
        "from builtins import min as least\ndef smallest(xs): return least(xs)",
        right.replace("best", "min") + "def check(): assert smallest([1]) == min([1])  # sorted",
    ]
    helper, alias, innocent = grade_as("smallest", [{"smallest.py": text} for text in uploads])
    assert (helper.score, alias.score, innocent.score) == (0, 0, 1)
    assert "uses `sort`" in helper.checks[0].message and helper.checks[0].places[0].line == 4


def cell(kind, source, **metadata):
    return {"cell_type": kind, "source": source, "metadata": metadata} | (
        {"outputs": [{"output_type": "stream", "name": "stdout", "text": "SECRET"}], "execution_count": 1}
        if kind == "code"
        else {}
    )


def test_nothing_that_otter_or_nbgrader_keeps_for_staff_reaches_the_blank(tmp_path):
    cells = [
        cell("raw", "# ASSIGNMENT CONFIG\nseed: SECRET"),
        cell("raw", "# BEGIN SOLUTION"),
        cell("code", 'a = "SECRET" # SOLUTION\nb = "SECRET" # SOLUTION NO PROMPT\nGIVEN = 1'),
        cell("markdown", "Because SECRET"),
        cell("raw", "# END SOLUTION"),
        cell("raw", "# BEGIN TESTS"),
        cell("code", "assert a == 'SECRET'"),
        cell("raw", "# END TESTS"),
        cell("code", "def f():\n    ### BEGIN SOLUTION\n    return 'SECRET'\n    ### END SOLUTION"),
        cell("code", "def g(): return 'SECRET'", nbgrader={"solution": True}),
        cell("markdown", "SECRET", nbgrader={"solution": True}),
        cell("code", "assert f()\n### BEGIN HIDDEN TESTS\nassert f() == 'SECRET'\n### END HIDDEN TESTS"),
    ]
    files = {"reference/hw/hw.ipynb": json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})}
    files["student_template/hw/checks/public.py"] = "def test_a(student): assert student.a"
    assert autograder("blank", cwd=write(tmp_path, files)).returncode == 0
    blank = (tmp_path / "student_template/hw/hw.ipynb").read_text()
    assert "SECRET" not in blank and all(text in blank for text in ("a = ...", "GIVEN = 1", "def f():", "grader.py"))
