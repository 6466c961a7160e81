"""Finding an assignment's checks, refusing those that can't work, and sharing out each part's points among them."""

import inspect
import itertools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.importing import FOLDERS, refuse
from autograder.assignment.rubric import Rubric
from autograder.errors import CannotGrade
from autograder.internals import given_of

FIXTURES = ("student", "reference", "workers", "rubric", "rng", "report", "set_leaderboard_value", "set_score")
Arguments = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Check:
    id: str
    title: str
    hidden: bool
    weight: float
    function: Callable[..., None]  # without its decorators
    fixtures: tuple[str, ...]
    parameters: tuple[Arguments, ...]  # from `parametrize`
    strategies: dict[str, Any]  # from `given`
    cases: int
    examples: tuple[Arguments, ...]
    patience: float
    needs: tuple[str, ...]
    leaderboard: tuple[str, str] | None  # the column and its order
    max_score: float = 0.0
    is_extra: bool = False
    listed: bool = True  # one whose part is worth nothing is run only for the sake of another

    @property
    def part(self) -> str:
        return self.id.split("-")[0]

    @property
    def direct_parts(self) -> set[str]:
        """Its own part, and those of the checks that it needs."""
        return {self.part, *(prefix.split("-")[0] for prefix in self.needs)}

    @property
    def is_long(self) -> bool:
        return "workers" in self.fixtures


def load_checks(assignment: LoadedAssignment, rubric: Rubric) -> list[Check]:
    """In the order of the parts."""
    FOLDERS.enter(assignment.template_dir, assignment.reference_dir)
    tests = find_tests(assignment.reference_dir)
    _expect_consistent(assignment, tests)
    checks = []
    for part in assignment.parts:
        own = [test for test in tests if test.part == part]
        own = [test for test in own if all(rubric.points[need.split("-")[0]] for need in test.needs)] or own
        per_weight = rubric.points[part] / (sum(test.weight for test in own) + assignment.hidden_weights.get(part, 0))
        weight_so_far = points_so_far = 0.0
        for test in own:
            weight_so_far += test.weight
            points = round(weight_so_far * per_weight, 2)  # rounding the running total keeps the part's sum exact
            checks.append(
                replace(
                    test,
                    max_score=round(points - points_so_far, 2),
                    is_extra=part in rubric.extra_credit,
                    listed=rubric.points[part] > 0,
                )
            )
            points_so_far = points
    return checks


def select(checks: Sequence[Check], prefixes: Sequence[str]) -> list[Check]:
    listed = [check for check in checks if check.listed]
    for prefix in prefixes:
        if not any(check.id.startswith(prefix) for check in listed):
            parts = ", ".join(dict.fromkeys(check.part for check in listed))
            raise CannotGrade(f"No check starts with '{prefix}'. The parts are {parts}.")
    return [check for check in listed if check.id.startswith(tuple(prefixes) or "")]


def stand_ins(assignment: LoadedAssignment) -> dict[str, Any]:
    has_drivers = (assignment.template_dir / "checks" / "drivers.py").exists()
    return getattr(FOLDERS.load("checks.drivers"), "STAND_INS", {}) if has_drivers else {}


def find_tests(reference_dir: Path | None) -> list[Check]:
    public = _tests_in(FOLDERS.load("checks.public"), hidden=False)
    if reference_dir is None or not (reference_dir / "hidden.py").exists():
        return public
    hidden = _tests_in(FOLDERS.load("hidden", private=True), hidden=True)
    return public + hidden


def _tests_in(module: ModuleType, *, hidden: bool) -> list[Check]:
    for name, value in vars(module).items():
        if (
            isinstance(value, type)
            and value.__module__ == module.__name__
            and any(n[:5] == "test_" for n in vars(value))
        ):
            refuse(Path(module.__file__ or ""), f"class {name}", "checks are plain functions, not methods of a class.")
    tests = {name: test for name, test in vars(module).items() if name.startswith("test_") and callable(test)}
    return [_as_check(name, test, hidden) for name, test in tests.items()]


def _as_check(name: str, test: Any, hidden: bool) -> Check:
    given = given_of(test)
    function: Any = given.function
    while "gradescope_utils" in function.__code__.co_filename:  # its wrappers keep scores on the function
        function = function.__wrapped__
    parameters = _parameters(name, test, function)
    supplied = {*given.strategies, *parameters[0]}
    column = getattr(test, "__leaderboard_column__", None)
    check = Check(
        id=str(getattr(test, "__number__", name.removeprefix("test_").replace("_", "-"))),
        title=" ".join((test.__doc__ or "").strip().split("\n\n")[0].split()),
        hidden=hidden,
        weight=getattr(test, "__weight__", 1),
        function=function,
        fixtures=tuple(each for each in inspect.signature(function).parameters if each not in supplied),
        parameters=parameters,
        strategies=given.strategies,
        cases=given.cases,
        examples=given.examples,
        patience=getattr(test, "patience", 1),
        needs=getattr(test, "needs", ()),
        leaderboard=(column, test.__leaderboard_sort_order__) if column else None,
    )
    if problem := _problem(check, getattr(test, "__visibility__", None)):
        _refuse(function, f"{name} {problem}")
    return check


def _problem(check: Check, visibility: str | None) -> str | None:
    if not check.title:
        return "needs a docstring, which is the title that students read."
    if unknown := [name for name in check.fixtures if name not in FIXTURES]:
        return f"asks for '{unknown[0]}', which is not a fixture. The fixtures are {', '.join(FIXTURES)}."
    if "reference" in check.fixtures and not check.hidden:
        return "asks for 'reference', which a kit doesn't have. Move it to hidden.py in the reference folder."
    if visibility and (visibility != "visible") != check.hidden:
        return f"is marked {visibility}, but its file decides: public.py is visible, and hidden.py is hidden."
    if not (isinstance(check.weight, int | float) and check.weight > 0):
        return "needs a weight above 0."
    if inspect.iscoroutinefunction(check.function) or inspect.isgeneratorfunction(check.function):
        return "would never run. It should be a plain function."
    if "student" not in check.fixtures and not check.is_long:
        return "asks for neither 'student' nor 'workers', so any upload would pass it."
    return None


def _parameters(name: str, test: Any, function: Any) -> tuple[Arguments, ...]:
    tables = []
    for mark in getattr(test, "pytestmark", ()):
        if mark.name in ("skip", "skipif", "xfail"):
            _refuse(function, f"{name} is marked {mark.name}, but every check must run for every student.")
        if mark.name == "parametrize":
            given = dict(zip(("argnames", "argvalues"), mark.args, strict=False)) | mark.kwargs
            tables.append(_rows(given["argnames"], given["argvalues"]))
    combined = tuple({k: v for row in rows for k, v in row.items()} for rows in itertools.product(*tables))
    if not combined:
        _refuse(function, f"{name} has no parameters to try.")
    return combined


def _rows(names: str | Sequence[str], values: Any) -> list[Arguments]:
    is_single = isinstance(names, str) and "," not in names
    names = names.replace(",", " ").split() if isinstance(names, str) else names
    param = type(sys.modules["pytest"].param())
    rows = [row.values if isinstance(row, param) else [row] if is_single else row for row in values]
    return [dict(zip(names, row, strict=False)) for row in rows]


def _expect_consistent(assignment: LoadedAssignment, tests: list[Check]) -> None:
    definition, parts, seen = assignment.template_dir / "checks" / "__init__.py", assignment.parts, set()
    for test in tests:
        if test.part not in parts:
            _refuse(test.function, f"the name '{test.id}' should start with its part: one of {', '.join(parts)}.")
        if test.id in seen:
            _refuse(test.function, f"another check is already called '{test.id}'.")
        seen.add(test.id)
        for need in test.needs:
            if not any(each.id.startswith(need) and not each.hidden and not each.is_long for each in tests):
                _refuse(test.function, f"it needs '{need}', but no quick visible check starts with that.")
    for name, part in parts.items():
        if name not in assignment.hidden_weights and not any(test.part == name for test in tests):
            refuse(definition, f'"{name}"', f"the part '{name}' has no check.")
        for base in () if part.own_code_only else part.builds_on:
            if not stand_ins(assignment).keys() & set(parts[base].functions):
                wanted = " or ".join(parts[base].functions)
                problem = (
                    f"'{name}' builds on '{base}', so STAND_INS in checks/drivers.py needs a StandIn for {wanted}."
                )
                refuse(definition, f'"{name}":', problem)


def _refuse(function: Any, problem: str) -> NoReturn:
    lines, first = inspect.getsourcelines(function)
    line = first + next((index for index, text in enumerate(lines) if text.lstrip().startswith(("def ", "async "))), 0)
    raise CannotGrade(f"{function.__code__.co_filename}, line {line}: {problem}")
