"""Finding a course's assignments, and loading one from its two folders or from a student's kit."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autograder.assignment.checks import find_tests
from autograder.assignment.definition import Assignment, LoadedAssignment, Part
from autograder.assignment.importing import FOLDERS, refuse
from autograder.assignment.rubric import first_rubric, read_toml
from autograder.assignment.solution import BEGIN, END, REGION, marked_functions, with_regions_cut
from autograder.errors import CannotGrade
from autograder.files import ROOT, is_clutter

PUBLIC, PRIVATE = "student_template", "reference"
KIT_FILE = "checks/kit.toml"  # what `build` tells a kit of the private folder


@dataclass(frozen=True)
class Course:
    root: Path

    @classmethod
    def at(cls, folder: Path | None) -> "Course":
        """By default the current folder if it is a course, and else the bundled homeworks."""
        root = (folder or Path.cwd()).resolve()
        if (root / PUBLIC).is_dir() and (root / PRIVATE).is_dir():
            return cls(root)
        if folder:
            raise CannotGrade(
                f"{folder} is not a course: it needs {PUBLIC}/ and {PRIVATE}/. Try `autograder new NAME`."
            )
        return cls(ROOT)

    def folders(self) -> dict[str, str]:
        """By the assignment's name."""
        names = sorted(path.name for path in (self.root / PRIVATE).iterdir() if path.is_dir())
        return {name.replace("_", "-"): name for name in names if not is_clutter(name)}

    def load(self, name: str) -> LoadedAssignment:
        folder = self.folders().get(name.replace("_", "-"))
        if folder is None:
            raise CannotGrade(f"There is no assignment '{name}'. Choose from {', '.join(self.folders())}.")
        template_dir, reference_dir = self.root / PUBLIC / folder, self.root / PRIVATE / folder
        if not (template_dir / "checks" / "public.py").exists():
            raise CannotGrade(f"{template_dir / 'checks' / 'public.py'} is missing. It holds the visible checks.")
        FOLDERS.enter(template_dir, reference_dir)
        declared = _declared(template_dir)
        upload = declared.upload or _marked_file(reference_dir)
        solution = _read_solution(reference_dir / upload)
        weights: dict[str, float] = {}
        rubric_file = reference_dir / "rubric.toml"
        settings = read_toml(rubric_file) if rubric_file.exists() else {}
        if not declared.parts or not declared.parts.keys() <= set(settings.get("points", ())):
            for test in find_tests(reference_dir):
                weights[test.part] = weights.get(test.part, 0) + test.weight
        parts = declared.parts or _parts_named(list(weights), solution)
        # With no seed of its own, the hidden inputs depend on the one secret that every assignment has.
        seed = int.from_bytes(hashlib.sha256(solution.encode()).digest()[:7])
        given = {"points": {part: weights.get(part, 1) for part in parts}, "seed": seed}
        return LoadedAssignment(
            **vars(replace(declared, upload=upload, parts=parts)),
            name=folder.replace("_", "-"),
            course_dir=self.root,
            template_dir=template_dir,
            reference_dir=reference_dir,
            blank=with_regions_cut(solution),
            defaults=first_rubric(declared.rubric_type, given, settings, rubric_file),
            hidden_weights={},
        )


def load_kit(folder: Path) -> LoadedAssignment:
    FOLDERS.enter(folder, None)
    declared, built = _declared(folder), read_toml(folder / KIT_FILE)
    points = built["rubric"]["points"]
    parts = declared.parts or _parts_named(list(points), built["blank"])
    return LoadedAssignment(
        **vars(replace(declared, upload=built["upload"], parts=parts)),
        name=built["name"],
        course_dir=folder,
        template_dir=folder,
        reference_dir=None,
        blank=built["blank"],
        defaults=first_rubric(declared.rubric_type, {"points": points}, built["rubric"], folder / KIT_FILE),
        hidden_weights=built["hidden_weights"],
    )


def _parts_named(names: list[str], solution: str) -> dict[str, Part]:
    functions = tuple(dict.fromkeys(filter(None, marked_functions(solution).values())))
    return {name: Part(name.capitalize(), functions) for name in names}


def _marked_file(reference_dir: Path) -> str:
    marked = [path.name for path in sorted(reference_dir.glob("*.py")) if BEGIN.encode() in path.read_bytes()]
    if len(marked) != 1:
        found = " and ".join(marked) or "none"
        raise CannotGrade(f"{reference_dir} should have one solution with `{BEGIN}` in it, but has {found}.")
    return marked[0]


def _read_solution(path: Path) -> str:
    try:
        solution = path.read_text(encoding="utf-8-sig")
        functions = marked_functions(solution)
    except SyntaxError as error:
        raise CannotGrade(f"{path}, line {error.lineno}: {error.msg}") from None
    except (OSError, ValueError) as error:
        raise CannotGrade(f"The solution {path} can't be read: {error}") from None
    if not functions or not len(REGION.findall(solution)) == solution.count(BEGIN) == solution.count(END):
        refuse(path, BEGIN, f"what students write must lie between `{BEGIN}` and `{END}`, each on a line of its own.")
    return solution


def _declared(template_dir: Path) -> Assignment:
    path = template_dir / "checks" / "__init__.py"
    declared = getattr(FOLDERS.load("checks"), "ASSIGNMENT", Assignment())
    if not isinstance(declared, Assignment):
        refuse(path, "ASSIGNMENT", "ASSIGNMENT should be an autograder.Assignment.")
    holders: list[Any] = [declared, *declared.parts.values()]
    for holder in holders:
        for key in ("support", "libraries", "preload", "functions", "builds_on"):
            if isinstance(text := getattr(holder, key, ()), str):
                refuse(path, text, f'{key} should be a tuple, such as ("{text}",).')
    for module in declared.support:
        if module.endswith(".py"):
            refuse(path, module, f'support names modules, not files: write "{module.removesuffix(".py")}".')
        if not (template_dir / f"{module}.py").exists() and not (template_dir / module).is_dir():
            refuse(path, f'"{module}"', f"there is no support module {module} in {template_dir}.")
    for script in declared.helpers.values():
        if not (template_dir / script).exists():
            refuse(path, script, f"there is no script {script} in {template_dir}.")
    for name, part in declared.parts.items():
        if not re.fullmatch(r"\w+", name):
            refuse(path, name, f"the part '{name}' should be named with letters, digits and underscores.")
        for base in part.builds_on:
            if base not in declared.parts:
                refuse(path, base, f"the part '{name}' builds on '{base}', which is not a part.")
    return declared
