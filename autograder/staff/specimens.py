"""The uploads that an assignment is proved with."""

import ast
import random
from itertools import combinations, islice

from autograder.assignment.catalogue import Mistake, load_mistakes, variant_paths
from autograder.assignment.checks import load_checks, select
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric, read_toml
from autograder.assignment.solution import BLANK, marked_functions, outline, with_body
from autograder.classroom.pool import Task
from autograder.results import Grade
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
            self.right[f"variant {path.stem}"] = Task(self.reference.with_solution(path.read_bytes()))
        self.wrong = {each.id: self._task(each, each.applied_to(assignment.solution)) for each in self.mistakes}

    def pairs(self) -> dict[tuple[str, str], Task]:
        """A sample of two mistakes at once: mostly of one part, where they can interfere."""
        chance, found = random.Random(0), {}
        everything = list(combinations(self.mistakes, 2))
        same, apart = (
            [pair for pair in everything if (pair[0].part == pair[1].part) == wanted] for wanted in (True, False)
        )
        for pool, count in ((same, PAIRS_IN_A_PART), (apart, PAIRS_APART)):
            both = (
                (one, other, one.with_edits_of(other, self._assignment.solution))
                for one, other in chance.sample(pool, len(pool))
            )
            for one, other, source in islice((each for each in both if each[2]), count):
                found[one.id, other.id] = Task(self.reference.with_solution(source or b""), self.quick)
        return found

    def stubs(self) -> dict[tuple[str, str], Task]:
        """By the function and its body, the solution with that one function stubbed or left blank."""
        assignment, found = self._assignment, {}
        solution, path = assignment.solution.read_text(encoding="utf-8-sig"), assignment.private_dir / "stubs.toml"
        further, parameters = read_toml(path) if path.exists() else {}, outline(ast.parse(solution))
        for function in dict.fromkeys(marked_functions(solution).values()):
            checks = [
                each.id
                for each in self.checks
                if not each.is_long and function in assignment.parts[each.part].functions
            ]
            inputs = [name for name in parameters.get(function, (0, 0, ""))[2].split(", ") if name not in ("", "self")]
            bodies = [BLANK, "pass", "return 0", *(f"return {name}" for name in inputs[:1]), *further.get(function, ())]
            for body in bodies if checks else ():
                found[function, body] = Task(
                    self.reference.with_solution(with_body(solution, function, body).encode()), checks
                )
        return found

    def _task(self, mistake: Mistake, source: bytes) -> Task:
        names = [check.id for check in self.checks if not check.is_long or check.id in mistake.long_checks]
        return Task(self.reference.with_solution(source), names)


def failed_checks(grade: Grade) -> list[str]:
    return [check.id for check in grade.checks if check.status == "failed"]
