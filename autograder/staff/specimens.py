"""The uploads that an assignment is proved with."""

from autograder.assignment.catalogue import Mistake, load_mistakes, variant_paths
from autograder.assignment.checks import load_checks, select
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric
from autograder.results import Grade
from autograder.staff.pool import Task
from autograder.submission.intake import reference_upload

REFERENCE = "the reference"


class Specimens:
    def __init__(self, assignment: LoadedAssignment, rubric: Rubric) -> None:
        self.checks = select(load_checks(assignment, rubric), ())
        self.mistakes = [mistake for mistake in load_mistakes(assignment) if rubric.points[mistake.part]]
        self.reference = reference_upload(assignment)
        self.right = {REFERENCE: Task(self.reference)}
        for path in variant_paths(assignment):
            self.right[f"variant {path.stem}"] = Task(self.reference.with_solution(path.read_bytes()))
        self.wrong = {each.id: self._task(each, each.applied_to(assignment.solution)) for each in self.mistakes}

    def _task(self, mistake: Mistake, source: bytes) -> Task:
        names = [check.id for check in self.checks if not check.is_long or check.id in mistake.long_checks]
        return Task(self.reference.with_solution(source), names)


def failed_checks(grade: Grade) -> list[str]:
    return [check.id for check in grade.checks if check.status == "failed"]
