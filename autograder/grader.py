"""Grading one upload: load it, run the checks, isolate the faults, put them into words, and score."""

import sys
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace

from autograder.assignment.catalogue import expect_known_mistakes
from autograder.assignment.checks import Check, load_checks, select
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.importing import FOLDERS
from autograder.assignment.rubric import Limits, Rubric
from autograder.errors import CannotGrade, HostTrouble, Refusal
from autograder.feedback.examples import Example, example_of
from autograder.feedback.explaining import Explainer, Explanation, plain_explanation
from autograder.feedback.results import bare_result, result_of
from autograder.memory import Memory
from autograder.repair.diagnosis import Diagnosis
from autograder.repair.isolation import Isolation, isolate
from autograder.repair.laboratory import WorkerLaboratory
from autograder.repair.mismatches import edition_note, spelling
from autograder.results import PARTIAL, CheckResult, Grade, Status, printable
from autograder.running.outcomes import Outcome, failures
from autograder.running.runner import Runner
from autograder.running.schedule import Schedule
from autograder.running.surroundings import Stage
from autograder.running.trial import Progress
from autograder.sandbox.clock import CLOCK
from autograder.sandbox.hosts import Host, usable_cores
from autograder.sandbox.loading import compiled, prepare
from autograder.sandbox.program import Program
from autograder.sandbox.proving import prove_confinement
from autograder.sandbox.requests import Compilation
from autograder.sandbox.sessions import RunConfig
from autograder.scoring.grades import scored
from autograder.submission.intake import reference_upload
from autograder.submission.upload import Upload

MAX_CONCURRENCY = 2  # of checks. The memory ceiling rests on this, so it doesn't grow with the host.
VISIBLE_SHARE = 0.75  # of the time allowed, so that slow visible checks leave some for the hidden ones
MOST_SYNTAX_ERRORS = 5  # that are shown
TRIES = 2  # when the host kills a worker
HOST_FAULT = "The grading machine kept stopping the grader. That is not your fault: please try again."


@dataclass(frozen=True)
class GradeDetails:
    """A grade, with what the debugger needs."""

    grade: Grade
    program: Program | None = None
    explanations: dict[str, Explanation] = field(default_factory=dict)


@dataclass(frozen=True)
class Phase:
    """All that is known after the visible checks, or after the hidden ones too."""

    state: Isolation
    explanations: dict[str, Explanation]


class Grader:
    """Made once, and then used for any number of uploads, one at a time."""

    def __init__(
        self,
        assignment: LoadedAssignment,
        rubric: Rubric,
        host: Host,
        concurrency: int | None = None,
        memory: Memory | None = None,
    ) -> None:
        self.assignment, self.rubric, self.host = assignment, rubric, host
        self._all_checks = load_checks(assignment, rubric)
        self.checks = select(self._all_checks, ())
        self._concurrency = concurrency or min(usable_cores(), MAX_CONCURRENCY)
        is_plain = assignment.concurrent and not any(
            check.imports or "script" in check.fixtures for check in self.checks
        )
        stage = None if is_plain else Stage(assignment, host.secrets or ())
        self._loaded = _loaded_files(assignment, self._all_checks)
        self.runner = Runner(rubric, self._concurrency, stage, memory)
        self._reference: Program | None = None
        if host.secrets is not None:
            prove_confinement(assignment, host)
        if assignment.reference_dir is None:
            self.diagnosis = Diagnosis(assignment, self.runner, None)
            return
        try:
            upload = reference_upload(assignment)
            solution = Program(upload.sources, trusted=True, loaded=self._loaded, extras=upload.extras)
            shelf = self.runner.memory.shelf("solution", Compilation)
            self._reference = replace(
                solution, compiled=shelf.get("", lambda: compiled(host, solution, Limits()).compiled)
            )
        except Refusal as refusal:
            raise CannotGrade(f"The reference solution is broken. {refusal}") from None
        if errors := self._reference.compiled.syntax_errors:
            raise CannotGrade(f"The reference solution is broken. {errors[0]}")
        self.as_solution = RunConfig(host, self._reference, rubric.limits, reference=self._reference)
        self.diagnosis = Diagnosis(assignment, self.runner, self.as_solution.for_reference())
        expect_known_mistakes(assignment, rubric)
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
        return self.details(upload, only, progress, seconds, explaining=explaining).grade

    def details(
        self,
        upload: Upload,
        only: Sequence[str],
        progress: Progress,
        seconds: float = float("inf"),
        *,
        explaining: bool = True,
    ) -> GradeDetails:
        FOLDERS.enter(self.assignment.template_dir, self.assignment.reference_dir)
        last_moment = CLOCK.now() + seconds
        for _ in range(TRIES):
            try:
                allowed = min(last_moment - CLOCK.now(), self.rubric.limits.total_seconds)
                return self._grade_once(upload, only, progress, allowed, explaining)
            except Refusal as refusal:
                grade = self.nothing_run("failed", "Not run: the upload could not be graded.", upload.notes)
                grade.refusal = printable(str(refusal))
                return GradeDetails(grade)
            except HostTrouble as trouble:
                print(f"Trouble on this machine: {trouble}.", file=sys.stderr)
        return GradeDetails(self.nothing_run("fault", HOST_FAULT, [HOST_FAULT]))

    def screen(self, upload: Upload, only: Sequence[str], spare: Container[str]) -> Grade:
        """Run just these checks, unscored. The spare ones go last, and only until one with points has failed."""
        FOLDERS.enter(self.assignment.template_dir, self.assignment.reference_dir)
        deadline = CLOCK.now() + self.rubric.limits.total_seconds
        try:
            config = replace(self._config(upload, deadline), deadline=deadline)
        except Refusal as refusal:
            return self.nothing_run("failed", str(refusal))
        schedule, results = Schedule(self.assignment, self.runner, 1, lambda text: None), list[CheckResult]()
        for check in sorted((check for check in self.checks if check.id in only), key=lambda check: check.id in spare):
            if check.id in spare and any(result.max_score and result.status != "passed" for result in results):
                break
            outcome = schedule.run([check], config)[check.id]
            results.append(result_of(outcome, plain_explanation(outcome)))
        return Grade(assignment=self.assignment.name, checks=results)

    def nothing_run(self, status: Status, message: str, notes: Sequence[str] = ()) -> Grade:
        checks = [bare_result(check, status, message) for check in self.checks]
        return Grade(assignment=self.assignment.name, checks=checks, notes=list(map(printable, notes)))

    def prove_reference(self, reason: str = "") -> None:
        grade = self.grade(reference_upload(self.assignment))
        if wrong := shortcomings(grade):
            cause = "\n".join([*grade.notes, grade.refusal or f"{wrong[0].id}: {wrong[0].message}"])
            raise CannotGrade(f"{reason}Here the reference scores {grade.score:g}, not {grade.max_score:g}.\n{cause}")

    def _grade_once(
        self, upload: Upload, only: Sequence[str], progress: Progress, seconds: float, explaining: bool
    ) -> GradeDetails:
        selected, start = select(self._all_checks, only), CLOCK.now()
        config = self._config(upload, start + seconds / 2)
        program = config.program
        schedule = Schedule(self.assignment, self.runner, self._concurrency, progress)
        phases: list[Phase] = []
        lab = WorkerLaboratory(schedule, self.diagnosis, config)
        # All that a student will see is settled before any hidden input exists, so none can be carried into view.
        for share in (VISIBLE_SHARE, 1.0):
            lab.config = replace(config, deadline=start + share * seconds)
            phases.append(self._phase(lab, selected, phases[0] if phases else None, explaining))
        visible, final = phases
        results = [
            result_of(final.state.outcomes[check.id], final.explanations[check.id])
            if check in selected
            else bare_result(check, "skipped", "Not selected.")
            for check in self.checks
        ]
        notes = [*upload.notes, *program.notes]
        if failures(visible.state.unaided):
            notes = [edition_note(self.assignment, program), *program.compiled.rebindings, *notes]
        elif any(source.notebook for source in upload.sources):  # whose cells often try things out
            notes = list(upload.notes)
        grade = Grade(
            assignment=self.assignment.name,
            checks=results,
            notes=[printable(note) for note in notes if note],
            syntax_errors=list(map(printable, program.compiled.syntax_errors[:MOST_SYNTAX_ERRORS])),
            findings=[phase.state.findings for phase in phases],
        )
        return GradeDetails(
            scored(grade, self._all_checks, self.assignment.parts, self.rubric), program, visible.explanations
        )

    def _phase(self, lab: WorkerLaboratory, selected: list[Check], visible: Phase | None, explaining: bool) -> Phase:
        """Run the visible checks, or the hidden ones if `visible` is given."""
        schedule, config = lab.schedule, lab.config
        hidden, earlier = visible is not None, visible or Phase(Isolation(), {})
        checks = [check for check in self._all_checks if check.hidden == hidden]
        # What a hidden check scores depends on how the visible checks of its part went.
        parts = {check.part for check in selected if check.hidden and not hidden}
        wanted = [check for check in checks if check in selected or (check.part in parts and not check.is_long)]
        outcomes = schedule.run_phase(checks, wanted, config, earlier.state.unaided)
        if not explaining:
            plain = {name: plain_explanation(outcome) for name, outcome in outcomes.items()}
            return Phase(Isolation.of(outcomes, earlier.state), earlier.explanations | plain)
        state = isolate(self.assignment.parts, outcomes, lab, earlier.state)

        def example(outcome: Outcome) -> Example:
            part = outcome.check.part
            as_run = lab.config_for(part, state.faults_of_others(part))
            is_news = all(fault.part != part for fault in earlier.state.faults)
            schedule.progress(f"looking for the smallest input of {outcome.check.id}")
            return example_of(outcome, self.runner, as_run, shrinking=is_news)

        shown = [name for name, outcome in outcomes.items() if outcome.check in selected]
        return Phase(
            state, Explainer(self.assignment, config.program, state, example).explain(shown, earlier.explanations)
        )

    def _config(self, upload: Upload, loaded_by: float) -> RunConfig:
        self.host.end_idle()
        program = self._load(upload, loaded_by)
        limits, digest = self.rubric.limits, program.compiled.digest
        return RunConfig(self.host, program, limits, reference=self._reference, digest=digest, reusing=True)

    def _load(self, upload: Upload, deadline: float) -> Program:
        if upload.refusal:
            raise Refusal(upload.refusal)
        wanted = self.assignment.definitions
        answers = (
            *wanted,
            *(
                name
                for file in self.assignment.files
                if file.has_top_level_work or not file.is_marked
                for name in file.names
            ),
        )
        program = Program(upload.sources, answers=answers, loaded=self._loaded, extras=upload.extras)
        program = prepare(self.host, program, self.rubric.limits, deadline)
        is_all_there = len(self.assignment.files) == 1 and not self.assignment.files[0].has_top_level_work
        if wanted and is_all_there and not set(map(spelling, wanted)) & set(map(spelling, program.compiled.names)):
            guess = "Is it another homework's file?" if upload.sources[0].data.strip() else "It is empty."
            reason = f"The file defines none of {', '.join(wanted)}. {guess} Upload your {self.assignment.upload}."
            raise Refusal("\n".join([*program.compiled.syntax_errors[:1], reason, *program.notes[:1]]))
        return program


def shortcomings(grade: Grade) -> list[CheckResult]:
    """Return the checks that a solution should have passed. One that sets its own score need not give it all."""
    return [check for check in grade.checks if check.status != "passed" and check.kind != PARTIAL]


def _loaded_files(assignment: LoadedAssignment, checks: list[Check]) -> tuple[str, ...]:
    """Return the files that checks use as modules. A script is run only when a check asks."""
    imported = {file for check in checks for file in check.imports}
    has_student = any({"student", "workers"} & set(check.fixtures) for check in checks)
    is_one = len(assignment.files) == 1
    return tuple(
        file.file for file in assignment.files if file.file in imported or (has_student and (is_one or file.functions))
    )
