"""From outcomes to one list of faults, by running the failures again with each fault out of the way.

This module starts no process. It asks a Laboratory, so that tests can answer from a table.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import msgspec

from autograder.assignment.catalogue import Mistake
from autograder.assignment.checks import Check
from autograder.assignment.definition import Part, with_bases
from autograder.faults import Edit, Fault, Findings, Location, Patch, Rename, Standing, UseReference
from autograder.running.outcomes import Outcome, Outcomes, failures

# A patch counts if its checks saw this many different results, or two of them on this many different calls.
ENOUGH_RESULTS, ENOUGH_QUESTIONS = 3, 8
MOST_LEADS = 3  # lines
VARIED = 8  # different results of one check. With fewer, an edit that returns a constant may pass it.


class Slip(NamedTuple):
    edit: Edit | Rename
    locations: tuple[Location, ...]


class Lead(NamedTuple):
    """An edit that helps, though it doesn't pass."""

    progress: float
    slip: Slip


class Found(NamedTuple):
    slips: list[Slip]
    leads: tuple[Lead, ...] = ()


class Definition(NamedTuple):
    """What one of the functions that students write turns out to be."""

    name: str  # which differs if it is inherited, or bound to another function
    is_stub: bool


class Laboratory(Protocol):
    """Runs an upload again. Where a method is given faults, it puts them out of the way first."""

    def run(self, checks: list[Check], faults: list[Fault]) -> Outcomes: ...

    def run_with_solution(self, check: Check, faults: list[Fault]) -> Outcome | None: ...

    def search(
        self, outcomes: list[Outcome], faults: list[Fault], left_alone: set[str], *, thorough: bool
    ) -> Found: ...

    def name_mistakes(self, checks: list[Check], faults: list[Fault]) -> dict[str, Mistake]: ...

    def definitions(self) -> dict[str, Definition]: ...


@dataclass
class Isolation:
    """What is known of one upload so far."""

    unaided: Outcomes = field(default_factory=dict)
    outcomes: Outcomes = field(default_factory=dict)  # with other parts' faults out of the way
    faults: list[Fault] = field(default_factory=list)
    standings: dict[str, Standing] = field(default_factory=dict)
    with_solution: Outcomes = field(default_factory=dict)  # of long checks
    mistakes: dict[str, Mistake] = field(default_factory=dict)  # by the check
    blocked_by: dict[str, str] = field(default_factory=dict)  # by the check, a faulty part that it runs into
    likely_slips: dict[str, list[Slip]] = field(default_factory=dict)  # by the check that they pass, with no credit
    leads: dict[str, tuple[Location, ...]] = field(default_factory=dict)  # by the check that was searched for
    unproved: set[str] = field(default_factory=set)  # parts whose checks were too few to prove a patch

    @classmethod
    def of(cls, outcomes: Outcomes, known: Isolation | None = None) -> Isolation:
        """Add the outcomes to a copy of what is known, and look into nothing."""
        known = known or cls()
        standings = {name: Standing(outcome.earned) for name, outcome in outcomes.items()}
        return cls(
            unaided=known.unaided | outcomes,
            outcomes=known.outcomes | outcomes,
            faults=list(known.faults),
            standings=known.standings | standings,
            with_solution=dict(known.with_solution),
            mistakes=dict(known.mistakes),
            blocked_by=dict(known.blocked_by),
            likely_slips=dict(known.likely_slips),
            leads=dict(known.leads),
            unproved=set(known.unproved),
        )

    @property
    def findings(self) -> Findings:
        return Findings(self.standings, self.faults)

    def faults_of_others(self, part: str) -> list[Fault]:
        return [fault for fault in self.faults if fault.part != part]


def isolate(parts: dict[str, Part], outcomes: Outcomes, lab: Laboratory, known: Isolation | None = None) -> Isolation:
    """Look into the outcomes of one phase. The hidden phase carries on from what is `known` of the visible one."""
    state = Isolation.of(outcomes, known)
    if failed := failures(outcomes):
        FaultFinder(parts, lab, state).look_into(failed)
    return state


class FaultFinder:
    def __init__(self, parts: dict[str, Part], lab: Laboratory, state: Isolation) -> None:
        self._parts, self._lab, self._state = parts, lab, state
        self._definitions = lab.definitions()

    def look_into(self, failed: Outcomes) -> None:
        quick = [outcome.check for outcome in failed.values() if not outcome.check.is_long]
        waiting = [part for part in self._parts if any(check.part == part for check in quick)]
        while waiting:
            part = next((part for part in waiting if not self._calls_any(part, waiting)), waiting[0])
            waiting.remove(part)
            # Where two parts call each other, the later is taken to be at fault until its turn comes.
            suspects = [Fault(other, frozenset()) for other in waiting if other in self._parts[part].builds_on]
            others = self._state.faults_of_others(part) + suspects
            checks = [check for check in quick if check.part == part]
            self._run_without(others, checks)
            if still := [check for check in checks if self._state.outcomes[check.id].counterexample]:
                self._state.faults = self._state.faults_of_others(part) + self._faults_in(part, still, others)
        for outcome in failed.values():
            if outcome.check.is_long:
                self._look_into_long(outcome)

    def _run_without(self, faults: list[Fault], checks: list[Check]) -> None:
        """Apply the first rule. A run counts only if it used a fix, since otherwise any gain was luck."""
        state, part = self._state, self._parts[checks[0].part]
        usable = [fault for fault in faults if isinstance(fault.fix, Patch) or fault.part in part.builds_on]
        for name, outcome in (self._lab.run(checks, usable) if usable else {}).items():
            used = tuple(dict.fromkeys(fault.part for fault in usable if self._uses_fix(outcome, fault)))
            if used and not outcome.is_grader_error:
                state.outcomes[name] = outcome
                if outcome.earned > state.unaided[name].earned:
                    state.standings[name] = Standing(state.unaided[name].earned, outcome.earned, used)
        unfixed = [fault for fault in faults if fault.explains and isinstance(fault.fix, UseReference)]
        for outcome in (state.outcomes[check.id] for check in checks if state.outcomes[check.id].counterexample):
            if blocking := [fault.part for fault in unfixed if self._runs_into(outcome, fault)]:
                state.blocked_by[outcome.check.id] = blocking[0]

    def _faults_in(self, part: str, failed_now: list[Check], others: list[Fault]) -> list[Fault]:
        """Return faults that between them explain all the part's failures, in this phase and before it."""
        state = self._state
        failed = failures(self._quick_outcomes(part))
        written = [check for check in failed_now if not failed[check.id].is_blank]
        state.mistakes |= self._lab.name_mistakes(written, others)
        named = {name: state.mistakes[name] for name in failed if name in state.mistakes}
        stubbed = {name for name, outcome in failed.items() if self._runs_a_stub(outcome)}
        for name in (name for name in stubbed if len(failed[name].check.parameters) > 1):
            state.standings[name] = Standing(0.0)  # a stub passes a row only by luck
        faults = _with_names(self._patched_faults(part, failed_now, others, thorough=not stubbed), named)
        rest = [name for name in failed if not any(name in fault.explains for fault in faults)]
        for mistake in dict.fromkeys(named[name] for name in rest if name in named):
            faults.append(Fault(part, frozenset(name for name in rest if named.get(name) == mistake), mistake=mistake))
        if unexplained := frozenset(name for name in rest if name not in named):
            faults.append(Fault(part, unexplained))
        skipped = {name for name in rest if name in stubbed or failed[name].is_blank}
        return [msgspec.structs.replace(fault, is_no_attempt=bool(fault.explains & skipped)) for fault in faults]

    def _runs_a_stub(self, outcome: Outcome) -> bool:
        """A function that was replaced by a lambda leaves no trace of its calls."""
        definitions = [self._definitions[name] for name in self._parts[outcome.check.part].functions]
        called = [
            definition
            for definition in definitions
            if definition.name in outcome.called or "<lambda>" in definition.name
        ]
        return any(definition.is_stub for definition in called)

    def _patched_faults(
        self, part: str, failed_now: list[Check], others: list[Fault], *, thorough: bool
    ) -> list[Fault]:
        """The visible phase's patches stand if they pass the hidden checks too. Otherwise the search starts afresh."""
        outcomes, earlier = self._quick_outcomes(part), [fault for fault in self._state.faults if fault.part == part]
        known = [fault for fault in earlier if isinstance(fault.fix, Patch)]
        if known:
            again = self._lab.run(
                [outcome.check for outcome in outcomes.values() if outcome.check.hidden], others + known
            )
            mended = [again[check.id] for check in failed_now if again[check.id].passed]
            for index, fault in enumerate(known):
                more = {outcome.check.id for outcome in mended if self._uses_fix(outcome, fault)}
                known[index] = msgspec.structs.replace(fault, explains=fault.explains | more)
            if not failures(again):
                return known
        if len(known) < len(earlier) and part not in self._state.unproved:
            return known
        found = self._search_all(part, others, thorough=thorough)
        explained = {name for fault in found for name in fault.explains}
        return found if not known or explained >= failures(outcomes).keys() else known

    def _search_all(self, part: str, others: list[Fault], *, thorough: bool) -> list[Fault]:
        """Patch one failure after another. Functions that have defied the search are not searched again."""
        outcomes, found, hopeless = self._quick_outcomes(part), list[Fault](), list[set[str]]()
        for name in failures(outcomes):
            outcome = outcomes[name]
            functions = set(outcome.called) & self._functions(part)
            if outcome.passed or name in self._state.blocked_by or any(tried <= functions for tried in hopeless):
                continue
            names = {self._state.mistakes.get(other) for other in failures(outcomes)}
            is_one_mistake = len(names) == 1 and None not in names
            if patched := self._search(outcome, outcomes, others + found, thorough=thorough and not is_one_mistake):
                found += patched[0]
                outcomes = outcomes | patched[1]
            else:
                hopeless.append(functions)
        return found

    def _search(
        self, target: Outcome, outcomes: Outcomes, fixes: list[Fault], *, thorough: bool
    ) -> tuple[list[Fault], Outcomes] | None:
        """Return the faults of a patch that passes the target's check, and the part's outcomes with it."""
        part = target.check.part
        left_alone = {name for other in self._parts for name in self._functions(other)} - self._functions(part)
        relevant = [
            target,
            *(outcome for outcome in outcomes.values() if outcome is not target and not outcome.is_blank),
        ]
        elsewhere = [
            outcome
            for outcome in self._state.unaided.values()
            if outcome.check.part != part and not outcome.check.is_long
        ]
        passed_elsewhere = [outcome for outcome in elsewhere if outcome.passed]
        slips, leads = self._lab.search(relevant, fixes, left_alone, thorough=thorough)
        self._state.leads[target.check.id] = _best_lines(leads, passed_elsewhere)
        if not slips:
            return None
        # An edit of a shared helper can suit this part and not another, where a better edit would suit both.
        of_others = {name for other in self._parts if other != part for name in self._functions(other)}
        helpers = {slip.edit.function for slip in slips} - (self._functions(part) - of_others)
        sharing = [outcome for outcome in elsewhere if outcome.called & helpers and not outcome.is_blank]
        checks = [outcome.check for outcome in sharing]
        if checks and failures(self._lab.run(checks, fixes + _as_faults(part, slips))):
            slips = self._lab.search(relevant + sharing, fixes, left_alone, thorough=False).slips or slips
        return self._verified(slips, target, outcomes, passed_elsewhere, fixes)

    def _verified(
        self,
        slips: list[Slip],
        target: Outcome,
        outcomes: Outcomes,
        passed_elsewhere: list[Outcome],
        fixes: list[Fault],
    ) -> tuple[list[Fault], Outcomes] | None:
        """Outside the search, it must pass each check of its part that ran it, break no other, and not be a fit."""
        part, edited = target.check.part, {slip.edit.function for slip in slips}
        ran_it = [
            outcome
            for outcome in (*outcomes.values(), *passed_elsewhere)
            if outcome.called & edited and not outcome.is_blank
        ]
        required = [target, *ran_it]
        checks = dict.fromkeys(outcome.check for outcome in (*required, *failures(outcomes).values()))
        after = self._lab.run(list(checks), fixes + _as_faults(part, slips))
        if not all(after[outcome.check.id].passed for outcome in required):
            # There is a further bug. The lines are still worth showing for a check that proves them alone.
            if all(after[outcome.check.id].passed for outcome in required if outcome.passed):
                mended = [
                    name for name in failures(outcomes) if after[name].passed and len(after[name].results) >= VARIED
                ]
                self._state.likely_slips |= dict.fromkeys(mended, slips)
            return None
        proofs = [outcome for outcome in after.values() if outcome.passed]
        if not (_is_proved(proofs) or all(isinstance(slip.edit, Rename) for slip in slips)):
            self._state.unproved.add(part)
            if len(slips) == 1 and len(frozenset().union(*(proof.results for proof in proofs))) > 1:
                self._state.likely_slips |= {name: slips for name in failures(outcomes) if after[name].passed}
            return None
        explains = frozenset(name for name in failures(outcomes) if after[name].passed)
        return _as_faults(part, slips, explains), {name: after[name] for name in outcomes if name in after}

    def _look_into_long(self, outcome: Outcome) -> None:
        state, check = self._state, outcome.check
        if not self._parts[check.part].own_code_only and not outcome.unmet_prerequisite:
            self._run_without(state.faults_of_others(check.part), [check])
            if state.outcomes[check.id].passed:
                return
        under = self._parts_under(check)
        faults = [fault for fault in state.faults if fault.part in under]
        standing = msgspec.structs.replace(state.standings[check.id], parts_under=tuple(under))
        if faults and (again := self._lab.run_with_solution(check, state.faults)) and not again.is_grader_error:
            state.with_solution[check.id] = again
            standing = msgspec.structs.replace(standing, with_solution=again.earned)
        state.standings[check.id] = standing
        if faults:
            state.blocked_by[check.id] = faults[0].part
        elif not outcome.is_blank and (mistake := self._lab.name_mistakes([check], []).get(check.id)):
            state.mistakes[check.id] = mistake

    def _parts_under(self, check: Check) -> list[str]:
        """Return the parts that it names, and those below them. A faulty one is left out if the code never calls it."""
        parts, faulty = self._parts, {fault.part for fault in self._state.faults}
        reached = check.direct_parts | set(parts[check.part].builds_on)
        below = with_bases(parts, reached)
        runs = [*self._state.unaided.values(), *self._state.outcomes.values()]
        while more := {
            part for part in below - reached for run in runs if run.check.part in reached and self._calls(run, part)
        }:
            reached |= more
        return [part for part in parts if part in reached or (part in below and part not in faulty)]

    def _quick_outcomes(self, part: str) -> Outcomes:
        outcomes = self._state.outcomes.items()
        return {
            name: outcome
            for name, outcome in outcomes
            if outcome.check.part == part and not outcome.check.is_long and not outcome.is_grader_error
        }

    def _functions(self, part: str) -> set[str]:
        return {self._definitions[name].name for name in self._parts[part].functions}

    def _calls(self, outcome: Outcome, part: str) -> bool:
        own = self._functions(outcome.check.part)
        return bool(
            outcome.called & (self._functions(part) - own) or outcome.answered & set(self._parts[part].functions)
        )

    def _calls_any(self, part: str, others: Iterable[str]) -> bool:
        failed = failures(self._quick_outcomes(part)).values()
        return any(self._calls(outcome, other) for outcome in failed for other in others)

    def _runs_into(self, outcome: Outcome, fault: Fault) -> bool:
        """Whether it calls the function that the fault lies in, as far as that part's checks can tell."""
        theirs = self._quick_outcomes(fault.part)
        suspects = self._functions(fault.part).intersection(*(theirs[name].called for name in fault.explains))
        cleared = {name for other in theirs.values() if other.passed for name in other.called}
        return bool(outcome.called & ((suspects - cleared) or suspects) - self._functions(outcome.check.part))

    def _uses_fix(self, outcome: Outcome, fault: Fault) -> bool:
        if isinstance(fault.fix, UseReference):
            return bool(outcome.answered & set(self._parts[fault.part].functions))
        edited = {edit.function for edit in fault.fix.edits}
        return any(name in edited or name.partition(".")[0] in edited for name in outcome.called)


def _as_faults(part: str, slips: list[Slip], explains: frozenset[str] = frozenset()) -> list[Fault]:
    return [Fault(part, explains, Patch((slip.edit,)), slip.locations) for slip in slips]


def _best_lines(leads: Iterable[Lead], passed_elsewhere: list[Outcome]) -> tuple[Location, ...]:
    """A function that serves another part well is an unlikely place for the bug."""
    cleared = {name for outcome in passed_elsewhere for name in outcome.called}
    own = [lead for lead in leads if lead.slip.edit.function not in cleared]
    furthest = max((lead.progress for lead in own), default=0)
    lines = {line for lead in own if lead.progress == furthest for line in lead.slip.locations}
    return tuple(sorted(lines)) if len(lines) <= MOST_LEADS else ()


def _is_proved(outcomes: list[Outcome]) -> bool:
    """Of thousands of edits, some would fit one or two examples by chance."""
    results = frozenset().union(*(outcome.results for outcome in outcomes))
    questions = frozenset().union(*(outcome.questions for outcome in outcomes))
    return len(results) >= ENOUGH_RESULTS or (len(results) == 2 and len(questions) >= ENOUGH_QUESTIONS)


def _with_names(patched: list[Fault], named: dict[str, Mistake]) -> list[Fault]:
    """Give each patched fault a known mistake of its checks. Two share one only if it accounts for all their checks."""
    faults: list[Fault] = []
    for fault in patched:
        mistakes = [mistake for name, mistake in named.items() if name in fault.explains]
        unused = [mistake for mistake in mistakes if all(mistake != other.mistake for other in faults)]
        choices = unused or (mistakes if fault.explains <= named.keys() else [])
        faults.append(msgspec.structs.replace(fault, mistake=next(iter(choices), None)))
    return faults
