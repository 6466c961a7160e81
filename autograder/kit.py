"""`python grader.py` in a student's kit."""

import runpy
import sys
import time
from collections.abc import Iterator
from typing import NoReturn

import click
from msgspec.structs import replace

from autograder.assignment.checks import load_checks, select
from autograder.assignment.course import NOT_THE_STUDENTS, load_kit
from autograder.assignment.definition import LoadedAssignment
from autograder.commands import command_errors
from autograder.files import ROOT
from autograder.sandbox.hosts import open_host
from autograder.submission.entries import Entry, entries_at
from autograder.submission.intake import is_code, receive
from autograder.submission.upload import Upload
lazy from autograder.grader import Grader
lazy from autograder.reports.terminal import print_grade, progress_line
lazy from autograder.running.debugger import debug

LOOK_EVERY = 0.015  # seconds
ZIP_PYTHON = (3, 15)


def kit_upload(assignment: LoadedAssignment) -> Upload:
    """What Gradescope would make of the student's files in this folder."""
    upload = receive(
        assignment, (entry for entry in entries_at(ROOT, leaving_out=NOT_THE_STUDENTS) if entry.path.suffix != ".zip")
    )
    expected = [file.file for file in assignment.files]
    if sys.version_info[:2] > ZIP_PYTHON:
        newer = "This is Python {}.{}, and Gradescope has {}.{}. What only the newer one has will fail there."
        upload = replace(upload, notes=(*upload.notes, newer.format(*sys.version_info[:2], *ZIP_PYTHON)))
    if helpers := [source.name for source in upload.sources if not source.notebook and source.name not in expected]:
        return replace(upload, notes=(*upload.notes, f"Your code imports {', '.join(helpers)}. Upload that too."))
    return upload


@click.command(context_settings={"ignore_unknown_options": True})  # a helper has options of its own
@click.argument("prefixes", nargs=-1, metavar="[PREFIX]...")
@click.option("--list", "only_list", is_flag=True, help="List the checks and their points.")
@click.option("--pdb", "debugging", is_flag=True, help="Step through your code on the first failing input.")
@click.option("--watch", "watching", is_flag=True, help="Run the checks again whenever you save.")
@command_errors
def main(prefixes: tuple[str, ...], only_list: bool, debugging: bool, watching: bool) -> int:
    """Run the checks that Gradescope shows: all of them, or those whose names start with a PREFIX."""
    assignment = load_kit(ROOT)
    if prefixes and prefixes[0] in assignment.helpers:
        sys.argv = [str(ROOT / assignment.helpers[prefixes[0]]), *prefixes[1:]]
        runpy.run_path(sys.argv[0], run_name="__main__")
        return 0
    if only_list:
        return _list(assignment, prefixes)
    with open_host(assignment, confined=False) as host:
        grader = Grader(assignment, assignment.defaults, host)
        if watching:
            _watch(grader, prefixes)
        return _check(grader, prefixes, debugging=debugging)


def _check(grader: Grader, prefixes: tuple[str, ...], *, debugging: bool = False) -> int:
    with progress_line() as progress:
        details = grader.details(kit_upload(grader.assignment), prefixes, progress)
    grade = details.grade
    print_grade(grade, lambda check: f"python grader.py {check.id}", _elsewhere(grader.assignment, grade.max_score))
    if debugging and details.program:
        for check in select(grader.checks, prefixes):
            if case := details.explanations[check.id].case:
                debug(grader.assignment, details.program, check, case)
                break
    return grade.exit_status


def _watch(grader: Grader, prefixes: tuple[str, ...]) -> NoReturn:
    """The libraries and the inputs stay loaded, so each report costs only the student's own code."""
    checked = None
    while True:
        if (saved := _saved_state()) == checked:
            time.sleep(LOOK_EVERY)
            continue
        time.sleep(LOOK_EVERY)  # an editor may still be writing
        if saved == _saved_state():
            checked = saved
            click.clear()
            _check(grader, prefixes)
            click.echo("Watching for the next save. Ctrl-C stops.")


def _saved_state() -> list[tuple[str, int, int]]:
    try:
        return [(str(file.path), file.size, (ROOT / file.path).stat().st_mtime_ns) for file in _own_files()]
    except FileNotFoundError:  # some editors save by replacing the file
        return []


def _own_files() -> Iterator[Entry]:
    return filter(is_code, entries_at(ROOT, leaving_out=NOT_THE_STUDENTS))


def _list(assignment: LoadedAssignment, prefixes: tuple[str, ...]) -> int:
    checks = load_checks(assignment, assignment.defaults)
    width = max((len(check.id) for check in checks), default=0) + 1
    for check in select(checks, prefixes):
        click.echo(f"{check.id:<{width}}{check.max_score:>5g}  {check.title}")
    for name, script in assignment.helpers.items():
        click.echo(f"{name:<{width + 5}}  runs {script}, which is not graded")
    click.echo(_elsewhere(assignment, sum(check.max_score for check in checks if not check.is_extra)))
    return 0


def _elsewhere(assignment: LoadedAssignment, visible_points: float) -> str:
    points = assignment.defaults.max_score
    return f"Of the homework's {points:g} points, {round(points - visible_points, 4):g} are checked only on Gradescope."
