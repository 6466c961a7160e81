"""What a slip costs, and what its author is told."""

import json

import numpy as np
import pytest
from accidents import RIGHT, as_totals, in_totals
from helpers import (
    ONE_CORE,
    TOY,
    all_text,
    autograder,
    copy_course,
    edited,
    mistake,
    python,
    result_of,
    run_autograder,
    unzip,
    variant,
    with_rubric,
    write,
)

from autograder.feedback.symptoms import symptom
from autograder.reports.terminal import print_grade

SUM = "total = number + decay * total"
SIGN = edited(RIGHT, SUM, "total = number - decay * total")


def line_of(text, source):
    return source[: source.index(text)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SUM, "total = number - decay * total"),
        (SUM, "total = number % decay * total"),
        (SUM, "total = number + decay * number"),
        (SUM, "total = decay * (number + total)"),
        (SUM, "total += number + decay * total"),
        ("totals.append(total)", "totals.append(abs(total))"),
        ("        totals.append(total)", "    totals.append(total)"),
        ("    return totals", "        return totals"),
        ("    return totals", "    totals[:]"),
        ("totals, total = [], START", "total, totals = [], START"),
        ("    for number in numbers:", "    while numbers:\n        pass\n    for number in numbers:"),
    ],
)
def test_one_edit_keeps_its_share_of_the_part_and_of_the_long_check(old, new, grade):
    source = edited(RIGHT, old, new)
    result = grade(TOY, source)
    assert result.part_scores["totals"] == 7 and result.part_scores["largest"] == 10
    assert result.part_scores["practice"] in (4.9, 10)
    first = result_of(result, "totals-built")
    assert {place.line for place in first.places} & {line_of(new, source), line_of(new, source) + 1}
    assert "one slip away from right, so part totals keeps 70%" in result.credits[0].reason


def test_the_terminal_gives_the_reason_for_a_credit_once(grade, capsys):
    print_grade(grade(TOY, SIGN), lambda check: check.id)
    first, second = [row for row in capsys.readouterr().out.splitlines() if row.startswith("credit")][:2]
    assert "part totals keeps 70%" in first
    assert second.endswith("The same holds for the hidden checks.")


def test_of_several_bugs_the_one_that_spoils_most_inputs_is_shown_and_earns_nothing(grade):
    guards = "".join(f"if len(numbers) == {length}:\n    return []\n" for length in (7, 8))
    source = in_totals(guards, SIGN)
    result = grade(TOY, source)
    first = result_of(result, "totals-built")
    assert result.part_scores["totals"] == 0
    assert [place.line for place in first.places] == [line_of("total = number -", source)]
    assert "There may be more than one bug. Start here:" in first.feedback()


def test_an_edit_that_mends_only_the_simplest_inputs_shows_no_line(grade):
    source = as_totals("order = sorted(numbers)\nreturn [first * first for first in order]")
    assert not result_of(grade(TOY, source), "totals-built").places


def test_a_function_of_one_line_is_shown_that_line(grade):
    source = as_totals("return [first * first for first in sorted(numbers)]")
    places = result_of(grade(TOY, source), "totals-built").places
    assert [place.line for place in places] == [line_of("return [first", source)]


def test_the_line_is_quoted_and_the_edit_never_shown(gradescope, kit):
    results = run_autograder(gradescope(TOY, {"toy.py": SIGN}))
    here = python(kit(TOY, SIGN), "grader.py").stdout
    line = line_of("total = number", SIGN)
    assert (results["score"], results["tests"][0]["extra_data"]["line"]) == (31.9, line)
    for text in (all_text(results), here):
        assert f"Look at line {line}:" in text and "total = number - decay * total" in text
        assert f"Fix totals-built first: look at line {line}." in text and "+ decay" not in text.replace("  ", " ")
    assert "Score: 25.1/32" in here and "Visible checks: 25.1 of 32" in results["output"]


@pytest.mark.parametrize(
    "body", ["pass", "return numbers", "return [0.0] * len(numbers)", "return {(): []}[tuple(numbers)]"]
)
def test_stubs_and_tables_get_nothing(body, grade):
    scores = grade(TOY, as_totals(body)).part_scores
    assert (scores["totals"], scores["practice"]) == (0, 0)


@pytest.mark.parametrize(
    ("rubric", "totals", "practice"),
    [
        ({}, 7, 4.9),
        ({"slip_credit": 0.5}, 5, 2.5),
        ({"slip_credit": 0}, 0, 0),
        ({"credit": {"totals-undecayed": 0.9}}, 9, 8.1),
    ],
)
def test_the_rubric_sets_the_share(rubric, totals, practice, grade):
    scores = grade(TOY, mistake(TOY, "totals-undecayed"), **rubric).part_scores
    assert scores == {"totals": totals, "largest": 10, "tally": 10, "practice": practice}


def test_a_named_mistake_needs_no_edit_and_can_state_its_own_share(tmp_path, grade):
    result = grade(TOY, mistake(TOY, "totals-reversed"))
    assert (result.score, result.checks[0].hint.mistake, result.checks[0].places) == (31.9, "totals-reversed", [])
    catalogue = copy_course(tmp_path) / "reference/toy/mistakes.toml"
    catalogue.write_text(edited(catalogue.read_text(), "[totals-reversed]", "[totals-reversed]\ncredit = 0.25"))
    write(tmp_path, {"mine.py": mistake(TOY, "totals-reversed"), "rubric.toml": "credit.totals-backwards = 0.5"})
    assert "Score: 2.5/10" in autograder("grade", "toy", "mine.py", "--only", "totals", cwd=tmp_path).stdout
    assert (
        "no such known mistake" in autograder("grade", "toy", "mine.py", "--rubric", "rubric.toml", cwd=tmp_path).stderr
    )


def test_what_students_see_does_not_depend_on_the_hidden_checks(gradescope):
    root, scores, seen = gradescope(TOY, {}), [], []
    for hidden_bug in ("0.123", "0.7"):
        source = edited(SIGN, "    return totals", f"    return [0.0] * 99 if decay == {hidden_bug} else totals")
        results = run_autograder(write(root, {"submission/toy.py": source}))
        scores.append(results["score"])
        seen.append(
            json.dumps([results["output"], *(test for test in results["tests"] if test["visibility"] == "visible")])
        )
    assert seen[0] == seen[1] and scores == [31.9, 29.8]  # the second has two slips


def test_a_slip_that_only_hidden_checks_see_keeps_its_share(grade):
    result = grade(TOY, edited(RIGHT, "totals.append(total)", "totals.append(min(total, 4000))"))
    assert [check.score for check in result.checks if check.part == "totals"] == [6, 0]
    assert [(credit.part, credit.hidden, credit.points) for credit in result.credits] == [("totals", True, 1)]


def test_slips_in_two_parts_each_get_their_line_in_the_kit(kit):
    source = edited(edited(SIGN, "np.max(", "np.min("), "face - 1", "face - 2")
    report = python(kit(TOY, source), "grader.py").stdout
    for text in ("total = number", "np.min(", "face - 2"):
        assert f"Look at line {line_of(text, source)}:" in report


def test_a_slip_in_a_helper_module_is_found_there(gradescope):
    files = {"toy.py": edited(RIGHT, "number + decay * total", "mine.step(number, decay, total)") + "import mine"}
    results = run_autograder(
        gradescope(TOY, files | {"mine.py": "def step(a, b, c):\n    return a + b / (c or 1) * 0 - b * c"})
    )
    assert results["score"] == 31.9 and "Look at line 2 of mine.py" in all_text(results)


def test_the_same_results_on_one_core_and_two(gradescope):
    root = gradescope(TOY, {"toy.py": edited(variant(TOY, "accumulated"), "now + before", "now * before")})
    assert run_autograder(root) == run_autograder(root, *ONE_CORE)


def test_extra_credit_counts_towards_the_score_and_not_the_maximum(gradescope, grade):
    results = run_autograder(with_rubric(gradescope(TOY, {"toy.py": RIGHT}), extra_credit=["tally"]))
    assert (results["score"], sum(test["max_score"] for test in results["tests"])) == (40, 30)
    without = grade(
        TOY, edited(RIGHT, "step = 2 if", "raise NotImplementedError\n        2 if"), extra_credit=["tally"]
    )
    assert (without.score, without.max_score, without.exit_status) == (30, 30, 0)


@pytest.mark.parametrize(
    ("hints", "visibility"), [("gradescope", ["visible"]), ("after_due_date", ["after_due_date"]), ("off", [])]
)
def test_the_rubric_says_where_a_cause_is_named(hints, visibility, gradescope):
    results = run_autograder(with_rubric(gradescope(TOY, {"toy.py": mistake(TOY, "tally-overwrites")}), hints=hints))
    assert [test["visibility"] for test in results["tests"] if "Each count forgets" in test["output"]] == visibility


@pytest.mark.slow
def test_with_hints_everywhere_the_kit_names_the_cause_and_holds_no_solution(kit, tmp_path):
    wrong = {"toy.py": mistake(TOY, "totals-reversed")}
    assert "Likely cause" not in python(write(kit(TOY), wrong), "grader.py").stdout
    options = ["--course", TOY.course_dir, "--rubric", write(tmp_path, {"r.toml": "hints = 'everywhere'"}) / "r.toml"]
    assert autograder("build", *options, "--out", tmp_path).returncode == 0
    folder = unzip(tmp_path / "toy-student.zip", tmp_path / "open") / "toy"
    assert not [path for path in folder.rglob("*.*") if b"number + decay" in path.read_bytes()]
    assert "Likely cause: The totals are gathered from the last" in python(write(folder, wrong), "grader.py").stdout


def test_a_crash_shows_the_values_on_its_line_and_is_spelled_out_once(grade):
    result = grade(TOY, as_totals("grid = np.zeros((2, 7))\nreturn grid @ np.ones(3) + decay"))
    text = "\n".join(check.feedback() for check in result.checks)
    assert "On that line:\n    grid = array of shape (2, 7)\n    decay = 0.5" in text
    assert text.count("in running_totals") == 1 and result_of(result, "totals-hidden").same_as == "totals-built"


@pytest.mark.parametrize(
    ("old", "new", "says", "score"),
    [
        ("def add(", "def Add(", "has Tally.Add, but the grader calls add", 7),
        ("def __init__(self, start):", "def __init__(self, sides, start):", "parameters of Tally.__init__ differ", 0),
        (
            "class Tally:",
            "from nowhere import Base\nclass Tally(Base):",
            "could not create Tally.\nThat is because line",
            0,
        ),
    ],
)
def test_what_is_really_wrong_is_named(old, new, says, score, grade):
    [result] = (graded := grade(TOY, edited(RIGHT, old, new), "tally")).selected
    assert says in result.message and len(result.places) == 1 and graded.score == score


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda m: -m, "the negative of"),
        (lambda m: 3 * m, "3 times"),
        (lambda m: m - 1, "less 1"),
        (lambda m: m.T, "the transpose"),
        (lambda m: m[::-1], "in reverse"),
        (lambda m: m**2, None),
    ],
)
def test_symptoms(change, says):
    expected = list(np.random.default_rng(0).normal(size=(4, 3, 3)))
    found = symptom([(change(matrix), matrix) for matrix in expected])
    assert says in found if says else found == ""
    assert symptom([(change(expected[0]), expected[0])]) == ""
