"""An assignment as its author declares it, and as the engine holds it once it is loaded."""

import ast
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from autograder.assignment.rubric import Rubric, lay_over, read_toml
from autograder.assignment.solution import Heading, outline
from autograder.errors import CannotGrade
from autograder.files import paths_under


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
    upload: str | tuple[str, ...] = ()  # by default, the files in the reference folder that have markers
    parts: dict[str, Part] = field(default_factory=dict)  # by default, the first words of the checks' names
    rubric_type: type[Rubric] = Rubric
    support: tuple[str, ...] = ()  # modules of the template that a submission may import; by default all
    libraries: tuple[str, ...] = ()  # what it needs besides NumPy and the grader's own, as pip names them
    preload: tuple[str, ...] = ()  # slow modules, which are imported once for all the workers that want them
    editions: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a note, for code with all these patterns
    helpers: dict[str, str] = field(default_factory=dict)  # `grader.py NAME` runs this script of the kit
    concurrent: bool = False  # the checks patch nothing and use no files, so two can run at once


@dataclass(frozen=True)
class HandIn:
    """One of the files that students hand in."""

    path: str
    blank: str  # the code that they start from
    functions: tuple[str, ...]  # that they write
    names: tuple[str, ...]  # that its top level should bind
    has_top_level_work: bool  # they write outside any function, as in a script
    is_marked: bool = True

    @property
    def file(self) -> str:
        """Its name as Python code, which a notebook's is too."""
        return self.path.removesuffix(".ipynb").removesuffix(".py") + ".py"


@dataclass(frozen=True, kw_only=True)
class LoadedAssignment(Assignment):
    name: str
    upload: str  # the first of the files
    files: tuple[HandIn, ...]
    given_files: tuple[str, ...]  # of the template, those that student code can read or import
    course_dir: Path
    template_dir: Path  # in a student's kit, the kit itself
    reference_dir: Path | None  # a kit has none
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

    @cached_property
    def blank(self) -> str:
        """The code that students start from, of all the files together."""
        return "\n".join(file.blank for file in self.files)

    @cached_property
    def outline(self) -> dict[str, Heading]:
        return outline(ast.parse(self.blank))

    @property
    def definitions(self) -> list[str]:
        """The top-level names that the upload should define, as far as the blank shows them."""
        names = (name.split(".")[0] for part in self.parts.values() for name in part.functions)
        return [name for name in dict.fromkeys(names) if name in self.outline]

    @property
    def given_modules(self) -> list[str]:
        return [name for name in self.given_files if name.endswith(".py")]

    @cached_property
    def data(self) -> dict[str, Path]:
        return {name: self.template_dir / name for name in self.given_files if not name.endswith(".py")}

    @cached_property
    def hidden_data(self) -> dict[str, Path]:
        return paths_under(self.reference_dir / "hidden_data") if self.reference_dir else {}

    @cached_property
    def private_data(self) -> dict[str, Path]:
        """What a check can hand to student code by naming it."""
        private = paths_under(self.reference_dir, leaving_out=["handed_in"]) if self.reference_dir else {}
        secret = {"rubric.toml", "mistakes.toml", "stubs.toml", *(file.path for file in self.files)}
        return {name: path for name, path in private.items() if path.suffix != ".py" and name not in secret}

    @cached_property
    def checks_text(self) -> str:
        folders = [folder for folder in (self.template_dir, self.reference_dir) if folder]
        patterns = ("checks/public.py", "checks/conftest.py", "hidden.py", "tests/**/*.py")
        paths = [path for folder in folders for pattern in patterns for path in sorted(folder.glob(pattern))]
        return "\n".join(path.read_text(encoding="utf-8-sig", errors="replace") for path in paths)

    def checks_mention(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.checks_text))

    def rubric(self, changes: Path | None = None) -> Rubric:
        return lay_over(self.defaults, read_toml(changes), changes) if changes else self.defaults
