"""What the engine knows of an assignment, and where its three folders are."""

import importlib
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from autograder.errors import CannotGrade
from autograder.rubric import Rubric, lay_over, read_toml

PACKAGE = Path(__file__).resolve().parent
# A wheel bundles the other folders inside the package. In a checkout or a zip they lie beside it.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent


@dataclass(frozen=True)
class Part:
    title: str
    functions: tuple[str, ...]
    builds_on: tuple[str, ...] = ()
    own_code_only: bool = False  # never tried again with the reference's answers


@dataclass(frozen=True)
class Assignment:
    name: str
    upload: str
    parts: dict[str, Part]
    rubric_type: type[Rubric] = Rubric
    support: tuple[str, ...] = ()  # modules of the template that a submission may import
    libraries: tuple[str, ...] = ()  # what it needs besides NumPy and the grader's own, as pip names them
    preload: tuple[str, ...] = ()  # libraries that are imported once, for all workers
    helpers: dict[str, str] = field(default_factory=dict)  # `grader.py NAME` runs this script of the kit

    @property
    def folder(self) -> str:
        return self.name.replace("-", "_")

    @property
    def package(self) -> str:
        return f"autograder.checks.{self.folder}"

    @property
    def checks_dir(self) -> Path:
        return PACKAGE / "checks" / self.folder

    @property
    def reference_dir(self) -> Path:
        return ROOT / "reference" / self.folder

    @property
    def solution(self) -> Path:
        return self.reference_dir / self.upload

    @property
    def template_dir(self) -> Path:
        """The support modules' folder. In a student's kit that is the kit itself."""
        templates = ROOT / "student_template"
        return templates / self.folder if templates.is_dir() else ROOT

    @property
    def definitions(self) -> list[str]:
        """The top-level names that the upload should define."""
        return list(dict.fromkeys(name.split(".")[0] for part in self.parts.values() for name in part.functions))

    def rubric(self, changes: Path | None = None) -> Rubric:
        defaults = msgspec.convert(read_toml(self.checks_dir / "rubric.toml"), self.rubric_type)
        return lay_over(defaults, changes) if changes else defaults


def assignment_names() -> list[str]:
    return sorted(path.parent.name.replace("_", "-") for path in PACKAGE.glob("checks/*/rubric.toml"))


def load_assignment(name: str) -> Assignment:
    if name not in assignment_names():
        raise CannotGrade(f"There is no assignment '{name}'. Choose from {', '.join(assignment_names())}.")
    return importlib.import_module(f"autograder.checks.{name.replace('-', '_')}").ASSIGNMENT
