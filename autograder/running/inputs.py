"""The inputs that a check tries: the usual ones, which are everyone's, and fresh ones, which depend on the upload."""

import pickle
import random
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import HypothesisDeprecationWarning

from autograder.assignment.checks import Arguments, Check
from autograder.assignment.rubric import Rubric
from autograder.internals import draw_once, ignore_local_constants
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


@dataclass(frozen=True)
class Case:
    arguments: Arguments
    seed: int  # of the `rng` fixture
    can_shrink: bool = False


def seed_of(check: Check, rubric: Rubric) -> int:
    return derived_seed(rubric.seed if check.hidden else rubric.public_seed, check.id)


def explore(check: Check, seed: int, test: Callable[[Arguments], None]) -> None:
    """Has Hypothesis call `test`, and shrink the input if that raises an Exception."""

    def call(**arguments: Any) -> None:
        test(arguments)

    limited = hypothesis.settings(SETTINGS, max_examples=check.cases)
    hypothesis.seed(seed)(limited(hypothesis.given(**check.strategies)(call)))()


class Inputs:
    """Generates each check's usual inputs once, and hands out copies, since a check may change what it is given."""

    def __init__(self, rubric: Rubric) -> None:
        self._rubric = rubric
        self.generated: dict[str, bytes | None] = {}  # pickles, by the check

    def usual(self, check: Check) -> list[Case] | None:
        """None if they exist only while Hypothesis runs, as with `st.data()`."""
        seed = seed_of(check, self._rubric)
        if check.id not in self.generated:
            self.generated[check.id] = _pickled_inputs(check, seed)
        if (data := self.generated[check.id]) is None:
            return None
        rows = [row | drawn for row in check.parameters for drawn in pickle.loads(data)]
        return [Case(row, derived_seed(seed, index), bool(check.strategies)) for index, row in enumerate(rows)]

    def examples(self, check: Check) -> list[Case]:
        seed = seed_of(check, self._rubric)
        return [Case(row | example, seed) for row in check.parameters for example in check.examples]

    def fresh(self, check: Check, digest: str) -> list[Case]:
        """They depend on the secret seed and on the upload's code, so no table in that code can hold them."""
        seed = derived_seed(self._rubric.seed, digest, check.id)
        if not check.strategies:
            return [Case(row, seed) for row in check.parameters if "rng" in check.fixtures]
        if self.generated.get(check.id) is None:
            return []
        chance = random.Random(seed)
        drawn = [draw_once(check.strategies, chance) for _ in range(FRESH_CASES)]
        return [Case(chance.choice(check.parameters) | each, chance.getrandbits(31)) for each in drawn if each]


def _pickled_inputs(check: Check, seed: int) -> bytes | None:
    if not check.strategies:
        return pickle.dumps([{}])
    drawn: list[Arguments] = []
    explore(check, seed, drawn.append)
    if any(isinstance(value, st.DataObject | random.Random) for value in drawn[0].values()):
        return None
    try:
        return pickle.dumps(drawn)
    except (pickle.PicklingError, TypeError, AttributeError):
        return None
