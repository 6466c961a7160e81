"""Putting each failure into words: its smallest input, its symptom, and its line. One cause is spelled out once."""

import contextlib
import textwrap
from dataclasses import dataclass, replace
from typing import Any

from hypothesis.errors import HypothesisException

from autograder.assignment.catalogue import Mistake
from autograder.authoring.expectations import show
from autograder.errors import Absent, Failure, Halted
from autograder.feedback.symptoms import signature, symptom
from autograder.repair.findings import Finding, Findings, Inquiry
from autograder.repair.mismatches import edition_note
from autograder.results import Place, printable
from autograder.running.inputs import Case
from autograder.running.runner import Miss, Outcome
from autograder.running.schedule import Outcomes, failed_parts
from autograder.running.trial import Trial
from autograder.sandbox.program import Program
from autograder.sandbox.sessions import BrokenReference, RunConfig

MOST_PLACES = 4  # a longer list would tell the student nothing
SYMPTOM_CASES = 12
OTHER_EDITION = "Your file lacks this under the name that this homework uses. The note at the top says why."


@dataclass(frozen=True)
class Explanation:
    message: str = ""
    notes: tuple[str, ...] = ()
    mistake: Mistake | None = None
    places: tuple[Place, ...] = ()
    same_as: str = ""
    signature: str = ""
    causes: tuple[object, ...] = ()  # what identifies its cause, the surest first
    case: Case | None = None  # the input that the message is about


def explain(
    inquiry: Inquiry, findings: Findings, selected: Outcomes, earlier: dict[str, Explanation]
) -> dict[str, Explanation]:
    found: dict[str, Explanation] = {}
    first_with = {cause: name for name, each in reversed(earlier.items()) for cause in each.causes if not each.same_as}
    for name, outcome in selected.items():
        finding = findings.get(outcome.check.part)
        miss = finding.failed[name].miss if finding and name in finding.failed else outcome.miss
        if miss is None:
            found[name] = Explanation(notes=_notes(inquiry, outcome, finding))
            continue
        brief, known = _in_brief(inquiry, outcome, miss, finding), earlier | found
        first = first_with.get(brief.causes[0])
        if finding and name in finding.shared:
            first = next((each for each in first_with.values() if each.split("-")[0] == finding.shared_with), first)
        if outcome.barred_by in found:
            # What barred it may have passed since, with a failed part under it answered for.
            under = inquiry.schedule.parts_under(outcome.check)
            suspects = [outcome.barred_by, *(other for other in found if selected[other].check.part in under)]
            first = next((found[other].same_as or other for other in suspects if found[other].causes), first)
        if first and not _adds_a_hint(brief, known[first]):
            found[name] = replace(brief, same_as=first)
            continue
        first_with = dict.fromkeys(brief.causes, name) | first_with
        if isinstance(miss.failure, Absent) or (finding and finding.mismatch):
            found[name] = brief
        else:
            as_run = finding.config if finding and name in finding.failed else inquiry.config
            full = _in_full(inquiry, brief, outcome, miss, as_run)
            if twin := next((other for other, each in known.items() if _says_the_same(full, each)), None):
                full = replace(brief, same_as=twin)
                first_with |= {cause: twin for cause, first in first_with.items() if first == name}
            found[name] = full
    return found


def _says_the_same(later: Explanation, first: Explanation) -> bool:
    """Of the same input, in the same words."""
    is_alike = (later.message, later.places) == (first.message, first.places) and not _adds_a_hint(later, first)
    return is_alike and first.case is not None and bool(first.case.arguments)


def _adds_a_hint(later: Explanation, first: Explanation) -> bool:
    return later.mistake not in (None, first.mistake)


def _in_brief(inquiry: Inquiry, outcome: Outcome, miss: Miss, finding: Finding | None) -> Explanation:
    check, program, failure = outcome.check, inquiry.config.program, miss.failure
    is_whole, solution = isinstance(failure, Absent) or failure.line, program.sources[0].name
    brief = Explanation(
        failure.message if is_whole else failure.message.partition("\n")[0], _notes(inquiry, outcome, finding)
    )
    mismatch = finding.mismatch if finding and check.id in finding.failed else None
    if (mismatch or isinstance(failure, Absent)) and edition_note(inquiry.schedule.assignment, program):
        return replace(brief, message=OTHER_EDITION, causes=(OTHER_EDITION,))
    if mismatch:
        return replace(
            brief, message=mismatch.message, places=(_place(program, solution, mismatch.line),), causes=(mismatch,)
        )
    mistake = finding.mistakes.get(check.id) if finding else None
    if check.is_long and not isinstance(failure, Absent) and not _failed_bases(inquiry, outcome):
        mistake = inquiry.diagnosis.causes([check], inquiry.config).get(check.id)
    mends = [mend.edits for mend in finding.mends if check.id in mend.checks] if finding else []
    lines = sorted((edit.file, edit.line) for edit in mends[0]) if len(mends) == 1 else []
    if not mends and failure.line:
        lines = [(solution, failure.line)]
    places = tuple(_place(program, *line) for line in lines) if len(lines) <= MOST_PLACES else ()
    causes = (*mends, mistake, failure.origin, brief.message if isinstance(failure, Absent) else check.id)
    return replace(brief, mistake=mistake, places=places, causes=tuple(filter(None, causes)))


def _in_full(inquiry: Inquiry, brief: Explanation, outcome: Outcome, miss: Miss, config: RunConfig) -> Explanation:
    check, runner, remarks = outcome.check, inquiry.schedule.runner, []
    is_news = not (check.hidden and check.part in inquiry.earlier)
    if is_news and not check.is_long and not isinstance(miss.failure, Halted):
        inquiry.schedule.progress(f"looking for the smallest input of {check.id}")
        with runner.trial(check, config) as trial, contextlib.suppress(BrokenReference, HypothesisException):
            miss = runner.smallest(trial, miss)
            cases = [*runner.inputs.examples(check), *(runner.inputs.usual(check) or [])[::-1]][:SYMPTOM_CASES]
            comparisons = _comparisons(trial, cases) if miss.failure.compared else []
            remarks = [symptom(comparisons), _detail(trial, miss)]
            brief = replace(brief, signature="" if brief.mistake else signature(comparisons))
    sections = [printable("\n".join(filter(None, [miss.failure.message, *remarks])), 5_000)]
    if miss.case.arguments:
        shown = "\n".join(_shown(name, value) for name, value in miss.case.arguments.items())
        heading = "Smallest failing input" if miss.is_smallest else "Input"
        sections.append(f"{heading}:\n" + textwrap.indent(printable(shown, 4_000), "  "))
    if miss.printed.strip():
        printed = printable(miss.printed.rstrip(), config.limits.output_chars)
        sections.append("Your code printed:\n" + textwrap.indent(printed, "  "))
    return replace(brief, message="\n".join(sections), case=miss.case)


def _comparisons(trial: Trial, cases: list[Case]) -> list[tuple[Any, Any]]:
    """None unless every failure is one of numbers."""
    comparisons = []
    for case in cases:
        if failure := trial.attempt(case):
            if failure.compared is None:
                return []
            comparisons.append(failure.compared)
    return comparisons


def _detail(trial: Trial, miss: Miss) -> str:
    """The input is tried again, since what the check keeps for this belongs to one worker."""
    failure = trial.attempt(miss.case) if miss.failure.detail else None
    try:
        return failure.detail() if failure and failure.detail and not isinstance(failure, Halted) else ""
    except (Failure, TypeError, ValueError, LookupError):
        return ""


def _failed_bases(inquiry: Inquiry, outcome: Outcome) -> list[str]:
    parts = list(inquiry.schedule.assignment.parts)
    earlier, under = parts[: parts.index(outcome.check.part)], inquiry.schedule.parts_under(outcome.check)
    return [part for part in earlier if part in under and part in failed_parts(inquiry.outcomes)]


def _notes(inquiry: Inquiry, outcome: Outcome, finding: Finding | None) -> tuple[str, ...]:
    if outcome.answered:
        return (f"Graded with a right {' and '.join(outcome.answered)} in place of yours, so one bug costs once.",)
    is_looked_into = outcome.stand_ins or (finding and finding.shared_with)
    if outcome.miss and not isinstance(outcome.miss.failure, Absent) and not is_looked_into:
        for base in _failed_bases(inquiry, outcome):
            if inquiry.rests_on(outcome, base):
                return (f"This builds on part {base}, which failed too. Fix that first.",)
    return ()


def _place(program: Program, file: str, line: int) -> Place:
    source = program.source(file)
    label = source.place(line) if source is program.sources[0] else f"{source.place(line)} of {source.name}"
    return Place(printable(source.name), line, printable(label), printable(source.line(line)))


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
