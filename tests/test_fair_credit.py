"""Credit in proportion, in small homeworks that are not shaped like the toy one."""

import pytest
from helpers import small_course

HEADING = "import pytest\nfrom hypothesis import example, given, strategies as st\nfrom autograder import fail\n"


def check(body, decorator="", arguments=""):
    return f"{HEADING}{decorator}\ndef test_all_it(student, {arguments}):\n    'It works'\n    {body}\n"


SPREAD = "def spread(xs):\n    return max(xs) - min(xs)"
EVEN = "def is_even(n):\n    return n % 2 == 0"
AREA = "def area(w, h):\n    return w * h / 2"
LISTS = "@given(xs=st.lists(st.integers(-9, 9), min_size=1))"
ANY_SPREAD = check("assert student.spread(xs) == sorted(xs)[-1] - sorted(xs)[0]", LISTS, "xs")


def parities(count):
    return check(f"assert [student.is_even(n) for n in range({count})] == [n in (0, 2, 4, 6) for n in range({count})]")


def rows(*values):
    return check("assert student.spread(xs) == due", f"@pytest.mark.parametrize('xs, due', {list(values)})", "xs, due")


FOUR_ROWS = rows(([], None), ([1, 5], 4), ([7], 0), ([3, 9, 4], 6))
EMPTY_TOO = "def spread(xs):\n    return max(xs) - min(xs) if xs else None"


@pytest.mark.parametrize(
    ("solution", "checks", "upload", "score"),
    [
        pytest.param(SPREAD, ANY_SPREAD, SPREAD.replace("-", "+"), 7, id="one slip"),
        pytest.param(SPREAD, ANY_SPREAD, "def spread(xs):\n    return sum(xs) + min(xs)", 4.9, id="two on a line"),
        pytest.param(
            SPREAD, ANY_SPREAD, "def spread(xs):\n    low = min(sx)\n    return max(xs) - lwo", 4.9, id="two crashes"
        ),
        pytest.param(
            AREA,
            check(
                "assert student.area(w, h) * 2 == w * h", "@given(w=st.integers(1, 99), h=st.integers(1, 99))", "w, h"
            ),
            "def area(w, h):\n    box = w + h\n    return box * 2",
            4.9,
            id="two that no input tells apart",
        ),
        pytest.param(SPREAD, ANY_SPREAD, "def spread(xs):\n    return 0", 0, id="a constant"),
        pytest.param(
            SPREAD, check("assert student.spread([1, 5]) == 4"), SPREAD.replace("- min", "+ min"), 0, id="one example"
        ),
        pytest.param(
            AREA,
            check("assert (student.area(2, 2), student.area(4, 4)) == (2, 8)"),
            "def area(w, h):\n    return w * w / 3",
            0,
            id="two examples",
        ),
        pytest.param(EVEN, parities(3), "def is_even(n):\n    return n == 7", 0, id="three answers of yes or no"),
        pytest.param(EVEN, parities(8), EVEN.replace("== 0", "== 1"), 7, id="eight of them"),
        pytest.param(
            EMPTY_TOO, FOUR_ROWS, "def spread(xs):\n    a, *_, b = sorted(xs)\n    return b - a", 5, id="two rows"
        ),
        pytest.param(
            EMPTY_TOO,
            FOUR_ROWS,
            "def spread(xs):\n    while not xs: pass\n    return max(xs) - min(xs)",
            7.5,
            id="a row hangs",
        ),
        pytest.param(
            EMPTY_TOO,
            FOUR_ROWS,
            "def spread(xs):\n    xs or __import__('os')._exit(0)\n    return max(xs) - min(xs)",
            7.5,
            id="a row ends Python",
        ),
    ],
)
def test_what_a_wrong_function_keeps(solution, checks, upload, score, tmp_path):
    with small_course(tmp_path, solution, checks) as grade:
        assert grade(upload).score == score


@pytest.mark.parametrize(
    "how", ["compared=(xs[1:], xs + [1, 2, 3])", "compared=('a', None)", "compared=7", "detail=lambda: 1 / 0"]
)
def test_feedback_that_goes_wrong_loses_no_grade(how, tmp_path):
    checks = check(f"student.spread(xs) == max(xs) - min(xs) or fail('It is wrong.', {how})", LISTS, "xs")
    with small_course(tmp_path, SPREAD, checks) as grade:
        result = grade(SPREAD.replace("-", "+"))
    assert (result.score, result.faulty) == (7, False) and result.checks[0].message.startswith("It is wrong.")
    assert [place.line for place in result.checks[0].places] == [2]


def test_an_example_that_a_check_changes_is_whole_for_the_next_student(tmp_path):
    checks = check("assert student.spread([xs.pop(), 0]) >= 0", f"{LISTS}\n@example(xs=[3])", "xs")
    with small_course(tmp_path, SPREAD, checks) as grade:
        assert [grade(SPREAD).score for _ in range(3)] == [10] * 3
