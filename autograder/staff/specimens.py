"""The uploads that an assignment is proved with."""

import random
from itertools import combinations, islice
from pathlib import Path

from autograder.assignment.catalogue import Mistake, load_mistakes, variant_paths, with_mistakes
from autograder.assignment.checks import Check, load_checks, select
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric, read_toml
from autograder.assignment.solution import BLANK, marked_functions, with_body
from autograder.classroom.pool import Task
from autograder.results import CheckResult, Grade
from autograder.submission.intake import reference_upload

REFERENCE = "the reference"
PAIRS_IN_A_PART, PAIRS_APART = 8, 3


class Specimens:
    def __init__(self, assignment: LoadedAssignment, rubric: Rubric) -> None:
        self.checks = select(load_checks(assignment, rubric), ())
        self.mistakes = [mistake for mistake in load_mistakes(assignment) if rubric.points[mistake.part]]
        self._assignment, self.quick = assignment, [check.id for check in self.checks if not check.is_long]
        self.reference = reference_upload(assignment)
        self.right = {REFERENCE: Task(self.reference)}
        for path in variant_paths(assignment):
            self.right[f"variant {path.stem}"] = Task(
                self.reference.with_files({_file_of(path, assignment): path.read_bytes()})
            )
        self.wrong = {mistake.id: self._task(mistake) for mistake in self.mistakes}

    def pairs(self) -> dict[tuple[str, str], Task]:
        """A sample of two mistakes at once: mostly of one part, where they can interfere."""
        chance, found = random.Random(0), {}
        everything = list(combinations(self.mistakes, 2))
        same, apart = (
            [pair for pair in everything if (pair[0].part == pair[1].part) == wanted] for wanted in (True, False)
        )
        for pool, count in ((same, PAIRS_IN_A_PART), (apart, PAIRS_APART)):
            both = (
                (one, other, with_mistakes(self._assignment, one, other))
                for one, other in chance.sample(pool, len(pool))
            )
            for one, other, source in islice((pair for pair in both if pair[2]), count):
                found[one.id, other.id] = Task(self.reference.with_files(source or {}), self.quick)
        return found

    def stubs(self) -> dict[tuple[str, str], Task]:
        """By the function and its body, the solution with that one function stubbed or left blank."""
        assignment, found = self._assignment, {}
        further = read_toml(path) if (path := assignment.private_dir / "stubs.toml").exists() else {}
        texts = {source.name: source.data.decode() for source in self.reference.sources[: len(assignment.files)]}
        homes = {function: file for file, text in texts.items() for function in marked_functions(text).values()}
        for function, file in ((function, file) for function, file in homes.items() if function in assignment.outline):
            checks = [
                check.id
                for check in self.checks
                if not check.is_long and function in assignment.parts[check.part].functions
            ]
            inputs = [name for name in assignment.outline[function].parameters.split(", ") if name not in ("", "self")]
            bodies = [BLANK, "pass", "return 0", *(f"return {name}" for name in inputs[:1]), *further.get(function, ())]
            for body in bodies if checks else ():
                found[function, body] = Task(
                    self.reference.with_files({file: with_body(texts[file], function, body).encode()}), checks
                )
        return found

    def _task(self, mistake: Mistake) -> Task:
        names = [check.id for check in self.checks if not check.is_long or check.id in mistake.long_checks]
        return Task(self.reference.with_files(with_mistakes(self._assignment, mistake) or {}), names)


def failed_checks(grade: Grade) -> list[str]:
    return [check.id for check in grade.checks if check.status == "failed"]


def earned_by_nothing(blank: Grade, checks: list[Check]) -> list[CheckResult]:
    """Return the checks that the blank file should have failed. A suite is taken as its author left it."""
    own = {check.id for check in checks if not check.file.is_suite and check.max_score}
    return [check for check in blank.checks if check.id in own and (check.status != "failed" or check.score)]


def _file_of(variant: Path, assignment: LoadedAssignment) -> str:
    """A variant stands for the file whose name its own starts with, or else for the first."""
    named = [file.file for file in assignment.files if variant.stem.startswith(Path(file.file).stem)]
    return max(named, key=len, default=assignment.files[0].file)
