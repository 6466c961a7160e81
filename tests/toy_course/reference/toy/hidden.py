from gradescope_utils.autograder_utils.decorators import weight
from hypothesis import example, given
from hypothesis import strategies as st

from autograder import cases, expect_close

NUMBERS = st.lists(st.integers(-999, 999).map(lambda n: n / 10), min_size=1, max_size=8)


@weight(4)
@cases(15)
@given(numbers=NUMBERS)
@example(numbers=[0.3, 5000.0, 2.0])
def test_totals_hidden(student, reference, numbers):
    """The totals match the reference on other numbers"""
    expect_close(student.running_totals(numbers, 0.7), reference.running_totals(numbers, 0.7), "The list of totals")


@weight(4)
@cases(15)
@given(numbers=NUMBERS)
@example(numbers=[4.0, -9.0])
def test_largest_hidden(student, reference, numbers):
    """The largest total matches the reference on other numbers"""
    expect_close(student.largest_total(numbers, 0.7), reference.largest_total(numbers, 0.7), "The result")
