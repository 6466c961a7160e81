"""An assignment's known mistakes, its probes and its right variants. All are optional."""

from pathlib import Path
from typing import Annotated, Any

import msgspec

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.importing import FOLDERS, refuse
from autograder.assignment.rubric import Rubric, read_toml
from autograder.errors import CannotGrade


class Mistake(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    part: str
    hint: str
    edits: tuple[tuple[str, str], ...]  # text that occurs once in the solution, and what replaces it
    credit: Annotated[float, msgspec.Meta(ge=0, lt=1)] | None = None  # in place of the rubric's slip_credit
    misconception: bool = False  # a wrong idea and no typo, so it costs as two slips do
    like_a_stub: bool = False  # it behaves as no work does, so it is a slip only if one edit mends it
    long_checks: tuple[str, ...] = ()  # those that must catch it too; `validate` runs no other long check on it

    def with_edits_of(self, other: "Mistake", solution: Path) -> bytes | None:
        """The solution with both mistakes, unless they edit the same text."""
        text = self.applied_to(solution).decode()
        for old, new in other.edits:
            if text.count(old) != 1 or any(old in mine or mine in old for edit in self.edits for mine in edit if mine):
                return None
            text = text.replace(old, new)
        return text.encode()

    def applied_to(self, solution: Path) -> bytes:
        text = solution.read_text(encoding="utf-8-sig")
        for old, new in self.edits:
            if text.count(old) != 1:
                problem = f"{self.id} edits {old!r}, which {solution.name} has {text.count(old)} times."
                refuse(solution.with_name("mistakes.toml"), f"[{self.id}]", problem)
            text = text.replace(old, new)
        return text.encode()


def load_mistakes(assignment: LoadedAssignment) -> list[Mistake]:
    path, mistakes = assignment.private_dir / "mistakes.toml", []
    for name, entry in (read_toml(path) if path.exists() else {}).items():
        try:
            mistakes.append(msgspec.convert(entry | {"id": name}, Mistake))
        except (ValueError, TypeError) as error:
            refuse(path, name, str(error))
        if mistakes[-1].part not in assignment.parts:
            refuse(path, f"[{name}]", f"{name} is in the part '{mistakes[-1].part}', and there is no such part.")
    return mistakes


def expect_known_mistakes(assignment: LoadedAssignment, rubric: Rubric) -> None:
    if unknown := rubric.credit.keys() - {mistake.id for mistake in load_mistakes(assignment)}:
        raise CannotGrade(f"The rubric has 'credit.{min(unknown)}', but {assignment.name} has no such known mistake.")


def load_probes(assignment: LoadedAssignment) -> dict[str, Any]:
    """By the prefix of the checks whose failures they look into."""
    return _from_probes(assignment, "PROBES")


def load_signs(assignment: LoadedAssignment) -> dict[str, Any]:
    """By the mistake whose whole kind they recognise."""
    return _from_probes(assignment, "SIGNS")


def _from_probes(assignment: LoadedAssignment, name: str) -> dict[str, Any]:
    """A kit has the file only if its rubric names causes everywhere."""
    path = (assignment.reference_dir or assignment.template_dir / "checks") / "probes.py"
    if not path.exists():
        return {}
    module = FOLDERS.load("probes", private=True) if assignment.reference_dir else FOLDERS.load("checks.probes")
    if not isinstance(table := getattr(module, name, {}), dict):
        refuse(path, name, f"{name} should be a dict.")
    return table


def variant_paths(assignment: LoadedAssignment) -> list[Path]:
    return sorted(assignment.private_dir.glob("variants/*.py"))
