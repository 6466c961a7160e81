"""Finding a course's assignments, and loading one from its two folders or from a student's kit."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from autograder.assignment.collecting import find_tests, test_files
from autograder.assignment.definition import Assignment, HandIn, LoadedAssignment, Part
from autograder.assignment.handing_in import marked_files, read_hand_in, solution_code
from autograder.assignment.importing import FOLDERS, refuse
from autograder.assignment.libraries import importable_names
from autograder.assignment.rubric import first_rubric, read_toml
from autograder.errors import CannotGrade
from autograder.files import ROOT, is_clutter, paths_under

PUBLIC, PRIVATE = "student_template", "reference"
KIT_FILE = "checks/kit.toml"  # what `build` tells a kit of the private folder
NOT_THE_STUDENTS = ("autograder", "checks", "tests")  # folders of a kit


@dataclass(frozen=True)
class Course:
    root: Path

    @classmethod
    def at(cls, folder: Path | None) -> Course:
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
        FOLDERS.enter(template_dir, reference_dir)
        if not test_files(template_dir, reference_dir):
            raise CannotGrade(f"{template_dir / 'checks' / 'public.py'} is missing. It holds the visible checks.")
        declared = _declared(template_dir)
        paths = [declared.upload] if isinstance(declared.upload, str) and declared.upload else declared.upload
        files = tuple(read_hand_in(reference_dir, path) for path in paths or marked_files(reference_dir))
        weights: dict[str, float] = {}
        rubric_file = reference_dir / "rubric.toml"
        settings = read_toml(rubric_file) if rubric_file.exists() else {}
        if not declared.parts or not declared.parts.keys() <= set(settings.get("points", ())):
            for test in find_tests(template_dir, reference_dir, files):
                weights[test.part] = weights.get(test.part, 0) + test.weight
        parts = declared.parts or _parts_named(list(weights), files)
        # With no seed of its own, the hidden inputs depend on the one secret that every assignment has.
        code = "\n".join(solution_code(reference_dir / file.path) for file in files)
        seed = int.from_bytes(hashlib.sha256(code.encode()).digest()[:7])
        given = {"points": {part: weights.get(part, 1) for part in parts}, "seed": seed}
        return LoadedAssignment(
            **vars(replace(declared, upload=files[0].path, parts=parts, preload=_preload(declared, code))),
            name=folder.replace("_", "-"),
            files=files,
            given_files=_given_files(template_dir, declared, files),
            course_dir=self.root,
            template_dir=template_dir,
            reference_dir=reference_dir,
            defaults=first_rubric(declared.rubric_type, given, settings, rubric_file),
            hidden_weights={},
        )


def load_kit(folder: Path) -> LoadedAssignment:
    FOLDERS.enter(folder, None)
    declared, built = _declared(folder), read_toml(folder / KIT_FILE)
    points, files = built["rubric"]["points"], msgspec.convert(built["files"], tuple[HandIn, ...])
    parts = declared.parts or _parts_named(list(points), files)
    return LoadedAssignment(
        **vars(replace(declared, upload=files[0].path, parts=parts, preload=tuple(built["preload"]))),
        name=built["name"],
        files=files,
        given_files=tuple(name for name in built["given_files"] if (folder / name).exists()),
        course_dir=folder,
        template_dir=folder,
        reference_dir=None,
        defaults=first_rubric(declared.rubric_type, {"points": points}, built["rubric"], folder / KIT_FILE),
        hidden_weights=built["hidden_weights"],
    )


def _parts_named(names: list[str], files: tuple[HandIn, ...]) -> dict[str, Part]:
    functions = tuple(dict.fromkeys(name for file in files for name in file.functions))
    return {name: Part(name.replace("_", " ").capitalize(), functions) for name in names}


def _preload(declared: Assignment, solution: str) -> tuple[str, ...]:
    """By default, what the solution imports of the assignment's libraries. No worker could afford to itself."""
    if declared.preload or not declared.libraries:
        return declared.preload
    allowed = importable_names(declared.libraries)
    imported = re.findall(r"(?m)^\s*(?:lazy )?(?:from|import) ([\w.]+)", solution)
    return tuple(dict.fromkeys(module for module in imported if module.partition(".")[0] in allowed))


def _given_files(template_dir: Path, declared: Assignment, files: tuple[HandIn, ...]) -> tuple[str, ...]:
    """Where `support` names some modules, the others are the kit's own scripts."""
    not_given = {"TASKS.md", "README.md", *(name for file in files for name in (file.path, file.file))}
    packages = {*declared.support, *(file.path.partition("/")[0] for file in files)}
    return tuple(
        name
        for name in paths_under(template_dir, leaving_out=("checks", "tests"))
        if name not in not_given
        and (not declared.support or not name.endswith(".py") or name.partition("/")[0].removesuffix(".py") in packages)
    )


def _declared(template_dir: Path) -> Assignment:
    path = template_dir / "checks" / "__init__.py"
    declared = getattr(FOLDERS.load("checks") if path.exists() else None, "ASSIGNMENT", Assignment())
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
