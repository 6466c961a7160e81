"""An assignment as its author declares it, and as the engine holds it once it is loaded."""

from dataclasses import dataclass, field
from pathlib import Path

from autograder.assignment.rubric import Rubric, lay_over, read_toml
from autograder.errors import CannotGrade


@dataclass(frozen=True)
class Part:
    title: str
    functions: tuple[str, ...]  # that the student writes, as "name" or "Class.method"
    builds_on: tuple[str, ...] = ()
    own_code_only: bool = False  # never tried again with the reference's answers


def with_bases(parts: dict[str, Part], names: set[str]) -> set[str]:
    """Return the named parts, and all that they build on directly or through others."""
    more = names | {base for name in names for base in parts[name].builds_on}
    return names if more == names else with_bases(parts, more)


@dataclass(frozen=True, kw_only=True)
class Assignment:
    upload: str = ""  # by default, the one file in the reference folder that has markers
    parts: dict[str, Part] = field(default_factory=dict)  # by default, the first words of the checks' names
    rubric_type: type[Rubric] = Rubric
    support: tuple[str, ...] = ()  # modules of the template that a submission may import
    libraries: tuple[str, ...] = ()  # what it needs besides NumPy and the grader's own, as pip names them
    preload: tuple[str, ...] = ()  # slow modules, which are imported once for all the workers that want them
    editions: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a note, for code with all these patterns
    helpers: dict[str, str] = field(default_factory=dict)  # `grader.py NAME` runs this script of the kit


@dataclass(frozen=True, kw_only=True)
class LoadedAssignment(Assignment):
    name: str
    course_dir: Path
    template_dir: Path  # in a student's kit, the kit itself
    reference_dir: Path | None  # a kit has none
    blank: str  # the file that students start from
    defaults: Rubric
    hidden_weights: dict[str, float]  # by part, for a kit, which lacks the checks themselves

    @property
    def private_dir(self) -> Path:
        if self.reference_dir is None:
            raise CannotGrade("A student's kit has no reference solution.")
        return self.reference_dir

    @property
    def solution(self) -> Path:
        return self.private_dir / self.upload

    @property
    def definitions(self) -> list[str]:
        """The top-level names that the upload should define."""
        return list(dict.fromkeys(name.split(".")[0] for part in self.parts.values() for name in part.functions))

    def rubric(self, changes: Path | None = None) -> Rubric:
        return lay_over(self.defaults, read_toml(changes), changes) if changes else self.defaults
