"""An assignment's known mistakes, its probes and its right variants. All are optional."""

from pathlib import Path
from typing import Any

import msgspec

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.importing import FOLDERS, refuse
from autograder.assignment.rubric import read_toml


class Mistake(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    part: str
    hint: str
    edits: tuple[tuple[str, str], ...]  # text that occurs once in the solution, and what replaces it
    long_checks: tuple[str, ...] = ()  # those that must catch it too; `validate` runs no other long check on it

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


def load_probes(assignment: LoadedAssignment) -> dict[str, Any]:
    """By the prefix of the checks whose failures they look into."""
    if not (path := assignment.private_dir / "probes.py").exists():
        return {}
    probes = getattr(FOLDERS.load("probes", private=True), "PROBES", None)
    if not isinstance(probes, dict):
        refuse(path, "PROBES", "PROBES should be a dict of Probes, by the prefix of a check's name.")
    return probes


def variant_paths(assignment: LoadedAssignment) -> list[Path]:
    return sorted(assignment.private_dir.glob("variants/*.py"))
