"""Running one check: a pytest-style test function, usually under Hypothesis, with its fixtures."""

import inspect
import textwrap
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any

import hypothesis
import msgspec
import numpy as np
from hypothesis import strategies as st
from hypothesis.internal.conjecture import engine, providers

from autograder.checks.toolkit import Report, cases
from autograder.errors import Absent, CannotGrade, Failure, Halted, HostTrouble
from autograder.judge.checks import Check
from autograder.judge.remote import Remote
from autograder.judge.sessions import ReferenceSession, Session, Setting, Workers, derived_seed
from autograder.results import CheckResult, printable
from autograder.rubric import Rubric

# Hypothesis mixes in constants from whatever local modules are imported, which differ between a kit and Gradescope.
vars(providers)["_get_local_constants"] = lambda: providers._local_constants
# It would also spend two inputs in three on copying one draw over another, which finds nothing in these checks.
engine.ConjectureRunner.generate_mutations_from = lambda self, data: None  # type: ignore[method-assign]

FRESH_CASES = 8
SHRINK_CALLS = 120  # a count, not a time, so that the same file always gets the same report
FAULT = "The grader itself went wrong in this check. That is not your fault: please tell the course staff."


class _Stop(BaseException):
    """Passes through Hypothesis, which would shrink an Exception."""


@dataclass
class Outcome:
    result: CheckResult
    failure: Failure | None = None
    failing_input: dict[str, Any] = field(default_factory=dict)
    answered: set[str] = field(default_factory=set)


class _Search:
    """Watches a test's calls, and keeps the last failure, which is the smallest."""

    def __init__(self, student: Session, fixtures: dict[str, Any]) -> None:
        self.shrinks = 0
        self.tried: list[dict[str, Any]] = []  # up to the first failure
        self.failure: Failure | None = None
        self.input: dict[str, Any] = {}
        self.printed = ""
        self._student, self._fixtures = student, fixtures

    def run(self, test: Any, seed: int, inputs: list[dict[str, Any]]) -> None:
        """Runs the inputs given, or else generates them."""
        inner = inner_test(test)
        try:
            if inputs or inner is test:
                for arguments in inputs or [{}]:
                    self._attempt(inner, arguments)
                return
            test.hypothesis.inner_test = wraps(inner)(lambda **arguments: self._attempt(inner, arguments))
            hypothesis.seed(seed)(test)(**self._fixtures)
            # Hypothesis doesn't shrink an explicit example, so these come last.
            for example in getattr(test, "hypothesis_explicit_examples", ()):
                self._attempt(inner, example.kwargs)
        except (_Stop, Failure, hypothesis.errors.Flaky) as stop:  # random student code may fail once and then pass
            if isinstance(stop.__cause__, HostTrouble):
                raise stop.__cause__ from None
            if self.failure is None:
                raise
        finally:
            if inner is not test:
                test.hypothesis.inner_test = inner

    def _attempt(self, inner: Callable[..., None], arguments: dict[str, Any]) -> None:
        arguments = {name: value for name, value in arguments.items() if name not in self._fixtures}
        if self.failure is None:
            self.tried.append(arguments)
        elif self.shrinks == SHRINK_CALLS:
            raise _Stop
        else:
            self.shrinks += 1
        if self._student.connection:
            self._student.connection.printed = ""
        try:
            with np.errstate(all="ignore"):  # students' numbers may be anything
                inner(**self._fixtures, **arguments)
        except HostTrouble as trouble:
            raise _Stop from trouble
        except Failure as failure:
            self.failure, self.input = failure, arguments
            self.printed = self._student.connection.printed if self._student.connection else ""
            if isinstance(failure, Halted | Absent):
                raise _Stop from None
        else:
            return
        raise Failure("") from None  # from one place, so that Hypothesis sees one bug


def inner_test(test: Any) -> Any:
    return test.hypothesis.inner_test if hypothesis.is_hypothesis_test(test) else test


def fixtures_for(check: Check, available: dict[str, Any]) -> dict[str, Any]:
    return {name: available[name] for name in inspect.signature(check.test).parameters if name in available}


def seed_of(check: Check, rubric: Rubric) -> int:
    return derived_seed(rubric.seed if check.hidden else rubric.public_seed, check.id)


def run_check(check: Check, setting: Setting, rubric: Rubric, progress: Callable[[str], None]) -> Outcome:
    outcome = _run_usual(check, setting, rubric, progress)
    if outcome.failure or outcome.result.status == "fault" or check.hidden or check.is_long or not setting.reference:
        return outcome
    # Inputs that depend on the file and the secret seed, so that no table in the file can hold them.
    seed = derived_seed(rubric.seed, setting.program.digest, check.id)
    inputs = generate(check.test, seed, FRESH_CASES) if hypothesis.is_hypothesis_test(check.test) else [{}]
    fresh = _run(check, setting, rubric, progress, inputs, seed)
    return outcome if fresh.result.status == "passed" else fresh


def generate(test: Any, seed: int, count: int) -> list[dict[str, Any]]:
    inputs: list[dict[str, Any]] = []
    hypothesis.seed(seed)(
        cases(count)(
            hypothesis.given(st.fixed_dictionaries(test.hypothesis._given_kwargs))(lambda one: inputs.append(one))
        )
    )()
    return inputs


def _run_usual(check: Check, setting: Setting, rubric: Rubric, progress: Callable[[str], None]) -> Outcome:
    """A check's inputs are the same for everyone until one fails, so a class needs them generated only once."""
    if check.known_inputs and hypothesis.is_hypothesis_test(check.test):
        outcome = _run(check, setting, rubric, progress, check.known_inputs)
        if outcome.failure is None or isinstance(outcome.failure, Halted | Absent):  # nothing to shrink
            return outcome
    return _run(check, setting, rubric, progress, [])


def _run(
    check: Check,
    setting: Setting,
    rubric: Rubric,
    progress: Callable[[str], None],
    inputs: list[dict[str, Any]],
    fresh_seed: int | None = None,
) -> Outcome:
    seed = seed_of(check, rubric) if fresh_seed is None else fresh_seed
    call_seconds = setting.limits.call_seconds * getattr(check.test, "patience", 1)
    setting = replace(setting, seed=seed, limits=msgspec.structs.replace(setting.limits, call_seconds=call_seconds))
    report, workers = Report(progress), Workers(setting)
    with ExitStack() as sessions:
        student = sessions.enter_context(Session(setting, beside_workers=check.is_long))
        available = {"student": Remote(student), "workers": workers, "rubric": rubric, "report": report}
        available["rng"] = np.random.default_rng(seed)
        if check.hidden:
            available["reference"] = Remote(sessions.enter_context(ReferenceSession(setting.for_reference())))
        search = _Search(student, fixtures_for(check, available))
        try:
            search.run(check.test, seed, inputs)
        except (CannotGrade, HostTrouble):
            raise
        except Exception:
            traceback.print_exc()  # for staff; on Gradescope students don't see it
            return Outcome(check.result("fault", FAULT))

    details: dict[str, Any] = {"notes": [printable(note) for note in report.notes], "image": report.image}
    details["cases"] = len(search.tried)
    if (value := vars(check.test).pop("__leaderboard_value__", None)) is not None:
        details["leaderboard"] = check.test.__leaderboard_column__, value, check.test.__leaderboard_sort_order__
    if search.failure is None:
        if fresh_seed is None:
            check.known_inputs[:] = search.tried
        return Outcome(check.result("passed", **details), answered=student.answered)
    message = _message(search.failure, search.input, workers.printed or search.printed, rubric.limits.output_chars)
    result = check.result("failed", message, search.failure.credit, **details)
    return Outcome(result, search.failure, search.input, student.answered)


def _shown(name: str, value: object) -> str:
    """A case with a __str__ of its own describes itself."""
    kind: Any = type(value)
    return f"{name} = {value!r}" if kind.__str__ is object.__str__ else str(value)


def _message(failure: Failure, failing_input: dict[str, Any], printed: str, printed_limit: int) -> str:
    sections = [printable(str(failure), 4_000)]
    if failing_input and not isinstance(failure, Absent):
        shown = [_shown(name, value) for name, value in failing_input.items()]
        heading = "Input" if isinstance(failure, Halted) else "Smallest failing input"
        sections.append(f"{heading}:\n" + textwrap.indent(printable("\n".join(shown), 4_000), "  "))
    if printed.strip():
        sections.append("Your code printed:\n" + textwrap.indent(printable(printed.rstrip(), printed_limit), "  "))
    return "\n".join(sections)
