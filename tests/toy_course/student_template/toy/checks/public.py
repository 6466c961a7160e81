from itertools import pairwise

from gradescope_utils.autograder_utils.decorators import weight
from hypothesis import example, given
from hypothesis import strategies as st

from autograder import cases, expect_array, expect_close, needs
from checks import drivers

TOTALS = st.lists(st.integers(-99, 99), min_size=1, max_size=8)
DECAYS = st.sampled_from([0.5, 0.25])


def numbers_for(totals, decay):
    return [now - decay * before for before, now in pairwise([0, *totals])]


@weight(6)
@cases(20)
@given(totals=TOTALS, decay=DECAYS)
def test_totals_built(student, totals, decay):
    """running_totals gives back the totals that the numbers were made from"""
    expect_close(student.running_totals(numbers_for(totals, decay), decay), totals, "The list of totals")


@weight(6)
@cases(20)
@given(totals=TOTALS, decay=DECAYS)
@example(totals=[1, 7, 2], decay=0.5)
def test_largest_built(student, totals, decay):
    """largest_total finds the largest of them"""
    expect_close(student.largest_total(numbers_for(totals, decay), decay), max(totals), "The result")


@cases(20)
@given(start=st.integers(0, 99), face=st.integers(1, 6), twice=st.booleans())
def test_tally_counts(student, start, face, twice):
    """A face is counted once, or twice"""
    tally = student.Tally(start)
    tally.add(face, twice)
    assert tally.counts == [start + (side == face) * (2 if twice else 1) for side in range(1, 7)]


@needs("totals")
def test_practice_long(workers):
    """A long run of ones settles where it should"""
    for totals in workers.map(drivers.settle, [0.5, 0.5]):
        expect_close(expect_array(totals, (100,), "The list of totals")[-1], 2, "The last total")
