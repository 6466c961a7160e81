"""`python grader.py` in a student's kit."""

import runpy
import sys
from pathlib import Path

import click

from autograder.assignment import ROOT, Assignment, assignment_names, load_assignment
from autograder.commands import command_errors
from autograder.intake import Upload, entries_at, receive
from autograder.judge.hosts import open_host


def kit_assignment() -> Assignment:
    return load_assignment(assignment_names()[0])


def kit_upload(assignment: Assignment) -> Upload:
    path = ROOT / assignment.upload
    return receive(assignment, entries_at(path)) if path.exists() else Upload(refusal=f"{path} is missing.")


@click.command()
@click.argument("prefixes", nargs=-1, metavar="[PREFIX]...")
@click.option("--list", "only_list", is_flag=True, help="List the checks and their points.")
@click.option("--pdb", "debugging", is_flag=True, help="Step through your code on the first failing input.")
@command_errors
def main(prefixes: tuple[str, ...], only_list: bool, debugging: bool) -> int:
    """Run the checks that Gradescope shows: all of them, or those whose names start with a PREFIX."""
    assignment = kit_assignment()
    if len(prefixes) == 1 and prefixes[0] in assignment.helpers:
        sys.argv = [str(ROOT / assignment.helpers[prefixes[0]])]
        runpy.run_path(sys.argv[0], run_name="__main__")
        return 0
    if only_list:
        return _list(assignment, prefixes)
    with open_host(assignment, confined=False) as host:
        from autograder.judge.grader import Grader, Grading
        from autograder.reports.terminal import print_grade, progress_line

        grader = Grader(assignment, assignment.rubric(), host)
        with progress_line() as progress:
            grading = Grading(grader, prefixes, progress, float("inf"))
            grade = grading.grade(kit_upload(assignment))
    print_grade(grade, lambda check: f"python grader.py {check.id}", _elsewhere(assignment, grade.max_score))
    failed = [result.id for result in grade.checks if result.status == "failed"]
    if debugging and failed and not grade.refusal:
        from autograder.judge.debugger import debug

        check = next(check for check in grader.checks if check.id == failed[0])
        failing_input = grading.outcomes[check.id].failing_input
        debug(assignment, grader.rubric, check, failing_input, grading.program, Path(ROOT, assignment.upload))
    return grade.exit_status


def _list(assignment: Assignment, prefixes: tuple[str, ...]) -> int:
    from autograder.judge.checks import load_checks, selector

    checks = load_checks(assignment, assignment.rubric())
    for check in filter(selector(checks, prefixes), checks):
        click.echo(f"{check.id:<22}{check.max_score:>5g}  {check.title}")
    for name, script in assignment.helpers.items():
        click.echo(f"{name:<27}  runs {script}, which is not graded")
    click.echo(_elsewhere(assignment, sum(check.max_score for check in checks)))
    return 0


def _elsewhere(assignment: Assignment, visible_points: float) -> str:
    points = sum(assignment.rubric().points.values())
    return f"Of the homework's {points:g} points, {round(points - visible_points, 4):g} are checked only on Gradescope."
