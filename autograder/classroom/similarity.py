"""Pairs of submissions that share what is rare in their class. It is evidence for staff to read, and never a verdict.

Right answers to short questions look alike, so a false accusation is the greater harm. What many share counts for
nothing, and the rest counts by how few have it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from autograder.classroom.fingerprints import Fingerprint
from autograder.reports.records import Pair
from autograder.results import Grade

ENOUGH = 70  # windows that only the two have; about six lines of code
ENOUGH_WITH_FAILURE = 4  # one altered line, if the two also fail alike
ALIKE = 0.97  # of their windows, rare or not
MOST_FAILING_ALIKE = 3
SMALLEST_CLASS = 50  # a smaller one says too little about what is rare, and is weighed as one of this size


@dataclass(frozen=True)
class Work:
    name: str
    senders: frozenset[object]  # as the roster knows them
    fingerprint: Fingerprint
    failures: frozenset[tuple[str, str]]  # checks, and how exactly they went wrong
    mistakes: frozenset[str]

    @classmethod
    def of(cls, name: str, senders: frozenset[object], grade: Grade, fingerprint: Fingerprint) -> "Work":
        failures = frozenset((check.id, check.signature) for check in grade.checks if check.signature)
        return cls(
            name, senders, fingerprint, failures, frozenset(check.hint.mistake for check in grade.checks if check.hint)
        )


def similar_pairs(works: list[Work]) -> list[Pair]:
    """The strongest first."""
    holders = _holders_of_rare_windows(works)
    size = max(len(works), SMALLEST_CLASS)
    weights: dict[tuple[int, int], float] = defaultdict(float)
    for group, count in Counter(holders.values()).items():
        for pair in combinations(group, 2):
            weights[pair] += count * math.log(size / len(group)) / math.log(size / 2)
    failing_alike = _sharing((work.failures for work in works), MOST_FAILING_ALIKE)
    pairs = []
    for indices in weights.keys() | failing_alike.keys():
        first, second, weight = works[indices[0]], works[indices[1]], weights.get(indices, 0.0)
        checks = sorted(check for check, _ in failing_alike.get(indices, ()))
        # Many make a known mistake by themselves, so it counts only in files that are otherwise the same too.
        mistakes = sorted(first.mistakes & second.mistakes) if weight >= ENOUGH_WITH_FAILURE else []
        mistakes = mistakes if mistakes and _overlap(first, second) >= ALIKE else []
        if (weight >= ENOUGH or checks or mistakes) and first.senders.isdisjoint(second.senders):
            pairs.append(_pair(first, second, holders, weight, checks, mistakes))
    return sorted(pairs, key=lambda pair: (-pair.strength, pair.first, pair.second))


def _holders_of_rare_windows(works: list[Work]) -> dict[int, tuple[int, ...]]:
    """The cap on how many may share one also keeps the time linear."""
    most = min(max(5, len(works) // 25), 20, max(3, len(works) // 2))
    own = [np.unique(work.fingerprint.hashes) for work in works]
    values, counts = np.unique(np.concatenate([np.zeros(0, np.int64), *own]), return_counts=True)
    rare = set(values[(counts > 1) & (counts <= most)].tolist())
    holders = defaultdict(list)
    for index, hashes in enumerate(own):
        for value in rare.intersection(hashes.tolist()):
            holders[value].append(index)
    return {value: tuple(group) for value, group in holders.items()}


def _sharing[T](features: Iterable[Iterable[T]], most: int) -> dict[tuple[int, int], list[T]]:
    holders, shared = defaultdict(list), defaultdict(list)
    for index, own in enumerate(features):
        for feature in own:
            holders[feature].append(index)
    for feature, group in holders.items():
        for pair in combinations(group, 2) if len(group) <= most else ():
            shared[pair].append(feature)
    return shared


def _overlap(first: Work, second: Work) -> float:
    one, other = first.fingerprint.hashes, second.fingerprint.hashes
    return len(np.intersect1d(one, other)) / len(np.union1d(one, other))


def _pair(
    first: Work,
    second: Work,
    holders: dict[int, tuple[int, ...]],
    weight: float,
    checks: list[str],
    mistakes: list[str],
) -> Pair:
    shared = [
        value
        for value in np.intersect1d(first.fingerprint.hashes, second.fingerprint.hashes).tolist()
        if value in holders
    ]
    lines = [_lines(work.fingerprint, shared) for work in (first, second)]
    evidence = []
    if weight >= ENOUGH or mistakes:
        others = int(np.median([len(holders[value]) for value in shared])) - 2
        rarity = f"{others} more in the class {'has' if others == 1 else 'have'}" if others else "no one else has"
        evidence.append(
            f"They share {len(lines[0])} lines that {rarity}, and {_overlap(first, second):.0%} of their own code."
        )
    if mistakes:
        evidence.append(f"Both make the mistake {', '.join(mistakes)}.")
    if checks:
        evidence.append(
            f"Both fail {', '.join(checks)} with the same wrong numbers, in a way that is rare and no known mistake."
        )
    return Pair(first.name, second.name, weight + ENOUGH / 2 * len(checks), " ".join(evidence), *lines)


def _lines(fingerprint: Fingerprint, hashes: list[int]) -> frozenset[tuple[int, int]]:
    places = np.unique(fingerprint.places[np.isin(fingerprint.hashes, hashes)], axis=0).tolist()
    return frozenset((source, line) for source, first, last in places for line in range(first, last + 1))
