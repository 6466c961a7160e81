"""Grading one upload: load it, run the checks, explain the failures, and score."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from autograder.assignment.checks import Check, load_checks, select
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.importing import FOLDERS
from autograder.assignment.rubric import Limits, Rubric
from autograder.errors import CannotConfine, CannotGrade, Failure, HostTrouble, Refusal
from autograder.feedback.explaining import Explanation, explain
from autograder.repair.diagnosis import Diagnosis
from autograder.repair.findings import Inquiry
from autograder.repair.mismatches import edition_note, spelling
from autograder.results import Grade, Status, printable
from autograder.running.runner import Runner
from autograder.running.schedule import Schedule
from autograder.running.trial import Progress
from autograder.sandbox.clock import CLOCK
from autograder.sandbox.connection import Connection
from autograder.sandbox.hosts import Host, usable_cores
from autograder.sandbox.loading import prepare
from autograder.sandbox.program import Program
from autograder.sandbox.requests import TryBreaches
from autograder.sandbox.sessions import RunConfig
from autograder.scoring.scoring import Phase, score, unscored
from autograder.scoring.second_runs import second_runs
from autograder.submission.intake import reference_upload
from autograder.submission.upload import Upload

MAX_CONCURRENCY = 2  # checks that run at once. The memory ceiling rests on this, so it doesn't grow with the host.
VISIBLE_SHARE = 0.75  # of the time allowed, so that slow visible checks leave some for the hidden ones
TRIES = 2  # when the host kills a worker
HOST_FAULT = "The grading machine kept stopping the grader. That is not your fault: please try again."


@dataclass(frozen=True)
class Workings:
    """A grade, with what the debugger needs."""

    grade: Grade
    program: Program | None = None
    explanations: dict[str, Explanation] = field(default_factory=dict)


class Grader:
    """Made once, and then used for any number of uploads, one at a time."""

    def __init__(
        self, assignment: LoadedAssignment, rubric: Rubric, host: Host, concurrency: int | None = None
    ) -> None:
        self.assignment, self.rubric, self.host = assignment, rubric, host
        self._all_checks = load_checks(assignment, rubric)
        self.checks = select(self._all_checks, ())
        self._concurrency = concurrency or min(usable_cores(), MAX_CONCURRENCY)
        self.runner = Runner(rubric, self._concurrency)
        self._reference: Program | None = None
        if host.secrets is not None:
            self._prove_confinement()
        if assignment.reference_dir is None:
            self.diagnosis = Diagnosis(assignment, self.runner, None)
            return
        try:
            self._reference = prepare(host, reference_upload(assignment).sources, Limits(), float("inf"), trusted=True)
        except Refusal as refusal:
            raise CannotGrade(f"The reference solution is broken. {refusal}") from None
        as_reference = RunConfig(host, self._reference, rubric.limits, reference=self._reference).for_reference()
        self.diagnosis = Diagnosis(assignment, self.runner, as_reference)
        if unknown := rubric.credit.keys() - {mistake.id for mistake in self.diagnosis.knowledge.mistakes}:
            raise CannotGrade(
                f"The rubric has 'credit.{min(unknown)}', but {assignment.name} has no such known mistake."
            )
        if tight := rubric.limits.tighter_than(assignment.defaults.limits):
            self.prove_reference(f"The rubric's {' or '.join(tight)} is too low. ")

    def grade(
        self,
        upload: Upload,
        only: Sequence[str] = (),
        progress: Progress = lambda text: None,
        seconds: float = float("inf"),
        *,
        explaining: bool = True,
    ) -> Grade:
        return self.workings(upload, only, progress, seconds, explaining=explaining).grade

    def workings(
        self,
        upload: Upload,
        only: Sequence[str],
        progress: Progress,
        seconds: float = float("inf"),
        *,
        explaining: bool = True,
    ) -> Workings:
        FOLDERS.enter(self.assignment.template_dir, self.assignment.reference_dir)
        last_moment = CLOCK.now() + seconds
        for _ in range(TRIES):
            try:
                allowed = min(last_moment - CLOCK.now(), self.rubric.limits.total_seconds)
                return self._grade_once(upload, only, progress, allowed, explaining)
            except Refusal as refusal:
                grade = self.nothing_run("failed", "Not run: the upload could not be graded.", upload.notes)
                grade.refusal = printable(str(refusal))
                return Workings(grade)
            except HostTrouble as trouble:
                print(f"Trouble on this machine: {trouble}.", file=sys.stderr)
        return Workings(self.nothing_run("fault", HOST_FAULT, [HOST_FAULT]))

    def nothing_run(self, status: Status, message: str, notes: Sequence[str] = ()) -> Grade:
        checks = [unscored(check, status, message) for check in self.checks]
        return Grade(assignment=self.assignment.name, checks=checks, notes=list(map(printable, notes)))

    def prove_reference(self, reason: str = "") -> None:
        grade = self.grade(reference_upload(self.assignment))
        if wrong := [check for check in grade.checks if check.status != "passed"]:
            cause = "\n".join([*grade.notes, grade.refusal or f"{wrong[0].id}: {wrong[0].message}"])
            raise CannotGrade(f"{reason}Here the reference scores {grade.score:g}, not {grade.max_score:g}.\n{cause}")

    def _grade_once(
        self, upload: Upload, only: Sequence[str], progress: Progress, seconds: float, explaining: bool
    ) -> Workings:
        selected, start = select(self._all_checks, only), CLOCK.now()
        program = self._load(upload, start + seconds / 2)
        schedule = Schedule(self.assignment, self.runner, self._concurrency, progress)
        phases: list[Phase] = []
        # All that a student will see is settled before any hidden input exists, so none can be carried into view.
        for share in (VISIBLE_SHARE, 1.0):
            config = RunConfig(self.host, program, self.rubric.limits, start + share * seconds, 0, self._reference)
            phases.append(self._phase(schedule, selected, config, phases[0] if phases else None, explaining))
        results = score(phases, self.rubric)
        checks = [
            results[check.id] if check in selected else unscored(check, "skipped", "Not selected.")
            for check in self.checks
        ]
        has_failed = any(outcome.miss for outcome in phases[0].outcomes.values())
        notes = [edition_note(self.assignment, program) if has_failed else "", *upload.notes, *program.notes]
        grade = Grade(assignment=self.assignment.name, checks=checks, notes=[printable(note) for note in notes if note])
        return Workings(grade, program, phases[0].explanations)

    def _phase(
        self, schedule: Schedule, selected: list[Check], config: RunConfig, visible: Phase | None, explaining: bool
    ) -> Phase:
        """The visible one, or after that the hidden one."""
        hidden, earlier = visible is not None, visible or Phase({})
        checks = [check for check in self._all_checks if check.hidden == hidden]
        # What a hidden check scores depends on how the visible checks of its part went.
        parts = {check.part for check in selected if check.hidden and not hidden}
        wanted = [check for check in checks if check in selected or (check.part in parts and not check.is_long)]
        unordered = schedule.run_phase(checks, wanted, config, earlier.outcomes)
        outcomes = {check.id: unordered[check.id] for check in checks if check.id in unordered}
        if not explaining:
            return Phase(outcomes)
        inquiry = Inquiry(schedule, self.diagnosis, config, earlier.outcomes | outcomes, hidden, earlier.findings)
        findings = inquiry.findings()
        shown = {name: outcome for name, outcome in outcomes.items() if outcome.check in selected}
        again = second_runs(schedule, self.rubric, shown, [earlier.findings, findings], config)
        return Phase(outcomes, findings, explain(inquiry, findings, shown, earlier.explanations), again)

    def _load(self, upload: Upload, deadline: float) -> Program:
        if upload.refusal:
            raise Refusal(upload.refusal)
        program = prepare(self.host, upload.sources, self.rubric.limits, deadline)
        wanted = self.assignment.definitions
        if wanted and not set(map(spelling, wanted)) & set(map(spelling, program.names)):
            guess = "Is it another homework's file?" if upload.sources[0].data.strip() else "It is empty."
            reason = f"The file defines none of {', '.join(wanted)}. {guess} Upload your {self.assignment.upload}."
            raise Refusal("\n".join([reason, *program.notes[:1]]))
        return program

    def _prove_confinement(self) -> None:
        secrets = [str(path) for path in (*self.assignment.private_dir.glob("*.*"), *(self.host.secrets or ()))]
        with Connection(self.host, Program((), trusted=True), Limits(), float("inf")) as worker:
            try:
                found = worker.request(TryBreaches(secrets))
            except Failure as failure:
                cause = (worker.log() or failure.message).splitlines()[-1].removeprefix("OSError: ")
                raise CannotConfine(f"Student code can't be confined here: {cause}.") from None
        if found:
            raise CannotConfine(f"Student code can't be confined here: it could {found[0]}.")
