"""A syntax error costs only the function that it is in."""

import pytest
from accidents import RIGHT
from helpers import TOY, edited, notebook, python, run_autograder

STEP, LARGEST = "step = 2 if twice else 1", "return np.max(running_totals(numbers, decay))"
ONLY = {part: {"totals": 10, "largest": 10, "tally": 10, "practice": 10} | {part: 0} for part in ("tally", "largest")}


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        pytest.param(STEP, "if (twice and", "tally", id="half written"),
        pytest.param(STEP, "if twice\n            step = 2", "tally", id="no colon"),
        pytest.param(STEP, "step = 1\n      step = 2", "tally", id="indentation"),
        pytest.param(STEP, "step = 1\n\tstep = 2", "tally", id="a tab"),
        pytest.param(STEP, "step = “two”", "tally", id="curly quotes"),
        pytest.param("def add(self, face, twice=False):", "def add(self, face twice=False)", "tally", id="heading"),
        pytest.param(LARGEST, "return np.max(running_totals(numbers, decay)", "largest", id="a bracket left open"),
        pytest.param(LARGEST, "for total in running_totals(numbers, decay):", "largest", id="a loop with no body"),
        pytest.param(LARGEST, "'''to do\n    " + LARGEST, "largest", id="a string left open"),
        pytest.param('of the running totals."""', "of the running totals.", "largest", id="a docstring left open"),
        pytest.param(LARGEST, "print 'here'\n    " + LARGEST, "largest", id="Python 2"),
        pytest.param(LARGEST, "break", "largest", id="found only by the compiler"),
        pytest.param("    " + LARGEST, LARGEST, "largest", id="outside its function"),
        pytest.param("START = 0.0", "START = 0.0\nto do: ask about this", "", id="at the top"),
        pytest.param("    while True:", "    while True", "", id="in a function that is not graded"),
    ],
)
def test_the_other_functions_keep_their_points(old, new, lost, grade):
    source = edited(RIGHT, old, new)
    result = grade(TOY, source)
    assert result.part_scores == ONLY.get(lost, dict.fromkeys(TOY.parts, 10))
    first = source[: source.index(new)].count("\n") + 1
    [error] = result.syntax_errors
    assert any(f" line {line}" in error for line in (first, first + 1)), error


def test_a_broken_method_leaves_its_class_and_two_errors_are_both_told(grade):
    source = edited(RIGHT, "    def add(", "    @property\n    def spare(self):\n        return (\n\n    def add(")
    result = grade(TOY, edited(source, LARGEST, "return ]"))
    assert result.part_scores == ONLY["largest"] and len(result.syntax_errors) == 2


@pytest.mark.parametrize(
    ("comment", "encoding", "start"),
    [("  # Zoë", "cp1252", b""), ("; '#'  # Zoë's", "cp1252", b"\xef\xbb\xbf"), ("\n# 两次" * 300, "gbk", b"")],
    ids=["Windows", "after a string and a BOM", "hundreds"],
)
def test_a_comment_in_another_encoding_costs_nothing(comment, encoding, start, gradescope):
    source = start + edited(RIGHT, STEP, STEP + comment).encode(encoding)
    assert run_autograder(gradescope(TOY, {"toy.py": source}))["score"] == 40


def test_a_string_in_another_encoding_is_not_guessed_at(gradescope):
    source = edited(RIGHT, STEP, f"{STEP}; '# Zoë'").encode("cp1252")
    results = run_autograder(gradescope(TOY, {"toy.py": source}))
    assert results["score"] == 30 and results["output"].startswith("SyntaxError on line 34: Non-UTF-8")


def test_the_report_opens_with_it(gradescope, kit):
    source = edited(RIGHT, STEP, "if (twice and")
    results = run_autograder(gradescope(TOY, {"toy.py": source}))
    for text in (results["output"], python(kit(TOY, source), "grader.py").stdout):
        assert text.startswith("SyntaxError on line 34: '(' was never closed\n            if (twice and\n")
    assert results["score"] == 30


def test_a_broken_cell_leaves_the_function_that_an_earlier_cell_defined(gradescope):
    cells = notebook(RIGHT, "def largest_total(numbers, decay):\n    return max(")
    results = run_autograder(gradescope(TOY, {"toy.ipynb": cells}))
    assert results["score"] == 40 and "SyntaxError on cell 3, line 2" in results["output"]
