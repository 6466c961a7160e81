"""The checks that only staff have. Nothing in reference/ is ever handed out.

The solution is submission.py, beside this file. What lies between its markers is cut to make the blank file.
"""

import pytest
from gradescope_utils.autograder_utils.decorators import weight
from hypothesis import given
from hypothesis import strategies as st

from autograder import Student, cases


# A hidden check can also ask for `reference`, which is the solution.
@weight(2)
@cases(50)
@given(rewards=st.lists(st.floats(-1000, 1000), min_size=2, max_size=30))
def test_mean_hidden(student: Student, reference: Student, rewards: list[float]) -> None:
    """The count and the estimate match the reference's"""
    theirs, ours = student.RunningMean(), reference.RunningMean()
    for reward in rewards:
        theirs.add(reward)
        ours.add(reward)
    assert theirs.count == ours.count
    assert theirs.value == pytest.approx(ours.value, abs=1e-6)
