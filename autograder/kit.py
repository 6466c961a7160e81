"""`python grader.py` in a student's kit."""

import runpy
import sys

import click

from autograder.assignment.checks import load_checks, select
from autograder.assignment.course import load_kit
from autograder.assignment.definition import LoadedAssignment
from autograder.commands import command_errors
from autograder.files import ROOT
from autograder.sandbox.hosts import open_host
from autograder.submission.entries import entries_at
from autograder.submission.intake import is_code, receive
from autograder.submission.upload import Upload


def kit_upload(assignment: LoadedAssignment) -> Upload:
    """What Gradescope would make of the student's files in this folder."""
    own = (file for file in entries_at(ROOT, leaving_out=("autograder", "checks")) if is_code(file))
    upload = receive(assignment, own)
    if helpers := [source.name for source in upload.sources[1:] if not source.notebook]:
        return Upload(upload.sources, (*upload.notes, f"Your code imports {', '.join(helpers)}. Upload that too."))
    return upload


@click.command(context_settings={"ignore_unknown_options": True})  # a helper has options of its own
@click.argument("prefixes", nargs=-1, metavar="[PREFIX]...")
@click.option("--list", "only_list", is_flag=True, help="List the checks and their points.")
@click.option("--pdb", "debugging", is_flag=True, help="Step through your code on the first failing input.")
@command_errors
def main(prefixes: tuple[str, ...], only_list: bool, debugging: bool) -> int:
    """Run the checks that Gradescope shows: all of them, or those whose names start with a PREFIX."""
    assignment = load_kit(ROOT)
    if prefixes and prefixes[0] in assignment.helpers:
        sys.argv = [str(ROOT / assignment.helpers[prefixes[0]]), *prefixes[1:]]
        runpy.run_path(sys.argv[0], run_name="__main__")
        return 0
    if only_list:
        return _list(assignment, prefixes)
    with open_host(assignment, confined=False) as host:
        from autograder.grading.grader import Grader
        from autograder.reports.terminal import print_grade, progress_line

        grader = Grader(assignment, assignment.defaults, host)
        with progress_line() as progress:
            workings = grader.workings(kit_upload(assignment), prefixes, progress)
    grade = workings.grade
    print_grade(grade, lambda check: f"python grader.py {check.id}", _elsewhere(assignment, grade.max_score))
    if debugging and workings.program:
        from autograder.grading.debugger import debug

        for check in select(grader.checks, prefixes):
            if case := workings.explanations[check.id].case:
                debug(assignment, workings.program, check, case)
                break
    return grade.exit_status


def _list(assignment: LoadedAssignment, prefixes: tuple[str, ...]) -> int:
    checks = load_checks(assignment, assignment.defaults)
    width = max(len(check.id) for check in checks) + 1
    for check in select(checks, prefixes):
        click.echo(f"{check.id:<{width}}{check.max_score:>5g}  {check.title}")
    for name, script in assignment.helpers.items():
        click.echo(f"{name:<{width + 5}}  runs {script}, which is not graded")
    click.echo(_elsewhere(assignment, sum(check.max_score for check in checks if not check.is_extra)))
    return 0


def _elsewhere(assignment: LoadedAssignment, visible_points: float) -> str:
    points = assignment.defaults.max_score
    return f"Of the homework's {points:g} points, {round(points - visible_points, 4):g} are checked only on Gradescope."
