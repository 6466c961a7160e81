"""An assignment's known mistakes, its probes and its right variants. All are optional."""

from pathlib import Path
from typing import Annotated, Any

import msgspec

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.handing_in import solution_code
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

    def applied_to(self, solution: Path) -> bytes:
        return _edited({solution.name: solution_code(solution)}, self, solution.parent)[solution.name].encode()


def with_mistakes(
    assignment: LoadedAssignment, mistake: Mistake, other: Mistake | None = None
) -> dict[str, bytes] | None:
    """Return the solution's files with the mistake, or with both unless they edit the same text."""
    folder = assignment.private_dir
    texts = _edited({file.file: solution_code(folder / file.path) for file in assignment.files}, mistake, folder)
    for old, new in other.edits if other else ():
        overlaps = any(old in mine or mine in old for edit in mistake.edits for mine in edit if mine)
        if overlaps or sum(text.count(old) for text in texts.values()) != 1:
            return None
        texts = {file: text.replace(old, new) for file, text in texts.items()}
    return {file: text.encode() for file, text in texts.items()}


def _edited(texts: dict[str, str], mistake: Mistake, folder: Path) -> dict[str, str]:
    for old, new in mistake.edits:
        if (count := sum(text.count(old) for text in texts.values())) != 1:
            problem = f"{mistake.id} edits {old!r}, which {' and '.join(texts)} has {count} times."
            refuse(folder / "mistakes.toml", f"[{mistake.id}]", problem)
        texts = {file: text.replace(old, new) for file, text in texts.items()}
    return texts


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
