"""Finding out why each part failed: a known mistake, a small edit that mends it, or a bug of another part."""

from collections import deque
from dataclasses import dataclass, field, replace

from hypothesis.errors import HypothesisException

from autograder.assignment.catalogue import Mistake
from autograder.assignment.checks import Check, stand_ins
from autograder.errors import Absent, Failure, Halted
from autograder.repair.diagnosis import Diagnosis
from autograder.repair.mending import Mend, find_mends, find_one_edit, with_mends
from autograder.repair.mismatches import Mismatch, edition_note, mismatch_in
from autograder.running.runner import Outcome
from autograder.running.schedule import Outcomes, Schedule, failed_parts
from autograder.sandbox.requests import Write
from autograder.sandbox.sessions import BrokenReference, RunConfig


@dataclass(frozen=True)
class Finding:
    """About one part's failures in the visible checks, or in the hidden ones."""

    config: RunConfig  # as it was looked into, with other parts' bugs out of the way
    failed: Outcomes  # under those config
    shared: tuple[str, ...] = ()  # the checks that failed only because of another part's bug
    shared_with: str = ""  # that part
    mistakes: dict[str, Mistake] = field(default_factory=dict)  # by the check
    mends: tuple[Mend, ...] = ()
    mismatch: Mismatch | None = None

    @property
    def written(self) -> list[Check]:
        """The failed checks whose functions are not blank."""
        return [each.check for each in self.failed.values() if each.miss and not isinstance(each.miss.failure, Absent)]

    @property
    def is_mended(self) -> bool:
        return bool(self.mends) and all(any(name in mend.checks for mend in self.mends) for name in self.failed)


Findings = dict[str, Finding]  # by the part


@dataclass(frozen=True)
class Inquiry:
    """Into one phase of one upload. `earlier` is what the visible phase found, if this is the hidden one."""

    schedule: Schedule
    diagnosis: Diagnosis
    config: RunConfig
    outcomes: Outcomes  # of both phases so far
    hidden: bool
    earlier: Findings

    def findings(self) -> Findings:
        parts, found = self.schedule.assignment.parts, Findings()
        waiting, deferred = deque(part for part in parts if self._failed(part)), set()
        while waiting:
            part = waiting.popleft()
            self.schedule.progress(f"looking for the cause in {part}")
            finding = self._look_into(part, found)
            # If the bug lies in a later part's function, it is that part's bug.
            edited = {edit.function for mend in finding.mends for edit in mend.edits} - set(parts[part].functions)
            if part not in deferred and any(edited & set(parts[later].functions) for later in waiting):
                deferred.add(part)
                waiting.append(part)
            else:
                found[part] = finding
        return found

    def rests_on(self, outcome: Outcome, base: str) -> bool:
        """Whether its failing input reaches that part's functions, which are taken away to see."""
        if outcome.miss is None or outcome.check.is_long or isinstance(outcome.miss.failure, Halted):
            return True
        with self.schedule.runner.trial(outcome.check, self.config) as trial:
            try:
                for *owners, name in (each.split(".") for each in self.schedule.assignment.parts[base].functions):
                    trial.student.request(Write((0, tuple(owners)), name, None))
                failure = trial.attempt(outcome.miss.case)
            except (Failure, BrokenReference, HypothesisException):
                return True
        return failure is None or "'NoneType' object is not callable" in failure.message

    def _failed(self, part: str) -> Outcomes:
        return {
            name: each for name, each in self._quick(part).items() if each.miss and each.check.hidden == self.hidden
        }

    def _look_into(self, part: str, found: Findings) -> Finding:
        finding = self._apart_from_other_bugs(part, found)
        if finding.written and (better := self._helper_mended_for_both(part, found)):
            found |= better
            finding = self._apart_from_other_bugs(part, found)
        if not finding.failed:
            return finding
        assignment, program = self.schedule.assignment, self.config.program
        if mismatch := mismatch_in(assignment, part, program):
            may_rename = mismatch.renaming and not edition_note(assignment, program)
            mends = (Mend((mismatch.renaming,), frozenset(finding.failed)),) if may_rename and mismatch.renaming else ()
            return replace(
                finding, mismatch=mismatch, mends=mends if mends and self._passes(part, finding, mends) else ()
            )
        finding = replace(finding, mistakes=self.diagnosis.causes(finding.written, finding.config))
        return replace(finding, mends=self._mends(part, finding, found))

    def _apart_from_other_bugs(self, part: str, found: Findings) -> Finding:
        """The student's own mended code is preferred to a stand-in, which costs a round trip for each call."""
        assignment, failed = self.schedule.assignment, self._failed(part)
        others = {name: each for name, each in self.earlier.items() if each.mends} | {
            n: f for n, f in found.items() if f.mends
        }
        others.pop(part, None)
        mended = {
            function for name, each in others.items() if each.is_mended for function in assignment.parts[name].functions
        }
        offered = {name for outcome in failed.values() for name in outcome.stand_ins} - mended
        config = replace(self.config, stand_ins={n: each for n, each in stand_ins(assignment).items() if n in offered})
        if not others:
            return Finding(config, failed)
        config = with_mends(config, [mend for each in others.values() for mend in each.mends])
        again = self.schedule.run([outcome.check for outcome in failed.values()], config)
        shared = tuple(name for name, outcome in again.items() if outcome.passed)
        culprit = next((base for base in assignment.parts[part].builds_on if base in others), next(iter(others)))
        return Finding(config, {name: each for name, each in again.items() if not each.passed}, shared, culprit)

    def _helper_mended_for_both(self, part: str, found: Findings) -> Findings:
        """An edit of a helper can suit one part and break another. What it breaks is no bug of the student's."""
        for name, other in found.items():
            if len(other.mends) != 1 or not other.is_mended:
                continue
            [mend] = other.mends
            if mend.edits[0].function in self.schedule.assignment.parts[name].functions:
                continue
            outcomes = [*self._as_seen(name, other), *self._quick(part).values()]
            if edits := find_one_edit(self.schedule, outcomes, self._left_alone(), other.config):
                return {name: replace(other, mends=(Mend(edits, mend.checks),))}
        return {}

    def _mends(self, part: str, finding: Finding, found: Findings) -> tuple[Mend, ...]:
        parts = self.schedule.assignment.parts
        if visible := self.earlier.get(part):
            if visible.failed and not visible.is_mended:
                return ()
            if visible.mends and self._passes(part, finding, visible.mends):
                return tuple(replace(mend, checks=frozenset(finding.failed)) for mend in visible.mends)
        unmended_bases = [
            base for base in parts[part].builds_on if base in found and found[base].failed and not found[base].is_mended
        ]
        is_blocked = (self.rests_on(each, base) for base in unmended_bases for each in finding.failed.values())
        if not finding.config.stand_ins and any(is_blocked):  # no edit here could make up for them
            return ()
        outcomes = self._as_seen(part, finding)
        if any(each.is_fault for each in outcomes):
            return ()
        return tuple(find_mends(self.schedule, outcomes, self._left_alone(), finding.config))

    def _quick(self, part: str) -> Outcomes:
        return {
            name: each for name, each in self.outcomes.items() if each.check.part == part and not each.check.is_long
        }

    def _as_seen(self, part: str, finding: Finding) -> list[Outcome]:
        """The part's outcomes under the finding's config."""
        outcomes, visible = self._quick(part), self.earlier.get(part)
        shared = (*finding.shared, *(visible.shared if visible else ()))
        return list((outcomes | {name: Outcome(outcomes[name].check) for name in shared} | finding.failed).values())

    def _left_alone(self) -> tuple[str, ...]:
        parts, failed = self.schedule.assignment.parts, failed_parts(self.outcomes)
        return tuple(function for name, part in parts.items() if name not in failed for function in part.functions)

    def _passes(self, part: str, finding: Finding, mends: tuple[Mend, ...]) -> bool:
        checks = [each.check for each in self._quick(part).values() if each.check.hidden == self.hidden]
        return all(each.passed for each in self.schedule.run(checks, with_mends(finding.config, list(mends))).values())
