"""A failure as a student reads it: on its smallest input, with its symptom and what the code printed."""

import contextlib
import textwrap
from typing import Any, NamedTuple

from hypothesis.errors import HypothesisException

from autograder.errors import Failure, Halted
from autograder.feedback.symptoms import signature, symptom
from autograder.results import printable
from autograder.running.outcomes import Case, Counterexample, Outcome
from autograder.running.runner import Runner
from autograder.running.trial import Trial
from autograder.sandbox.remembering import BrokenReference
from autograder.sandbox.sessions import RunConfig
from autograder.showing import show

SYMPTOM_CASES = 12
PLAIN_LIBRARIES = ("builtins", "numpy", "fractions", "decimal")


class Example(NamedTuple):
    text: str
    case: Case
    has_input: bool
    signature: str


def example_of(outcome: Outcome, runner: Runner, config: RunConfig, *, shrinking: bool) -> Example:
    check, found = outcome.check, outcome.counterexample
    assert found
    remarks, comparisons = [], []
    if shrinking and not check.is_long and not isinstance(found.failure, Halted):
        with runner.trial(check, config) as trial, contextlib.suppress(BrokenReference, HypothesisException):
            found = runner.smallest(trial, found)
            cases = [*runner.inputs.examples(check), *(runner.inputs.usual(check) or [])[::-1]][:SYMPTOM_CASES]
            comparisons = _comparisons(trial, cases) if found.failure.compared else []
            remarks = [symptom(comparisons), _detail(trial, found)]
    sections = [printable("\n".join(filter(None, [found.failure.message, found.failure.context, *remarks])), 5_000)]
    if arguments := found.case.arguments(check):
        shown = "\n".join(_shown(name, value) for name, value in arguments.items())
        heading = "Smallest failing input" if found.is_smallest else "Input"
        sections.append(f"{heading}:\n" + textwrap.indent(printable(shown, 4_000), "  "))
    if found.printed.strip():
        printed = printable(found.printed.rstrip(), config.limits.output_chars)
        sections.append("Your code printed:\n" + textwrap.indent(printed, "  "))
    return Example("\n".join(sections), found.case, bool(arguments), signature(comparisons))


def _comparisons(trial: Trial, cases: list[Case]) -> list[tuple[Any, Any]]:
    """Return none unless every failure is one of numbers."""
    comparisons = []
    for case in cases:
        if failure := trial.attempt(case):
            if failure.compared is None:
                return []
            comparisons.append(failure.compared)
    return comparisons


def _detail(trial: Trial, found: Counterexample) -> str:
    """The input is tried again, since what the check keeps for this belongs to one worker."""
    failure = trial.attempt(found.case) if found.failure.detail else None
    try:
        return failure.detail() if failure and failure.detail and not isinstance(failure, Halted) else ""
    except Failure, TypeError, ValueError, LookupError:
        return ""


def _shown(name: str, value: object) -> str:
    """An author's own class with a __str__ describes itself."""
    kind = type(value)
    if "__str__" in vars(kind) and kind.__module__.partition(".")[0] not in PLAIN_LIBRARIES:
        return str(value)
    return f"{name} = {text if len(text := repr(value)) < 300 else show(value)}"
