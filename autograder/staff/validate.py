"""`autograder validate`: proof that right code keeps its points, and that known mistakes are caught and named."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich import box
from rich.table import Table

from autograder.assignment.catalogue import Mistake, load_probes
from autograder.assignment.checks import Check
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric
from autograder.assignment.solution import BLANK
from autograder.classroom.pool import Job, Task, grade_all
from autograder.grader import shortcomings
from autograder.reports.terminal import open_console
from autograder.results import Grade, total
from autograder.sandbox.proving import open_strictest_host
from autograder.staff.mutants import MUTANTS, Mutant, mutants_of
from autograder.staff.specimens import REFERENCE, Specimens, earned_by_nothing, failed_checks
from autograder.submission.intake import blank_upload

BLANK_FILE = "the blank file"
STUB_SHARE = 0.25


def validate_assignment(assignment: LoadedAssignment, rubric: Rubric, mutant_count: int | None = None) -> list[str]:
    """Prints the tables, and returns the problems."""
    specimens = Specimens(assignment, rubric)
    checks, mistakes, right = specimens.checks, specimens.mistakes, specimens.right
    tasks = right | {BLANK_FILE: Task(blank_upload(assignment))}
    tasks |= specimens.wrong
    pairs, stubs = specimens.pairs(), specimens.stubs()
    everything: list[tuple[Any, Task]] = [*tasks.items(), *pairs.items(), *stubs.items()]
    is_catalogued = {check.part for check in checks} <= {mistake.part for mistake in mistakes} | _run_only(assignment)
    mutants = mutants_of(
        assignment, specimens.reference, (0 if is_catalogued else MUTANTS) if mutant_count is None else mutant_count
    )
    host, warning = open_strictest_host(assignment)
    host.close()
    job = Job.of(assignment, rubric, confined=not warning)
    grades = dict(grade_all(job, everything, len(everything)))
    catchers = _catchers(mutants, specimens, job, grades[REFERENCE]) if mutants else {}
    problems = [*_problems(assignment, specimens, grades), *_unfair_scores(specimens, pairs, stubs, grades)]

    console = open_console()
    console.width = max(console.width, 120)
    for part in assignment.parts:
        if own := [mistake for mistake in mistakes if mistake.part == part]:
            console.print(_table(part, checks, own, grades), soft_wrap=False)
    for name in (*right, BLANK_FILE):
        console.print(f"{grades[name].score:>5g}/{grades[name].max_score:g}  {name}")
    for line in _what_mutants_show(catchers, specimens):
        console.print(line)
    for advice in filter(None, [warning, *_advice(assignment, specimens, grades)]):
        console.print(f"Advice: {advice}", style="yellow")
    for problem in problems:
        console.print(f"PROBLEM  {problem}", style="bold red")
    counts = f"{len(checks)} checks, {len(right) - 1} right variants, {len(mistakes)} known mistakes"
    counts += f", {len(pairs)} pairs of them, {sum(body != BLANK for _, body in stubs)} stubs"
    console.print(f"{assignment.name}: {counts}, {len(problems)} problems\n", style="red" if problems else "green")
    return problems


def _run_only(assignment: LoadedAssignment) -> set[str]:
    return {name for name, part in assignment.parts.items() if not part.functions and part.own_code_only}


def _catchers(mutants: list[Mutant], specimens: Specimens, job: Job, reference: Grade) -> dict[Mutant, set[str]]:
    """Return some of the checks that catch each mutant. Every check that catches any is there at least once."""
    usable = [check for check in specimens.quick if check not in failed_checks(reference)]
    found: dict[Mutant, set[str]] = {}

    def task(mutant: Mutant) -> tuple[Mutant, Task]:
        upload = specimens.reference.with_files({mutant.file: mutant.code.encode()})
        return mutant, Task(upload, usable, spare=frozenset().union(*found.values()))

    for mutant, grade in grade_all(job, map(task, mutants), len(mutants)):
        found[mutant] = {check.id for check in grade.checks if check.status != "passed" and check.id in usable}
    return {mutant: found[mutant] for mutant in mutants}


def _what_mutants_show(caught: dict[Mutant, set[str]], specimens: Specimens) -> Iterator[str]:
    """A mutant may do what the solution does, so one that lives is for the author to judge, and is no problem."""
    if not caught:
        return
    paid = {check.id for check in specimens.checks if check.max_score}
    living = [mutant for mutant in caught if not caught[mutant] & paid]
    yield f"The checks catch {len(caught) - len(living)} of {len(caught)} small edits of the solution."
    yield from (f"Keeps full marks: {mutant}" for mutant in living)
    for check in specimens.checks:
        if check.id in paid and not check.is_long and not any(check.id in caught_by for caught_by in caught.values()):
            yield f"Catches nothing: {check.id} ({check.file.path.name}, line {check.line})"


def _problems(assignment: LoadedAssignment, specimens: Specimens, grades: dict[Any, Grade]) -> Iterator[str]:
    for name, grade in grades.items():
        if grade.faulty:
            faults = ", ".join(check.id for check in grade.checks if check.status == "fault")
            yield f"{name}: the grader itself went wrong in {faults}. The traceback is above"
    for name in specimens.right:
        if failed := [check for check in shortcomings(grades[name]) if check.status == "failed"]:
            cause = "\n".join([*grades[name].notes, grades[name].refusal or failed[0].message])
            yield f"{name} should get full marks, but fails {', '.join(check.id for check in failed)}\n{cause}"
    if earned_by_nothing(grades[BLANK_FILE], specimens.checks):
        yield f"{BLANK_FILE} should get 0, but gets {grades[BLANK_FILE].score:g}"
    for mistake in specimens.mistakes:
        for problem in _problems_of(assignment, mistake, grades[mistake.id]):
            yield f"{mistake.id} {problem}"
    catching = {check for mistake in specimens.mistakes for check in failed_checks(grades[mistake.id])}
    for check in specimens.checks:
        is_tried = any(mistake.part == check.part for mistake in specimens.mistakes)
        if is_tried and check.id not in catching:
            yield f"the check {check.id} catches no known mistake"


def _unfair_scores(
    specimens: Specimens, pairs: Iterable[tuple[str, str]], stubs: Iterable[tuple[str, str]], grades: dict[Any, Grade]
) -> Iterator[str]:
    def quick_score(key: object) -> float:
        kept = [credit.points for credit in grades[key].credits if not credit.check]
        return total([*kept, *(check.score for check in grades[key].checks if check.id in specimens.quick)])

    for mistake in specimens.mistakes:
        grade = grades[mistake.id]
        # The least that its part would get with one of its functions left blank.
        blanks = [
            grades[key]
            for key in stubs
            if key[1] == BLANK and mistake.part in {check.part for check in grades[key].selected}
        ]
        least = min((grade.part_scores[mistake.part] for grade in blanks), default=0)
        full = grades[REFERENCE].part_scores[mistake.part]
        if not least <= grade.part_scores[mistake.part] < full:
            yield f"{mistake.id} gets {grade.part_scores[mistake.part]:g} of {full:g}, and a blank gets {least:g}"
    for pair in pairs:
        if quick_score(pair) > min(map(quick_score, pair)):
            alone = " and ".join(f"{quick_score(grade):g}" for grade in pair)
            yield f"{' and '.join(pair)} together get {quick_score(pair):g}, but alone get {alone}"
    for function, body in stubs if not any(check.file.is_suite for check in specimens.checks) else ():
        blank, stub = grades[function, BLANK], grades[function, body]
        at_stake = total([-blank.score, *(check.max_score for check in blank.selected)])
        if stub.score - blank.score > STUB_SHARE * at_stake + 0.005:
            yield f"the stub `{body}` in {function} gets {stub.score - blank.score:g} of its {at_stake:g} points"


def _advice(assignment: LoadedAssignment, specimens: Specimens, grades: dict[str, Grade]) -> Iterator[str]:
    folder = assignment.private_dir.relative_to(assignment.course_dir).as_posix()
    caught = {check.split("-")[0] for mistake in specimens.mistakes for check in failed_checks(grades[mistake.id])}
    if untried := [part for part in dict.fromkeys(check.part for check in specimens.checks) if part not in caught]:
        yield f"known mistakes in {folder}/mistakes.toml would prove the checks of {', '.join(untried)}."
    if unnamed := [mistake.id for mistake in specimens.mistakes if not _has_probe(assignment, grades[mistake.id])]:
        yield f"a probe in {folder}/probes.py would let students see the hint of {', '.join(unnamed)}."
    if len(specimens.right) == 1:
        yield f"right solutions in other styles, in {folder}/variants/, would prove that the checks accept them."


def _has_probe(assignment: LoadedAssignment, grade: Grade) -> bool:
    return any(check.startswith(tuple(load_probes(assignment))) for check in failed_checks(grade))


def _hints(grade: Grade) -> set[str]:
    return {check.hint.mistake for check in grade.checks if check.hint}


def _problems_of(assignment: LoadedAssignment, mistake: Mistake, grade: Grade) -> Iterator[str]:
    parts = {check.part for check in grade.checks if check.status == "failed"}
    if grade.refusal:
        yield f"can't be loaded: {grade.refusal}"
    if mistake.part not in parts:
        yield f"is not caught by any check of part {mistake.part}"
    elif _has_probe(assignment, grade) and _hints(grade) != {mistake.id}:
        yield f"should get its own hint, but gets {', '.join(sorted(_hints(grade))) or 'none'}"
    for part in sorted(parts - {mistake.part}):
        if not assignment.parts[part].own_code_only:
            yield f"is charged twice: it also fails part {part}"
    for check in sorted(set(mistake.long_checks) - set(failed_checks(grade))):
        yield f"is not caught by {check}"


def _table(part: str, checks: list[Check], mistakes: list[Mistake], grades: dict[str, Grade]) -> Table:
    catching = {check for mistake in mistakes for check in failed_checks(grades[mistake.id])}
    columns = [check.id for check in checks if check.part == part or check.id in catching]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=True)
    table.add_column(f"Mistakes in {part}", no_wrap=True)
    for heading in (*columns, "hint", "points"):
        table.add_column(heading.removeprefix(f"{part}-").replace("-", "\n"), justify="center", overflow="fold")
    for mistake in mistakes:
        grade = grades[mistake.id]
        marks = {check.id: {"passed": ".", "skipped": ""}.get(check.status, "X") for check in grade.checks}
        table.add_row(
            mistake.id,
            *map(marks.get, columns),
            "yes" if _hints(grade) == {mistake.id} else "NO",
            f"{grade.part_scores[part]:g}",
        )
    return table
