"""An assignment's known mistakes and right variants, which live beside its reference solution."""

from pathlib import Path

import msgspec

from autograder.assignment import Assignment
from autograder.errors import CannotGrade
from autograder.rubric import read_toml


class Mistake(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    part: str
    hint: str
    edits: tuple[tuple[str, str], ...]  # text that occurs once in the solution, and what replaces it
    long_checks: tuple[str, ...] = ()  # those that must catch it too; `validate` runs no other long check on it

    def applied_to(self, solution: Path) -> bytes:
        text = solution.read_text(encoding="utf-8")
        for old, new in self.edits:
            if text.count(old) != 1:
                raise CannotGrade(f"The mistake {self.id} edits {old!r}, which {solution} has {text.count(old)} times.")
            text = text.replace(old, new)
        return text.encode()


def load_mistakes(assignment: Assignment) -> list[Mistake]:
    path = assignment.reference_dir / "mistakes.toml"
    try:
        entries = read_toml(path) if path.exists() else {}
        return [msgspec.convert(entry | {"id": name}, Mistake) for name, entry in entries.items()]
    except (ValueError, TypeError) as error:
        raise CannotGrade(f"{path} can't be used: {error}") from error


def variant_paths(assignment: Assignment) -> list[Path]:
    return sorted(assignment.reference_dir.glob("variants/*.py"))
