"""Finding an assignment's checks and sharing out each part's points among them."""

import importlib
import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.assignment import Assignment
from autograder.errors import CannotGrade
from autograder.results import CheckResult, Status
from autograder.rubric import Rubric, read_toml


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    hidden: bool
    max_score: float
    test: Any
    listed: bool = True  # one that isn't is run only for the sake of another
    known_inputs: list[dict[str, Any]] = field(default_factory=list, compare=False)  # of a run that passed

    @property
    def part(self) -> str:
        return self.id.split("-")[0]

    @property
    def is_long(self) -> bool:
        return "workers" in inspect.signature(self.test).parameters

    @property
    def needs(self) -> tuple[str, ...]:
        return getattr(self.test, "needs", ())

    def result(self, status: Status, message: str = "", credit: float = 0.0, **details: Any) -> CheckResult:
        score = self.max_score if status == "passed" else min(round(self.max_score * credit, 2), self.max_score)
        identity: dict[str, Any] = {"id": self.id, "part": self.part, "title": self.title, "hidden": self.hidden}
        return CheckResult(**identity, status=status, score=score, max_score=self.max_score, message=message, **details)


def import_from(assignment: Assignment, module: str) -> Any:
    if str(assignment.template_dir) not in sys.path:
        sys.path.append(str(assignment.template_dir))  # checks use the support modules
    return importlib.import_module(f"{assignment.package}.{module}")


def load_checks(assignment: Assignment, rubric: Rubric) -> list[Check]:
    """In the order of the parts. A kit has no hidden checks: `hidden_weights.toml` tells it their share."""
    has_hidden = (assignment.checks_dir / "hidden.py").exists()
    tests = [test for module in ("public", "hidden")[: 1 + has_hidden] for test in _tests(assignment, module)]
    elsewhere = {} if has_hidden else _hidden_weights(assignment)
    checks, found = [], set()
    for part in assignment.parts:
        own = [test for test in tests if test.__number__.split("-")[0] == part]
        found.update(test.__number__ for test in own)
        own = [test for test in own if not _needs_dropped_part(test, rubric)] or own
        per_weight = rubric.points[part] / (sum(test.__weight__ for test in own) + elsewhere.get(part, 0))
        weight_so_far = points_so_far = 0.0
        for test in own:
            weight_so_far += test.__weight__
            points = round(weight_so_far * per_weight, 4)  # rounding the running total keeps the part's sum exact
            hidden = getattr(test, "__visibility__", "visible") != "visible"
            title = " ".join(test.__doc__.split("\n\n")[0].split())
            checks.append(
                Check(test.__number__, title, hidden, round(points - points_so_far, 4), test, rubric.points[part] > 0)
            )
            points_so_far = points
    if len(found) != len(tests):
        raise CannotGrade(f"Each check of {assignment.name} needs its own @number, which starts with its part.")
    return checks


def _needs_dropped_part(test: Any, rubric: Rubric) -> bool:
    return any(not rubric.points[prefix.split("-")[0]] for prefix in getattr(test, "needs", ()))


def selector(checks: Sequence[Check], prefixes: Sequence[str]) -> Callable[[Check], bool]:
    checks = [check for check in checks if check.listed]
    for prefix in prefixes:
        if not any(check.id.startswith(prefix) for check in checks):
            parts = ", ".join(dict.fromkeys(check.part for check in checks))
            raise CannotGrade(f"No check starts with '{prefix}'. The parts are {parts}.")
    return lambda check: check.listed and check.id.startswith(tuple(prefixes) or "")


def _tests(assignment: Assignment, module: str) -> list[Any]:
    return [test for name, test in vars(import_from(assignment, module)).items() if name.startswith("test_")]


def _hidden_weights(assignment: Assignment) -> dict[str, float]:
    path = assignment.checks_dir / "hidden_weights.toml"
    return read_toml(path) if path.exists() else {}
