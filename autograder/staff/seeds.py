"""`autograder validate --seeds N`: how much each check's verdicts depend on the seed."""

from collections import Counter
from dataclasses import replace

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric
from autograder.classroom.pool import Job, grade_all
from autograder.reports.terminal import open_console
from autograder.staff.specimens import Specimens, failed_checks


def validate_seeds(assignment: LoadedAssignment, rubric: Rubric, seeds: int) -> list[str]:
    """Prints a line for each check, and returns the problems."""
    specimens = Specimens(assignment, rubric)
    uploads = specimens.right | specimens.wrong
    tasks = (
        ((name, seed), replace(task, seed=seed, explaining=False))
        for seed in range(1, seeds + 1)
        for name, task in uploads.items()
    )
    failures: Counter[tuple[str, str]] = Counter()  # by the check and the upload
    problems = []
    for (name, seed), grade in grade_all(Job.of(assignment, rubric), tasks, seeds * len(uploads)):
        failed = failed_checks(grade)
        failures.update((check, name) for check in failed)
        if grade.faulty:
            problems.append(f"under seed {seed}, the grader went wrong on {name}")
        elif name in specimens.right and failed:
            problems.append(f"under seed {seed}, {name} fails {', '.join(failed)}")
        elif name in specimens.wrong and not failed:
            problems.append(f"under seed {seed}, {name} keeps all its points")

    console, width = open_console(), max(len(check.id) for check in specimens.checks)
    console.print(f"Under {seeds} seeds. A check misses a mistake if it catches it under some of them and not others.")
    for check in specimens.checks:
        docked = sum(failures[check.id, name] for name in specimens.right)
        misses = {name: seeds - failures[check.id, name] for name in specimens.wrong if failures[check.id, name]}
        line = f"{check.id:<{width}}  docks right code {docked} of {seeds * len(specimens.right)} times"
        line += f", misses a mistake {sum(misses.values())} of {seeds * len(misses)} times"
        unsure = ", ".join(f"{name} {count}" for name, count in misses.items() if count)
        console.print(f"{line} ({unsure})" if unsure else line)
    for problem in sorted(problems):
        console.print(f"PROBLEM  {problem}", style="bold red")
    console.print(f"{assignment.name}: {seeds} seeds, {len(problems)} problems\n", style="red" if problems else "green")
    return problems
