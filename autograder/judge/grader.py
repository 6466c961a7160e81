"""Grading one upload: load it, run the checks, and charge each bug once."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from autograder.assignment import Assignment
from autograder.errors import Absent, CannotConfine, CannotGrade, Failure, Halted, HostTrouble, Refusal
from autograder.intake import Upload
from autograder.judge.checks import Check, import_from, load_checks, selector
from autograder.judge.clock import CLOCK
from autograder.judge.connection import Connection
from autograder.judge.hosts import Host, usable_cores
from autograder.judge.loading import prepare
from autograder.judge.program import Program
from autograder.judge.runner import Outcome, run_check
from autograder.judge.sessions import Setting
from autograder.results import Grade, Hint, printable
from autograder.rubric import Limits, Rubric

MAX_LANES = 2  # student workers alive at once. The memory ceiling rests on this, so it doesn't grow with the host.
VISIBLE_SHARE = 0.75  # of the time allowed, so that slow visible checks leave some for the hidden ones
TRIES = 2  # when the host kills a worker
HOST_FAULT = "The grading machine kept stopping the grader. That is not your fault: please try again."
Progress = Callable[[str], None]


class Grader:
    """Made once, and then used for any number of uploads, one at a time."""

    def __init__(self, assignment: Assignment, rubric: Rubric, host: Host, lanes: int | None = None) -> None:
        self.assignment, self.rubric, self.host = assignment, rubric, host
        self.all_checks = load_checks(assignment, rubric)
        self.checks = [check for check in self.all_checks if check.listed]
        self.lanes = lanes or min(usable_cores(), MAX_LANES)
        self.reference: Program | None = None
        self.diagnose: Callable[[Check, Setting], Hint | None] = lambda check, setting: None
        if host.secrets is not None:
            self._prove_confinement()
        if assignment.solution.exists():  # a kit has no reference
            from autograder.judge.diagnosis import Diagnosis

            reference = Program(assignment.upload, assignment.solution.read_bytes(), trusted=True)
            try:
                self.reference = prepare(host, reference, Limits(), float("inf"))
            except Refusal as refusal:
                raise CannotGrade(f"The reference solution is broken. {refusal}") from None
            self.diagnose = Diagnosis(assignment).hint
            if tight := rubric.limits.tighter_than(assignment.rubric().limits):
                self.prove_reference(f"The rubric's {' or '.join(tight)} is too low. ")

    def grade(
        self,
        upload: Upload,
        only: Sequence[str] = (),
        progress: Progress = lambda text: None,
        seconds: float = float("inf"),
    ) -> Grade:
        deadline = CLOCK.now() + seconds
        for _ in range(TRIES):
            try:
                return Grading(self, only, progress, deadline - CLOCK.now()).grade(upload)
            except HostTrouble as trouble:
                print(f"Trouble on this machine: {trouble}.", file=sys.stderr)
        checks = [check.result("fault", HOST_FAULT) for check in self.checks]
        return Grade(assignment=self.assignment.name, checks=checks, notes=[HOST_FAULT])

    def prove_reference(self, reason: str = "") -> None:
        grade = self.grade(Upload(self.assignment.solution.read_bytes()))
        if wrong := [check for check in grade.checks if check.status != "passed"]:
            cause = grade.refusal or f"{wrong[0].id}: {wrong[0].message}"
            raise CannotGrade(f"{reason}Here the reference scores {grade.score:g}, not {grade.max_score:g}.\n{cause}")

    def _prove_confinement(self) -> None:
        from autograder.worker.confine import breaches

        staff_files = [self.assignment.solution, *self.assignment.checks_dir.glob("*.*")]
        secrets = [str(path) for path in (*staff_files, *(self.host.secrets or ()))]
        with Connection(self.host, Program("", b"", trusted=True), Limits(), float("inf")) as worker:
            try:
                found = worker.request("run", breaches, secrets)
            except Failure as failure:
                cause = (worker.log() or str(failure)).splitlines()[-1].removeprefix("OSError: ")
                raise CannotConfine(f"Student code can't be confined here: {cause}.") from None
        if found:
            raise CannotConfine(f"Student code can't be confined here: it could {found[0]}.")


class Grading:
    """The state of one upload's grading."""

    def __init__(self, grader: Grader, only: Sequence[str], progress: Progress, seconds: float) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self._grader, self._assignment, self._progress = grader, grader.assignment, progress
        self._is_selected = selector(grader.checks, only)
        self._start, self._seconds = CLOCK.now(), min(seconds, grader.rubric.limits.total_seconds)
        self._settings: dict[str, Setting] = {}  # how each check was last run

    def grade(self, upload: Upload) -> Grade:
        checks = self._grader.checks
        try:
            self.program = self._load(upload)
        except Refusal as refusal:
            results = [check.result("failed", "Not run: the upload could not be graded.") for check in checks]
            notes = [printable(note) for note in upload.notes]
            return Grade(assignment=self._assignment.name, checks=results, notes=notes, refusal=printable(str(refusal)))
        # All that a student will see is settled before any hidden input exists, so none can be carried into view.
        for hidden, share in ((False, VISIBLE_SHARE), (True, 1.0)):
            self._run_phase(
                [check for check in self._grader.all_checks if check.hidden == hidden],
                self._start + share * self._seconds,
            )
        results = [
            self.outcomes[check.id].result if self._is_selected(check) else check.result("skipped", "Not selected.")
            for check in checks
        ]
        notes = [printable(note) for note in (*upload.notes, *self.program.notes)]
        return Grade(assignment=self._assignment.name, checks=results, notes=notes)

    def _load(self, upload: Upload) -> Program:
        if upload.refusal:
            raise Refusal(upload.refusal)
        program = Program(self._assignment.upload, upload.source)
        prepare(self._grader.host, program, self._grader.rubric.limits, self._start + self._seconds / 2)
        wanted = self._assignment.definitions
        if not {_spelling(name) for name in wanted} & {_spelling(name) for name in program.names}:
            guess = "Is it another homework's file?" if upload.source.strip() else "It is empty."
            raise Refusal(f"The file defines none of {', '.join(wanted)}. {guess} Upload your {program.filename}.")
        return program

    def _run_phase(self, checks: list[Check], deadline: float) -> None:
        grader, parts = self._grader, self._assignment.parts
        setting = Setting(self._assignment, grader.host, self.program, grader.rubric.limits, deadline)
        setting = replace(setting, reference=grader.reference, slots=threading.Semaphore(grader.lanes))
        selected = list(filter(self._is_selected, checks))
        evidence = tuple(prefix for check in selected for prefix in check.needs)
        quick = [check for check in checks if check in selected or check.id.startswith(evidence)]
        # Long checks come last, so that they can't use up the quick ones' time.
        self._run([check for check in quick if not check.is_long], setting)
        self._run([check for check in quick if check.is_long and self._has_evidence(check)], setting)
        # A selection scores as it would in a whole run, so what a failed part builds on is run too.
        needed = {base for check in self._failed(selected) for base in parts[check.part].builds_on}
        self._run([check for check in checks if check.part in needed and check not in quick], setting)
        for part in parts:
            self._charge_once([check for check in self._failed(checks) if check.part == part], setting)
        for check in self._failed(selected):
            if not isinstance(self.outcomes[check.id].failure, Absent):
                self._progress(f"looking for the cause of {check.id}")
                self.outcomes[check.id].result.hint = grader.diagnose(check, self._settings[check.id])

    def _has_evidence(self, check: Check) -> bool:
        """If not, this fails the check."""
        for prefix in check.needs:
            outcomes = [outcome for name, outcome in self.outcomes.items() if name.startswith(prefix)]
            if all(outcome.failure for outcome in outcomes):
                first = min(outcomes, key=lambda outcome: outcome.result.id)
                cause = first.result.message if isinstance(first.failure, Absent | Halted) else "Fix that first."
                failure = Absent(f"Not run, because it needs your code to pass {first.result.id}. {cause}")
                self.outcomes[check.id] = Outcome(check.result("failed", str(failure)), failure)
                return False
        return True

    def _run(self, checks: list[Check], setting: Setting) -> None:
        waiting = deque(checks)

        def lane(take: Callable[[], Check]) -> None:
            while True:
                try:
                    check = take()
                except IndexError:
                    return
                self._progress(check.id)
                self._settings[check.id] = setting
                progress = partial(_prefixed, self._progress, check.id)
                self.outcomes[check.id] = run_check(check, setting, self._grader.rubric, progress)

        pool = ThreadPoolExecutor()
        try:
            list(pool.map(lane, (waiting.popleft, waiting.pop)[: self._grader.lanes]))
        finally:
            waiting.clear()
            pool.shutdown(wait=False)

    def _failed(self, checks: list[Check]) -> list[Check]:
        return [check for check in checks if check.id in self.outcomes and self.outcomes[check.id].failure]

    def _charge_once(self, failed: list[Check], setting: Setting) -> None:
        """Try one part's failed checks again, with the failed parts that it builds on answered by the reference."""
        if not failed:
            return
        parts, part = self._assignment.parts, failed[0].part
        failed_parts = {check.part for check in self._failed(self._grader.all_checks)}
        bases = [base for base in parts[part].builds_on if base in failed_parts]
        if setting.reference is None or parts[part].own_code_only:
            if earlier := [base for base in bases if list(parts).index(base) < list(parts).index(part)]:
                for check in failed:
                    if not isinstance(self.outcomes[check.id].failure, Absent):
                        advice = f"This builds on part {earlier[0]}, which failed too. Fix that first."
                        self.outcomes[check.id].result.notes.append(advice)
            return
        available = import_from(self._assignment, "drivers").STAND_INS if bases else {}
        stand_ins = tuple(function for base in bases for function in parts[base].functions if function in available)
        if not stand_ins:
            return
        first_outcomes = dict(self.outcomes)
        self._run(failed, replace(setting, stand_ins=stand_ins))
        for check in failed:
            if answered := self.outcomes[check.id].answered:
                self.outcomes[check.id].result.notes.append(
                    f"Graded with a right {' and '.join(sorted(answered))} in place of yours, so one bug costs once."
                )
            elif not self.outcomes[check.id].failure:  # a second try is not a second chance
                self.outcomes[check.id] = first_outcomes[check.id]


def _prefixed(progress: Progress, prefix: str, text: str) -> None:
    progress(f"{prefix}: {text}")


def _spelling(name: str) -> str:
    return name.replace("_", "").lower()
