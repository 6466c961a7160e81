"""Naming a failing submission's mistake, by comparing what it does with what each known mistake does."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from autograder.assignment.catalogue import Mistake, load_mistakes, load_probes
from autograder.assignment.checks import Check
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Limits
from autograder.authoring.fixtures import Probe
from autograder.errors import CannotGrade, Failure, Halted, HostTrouble, OutOfTime, Refusal
from autograder.results import Hint
from autograder.sandbox.loading import prepare
from autograder.sandbox.program import Program
from autograder.sandbox.remote import Student
from autograder.sandbox.sessions import Conditions, Session
from autograder.submission.intake import reference_upload

PROBE_LIMITS = Limits(call_seconds=0.3, check_seconds=3)
WITNESSES = 2  # inputs on which the submission must go wrong just as the mistake does
FAILED, STUCK = "failed", "stuck"


class Behaviour:
    """One program's observations on one probe's inputs. Each is made when first needed, and kept."""

    def __init__(self, probe: Probe, conditions: Conditions) -> None:
        self._probe, self._conditions = probe, conditions
        self._seen: list[Any] = []

    def __getitem__(self, index: int) -> Any:
        while index >= len(self._seen):
            self._observe()
        return self._seen[index]

    def _observe(self) -> None:
        """Runs the remaining inputs, up to the first that ends the worker."""
        with Session(self._conditions) as session, np.errstate(all="ignore"):
            for index in range(len(self._seen), self._probe.inputs):
                try:
                    self._seen.append(self._probe.observe(Student(session), index, np.random.default_rng(index)))
                except (OutOfTime, HostTrouble, CannotGrade):
                    raise
                except Halted:
                    self._seen.append(STUCK)
                    return
                except (Failure, Exception):  # a probe may be unable to use what it is given
                    self._seen.append(FAILED)


class Diagnosis:
    def __init__(self, assignment: LoadedAssignment) -> None:
        self._assignment = assignment
        self._mistakes = load_mistakes(assignment)
        self._programs: dict[str, Program] = {}
        self._known: dict[tuple[str, str], Behaviour] = {}
        self._student: Program | None = None
        self._hints: dict[tuple[str, tuple[str, ...]], Hint | None] = {}

    def hint(self, check: Check, conditions: Conditions) -> Hint | None:
        probes = load_probes(self._assignment) if self._mistakes else {}
        topic = max((prefix for prefix in probes if check.id.startswith(prefix)), key=len, default=None)
        if topic is None:
            return None
        if conditions.program is not self._student:
            self._student, self._hints = conditions.program, {}
        if (key := (topic, tuple(conditions.stand_ins))) not in self._hints:
            limits = msgspec.structs.replace(PROBE_LIMITS, memory_mb=conditions.limits.memory_mb)
            try:
                self._hints[key] = self._match(check.part, topic, probes[topic], replace(conditions, limits=limits))
            except (OutOfTime, Refusal):
                self._hints[key] = None
        return self._hints[key]

    def _match(self, part: str, topic: str, probe: Probe, conditions: Conditions) -> Hint | None:
        student, right = Behaviour(probe, conditions), self._behaviour(None, topic, probe, conditions)
        inputs = range(probe.inputs)
        # Failing on the first input, which is the plainest, looks the same whatever the cause.
        if student[0] is FAILED or student[0] is STUCK:
            return None
        wrong = [index for index in inputs if not _same(student[index], right[index], probe.tolerance)]
        if len(wrong) < WITNESSES:
            return None
        matches = []
        for mistake in (mistake for mistake in self._mistakes if mistake.part == part):
            known = self._behaviour(mistake, topic, probe, conditions)
            if all(_same(student[index], known[index], probe.tolerance) for index in inputs):
                matches.append(mistake)
        return Hint(matches[0].id, " ".join(matches[0].hint.split())) if len(matches) == 1 else None

    def _behaviour(self, mistake: Mistake | None, topic: str, probe: Probe, conditions: Conditions) -> Behaviour:
        name = mistake.id if mistake else ""
        if (name, topic) not in self._known:
            if mistake and name not in self._programs:
                mutant = reference_upload(self._assignment).with_solution(mistake.applied_to(self._assignment.solution))
                self._programs[name] = prepare(
                    conditions.host, mutant.sources, Limits(), conditions.deadline, trusted=True
                )
            program = self._programs[name] if mistake else conditions.for_reference().program
            own = replace(conditions, program=program, stand_ins={}, deadline=float("inf"))
            self._known[name, topic] = Behaviour(probe, own)
        return self._known[name, topic]


def _same(ours: Any, theirs: Any, tolerance: float) -> bool:
    """Observations are words, or arrays of numbers."""
    if isinstance(ours, str) or isinstance(theirs, str):
        return isinstance(ours, str) and isinstance(theirs, str) and ours == theirs
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-3, atol=tolerance, equal_nan=True)
