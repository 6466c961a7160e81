"""What happened when a check was run, as plain records."""

import copy
import pickle
from dataclasses import dataclass

from autograder.assignment.checks import Arguments, Check
from autograder.errors import Absent, Failure


@dataclass(frozen=True)
class Case:
    """One input of a check."""

    row: int  # of `parametrize`
    drawn: Arguments | bytes  # by Hypothesis or from `example`; a pickle if it can be one
    seed: int  # of the `rng` fixture
    can_shrink: bool = False
    is_live: bool = False  # Hypothesis is running, and what it drew may not be copied

    def arguments(self, check: Check) -> Arguments:
        """Return a new copy each time, since a check may change what it is given."""
        if isinstance(self.drawn, bytes):
            drawn = pickle.loads(self.drawn)
        else:
            drawn = self.drawn if self.is_live else copy.deepcopy(self.drawn)
        return {name: copy.deepcopy(value) for name, value in check.parameters[self.row].items()} | drawn


@dataclass(frozen=True)
class Counterexample:
    failure: Failure
    case: Case
    printed: str = ""
    is_smallest: bool = False


@dataclass(frozen=True, kw_only=True)
class Outcome:
    check: Check
    earned: float = 0.0  # the share of its points
    counterexample: Counterexample | None = None  # the first
    is_grader_error: bool = False
    cases: int = 0
    notes: tuple[str, ...] = ()
    image: bytes | None = None
    leaderboard_value: float | str | None = None
    called: frozenset[str] = frozenset()  # the student's functions that ran
    returned: frozenset[str] = frozenset()  # those of them that were seen to end
    answered: frozenset[str] = frozenset()  # the functions that the solution answered for
    questions: frozenset[int] = frozenset()  # for patched code: hashes of the different calls, and of their results
    results: frozenset[int] = frozenset()
    mixed_operations: frozenset[str] = frozenset()  # between an object of the student's and the check's own data
    used_old_worker: bool = False  # which had served another check
    stuck_in: str = ""  # the function in which a call first passed its limit
    unmet_prerequisite: str = ""  # the check that it needs, if it was not run

    @property
    def passed(self) -> bool:
        return self.counterexample is None and not self.is_grader_error

    @property
    def is_blank(self) -> bool:
        """Whether it failed because a function is blank or missing."""
        return self.counterexample is not None and isinstance(self.counterexample.failure, Absent)


Outcomes = dict[str, Outcome]  # by the check's name


def failures(outcomes: Outcomes) -> Outcomes:
    return {name: outcome for name, outcome in outcomes.items() if outcome.counterexample}
