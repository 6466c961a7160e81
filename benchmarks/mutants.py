"""Applies each of cosmic-ray's mutations to the regions that students write, and lists those that keep their points.

Needs `pip install cosmic-ray==8.9.0`.
"""

import ast
from collections.abc import Iterator

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.solution import REGION
from autograder.classroom.pool import Job, Task, grade_all
from autograder.submission.intake import reference_upload
from benchmarks.measuring import HOMEWORKS
from benchmarks.mutating import mutations


def parts_by_line(assignment: LoadedAssignment, source: str) -> dict[int, str]:
    """The part that each line between the markers belongs to."""
    written = {
        line
        for region in REGION.finditer(source)
        for line in range(source.count("\n", 0, region.start()) + 1, source.count("\n", 0, region.end()) + 1)
    }
    top = ast.parse(source).body
    scopes = [("", top), *((f"{node.name}.", node.body) for node in top if isinstance(node, ast.ClassDef))]
    return {
        line: name
        for prefix, body in scopes
        for node in body
        for name, part in assignment.parts.items()
        if isinstance(node, ast.FunctionDef) and prefix + node.name in part.functions
        for line in written.intersection(range(node.lineno, (node.end_lineno or 0) + 1))
    }


def mutants(assignment: LoadedAssignment) -> Iterator[tuple[str, Task]]:
    source = assignment.solution.read_text(encoding="utf-8")
    parts, reference = parts_by_line(assignment, source), reference_upload(assignment)
    for mutation in mutations(source):
        if mutation.line in parts:
            mutant = mutation.applied_to(source)
            task = Task(reference.with_solution(mutant.encode()), [parts[mutation.line]], assignment.defaults.seed)
            yield f"{mutation.line:>4}: {mutant.splitlines()[mutation.line - 1].strip()}", task


def main() -> None:
    for assignment in HOMEWORKS:
        count = unloadable = 0
        survivors, tasks = [], list(mutants(assignment))
        for change, grade in grade_all(Job.of(assignment, assignment.defaults), tasks, len(tasks)):
            assert not grade.faulty, change
            count += 1
            unloadable += bool(grade.refusal)
            survivors += [change] * (grade.exit_status == 0)
        print(f"{assignment.name}: {count} mutants, {unloadable} of them not Python, {len(survivors)} survivors")
        print(*sorted(survivors), sep="\n", flush=True)


if __name__ == "__main__":
    main()
