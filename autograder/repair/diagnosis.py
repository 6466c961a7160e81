"""Naming a failing submission's mistake, by comparing what it does with what each known mistake does."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from autograder.assignment.catalogue import Mistake, load_mistakes, load_probes, load_signs, with_mistakes
from autograder.assignment.checks import Check
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Limits
from autograder.authoring.fixtures import Probe
from autograder.errors import CannotGrade, Failure, Halted, HostTrouble, OutOfTime
from autograder.running.runner import Runner
from autograder.sandbox.loading import compiled
from autograder.sandbox.program import Program
from autograder.sandbox.remote import Student
from autograder.sandbox.sessions import RunConfig, Session
from autograder.submission.intake import reference_upload

KIT_CAUSES = "checks/causes.json"
MUTANT_SECONDS = 0.3  # for a call of a known mistake, which is either quick or endless
WITNESSES = 2  # inputs on which the submission must go wrong just as the mistake does
ROUNDS = (0, 1)  # a match on the first round's inputs is confirmed on the second's
SIGN_TRIES = 3
FAILED, STUCK = "failed", "stuck"
Observation = str | list[float]  # a word, or an array's shape and numbers


class Knowledge(msgspec.Struct):
    """How the known mistakes behave. It holds none of their code, so a kit can have it."""

    mistakes: list[Mistake]
    observed: dict[str, list[Observation]] = {}  # by the mistake, the probe and the round
    fails: dict[str, bool] = {}  # by the mistake and the check


class Diagnosis:
    def __init__(self, assignment: LoadedAssignment, runner: Runner, reference: RunConfig | None) -> None:
        self._assignment, self._runner, self._reference = assignment, runner, reference
        self._programs: dict[str, Program] = {}
        self._observed, self._failing = (
            runner.memory.shelf("observed", list[Observation]),
            runner.memory.shelf("fails", bool),
        )
        self._mistakes = load_mistakes(assignment) if assignment.reference_dir else []
        if not assignment.reference_dir and (path := assignment.template_dir / KIT_CAUSES).exists():
            known = msgspec.json.decode(path.read_bytes(), type=Knowledge)
            self._mistakes, self._observed.known, self._failing.known = known.mistakes, known.observed, known.fails

    def causes(self, checks: list[Check], config: RunConfig) -> dict[str, Mistake]:
        """For the failed checks whose cause is certain enough. The broadest probe that finds one decides."""
        matches: dict[str, Mistake | None] = {}
        signs: dict[str, bool] = {}
        found = {}
        try:
            for check in checks:
                for topic in self._topics(check):
                    if topic not in matches:
                        matches[topic] = self._match(check.part, topic, config)
                    if (mistake := matches[topic]) and self._fails(mistake, check):
                        found[check.id] = mistake
                        break
                else:
                    kinds = [kind for kind in self._with_signs(check.part) if self._fails(kind, check)]
                    signs |= {kind.id: self._shows_sign(kind, config) for kind in kinds if kind.id not in signs}
                    if len(shown := [kind for kind in kinds if signs[kind.id]]) == 1:
                        found[check.id] = shown[0]
        except OutOfTime:
            pass
        return {name: msgspec.structs.replace(mistake, edits=()) for name, mistake in found.items()}

    def learn_all(self, checks: list[Check]) -> Knowledge:
        """All that these checks could need, which is otherwise worked out when it is first needed."""
        for check in checks:
            mistakes = self._of(check.part)
            for mistake in mistakes:
                if not check.is_long or check.id in mistake.long_checks:
                    self._fails(mistake, check)
            for topic in self._topics(check):
                for mutant in (None, *mistakes):
                    for round_ in ROUNDS:
                        self._known(mutant, topic, round_)
        return Knowledge(self._mistakes, self._observed.known, self._failing.known)

    def _of(self, part: str) -> list[Mistake]:
        return [mistake for mistake in self._mistakes if mistake.part == part]

    def _with_signs(self, part: str) -> list[Mistake]:
        return [mistake for mistake in self._of(part) if mistake.id in load_signs(self._assignment)]

    def _topics(self, check: Check) -> list[str]:
        probes = load_probes(self._assignment) if self._of(check.part) else {}
        return sorted((prefix for prefix in probes if check.id.startswith(prefix)), key=len)

    def _match(self, part: str, topic: str, config: RunConfig) -> Mistake | None:
        probe, candidates = load_probes(self._assignment)[topic], self._of(part)
        for round_ in ROUNDS:
            student, right = _observe(probe, config, round_), self._known(None, topic, round_)
            wrong = [index for index, seen in enumerate(student) if not _same(seen, right[index], probe)]
            if len(wrong) < WITNESSES:
                return None
            known = [
                (mistake, self._known(mistake, topic, round_))
                for mistake in candidates
                if not self._is_ruled_out(mistake, topic, round_, wrong[0], student[wrong[0]])
            ]
            candidates = [
                mistake
                for mistake, seen in known
                if seen and all(_same(*pair, probe) for pair in zip(student, seen, strict=True))
            ]
            if not candidates:
                return None
        if len(candidates) > 1:
            return None
        [match] = candidates
        return match if match not in self._with_signs(part) or self._shows_sign(match, config) else None

    def _shows_sign(self, mistake: Mistake, config: RunConfig) -> bool:
        sign = load_signs(self._assignment)[mistake.id]
        probe = Probe(lambda student, _, rng: "yes" if sign(student, rng) else "no", SIGN_TRIES)
        return _observe(probe, config, 0) == ["yes"] * SIGN_TRIES

    def _is_ruled_out(self, mistake: Mistake, topic: str, round_: int, index: int, seen: Observation) -> bool:
        """One input on which the submission goes wrong saves running most known mistakes on all the others."""
        key, probe = _key(mistake, topic, round_), load_probes(self._assignment)[topic]
        if key in self._observed:
            return False

        def observe() -> list[Observation]:
            with Session(replace(self._running(mistake), seed=round_)) as session:
                return [_observe_one(probe, Student(session), index, round_)]

        [theirs] = self._observed.get(f"{key} {index}", observe)
        return not _same(seen, theirs, probe)

    def _known(self, mistake: Mistake | None, topic: str, round_: int) -> list[Observation]:
        probe = load_probes(self._assignment)[topic]
        seen = self._observed.get(_key(mistake, topic, round_), lambda: _observe(probe, self._running(mistake), round_))
        if mistake is None and not seen:
            raise CannotGrade(f"The probe '{topic}' fails on the reference solution.")
        return seen

    def _fails(self, mistake: Mistake, check: Check) -> bool:
        """If it doesn't, the student's failure has another cause."""
        if check.is_long:
            return check.id in mistake.long_checks
        return self._failing.get(
            f"{mistake.id} {check.id}", lambda: not self._runner.run(check, self._running(mistake)).passed
        )

    def _running(self, mistake: Mistake | None) -> RunConfig:
        assert self._reference is not None
        if mistake is None:
            return self._reference
        if mistake.id not in self._programs:
            mutant = reference_upload(self._assignment).with_files(with_mistakes(self._assignment, mistake) or {})
            self._programs[mistake.id] = compiled(
                self._reference.host, replace(self._reference.program, sources=mutant.sources), Limits()
            )
        return replace(self._reference, program=self._programs[mistake.id]).with_limits(call_seconds=MUTANT_SECONDS)


def _key(mistake: Mistake | None, topic: str, round_: int) -> str:
    return f"{mistake.id if mistake else ''} {topic} {round_}"


def _observe(probe: Probe, config: RunConfig, round_: int) -> list[Observation]:
    """Nothing if it fails on the first input, which is the plainest: that looks the same whatever the cause."""
    seen: list[Observation] = []
    while len(seen) < probe.inputs:
        with Session(replace(config, seed=round_)) as session:
            while len(seen) < probe.inputs:
                seen.append(_observe_one(probe, Student(session), len(seen), round_))
                if seen[0] in (FAILED, STUCK):
                    return []
                if seen[-1] == STUCK:
                    break
    return seen


def _observe_one(probe: Probe, student: Student, index: int, round_: int) -> Observation:
    try:
        with np.errstate(all="ignore"):
            value: Any = probe.observe(student, index, np.random.default_rng(1000 * round_ + index))
        if isinstance(value, str):
            return value
        array = np.nan_to_num(np.asarray(value, float), nan=1e300, posinf=2e300, neginf=-2e300)
        return [array.ndim, *array.shape, *array.ravel().tolist()]
    except OutOfTime, HostTrouble, CannotGrade:
        raise
    except Halted:
        return STUCK
    except Failure, Exception:  # a probe may be unable to use what it is given
        return FAILED


def _same(ours: Observation, theirs: Observation, probe: Probe) -> bool:
    if ours == theirs:
        return True
    if isinstance(ours, str) or isinstance(theirs, str) or len(ours) != len(theirs):
        return False
    return np.allclose(ours, theirs, rtol=1e-3, atol=probe.tolerance)
