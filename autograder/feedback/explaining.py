"""Putting each failure into words: its line, its cause and its input. One cause is spelled out once."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace

from autograder.assignment.catalogue import Mistake
from autograder.assignment.definition import LoadedAssignment
from autograder.errors import Absent, Crashed, Failure, Halted
from autograder.faults import Location, Patch
from autograder.feedback.examples import Example
from autograder.repair.isolation import Isolation
from autograder.repair.mismatches import edition_note, mismatch_in
from autograder.results import NOT_WRITTEN, PARTIAL, Place, printable
from autograder.running.outcomes import Case, Counterexample, Outcome
from autograder.running.trial import Shortfall
from autograder.sandbox.program import Program

OTHER_EDITION = "Your file lacks this under the name that this homework uses. The note at the top says why."


@dataclass(frozen=True)
class Explanation:
    message: str = ""
    notes: tuple[str, ...] = ()
    aid: str = ""  # how another part's fault was put out of the way
    mistake: Mistake | None = None
    places: tuple[Place, ...] = ()
    needs_every_place: bool = False
    is_where_it_stopped: bool = False
    is_only_a_lead: bool = False
    same_as: str = ""
    kind: str = ""
    signature: str = ""
    causes: tuple[object, ...] = ()  # what identifies its cause, the surest first
    case: Case | None = None  # the input that the message is about


class Explainer:
    def __init__(
        self, assignment: LoadedAssignment, program: Program, state: Isolation, example_of: Callable[[Outcome], Example]
    ) -> None:
        self._assignment, self._program, self._state, self._example_of = assignment, program, state, example_of

    def explain(self, names: list[str], earlier: dict[str, Explanation]) -> dict[str, Explanation]:
        """Add these checks' explanations to the earlier ones. Whatever goes wrong here, the plain message is left."""
        found = dict(earlier)
        for name in names:
            try:
                found[name] = self._explain(self._state.outcomes[name], found)
            except Exception, Failure:
                traceback.print_exc()  # for staff
                found[name] = plain_explanation(self._state.unaided[name])
        return found

    def _explain(self, outcome: Outcome, known: dict[str, Explanation]) -> Explanation:
        name = outcome.check.id
        if outcome.counterexample is None:
            # The rubric may not allow the aid, and then the check has failed after all.
            return replace(plain_explanation(self._state.unaided[name]), aid=self._aid(outcome))
        brief = self._in_brief(outcome, outcome.counterexample)
        first = self._first_with_its_cause(outcome, brief, known)
        if first and not _adds_a_hint(brief, known[first]):
            return replace(brief, same_as=first)
        if brief.kind == NOT_WRITTEN or mismatch_in(self._assignment, outcome.check.part, self._program):
            return brief
        try:
            example = self._example_of(outcome)
        except Exception, Failure:  # it runs the author's code, and the line and the cause are worth keeping
            traceback.print_exc()
            return replace(brief, message=str(outcome.counterexample.failure.message))
        full = replace(
            brief, message=example.text, case=example.case, signature="" if brief.mistake else example.signature
        )
        twins = [
            other for other, explanation in known.items() if example.has_input and _says_the_same(full, explanation)
        ]
        return replace(brief, same_as=twins[0]) if twins else full

    def _first_with_its_cause(self, outcome: Outcome, brief: Explanation, known: dict[str, Explanation]) -> str:
        sharing = [name for name, explanation in known.items() if brief.causes[0] in explanation.causes]
        if outcome.unmet_prerequisite:
            # Its prerequisite may have passed since, with another part's fault out of the way.
            part = self._state.blocked_by.get(outcome.check.id)
            in_part = [name for name in known if self._state.outcomes[name].check.part == part]
            sharing = [name for name in (outcome.unmet_prerequisite, *in_part) if name in known and known[name].causes]
        return (known[sharing[0]].same_as or sharing[0]) if sharing else ""

    def _in_brief(self, outcome: Outcome, counterexample: Counterexample) -> Explanation:
        check, failure = outcome.check, counterexample.failure
        is_whole = isinstance(failure, Absent) or failure.location
        message = failure.message if is_whole else failure.message.partition("\n")[0]
        brief = Explanation(message, self._notes(outcome), self._aid(outcome), kind=_kind(failure))
        mismatch = mismatch_in(self._assignment, check.part, self._program)
        is_lacking = not self._program.compiled.outline.keys() >= set(self._assignment.parts[check.part].functions)
        if (
            is_lacking
            and not failure.location
            and (mismatch or isinstance(failure, Absent))
            and edition_note(self._assignment, self._program)
        ):
            return replace(brief, message=OTHER_EDITION, causes=(OTHER_EDITION,))
        if mismatch:
            place = self._place(mismatch.location)
            return replace(brief, message=mismatch.message, places=(place,), causes=(mismatch,))
        faults = [fault for fault in self._state.faults if check.id in fault.explains]
        patched = [fault for fault in faults if isinstance(fault.fix, Patch)]
        mistake = self._state.mistakes.get(check.id)
        if empty := self._empty_function(outcome):
            return replace(brief, message=empty, kind=NOT_WRITTEN, causes=(empty,))
        likely = tuple(slip.locations for slip in self._state.likely_slips.get(check.id, ()))
        slips = tuple(fault.locations for fault in patched) or likely
        locations = _locations(slips, failure)
        lead = () if locations else self._state.leads.get(check.id, ())
        locations += lead
        last_line = [Location(*failure.last_line)] if failure.last_line and not locations else []
        places = tuple(map(self._place, locations or last_line))
        fixes = tuple(fault.fix for fault in patched)
        causes = (fixes, likely, mistake, failure.origin, message if isinstance(failure, Absent) else check.id)
        return replace(
            brief,
            mistake=mistake,
            places=places,
            needs_every_place=len(slips) > 1,
            is_where_it_stopped=bool(last_line),
            is_only_a_lead=bool(lead),
            causes=tuple(filter(None, causes)),
        )

    def _empty_function(self, outcome: Outcome) -> str:
        for name in self._assignment.parts[outcome.check.part].functions:
            if name in outcome.called and (heading := self._program.compiled.outline.get(name)) and heading.is_empty:
                return (
                    f"{name.rpartition('.')[2]} is not written yet ({self._program.place(heading.file, heading.line)})."
                )
        return ""

    def _aid(self, outcome: Outcome) -> str:
        """Name only the fixes that the run used, and only if it did better for them."""
        if not (parts := self._state.standings[outcome.check.id].aided_by):
            return ""
        if outcome.answered:
            functions = " and ".join(sorted(outcome.answered))
            return f"Graded with a right {functions} in place of yours, so one bug costs once."
        return f"Graded with the slip in part {' and '.join(parts)} mended, so one bug costs once."

    def _notes(self, outcome: Outcome) -> tuple[str, ...]:
        notes = []
        if (part := self._state.blocked_by.get(outcome.check.id)) and not outcome.is_blank:
            notes.append(f"This builds on part {part}, which failed too. Fix that first.")
        if (again := self._state.with_solution.get(outcome.check.id)) and again.counterexample:
            notes += [
                f"With right functions it still falls short. {again.counterexample.failure.message}",
                *again.notes[:1],
            ]
        return tuple(notes)

    def _place(self, location: Location) -> Place:
        source, line = self._program.source(location.file), location.line
        label = self._program.place(*location)
        return Place(printable(source.name), line, printable(label), printable(source.line(line)))


def plain_explanation(outcome: Outcome) -> Explanation:
    failure = outcome.counterexample.failure if outcome.counterexample else None
    return Explanation(str(failure.message), kind=_kind(failure)) if failure else Explanation()


def _locations(slips: tuple[tuple[Location, ...], ...], failure: Failure) -> list[Location]:
    """One slip may have several lines, any of which would do. Of two slips, each is shown by its first."""
    if len(slips) > 1:
        return sorted({locations[0] for locations in slips})
    if slips:
        return list(slips[0])
    return [Location(*failure.location)] if failure.location else []


def _kind(failure: Failure) -> str:
    if isinstance(failure, Crashed):
        return f"raises {failure.kind}"
    if isinstance(failure, Shortfall):
        return PARTIAL
    if isinstance(failure, Halted):
        return "hangs, or stops Python"
    return NOT_WRITTEN if isinstance(failure, Absent) else ""


def _says_the_same(later: Explanation, first: Explanation) -> bool:
    return (later.message, later.places) == (first.message, first.places) and not _adds_a_hint(later, first)


def _adds_a_hint(later: Explanation, first: Explanation) -> bool:
    return later.mistake not in (None, first.mistake)
