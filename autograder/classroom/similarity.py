"""Groups of submissions that share what is rare. It is evidence for staff to read, and never a verdict.

Right answers to short questions look alike, so a false accusation is the greater harm. What many in the class share
counts for nothing, nor does what staff's own solutions show to be ordinary. The rest counts by how few have it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from autograder.assignment.catalogue import variant_paths
from autograder.assignment.definition import LoadedAssignment
from autograder.classroom.fingerprints import Fingerprint, Fingerprinter
from autograder.reports.records import Group
from autograder.results import Grade
from autograder.submission.intake import reference_upload
from autograder.submission.upload import Source

ENOUGH = 70  # windows that only the two have; about six lines of code
ENOUGH_WITH_FAILURE = 4  # one altered line, if the two also fail alike
ENOUGH_LINES = 20  # if they are the same down to their names, however many have them
HALF, WHOLE = 0.5, 0.8  # of the shorter file's windows
ALIKE = 0.97  # of both files'
MOST_FAILING_ALIKE = 3
SMALLEST_CLASS = 50  # a smaller one says too little about what is rare, and is weighed as one of this size
Indices = tuple[int, int]


@dataclass(frozen=True)
class Work:
    name: str
    senders: frozenset[object]  # as the roster knows them
    fingerprint: Fingerprint
    failures: frozenset[tuple[str, str]] = frozenset()  # checks, and how exactly they went wrong
    mistakes: frozenset[str] = frozenset()

    @classmethod
    def of(cls, name: str, senders: frozenset[object], grade: Grade, fingerprint: Fingerprint) -> Work:
        failures = frozenset((check.id, check.signature) for check in grade.checks if check.signature)
        mistakes = frozenset(check.hint.mistake for check in grade.checks if check.hint)
        return cls(name, senders, fingerprint, failures, mistakes)


class Ordinary(NamedTuple):
    """Windows that staff wrote without seeing the class."""

    usual: frozenset[int]  # in the solution, or in two variants
    possible: frozenset[int]  # in one variant, so they count only where a whole file is alike

    @classmethod
    def of(cls, assignment: LoadedAssignment, fingerprinter: Fingerprinter) -> Ordinary:
        variants = [fingerprinter.of([Source(path.name, path.read_bytes())]) for path in variant_paths(assignment)]
        counts = Counter(value for variant in variants for value in set(variant.hashes.tolist()))
        solution = fingerprinter.of(reference_upload(assignment).sources).hashes.tolist()
        return cls(frozenset([*solution, *(value for value, count in counts.items() if count > 1)]), frozenset(counts))


def similar_groups(works: list[Work], ordinary: Ordinary) -> list[Group]:
    """The strongest first. Files that are linked through others are one group."""
    links = sorted([*_identical(works), *_rare_pairs(works, ordinary)], key=lambda link: (-link.strength, link.names))
    members: dict[str, list[Group]] = {}  # by the name: the links of its group, which all its members share
    for link in links:
        joined = [
            member
            for own in {id(members[name]): members[name] for name in link.names if name in members}.values()
            for member in own
        ]
        joined = sorted([*joined, link], key=lambda member: -member.strength)
        members |= {name: joined for member in joined for name in member.names}
    groups = [_merged(own) for own in {id(own): own for own in members.values()}.values()]
    return sorted(groups, key=lambda group: (-group.strength, group.names))


def _merged(links: list[Group]) -> Group:
    lines: dict[str, frozenset[tuple[int, int]]] = {}
    for link in links:
        lines |= {name: lines.get(name, frozenset()) | own for name, own in link.lines.items()}
    further = " Each of the others matches one of this group too." if len(lines) > len(links[0].lines) else ""
    return Group(lines, links[0].strength, links[0].evidence + further)


def _identical(works: list[Work]) -> Iterator[Group]:
    long_enough = [work for work in works if len(work.fingerprint.lines) >= ENOUGH_LINES]
    for indices in _holders([work.fingerprint.verbatim] for work in long_enough).values():
        same = [long_enough[index] for index in indices]
        if any(same[0].senders.isdisjoint(other.senders) for other in same[1:]):
            count, who = len(same[0].fingerprint.lines), "Both" if len(same) == 2 else f"All {len(same)}"
            evidence = f"{who} wrote the same {count} lines, down to the names of their variables."
            yield Group({work.name: work.fingerprint.lines for work in same}, 1e6 + count, evidence)


def _rare_pairs(works: list[Work], ordinary: Ordinary) -> Iterator[Group]:
    holders = _holders_of_rare_windows(works, ordinary.usual)
    weights = _weights(holders.values(), len(works))
    unseen = holders.keys() - ordinary.possible
    unheard_of = _weights((holders[value] for value in unseen), len(works))
    failing_alike = defaultdict(list)
    for (check, _), group in _holders(work.failures for work in works).items():
        for pair in combinations(group, 2) if len(group) <= MOST_FAILING_ALIKE else ():
            failing_alike[pair].append(check)
    for pair in sorted(weights.keys() | failing_alike.keys()):
        first, second, weight = works[pair[0]], works[pair[1]], weights.get(pair, 0.0)
        if not first.senders.isdisjoint(second.senders) or (weight < ENOUGH_WITH_FAILURE and pair not in failing_alike):
            continue
        of_shorter, of_both = (
            _overlap(first, second) if weight >= ENOUGH or first.mistakes & second.mistakes else (0, 0)
        )
        # Many make a known mistake by themselves, so it counts only in files that are otherwise the same too.
        mistakes = sorted(first.mistakes & second.mistakes) if of_both >= ALIKE else []
        # Independent answers share a textbook line here and there, and those must not add up.
        is_part_copied = unheard_of.get(pair, 0) >= ENOUGH and (
            of_shorter >= HALF or _most_in_one_function(first, second, unseen) >= ENOUGH
        )
        is_alike = is_part_copied or (weight >= ENOUGH and of_shorter >= WHOLE) or bool(mistakes)
        if is_alike or pair in failing_alike:
            checks = sorted(failing_alike.get(pair, ()))
            yield _link(first, second, holders if is_alike else {}, weight + ENOUGH / 2 * len(checks), checks, mistakes)


def _holders[T: Hashable](features: Iterable[Iterable[T]]) -> dict[T, list[int]]:
    holders = defaultdict(list)
    for index, own in enumerate(features):
        for feature in own:
            holders[feature].append(index)
    return holders


def _holders_of_rare_windows(works: list[Work], usual: frozenset[int]) -> dict[int, list[int]]:
    """The cap on how many may share one also keeps the time linear."""
    most = min(max(5, len(works) // 25), 20, max(3, len(works) // 2))
    own = [np.unique(work.fingerprint.hashes) for work in works]
    values, counts = np.unique(np.concatenate([np.zeros(0, np.int64), *own]), return_counts=True)
    rare = set(values[(counts > 1) & (counts <= most)].tolist()) - usual
    return _holders(rare.intersection(hashes.tolist()) for hashes in own)


def _weights(groups: Iterable[list[int]], class_size: int) -> dict[Indices, float]:
    size, weights = max(class_size, SMALLEST_CLASS), defaultdict[Indices, float](float)
    for group, count in Counter(map(tuple, groups)).items():
        for pair in combinations(group, 2):
            weights[pair] += count * math.log(size / len(group)) / math.log(size / 2)
    return weights


def _overlap(first: Work, second: Work) -> tuple[float, float]:
    """Return the share of the shorter one's windows that the other has, and the share of all theirs that both have."""
    one, other = set(first.fingerprint.hashes.tolist()), set(second.fingerprint.hashes.tolist())
    return len(one & other) / max(min(len(one), len(other)), 1), len(one & other) / max(len(one | other), 1)


def _most_in_one_function(first: Work, second: Work, rare: set[int]) -> int:
    """Count the rare windows that they share, in the function of the first that has most of them."""
    shared, own = rare.intersection(second.fingerprint.hashes.tolist()), first.fingerprint
    windows = zip(own.hashes.tolist(), own.places.tolist(), strict=True)
    found = {(value, (source, function)) for value, (source, _, _, function) in windows if value in shared}
    return max(Counter(function for _, function in found).values(), default=0)


def _link(
    first: Work, second: Work, rare: dict[int, list[int]], strength: float, checks: list[str], mistakes: list[str]
) -> Group:
    shared = np.intersect1d(first.fingerprint.hashes, second.fingerprint.hashes).tolist()
    unusual, evidence = [value for value in shared if value in rare], []
    lines = {work.name: _lines(work.fingerprint, unusual) for work in (first, second)}
    if unusual:
        others = int(np.median([len(rare[value]) for value in unusual])) - 2
        rarity = f"{others} more in the class {'has' if others == 1 else 'have'}" if others else "no one else has"
        matching, marked = len(_lines(first.fingerprint, shared)), len(lines[first.name])
        evidence.append(
            f"Of the {len(first.fingerprint.lines)} lines that {first.name} wrote, {matching} match {second.name} "
            f"apart from names and layout. Among those, {marked} {'has' if marked == 1 else 'have'} code that {rarity}."
        )
    if mistakes:
        evidence.append(f"Both make the mistake {', '.join(mistakes)}.")
    if checks:
        evidence.append(
            f"Both fail {', '.join(checks)} with the same wrong numbers, in a way that is rare and no known mistake."
        )
    return Group(lines, strength, " ".join(evidence))


def _lines(fingerprint: Fingerprint, hashes: list[int]) -> frozenset[tuple[int, int]]:
    places = np.unique(fingerprint.places[np.isin(fingerprint.hashes, hashes)], axis=0).tolist()
    return fingerprint.lines & {(source, line) for source, first, last, _ in places for line in range(first, last + 1)}
