"""The same homework, written with itertools and without NumPy."""

from itertools import accumulate


def running_totals(numbers, decay):
    return list(accumulate(numbers, lambda before, now: now + before * decay))


def largest_total(numbers, decay):
    return sorted(running_totals(numbers, decay))[-1]


class Tally:
    def __init__(self, start):
        self.counts = [start for _ in range(6)]

    def add(self, face, twice=False):
        self.counts[face - 1] += 1 + twice
