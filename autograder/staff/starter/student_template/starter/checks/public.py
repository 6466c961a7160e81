"""The checks that students see. Everything in student_template/ is handed out, so nothing here may hold an answer."""

import pytest
from gradescope_utils.autograder_utils.decorators import weight
from hypothesis import given
from hypothesis import strategies as st

from autograder import Student, cases


# A check is a pytest test. `student` is the upload, which runs in a process of its own.
# The name test_mean_of_rewards makes this the check `mean-of-rewards`, in the part `mean`.
# Its weight is its share of that part's points, and its docstring is the title that students read.
@weight(3)
@cases(50)
@given(rewards=st.lists(st.integers(-99, 99), min_size=1))
def test_mean_of_rewards(student: Student, rewards: list[int]) -> None:
    """The estimate is the mean of the rewards so far"""
    # Hypothesis makes up the inputs, and shows the student the smallest one that fails.
    estimate = student.RunningMean()
    for reward in rewards:
        estimate.add(reward)
    assert estimate.value == pytest.approx(sum(rewards) / len(rewards), abs=1e-9)


@weight(1)
@pytest.mark.parametrize("reward", [float("nan"), float("inf")])
def test_mean_refuses(student: Student, reward: float) -> None:
    """A reward that is not finite raises ValueError"""
    # Check one rule at a time, so that one bug costs only that rule's points.
    with pytest.raises(ValueError):
        student.RunningMean().add(reward)
