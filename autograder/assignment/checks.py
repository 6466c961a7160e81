"""An assignment's checks, with each part's points shared out among them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from autograder.assignment.collecting import Arguments, Check, find_tests, refuse_check
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.importing import FOLDERS, refuse
from autograder.assignment.rubric import Rubric
from autograder.errors import CannotGrade

__all__ = ["Arguments", "Check", "load_checks", "select", "stand_ins"]


def load_checks(assignment: LoadedAssignment, rubric: Rubric) -> list[Check]:
    """In the order of the parts."""
    FOLDERS.enter(assignment.template_dir, assignment.reference_dir)
    tests = find_tests(assignment.template_dir, assignment.reference_dir, assignment.files)
    _expect_consistent(assignment, tests)
    checks = []
    for part in assignment.parts:
        own = [test for test in tests if test.part == part]
        own = [test for test in own if all(rubric.points[need.split("-")[0]] for need in test.needs)] or own
        weight = sum(test.weight for test in own) + assignment.hidden_weights.get(part, 0)
        weight_so_far = points_so_far = 0.0
        for test in own:
            weight_so_far += test.weight
            # Rounding the running total keeps the part's sum exact.
            points = round(weight_so_far * rubric.points[part] / weight, 2) if weight else 0.0
            checks.append(
                replace(
                    test,
                    max_score=round(points - points_so_far, 2),
                    is_extra=part in rubric.extra_credit,
                    listed=rubric.points[part] > 0
                    or not weight
                    or (test.file.is_suite and not assignment.defaults.points[part]),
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


def _expect_consistent(assignment: LoadedAssignment, tests: list[Check]) -> None:
    definition, parts, seen = assignment.template_dir / "checks" / "__init__.py", assignment.parts, set()
    for test in tests:
        if test.problem and not test.file.is_suite:
            refuse_check(test, f"{test.name} {test.problem}")
        if test.part not in parts:
            refuse_check(test, f"the name '{test.id}' should start with its part: one of {', '.join(parts)}.")
        if test.id in seen:
            refuse_check(test, f"another check is already called '{test.id}'.")
        seen.add(test.id)
        for need in test.needs:
            if not any(other.id.startswith(need) and not other.hidden and not other.is_long for other in tests):
                refuse_check(test, f"it needs '{need}', but no quick visible check starts with that.")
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
