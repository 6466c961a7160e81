"""Calling a check's function on one input at a time, with its fixtures."""

import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
from hypothesis.errors import HypothesisException

from autograder.assignment.checks import Check
from autograder.assignment.rubric import Rubric
from autograder.authoring.fixtures import Report
from autograder.errors import CannotGrade, Crashed, Failure, HostTrouble
from autograder.running.outcomes import Case
from autograder.sandbox.remote import Student
from autograder.sandbox.sessions import BrokenReference, ReferenceSession, RunConfig, Session, WorkerPool

Progress = Callable[[str], None]


class Unusable(Failure):
    """The check's own code raised. That is the student's doing if it doesn't happen with the reference."""


class Trial:
    def __init__(
        self, check: Check, rubric: Rubric, config: RunConfig, slots: threading.Semaphore, progress: Progress
    ) -> None:
        self.check, self.report = check, Report(progress)
        self.leaderboard_value: float | None = None
        self._score: float | None = None
        self._cleanup = ExitStack()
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
        if config.reference:
            self._sessions.append(self._cleanup.enter_context(ReferenceSession(config.for_reference())))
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
        check = check or self.check
        try:
            for session in self._sessions:
                session.start_input()
            self._score = None
            call_check(check, self._fixtures, case)
        except Failure as failure:
            return failure
        if "set_score" in check.fixtures and (self._score or 0) < check.weight:
            score = max(self._score or 0, 0)
            return Failure(f"This earned {score:g} of {check.weight:g}.", score / check.weight)
        return None

    def _set_leaderboard_value(self, value: float) -> None:
        self.leaderboard_value = float(value) if np.isfinite(value) else None

    def _set_score(self, score: float) -> None:
        self._score = float(score) if np.isfinite(score) else None


def call_check(check: Check, fixtures: dict[str, Any], case: Case) -> None:
    """Turns each of pytest's ways to fail into a Failure."""
    wanted = {name: fixtures[name] if name != "rng" else np.random.default_rng(case.seed) for name in check.fixtures}
    arguments = case.arguments(check)
    try:
        with np.errstate(all="ignore"):  # students' numbers may be anything
            check.function(**wanted, **arguments)
    except Crashed as crash:
        if crash.by_reference:
            raise BrokenReference(crash.message) from None
        raise
    except (Failure, CannotGrade, HostTrouble, BrokenReference, HypothesisException):
        raise
    except AssertionError as error:
        raise Failure(str(error).strip() or "An assertion of this check failed.") from None
    except Exception as error:
        raise Unusable(f"What your code returned could not be used: {type(error).__name__}: {error}") from error
    except BaseException as error:
        pytest = sys.modules.get("pytest")  # only a check that has imported it can raise these
        if pytest and type(error) is pytest.fail.Exception:
            raise Failure(str(error)) from None
        if pytest and isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
            raise RuntimeError("a check can't be skipped, since a point needs evidence") from error
        raise
