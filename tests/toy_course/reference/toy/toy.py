"""A homework that exists for the engine's tests."""

import dice
import numpy as np

START = 0.0


def running_totals(numbers, decay):
    """Each total is the number plus `decay` times the total before it."""
    # BEGIN_YOUR_CODE
    totals, total = [], START
    for number in numbers:
        total = number + decay * total
        totals.append(total)
    return totals
    # END_YOUR_CODE


def largest_total(numbers, decay):
    """The largest of the running totals."""
    # BEGIN_YOUR_CODE
    return np.max(running_totals(numbers, decay))
    # END_YOUR_CODE


class Tally:
    def __init__(self, start):
        self.counts = [start] * dice.SIDES

    def add(self, face, twice=False):
        """Count a face from 1 to 6, once or twice."""
        # BEGIN_YOUR_CODE
        step = 2 if twice else 1
        self.counts[face - 1] += step
        # END_YOUR_CODE


def main():
    while True:
        running_totals([1.0], 0.5)


if __name__ == "__main__":
    main()
