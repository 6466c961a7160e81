"""Looking into each failure: its smallest input, and its likely cause."""

import textwrap
from dataclasses import dataclass, replace

from autograder.assignment.checks import stand_ins
from autograder.authoring.expectations import show
from autograder.errors import Absent
from autograder.grading.diagnosis import Diagnosis
from autograder.grading.inputs import Case
from autograder.grading.runner import Miss, Outcome
from autograder.grading.schedule import Outcomes, Schedule, failed_parts
from autograder.results import Hint, printable
from autograder.sandbox.sessions import Conditions


@dataclass(frozen=True)
class Explanation:
    message: str = ""
    notes: tuple[str, ...] = ()
    hint: Hint | None = None
    case: Case | None = None  # the input that the message is about


def explain(
    schedule: Schedule, diagnosis: Diagnosis | None, outcomes: Outcomes, conditions: Conditions
) -> dict[str, Explanation]:
    parts, found = schedule.assignment.parts, {}
    for name, outcome in outcomes.items():
        notes = []
        if outcome.answered:
            notes.append(
                f"Graded with a right {' and '.join(outcome.answered)} in place of yours, so one bug costs once."
            )
        if not outcome.miss or isinstance(outcome.miss.failure, Absent):
            found[name] = Explanation(outcome.miss.failure.message if outcome.miss else "", tuple(notes))
            continue
        part = outcome.check.part
        earlier = [base for base in list(parts)[: list(parts).index(part)] if base in parts[part].builds_on]
        bases = [base for base in earlier if base in failed_parts(outcomes)]
        if bases and not outcome.stand_ins:
            notes.append(f"This builds on part {bases[0]}, which failed too. Fix that first.")
        schedule.progress(f"looking for the cause of {name}")
        as_run = _as_run(schedule, outcome, conditions)
        miss = schedule.runner.smallest(outcome.check, as_run, outcome.miss)
        hint = diagnosis.hint(outcome.check, as_run) if diagnosis else None
        found[name] = Explanation(_message(miss, conditions.limits.output_chars), tuple(notes), hint, miss.case)
    return found


def _as_run(schedule: Schedule, outcome: Outcome, conditions: Conditions) -> Conditions:
    return replace(conditions, stand_ins={name: stand_ins(schedule.assignment)[name] for name in outcome.stand_ins})


def _message(miss: Miss, printed_limit: int) -> str:
    sections = [printable(miss.failure.message, 4_000)]
    if miss.case.arguments:
        shown = "\n".join(_shown(name, value) for name, value in miss.case.arguments.items())
        heading = "Smallest failing input" if miss.is_smallest else "Input"
        sections.append(f"{heading}:\n" + textwrap.indent(printable(shown, 4_000), "  "))
    if miss.printed.strip():
        sections.append("Your code printed:\n" + textwrap.indent(printable(miss.printed.rstrip(), printed_limit), "  "))
    return "\n".join(sections)


def _shown(name: str, value: object) -> str:
    """An author's own class with a __str__ describes itself."""
    kind = type(value)
    if "__str__" in vars(kind) and kind.__module__.partition(".")[0] not in (
        "builtins",
        "numpy",
        "fractions",
        "decimal",
    ):
        return str(value)
    return f"{name} = {text if len(text := repr(value)) < 300 else show(value)}"
