"""The three rules, on tables. Part a has 6 visible and 4 hidden points, b has 10, and the long check 30."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from tables import check, edit

from autograder.assignment.catalogue import Mistake
from autograder.assignment.definition import Part
from autograder.assignment.rubric import Rubric
from autograder.faults import Fault, Findings, Patch, Standing
from autograder.scoring.rules import score

PARTS = {"a": Part("", ("f",)), "b": Part("", ("g",), ("a",)), "c": Part("", ("h",)), "run": Part("", (), ("a", "b"))}
CHECKS = [check("a-one", 2), check("a-two", 4), check("a-hidden", 4), check("b", 10), check("c", 10)]
CHECKS.append(check("run-long", 30))
ALL_OF_A = frozenset({"a-one", "a-two", "a-hidden"})
A_FAILS = dict.fromkeys(ALL_OF_A, Standing(0))


def slip(explains=ALL_OF_A, number=0, **details):
    return Fault("a", frozenset(explains), Patch((edit("f", number),)), **details)


def named(**details):
    return Mistake("known", "a", "A hint.", (), **details)


def scores(standings, faults, hidden_faults=None, **rubric):
    everything = {of.id: standings.get(of.id, Standing(1)) for of in CHECKS}
    visible = {name: standing for name, standing in everything.items() if "hidden" not in name}
    phases = [Findings(visible, faults), Findings(everything, hidden_faults or faults)]
    return score(phases, CHECKS, PARTS, Rubric(points={}, **rubric))


def points(part, *arguments, **rubric):
    found = scores(*arguments, **rubric)
    earned = sum(found.points[of.id] for of in CHECKS if of.part == part)
    return round(earned + sum(credit.points for credit in found.credits if credit.part == part), 2)


@pytest.mark.parametrize(
    ("name", "rubric", "due"),
    [("b", {}, 10), ("c", {}, 10), ("b", {"slip_credit": 0}, 10), ("c", {"slip_credit": 0}, 0)],
)
def test_a_check_that_passes_without_another_parts_fault_has_passed(name, rubric, due):
    assert points(name, A_FAILS | {name: Standing(0, 1, ("a",))}, [slip()], **rubric) == due


@pytest.mark.parametrize(
    ("standings", "faults", "rubric", "due"),
    [
        pytest.param(A_FAILS, [slip()], {}, 7, id="a typo"),
        pytest.param(A_FAILS, [slip(), slip(number=1)], {}, 4.9, id="two typos"),
        pytest.param(A_FAILS, [slip(mistake=named(misconception=True))], {}, 4.9, id="a misconception"),
        pytest.param(A_FAILS, [slip(mistake=named()), slip(number=1, mistake=named())], {}, 7, id="one in two edits"),
        pytest.param(A_FAILS, [Fault("a", ALL_OF_A, mistake=named())], {}, 7, id="named, with no patch"),
        pytest.param(A_FAILS, [Fault("a", ALL_OF_A, mistake=named(like_a_stub=True))], {}, 0, id="skips the work"),
        pytest.param(A_FAILS, [slip(mistake=named(like_a_stub=True))], {}, 7, id="skips it by a typo"),
        pytest.param(A_FAILS, [Fault("a", ALL_OF_A, mistake=named(), is_no_attempt=True)], {}, 0, id="a stub"),
        pytest.param(A_FAILS, [Fault("a", ALL_OF_A)], {}, 0, id="no known cause"),
        pytest.param(A_FAILS, [slip({"a-one"}), Fault("a", ALL_OF_A - {"a-one"})], {}, 0, id="half explained"),
        pytest.param({"a-one": Standing(0)}, [slip({"a-one"})], {}, 8.2, id="the visible credit stands"),
        pytest.param({"a-one": Standing(0.75)}, [slip({"a-one"})], {}, 9.5, id="the checks earn more"),
        pytest.param(A_FAILS, [slip(mistake=named(credit=0.2))], {}, 2, id="the catalogue's share"),
        pytest.param(A_FAILS, [slip(mistake=named(credit=0.2))], {"credit": {"known": 0.9}}, 9, id="the rubric's"),
        pytest.param(A_FAILS, [slip()], {"slip_credit": 0.9999}, 9.99, id="never all"),
        pytest.param(A_FAILS, [slip(mistake=named(credit=0.2))], {"slip_credit": 0}, 0, id="turned off"),
    ],
)
def test_a_part_gets_its_checks_or_the_product_of_its_slips(standings, faults, rubric, due):
    assert points("a", standings, faults, **rubric) == due


@pytest.mark.parametrize(
    ("own", "with_solution", "faults", "rubric", "due"),
    [
        pytest.param(0, 1, [slip()], {}, 23.63, id="a slip: 14.2 of 16"),
        pytest.param(0, 1, [Fault("a", ALL_OF_A)], {}, 11.72, id="no known cause: 10 of 16"),
        pytest.param(0, 0.5, [Fault("a", ALL_OF_A)], {}, 5.86, id="a poor setting too"),
        pytest.param(0.9, 1, [slip()], {}, 27, id="its own run earns more"),
        pytest.param(0, 1, [Fault("a", ALL_OF_A, is_no_attempt=True)], {}, 0, id="a stub"),
        pytest.param(0, None, [slip()], {}, 0, id="not run again"),
        pytest.param(0, 1, [slip()], {"slip_credit": 0}, 0, id="turned off"),
    ],
)
def test_a_long_check_keeps_the_square_of_the_share_under_it(own, with_solution, faults, rubric, due):
    long = {"run-long": Standing(own, with_solution=with_solution, parts_under=("a", "b", "run"))}
    assert points("run", A_FAILS | long, faults, **rubric) == due


SHARES = st.sampled_from([0, 0.25, 1])


@seed(6)
@settings(database=None)
@given(SHARES, SHARES, SHARES, st.booleans())
def test_visible_points_tell_nothing_of_the_hidden_checks(one, two, hidden, is_patched):
    standings = {"a-one": Standing(one), "a-two": Standing(two), "run-long": Standing(0, None, (), 1, ("a", "b"))}
    later = [slip()] if is_patched else [slip({"a-one", "a-two"}), Fault("a", frozenset({"a-hidden"}))]
    passed, failed = scores(standings, [slip()]), scores(standings | {"a-hidden": Standing(hidden)}, [slip()], later)
    assert [credit for credit in passed.credits if not credit.hidden] == [
        credit for credit in failed.credits if not credit.hidden
    ]
    assert all(credit.points > 0 for credit in failed.credits)
