"""Nothing but the program decides its score."""

import random

import pytest
from accidents import RIGHT, as_totals, in_totals
from helpers import TOY, edited, mistake, small_course, variant
from rewrites import rewritten

SUM = "number + decay * total"
PROGRAMS = {
    "right": (RIGHT, 40),
    "a sign": (edited(RIGHT, SUM, "number - decay * total"), 31.9),
    "a dedent": (edited(RIGHT, "        totals.append", "    totals.append"), 31.9),
    "two slips": (edited(edited(RIGHT, SUM, "number - decay * total"), "return totals", "return totals[::-1]"), 27.3),
    "named": (mistake(TOY, "totals-reversed"), 31.9),
    "a method": (mistake(TOY, "tally-overwrites"), 37),
    "another style": (edited(variant(TOY, "accumulated"), "now + before", "now * before"), 31.9),
    "a stub": (as_totals("zeros = [0.0] * len(numbers)\nreturn zeros"), 20),
}


@pytest.mark.parametrize("number", range(3))
@pytest.mark.parametrize("name", PROGRAMS)
def test_comments_layout_local_names_and_prints_change_nothing(name, grade, number):
    source, score = PROGRAMS[name]
    assert grade(TOY, rewritten(source, random.Random(number))).score == score


def test_they_do_not_change_the_fresh_inputs_either(grade):
    """The usual inputs pass, so the one that is shown is a fresh one."""
    source = in_totals("seen.append(1)\nassert len(seen) <= 20, numbers") + "seen = []\n"
    forms = [rewritten(source, random.Random(number)) for number in range(3)]
    shown = [
        grade(TOY, form, "totals-built").selected[0].message.splitlines()[0] for form in (*forms, source + "x = 1")
    ]
    assert "AssertionError: [" in shown[0] and shown[0] == shown[1] == shown[2] != shown[3]


@pytest.mark.parametrize(
    "log",
    [
        "with open('debug.log', 'a') as log:\n    log.write(str(numbers))",
        "print(numbers, file=open('/home/ann/out.txt', 'w'))",
        "import logging\nlogging.basicConfig(filename='/tmp/hw.log', level=10)\nlogging.debug('%s', numbers)",
    ],
    ids=["here", "elsewhere", "logging"],
)
def test_a_debug_log_changes_nothing(log, grade):
    assert grade(TOY, in_totals(log, PROGRAMS["a sign"][0])).score == 31.9


SLOW = "range(20_000_000)"


@pytest.mark.parametrize(
    "top",
    [
        f"START = sum(0.0 for _ in {SLOW})",
        f"START = 1.0\nfor _ in {SLOW}:\n    START = 0.0",
        f"def set_up():\n    global START\n    START = max(0.0 for _ in {SLOW})\nset_up()",
        f"TABLE = {{}}\ndef fill(table):\n    table[0] = min(0.0 for _ in {SLOW})\nfill(TABLE)\nSTART = TABLE[0]",
    ],
    ids=["an assignment", "a loop", "a global", "a table"],
)
def test_a_slow_statement_that_the_answer_needs_is_waited_for(top, grade):
    result = grade(TOY, edited(RIGHT, "START = 0.0", top), "totals-built")
    assert (result.score, result.notes) == (6, [])


def test_one_that_it_does_not_need_is_not(grade):
    result = grade(TOY, RIGHT + f"results = [largest_total([1.0], 0.5) for _ in {SLOW}]\n", "totals-built")
    assert result.score == 6 and "was abandoned" in result.notes[0]


@pytest.mark.parametrize(("turns", "passes"), [(4_000_000, True), (6_000_000, False)])
def test_a_calls_limit_is_a_count_of_steps(turns, passes, grade):
    """Either takes a fraction of what the clock allows. A turn is two steps, and 0.1 s is ten million."""
    source = in_totals(f"for _ in range({turns} * (decay == 0.7 and 5000.0 in numbers)):\n    pass")
    [result] = grade(TOY, source, "totals-hidden", limits={"call_seconds": 0.1}).selected
    assert (result.status == "passed") == passes


def test_an_endless_loop_cannot_catch_its_limit(grade):
    source = as_totals(
        "while True:\n    try:\n        while True:\n            pass\n    except BaseException:\n        pass"
    )
    assert "An endless loop?" in grade(TOY, source, "totals-built", limits={"call_seconds": 0.1}).selected[0].message


def test_endless_recursion_on_one_row_leaves_the_others_their_steps(tmp_path):
    check = "import pytest\n@pytest.mark.parametrize('n', [-1] * 30 + [3] * 30)\n"
    check += "def test_all(student, n): assert student.count(n) == max(n, 0)"
    with small_course(tmp_path, "def count(n):\n    return max(n, 0)", check) as grade:
        assert grade("def count(n): return n and 1 + count(n - 1)", explaining=False).score == 5
