"""The inputs that a check tries: the usual ones, which are everyone's, and fresh ones, which depend on the upload."""

import itertools
import pickle
import random
import warnings
from collections.abc import Callable
from typing import Any

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import HypothesisDeprecationWarning

from autograder.assignment.checks import Arguments, Check
from autograder.assignment.rubric import Rubric
from autograder.internals import draw_several, ignore_local_constants
from autograder.memory import Memory
from autograder.running.outcomes import Case
from autograder.sandbox.sessions import derived_seed

ignore_local_constants()
warnings.filterwarnings("ignore", "Using `(assume|reject)` outside", HypothesisDeprecationWarning)

FRESH_CASES = 8
SETTINGS = hypothesis.settings(
    hypothesis.settings.get_profile("default"),  # so that neither a profile nor CI's environment changes anything
    database=None,
    deadline=None,
    phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
    report_multiple_bugs=False,
    suppress_health_check=list(hypothesis.HealthCheck),
    verbosity=hypothesis.Verbosity.quiet,
)


def seed_of(check: Check, rubric: Rubric) -> int:
    return derived_seed(rubric.seed if check.hidden else rubric.public_seed, check.id)


def explore(check: Check, seed: int, test: Callable[[Arguments], None]) -> None:
    """Has Hypothesis call `test`, and shrink the input if that raises an Exception."""

    def call(**arguments: Any) -> None:
        test(arguments)

    limited = hypothesis.settings(SETTINGS, max_examples=check.cases)
    hypothesis.seed(seed)(limited(hypothesis.given(**check.strategies)(call)))()


class Inputs:
    """Generates each check's usual inputs once."""

    def __init__(self, rubric: Rubric, memory: Memory) -> None:
        self._rubric = rubric
        self._generated = memory.shelf("inputs", list[bytes] | None)  # pickles, by the check
        self._fresh: dict[str, tuple[str, list[Case]]] = {}  # for the last upload, with its digest
        self._usual: dict[str, list[Case]] = {}

    def usual(self, check: Check) -> list[Case] | None:
        """Return None if they exist only while Hypothesis runs, as with `st.data()`."""
        seed = seed_of(check, self._rubric)
        if check.id not in self._usual:
            if (pickles := self._generated.get(check.id, lambda: _pickled_inputs(check, seed))) is None:
                return None
            pairs = enumerate(itertools.product(range(len(check.parameters)), pickles))
            self._usual[check.id] = [
                Case(row, drawn, derived_seed(seed, index), can_shrink=bool(check.strategies))
                for index, (row, drawn) in pairs
            ]
        return self._usual[check.id]

    def examples(self, check: Check) -> list[Case]:
        seed = seed_of(check, self._rubric)
        return [Case(row, example, seed) for row in range(len(check.parameters)) for example in check.examples]

    def fresh(self, check: Check, digest: str) -> list[Case]:
        """They depend on the secret seed and on the upload's code, so no table in that code can hold them."""
        if (last := self._fresh.get(check.id)) is None or last[0] != digest:
            last = self._fresh[check.id] = digest, self._drawn_for(check, digest)
        return last[1]

    def _drawn_for(self, check: Check, digest: str) -> list[Case]:
        seed, rows = derived_seed(self._rubric.seed, digest, check.id), range(len(check.parameters))
        if not check.strategies:
            return [Case(row, {}, seed) for row in rows if "rng" in check.fixtures]
        if self.usual(check) is None:
            return []
        chance = random.Random(seed)
        draws = draw_several(check.strategies, chance, FRESH_CASES)
        return [Case(chance.choice(rows), pickle.dumps(drawn), chance.getrandbits(31)) for drawn in draws]


def _pickled_inputs(check: Check, seed: int) -> list[bytes] | None:
    drawn: list[Arguments] = [] if check.strategies else [{}]
    if check.strategies:
        explore(check, seed, drawn.append)
    if any(isinstance(value, st.DataObject | random.Random) for value in drawn[0].values()):
        return None
    try:
        return list(map(pickle.dumps, drawn))
    except pickle.PicklingError, TypeError, AttributeError:
        return None
