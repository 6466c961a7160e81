"""Naming a failing submission's mistake, by comparing what it does with what each known mistake does."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from autograder.assignment import Assignment
from autograder.checks.toolkit import Probe
from autograder.errors import Failure, Halted, OutOfTime, Refusal
from autograder.judge.catalogue import Mistake, load_mistakes
from autograder.judge.checks import Check, import_from
from autograder.judge.loading import prepare
from autograder.judge.program import Program
from autograder.judge.remote import Remote
from autograder.judge.sessions import Session, Setting
from autograder.results import Hint
from autograder.rubric import Limits

PROBE_LIMITS = Limits(call_seconds=0.3, check_seconds=3)
WITNESSES = 2  # inputs on which the submission must go wrong just as the mistake does
FAILED, STUCK = "failed", "stuck"


class Behaviour:
    """One program's observations on one probe's inputs. Each is made when first needed, and kept."""

    def __init__(self, probe: Probe, setting: Setting) -> None:
        self._probe, self._setting = probe, setting
        self._seen: list[Any] = []

    def __getitem__(self, index: int) -> Any:
        while index >= len(self._seen):
            self._observe()
        return self._seen[index]

    def _observe(self) -> None:
        """Runs the remaining inputs, up to the first that ends the worker."""
        with Session(self._setting) as session, np.errstate(all="ignore"):
            for index in range(len(self._seen), self._probe.inputs):
                try:
                    self._seen.append(self._probe.observe(Remote(session), index, np.random.default_rng(index)))
                except OutOfTime:
                    raise
                except Halted:
                    self._seen.append(STUCK)
                    return
                except Failure:
                    self._seen.append(FAILED)


class Diagnosis:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._mistakes = load_mistakes(assignment)
        self._programs: dict[str, Program] = {}
        self._known: dict[tuple[str, str], Behaviour] = {}
        self._student: Program | None = None
        self._hints: dict[tuple[str, tuple[str, ...]], Hint | None] = {}

    def hint(self, check: Check, setting: Setting) -> Hint | None:
        probes = import_from(self._assignment, "probes").PROBES if self._mistakes else {}
        topic = max((prefix for prefix in probes if check.id.startswith(prefix)), key=len, default=None)
        if topic is None:
            return None
        if setting.program is not self._student:
            self._student, self._hints = setting.program, {}
        if (key := (topic, setting.stand_ins)) not in self._hints:
            limits = msgspec.structs.replace(PROBE_LIMITS, memory_mb=setting.limits.memory_mb)
            try:
                self._hints[key] = self._match(check.part, topic, probes[topic], replace(setting, limits=limits))
            except (OutOfTime, Refusal):
                self._hints[key] = None
        return self._hints[key]

    def _match(self, part: str, topic: str, probe: Probe, setting: Setting) -> Hint | None:
        student, right = Behaviour(probe, setting), self._behaviour(None, topic, probe, setting)
        inputs = range(probe.inputs)
        # Failing on the first input, which is the plainest, looks the same whatever the cause.
        if student[0] is FAILED or student[0] is STUCK:
            return None
        wrong = [index for index in inputs if not _same(student[index], right[index], probe.tolerance)]
        if len(wrong) < WITNESSES:
            return None
        matches = []
        for mistake in (mistake for mistake in self._mistakes if mistake.part == part):
            known = self._behaviour(mistake, topic, probe, setting)
            if all(_same(student[index], known[index], probe.tolerance) for index in inputs):
                matches.append(mistake)
        return Hint(matches[0].id, " ".join(matches[0].hint.split())) if len(matches) == 1 else None

    def _behaviour(self, mistake: Mistake | None, topic: str, probe: Probe, setting: Setting) -> Behaviour:
        name = mistake.id if mistake else ""
        if (name, topic) not in self._known:
            if mistake and name not in self._programs:
                mutant = Program(self._assignment.upload, mistake.applied_to(self._assignment.solution), trusted=True)
                self._programs[name] = prepare(setting.host, mutant, Limits(), setting.deadline)
            program = self._programs[name] if mistake else setting.for_reference().program
            own = replace(setting, program=program, stand_ins=(), slots=nullcontext(), deadline=float("inf"))
            self._known[name, topic] = Behaviour(probe, own)
        return self._known[name, topic]


def _same(ours: Any, theirs: Any, tolerance: float) -> bool:
    """Observations are words, or arrays of numbers."""
    if isinstance(ours, str) or isinstance(theirs, str):
        return isinstance(ours, str) and isinstance(theirs, str) and ours == theirs
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-3, atol=tolerance, equal_nan=True)
