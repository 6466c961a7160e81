"""Running an upload again with some of its faults out of the way."""

from dataclasses import replace
from itertools import groupby

import msgspec

from autograder.assignment.catalogue import Mistake
from autograder.assignment.checks import Check, stand_ins
from autograder.errors import Failure, Refusal
from autograder.faults import Fault, Patch
from autograder.repair.diagnosis import Diagnosis
from autograder.repair.isolation import Definition, Found, Slip
from autograder.repair.mismatches import edition_note, mismatch_in
from autograder.repair.search import PatchSearch
from autograder.repair.search_worker import SearchWorker, least_steps
from autograder.running.outcomes import Outcome, Outcomes
from autograder.running.schedule import Schedule
from autograder.sandbox.loading import compiled
from autograder.sandbox.program import Program
from autograder.sandbox.requests import Inspect, OpenSearch
from autograder.sandbox.sessions import RunConfig, Session


class WorkerLaboratory:
    """The Laboratory that really runs things, for one upload."""

    def __init__(self, schedule: Schedule, diagnosis: Diagnosis, config: RunConfig) -> None:
        self.schedule, self._diagnosis, self.config = schedule, diagnosis, config
        self._assignment = schedule.assignment
        self._definitions: dict[str, Definition] = {}
        self._programs: dict[object, Program] = {(): config.program}  # by their edits

    def config_for(self, part: str, faults: list[Fault]) -> RunConfig:
        """A patch is preferred to a stand-in, which costs a round trip for each call and which a kit lacks."""
        parts = self._assignment.parts
        bases = parts[part].builds_on if self.config.reference and not parts[part].own_code_only else ()
        unpatched = {fault.part for fault in faults if fault.part in bases and not isinstance(fault.fix, Patch)}
        functions = {function for base in unpatched for function in parts[base].functions}
        offered = {name: stand_in for name, stand_in in stand_ins(self._assignment).items() if name in functions}
        return replace(self.config, program=self._patched(faults), stand_ins=offered)

    def run(self, checks: list[Check], faults: list[Fault]) -> Outcomes:
        outcomes = Outcomes()
        for part, own in groupby(checks, lambda check: check.part):
            config = self.config_for(part, faults)
            if config.stand_ins or any(isinstance(fault.fix, Patch) for fault in faults):
                outcomes |= self.schedule.run(list(own), config)
        return outcomes

    def run_with_solution(self, check: Check, faults: list[Fault]) -> Outcome | None:
        """The solution does the running, and the student's own settings are read through the `student` fixture."""
        has_settings = "student" in check.fixtures
        if not has_settings and not self._assignment.parts[check.part].functions:
            return Outcome(check=check, earned=1.0)  # it is the same run for everyone, and `build` has proved it
        config = replace(self.config, program=self._patched(faults))
        if has_settings and config.reference:
            config = replace(config, long_runs_program=config.reference)
        elif not all(isinstance(fault.fix, Patch) for fault in faults):
            return None
        return self.schedule.run([check], config)[check.id]

    def search(self, outcomes: list[Outcome], faults: list[Fault], left_alone: set[str], *, thorough: bool) -> Found:
        part = outcomes[0].check.part
        self.schedule.progress(f"looking for the cause in {part}")
        config = self.config_for(part, faults)
        if mismatch := mismatch_in(self._assignment, part, config.program):
            if mismatch.rename and not edition_note(self._assignment, config.program):
                return Found([Slip(mismatch.rename, (mismatch.location,))])
            return Found([])
        failure = outcomes[0].counterexample and outcomes[0].counterexample.failure
        if outcomes[0].is_blank or (failure and outcomes[0].stuck_in and not failure.last_line):  # stuck in a library
            return Found([])
        opening = OpenSearch(
            config.program.edits,
            frozenset(left_alone),
            self.schedule.never_returns(outcomes[0].stuck_in),
            least_steps(self.schedule.runner, config, outcomes),
            self._assignment.blank,
        )
        with SearchWorker(self.schedule.runner, config, opening, [outcome.check for outcome in outcomes]) as worker:
            return PatchSearch(worker, outcomes).find(thorough=thorough)

    def name_mistakes(self, checks: list[Check], faults: list[Fault]) -> dict[str, Mistake]:
        if not checks or mismatch_in(self._assignment, checks[0].part, self.config.program):
            return {}
        functions = self._assignment.parts[checks[0].part].functions
        share = min(map(self.schedule.call_share, functions), default=1)
        return self._diagnosis.causes(checks, replace(self.config_for(checks[0].part, faults), call_share=share))

    def definitions(self) -> dict[str, Definition]:
        self._definitions = self._definitions or self._inspect()
        return self._definitions

    def _inspect(self) -> dict[str, Definition]:
        names = tuple(dict.fromkeys(name for part in self._assignment.parts.values() for name in part.functions))
        try:
            with Session(self.config) as session:
                found = msgspec.convert(session.request(Inspect(names, self._assignment.blank)), dict[str, Definition])
        except Failure, msgspec.ValidationError:
            found = {}
        return {name: found.get(name, Definition(name, is_stub=False)) for name in names}

    def _patched(self, faults: list[Fault]) -> Program:
        config = self.config
        edits = tuple(edit for fault in faults if isinstance(fault.fix, Patch) for edit in fault.fix.edits)
        if edits not in self._programs:
            patched = replace(config.program, edits=edits, is_edited=True)
            try:
                self._programs[edits] = compiled(config.host, patched, config.limits, config.deadline)
            except Refusal:
                self._programs[edits] = config.program
        return self._programs[edits]
