"""`autograder validate`: proof that right code keeps its points, and that known mistakes are caught and named."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.progress import track
from rich.table import Table

from autograder.assignment import Assignment
from autograder.intake import Upload
from autograder.judge.catalogue import Mistake, load_mistakes, variant_paths
from autograder.judge.checks import Check, load_checks
from autograder.reports.terminal import open_console
from autograder.results import Grade
from autograder.rubric import Rubric
from autograder.staff.blank import blank_file
from autograder.staff.pool import Job, grade_all

BLANK_FILE = "the blank file"


def validate_assignment(assignment: Assignment, rubric: Rubric) -> list[str]:
    """Prints the tables, and returns the problems."""
    checks = [check for check in load_checks(assignment, rubric) if check.listed]
    mistakes = [mistake for mistake in load_mistakes(assignment) if rubric.points[mistake.part]]
    right = {"the reference": assignment.solution} | {
        f"variant {path.stem}": path for path in variant_paths(assignment)
    }
    quick = [check.id for check in checks if not check.is_long]
    tasks: list[tuple[str, Upload, Sequence[str]]] = [
        *((name, Upload(path.read_bytes()), ()) for name, path in right.items()),
        (BLANK_FILE, Upload(blank_file(assignment, rubric)), ()),
        *((each.id, Upload(each.applied_to(assignment.solution)), [*quick, *each.long_checks]) for each in mistakes),
    ]
    progress = open_console(stderr=True)
    graded = grade_all(Job(assignment, rubric), tasks)
    grades = dict(track(graded, assignment.name, len(tasks), console=progress, disable=not progress.is_terminal))

    problems = [f"{name}: the grader itself went wrong" for name, grade in grades.items() if grade.faulty]
    for name in right:
        if failed := _failed(grades[name]):
            problems.append(f"{name} should get full marks, but fails {', '.join(failed)}")
    if grades[BLANK_FILE].score:
        problems.append(f"{BLANK_FILE} should get 0, but gets {grades[BLANK_FILE].score:g}")
    for mistake in mistakes:
        problems += [f"{mistake.id} {problem}" for problem in _problems(assignment, mistake, grades[mistake.id])]
    catching = {check for mistake in mistakes for check in _failed(grades[mistake.id])}
    problems += [f"the check {check.id} catches no known mistake" for check in checks if check.id not in catching]

    console = open_console()
    console.width = max(console.width, 120)
    for part in assignment.parts:
        if own := [mistake for mistake in mistakes if mistake.part == part]:
            console.print(_table(part, checks, own, grades), soft_wrap=False)
    for name in (*right, BLANK_FILE):
        console.print(f"{grades[name].score:>5g}/{grades[name].max_score:g}  {name}")
    for problem in problems:
        console.print(f"PROBLEM  {problem}", style="bold red")
    counts = f"{len(checks)} checks, {len(right) - 1} right variants, {len(mistakes)} known mistakes"
    console.print(f"{assignment.name}: {counts}, {len(problems)} problems\n", style="red" if problems else "green")
    return problems


def _failed(grade: Grade) -> list[str]:
    return [check.id for check in grade.checks if check.status == "failed"]


def _hints(grade: Grade) -> set[str]:
    return {check.hint.mistake for check in grade.checks if check.hint}


def _problems(assignment: Assignment, mistake: Mistake, grade: Grade) -> Iterator[str]:
    parts = {check.part for check in grade.checks if check.status == "failed"}
    if grade.refusal:
        yield f"can't be loaded: {grade.refusal}"
    if mistake.part not in parts:
        yield f"is not caught by any check of part {mistake.part}"
    elif _hints(grade) != {mistake.id}:
        yield f"should get its own hint, but gets {', '.join(sorted(_hints(grade))) or 'none'}"
    for part in sorted(parts - {mistake.part}):
        if not assignment.parts[part].own_code_only:
            yield f"is charged twice: it also fails part {part}"
    for check in sorted(set(mistake.long_checks) - set(_failed(grade))):
        yield f"is not caught by {check}"


def _table(part: str, checks: list[Check], mistakes: list[Mistake], grades: dict[str, Grade]) -> Table:
    catching = {check for mistake in mistakes for check in _failed(grades[mistake.id])}
    columns = [check.id for check in checks if check.part == part or check.id in catching]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=True)
    table.add_column(f"Mistakes in {part}", no_wrap=True)
    for heading in (*columns, "hint"):
        table.add_column(heading.removeprefix(f"{part}-").replace("-", "\n"), justify="center", overflow="fold")
    for mistake in mistakes:
        grade = grades[mistake.id]
        marks = {check.id: {"passed": ".", "skipped": ""}.get(check.status, "X") for check in grade.checks}
        table.add_row(mistake.id, *map(marks.get, columns), "yes" if _hints(grade) == {mistake.id} else "NO")
    return table
