from autograder import Probe, as_numbers


def of(function):
    def observe(student, index, rng):
        numbers = [9.0, *rng.uniform(-9, 0, index + 1).tolist()]
        return as_numbers(getattr(student, function)(numbers, rng.uniform(0.2, 0.8)), "the result")

    return Probe(observe)


def tally(student, index, rng):
    counted = student.Tally(index + 1)
    counted.add(int(rng.integers(1, 7)), twice=index % 2 == 1)
    return as_numbers(counted.counts, "counts")


PROBES = {"totals": of("running_totals"), "largest": of("largest_total"), "tally": Probe(tally)}
