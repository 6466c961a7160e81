"""A running mean. Write your code between the markers, and check it with `python grader.py`."""

import math


class RunningMean:
    """Estimates an action's worth from its rewards, without storing them."""

    def __init__(self) -> None:
        self.count = 0
        self.value = 0.0

    def add(self, reward: float) -> None:
        """Make `count` the number of rewards so far, and `value` their mean.

        Raise ValueError if the reward is not finite.
        """
        # BEGIN_YOUR_CODE
        if not math.isfinite(reward):
            raise ValueError("a reward must be finite")
        self.count += 1
        self.value += (reward - self.value) / self.count
        # END_YOUR_CODE
