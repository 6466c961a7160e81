"""Calling a check's function on one input at a time, with its fixtures."""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from autograder.assignment.checks import Check
from autograder.assignment.importing import FOLDERS
from autograder.assignment.rubric import Rubric
from autograder.authoring.fixtures import Report
from autograder.errors import Failure
from autograder.running.calling import Unusable, as_failures, call_test
from autograder.running.outcomes import Case
from autograder.running.surroundings import Stage, Surroundings
from autograder.sandbox.remembering import ReferenceSession, Replies
from autograder.sandbox.remote import Student
from autograder.sandbox.sessions import RunConfig, Session, WorkerPool

Progress = Callable[[str], None]


class Trial:
    """Without a stage, as for checks that run side by side, nothing around a check reaches the worker."""

    def __init__(
        self,
        check: Check,
        rubric: Rubric,
        config: RunConfig,
        stage: Stage | None,
        slots: threading.Semaphore,
        progress: Progress,
        replies: Replies | None = None,
    ) -> None:
        self.check, self.report, self._stage = check, Report(progress), stage
        self.leaderboard_value: float | str | None = None
        self._score: float | None = None
        self._cleanup = contextlib.ExitStack()
        config = replace(config, data=stage.hidden_data) if stage and check.hidden else config
        self.student = self._cleanup.enter_context(Session(config))
        self._sessions = [self.student]
        self._workers = WorkerPool(config.for_long_runs(), slots)
        self._fixtures: dict[str, Any] = {
            "student": Student(self.student),
            "workers": self._workers,
            "rubric": rubric,
            "report": self.report,
            "set_leaderboard_value": self._set_leaderboard_value,
            "set_score": self._set_score,
        }
        self.reference = ReferenceSession(config.for_reference(), replies) if config.reference else None
        if self.reference:
            self._sessions.append(self._cleanup.enter_context(self.reference))
            self._fixtures["reference"] = Student(self._sessions[-1], description="reference")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    @property
    def printed(self) -> str:
        """In a long check `student` only reads a setting, and what a rehearsal prints is made up."""
        return self._workers.printed if self.check.is_long else self.student.printed

    @property
    def answered(self) -> set[str]:
        return self.student.answered | self._workers.answered

    def attempt(self, case: Case, check: Check | None = None) -> Failure | None:
        """Another check of the same program can be given, to save starting a worker for it."""
        check, self._score = check or self.check, None
        for session in self._sessions:
            session.start_input()
        try:
            self._call(check, case)
        except Failure as failure:
            if self._score and check.weight:  # as gradescope-utils does, it keeps what it had been given by then
                failure.credit = self._score / check.weight
            return failure
        # A suite's own runner gives full marks where no score was set.
        score = check.weight if self._score is None and check.file.is_suite else max(self._score or 0, 0)
        if "set_score" in check.fixtures and score < check.weight:
            kind = Shortfall if check.file.is_suite and score else Failure
            return kind(f"This earned {score:g} of {check.weight:g}.", score / check.weight)
        return None

    def _call(self, check: Check, case: Case) -> None:
        if check.problem:
            raise Unusable(f"{check.name} {check.problem}")
        given, arguments, file = dict(self._fixtures), case.arguments(check), check.file
        if "rng" in check.fixtures:
            given["rng"] = np.random.default_rng(case.seed)
        if self._stage is None:
            modules = [FOLDERS.load(name, private=file.is_private) for name in (*file.conftests, file.module)]
            with as_failures(check):
                call_test(check, modules, given, arguments)
            return
        surroundings = Surroundings(self._stage, check, self.student, case.seed)
        for session in self._sessions:
            session.surroundings = surroundings
        try:
            with as_failures(check), surroundings.entered() as modules:
                call_test(check, modules, given | {"script": surroundings.script}, arguments)
        except Failure as failure:
            surroundings.narration.add_to(failure, has_input=bool(arguments))
            raise
        finally:
            for session in self._sessions:
                session.surroundings = None

    def _set_leaderboard_value(self, value: Any) -> None:
        self.leaderboard_value = value[:200] if type(value) is str else float(value) if np.isfinite(value) else None

    def _set_score(self, score: float) -> None:
        self._score = float(score) if np.isfinite(score) else None


class Shortfall(Failure):
    """Nothing failed, but a suite's test gave less than its full score, as it may give the solution too."""
