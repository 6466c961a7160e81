"""Calling one test with its class and its fixtures, and turning each of the ways that it can fail into a Failure."""

import contextlib
import functools
import inspect
import io
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple
lazy import unittest

import numpy as np
from hypothesis.errors import HypothesisException
lazy import pytest

from autograder.assignment.checks import Arguments, Check
from autograder.assignment.collecting import PARAM
from autograder.assignment.fixtures import asked_for, own_fixtures
from autograder.errors import CannotGrade, Crashed, Failure, HostTrouble
from autograder.internals import without_given
from autograder.running.guard import Unsupported
from autograder.sandbox.mirrors import as_reported
from autograder.sandbox.remembering import BrokenReference


class Unusable(Failure):
    """The check's own code raised. That is the student's doing if it doesn't happen with the reference."""


@contextlib.contextmanager
def as_failures(check: Check) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):  # students' numbers may be anything
            yield
    except Failure as seen:
        failure = as_reported(seen)
        if isinstance(failure, Crashed) and failure.by_reference:
            raise BrokenReference(failure.message) from None
        raise failure from None
    except CannotGrade, HostTrouble, BrokenReference, HypothesisException, KeyboardInterrupt:
        raise
    except AssertionError as error:
        raise Failure(str(error).strip() or "An assertion of this check failed.") from None
    except BaseException as error:
        if type(error).__name__ in ("Skipped", "XFailed", "SkipTest"):
            if not check.file.is_suite:
                raise RuntimeError("a check can't be skipped, since a point needs evidence") from error
            raise Failure(f"This was skipped, and so earns nothing: {error}") from None
        if type(error).__name__ == "Failed":  # pytest's
            raise Failure(str(error).strip()) from None
        if not isinstance(error, Exception | SystemExit):
            raise
        if isinstance(error, Unsupported):
            raise Unusable(f"This can't be graded: {error}") from error
        raise Unusable(f"What your code returned could not be used: {type(error).__name__}: {error}") from error


def call_test(check: Check, modules: list[ModuleType], given: dict[str, Any], arguments: Arguments) -> None:
    """The last module is the test's own, and the others are its conftests. `given` has the grader's fixtures."""
    module = modules[-1]
    owner = getattr(module, check.owner) if check.owner else None
    is_unittest = hasattr(owner, "countTestCases")
    instance = None if owner is None else owner(check.name) if is_unittest else owner()
    test = getattr(instance or module, check.name)
    function = without_given(test)
    if instance and function is not test:  # without Hypothesis's wrapper it is not bound
        function = functools.partial(function, instance)
    with contextlib.ExitStack() as cleanup:
        if check.leaderboard or "set_score" in check.fixtures:
            cleanup.callback(_take_scores, getattr(test, "__func__", test), given)
        if not is_unittest:
            _set_up_by_name(module, instance, test, cleanup)
        fixtures = Fixtures(check, [*modules, *filter(None, [instance])], given | arguments, cleanup)
        values = {name: fixtures.get(name) for name in check.fixtures} | arguments
        wanted = {name: values[name] for name in check.arguments}
        if is_unittest:
            _run_case(instance, check.name, functools.partial(function, **wanted))
        else:
            function(**wanted)


def _take_scores(test: Any, given: dict[str, Any]) -> None:
    """gradescope-utils' wrappers put in functions of their own, which leave the values on the wrapper."""
    layers = [test, without_given(test)]
    for layer in layers:  # which grows
        for attribute, fixture in (("__score__", "set_score"), ("__leaderboard_value__", "set_leaderboard_value")):
            if attribute in vars(layer):
                given[fixture](vars(layer).pop(attribute))
        layers += [layer.__wrapped__] if hasattr(layer, "__wrapped__") else []


def _set_up_by_name(module: ModuleType, instance: Any, test: Any, cleanup: contextlib.ExitStack) -> None:
    levels = [(module, "module", module), (instance, "class", type(instance)), (instance, "method", test)]
    for holder, level, subject in levels if instance else [levels[0], (module, "function", test)]:
        if set_up := getattr(holder, f"setup_{level}", None):
            _call_with(set_up, subject)
        if tear_down := getattr(holder, f"teardown_{level}", None):
            cleanup.callback(_call_with, tear_down, subject)


def _call_with(function: Any, subject: Any) -> None:
    """A class's may lack `classmethod`, and any may leave out its argument."""
    if inspect.ismethod(function) and isinstance(subject, type):
        function = functools.partial(function.__func__, subject)
    function(*[subject][: len(inspect.signature(function).parameters)])


def _run_case(case: Any, name: str, body: Callable[[], None]) -> None:
    errors: list[BaseException] = []

    class Result(unittest.TestResult):
        def addError(self, test: Any, err: Any) -> None:
            errors.append(err[1])

        addFailure = addError

        def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
            if error:
                where = str(subtest).removeprefix(str(test)).strip()
                errors.append(AssertionError(f"{where} {error[1]}") if error[0] is AssertionError else error[1])

        def addSkip(self, test: Any, reason: str) -> None:
            errors.append(unittest.SkipTest(reason))

    setattr(case, name, body)
    result = Result()
    result.failfast = True
    unittest.TestSuite([case]).run(result)
    if errors:
        raise errors[0]


class Captured(NamedTuple):
    out: str
    err: str


class Fixtures:
    """Each is made anew for each input, whatever its scope, so that no student's objects are kept for another."""

    def __init__(self, check: Check, holders: list[Any], values: dict[str, Any], cleanup: contextlib.ExitStack) -> None:
        self._values, self._cleanup = dict(values), cleanup
        self._holders = holders
        self._own = own_fixtures(holders) if not values.keys() >= set(check.fixtures) else {}

    def get(self, name: str) -> Any:
        if name not in self._values:
            self._values[name] = self._make_own(name) if name in self._own else getattr(self, f"_{name}")()
        return self._values[name]

    def _make_own(self, name: str) -> Any:
        function = self._own[name].function
        arguments = {
            fixture: self._request(name) if fixture == "request" else self.get(fixture)
            for fixture in asked_for(function)
        }
        if inspect.isgeneratorfunction(function):
            steps = function(**arguments)
            self._cleanup.callback(next, steps, None)
            return next(steps)
        return function(**arguments)

    def _request(self, fixture: str = "") -> Any:
        instance = None if inspect.ismodule(self._holders[-1]) else self._holders[-1]
        request = SimpleNamespace(addfinalizer=self._cleanup.callback, getfixturevalue=self.get, instance=instance)
        request.cls = instance and type(instance)
        if PARAM + fixture in self._values:
            request.param = self._values[PARAM + fixture]
        return request

    def _capsys(self) -> Any:
        out = self._cleanup.enter_context(contextlib.redirect_stdout(io.StringIO()))
        err = self._cleanup.enter_context(contextlib.redirect_stderr(io.StringIO()))

        def readouterr() -> Captured:
            captured = Captured(out.getvalue(), err.getvalue())
            for stream in (out, err):
                stream.seek(0)
                stream.truncate()
            return captured

        return SimpleNamespace(readouterr=readouterr, disabled=contextlib.nullcontext)

    _capfd = _capsys

    def _monkeypatch(self) -> Any:
        return self._cleanup.enter_context(pytest.MonkeyPatch.context())

    def _tmp_path(self) -> Path:
        return Path(tempfile.mkdtemp())

    def _subtests(self) -> Any:
        return SimpleNamespace(test=lambda *args, **kwargs: contextlib.nullcontext())
