"""The `autograder` command. Its slow imports are lazy, so that a command starts its workers first."""

import shlex
from pathlib import Path
from typing import Any

import click

from autograder import __version__
from autograder.assignment.course import Course
from autograder.assignment.definition import LoadedAssignment
from autograder.commands import command_errors
from autograder.results import printable
from autograder.sandbox.hosts import open_host
from autograder.submission.entries import entries_at
from autograder.submission.intake import receive
lazy from autograder.assignment.handing_in import blank_files
lazy from autograder.classroom.batch import Options, grade_class
lazy from autograder.files import write_atomically
lazy from autograder.grader import Grader
lazy from autograder.reports.gradescope import results_json, write_json
lazy from autograder.reports.terminal import print_grade, progress_line
lazy from autograder.staff.adopting import adopt_suite
lazy from autograder.staff.build import build_zips
lazy from autograder.staff.comparing import differences
lazy from autograder.staff.new import write_starter
lazy from autograder.staff.seeds import validate_seeds
lazy from autograder.staff.validate import validate_assignment

existing_path = click.Path(exists=True, path_type=Path)
existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)
existing_folder = click.Path(exists=True, file_okay=False, path_type=Path)
folder = click.Path(file_okay=False, path_type=Path)
course_option = click.option(
    "--course",
    type=folder,
    help="The folder with student_template/ and reference/.  [default: this one, or else the bundled homeworks]",
)
rubric_option = click.option(
    "--rubric", "rubric_file", type=existing_file, help="A TOML file to lay over the default rubric."
)
trust_option = click.option("--trust-submissions", "trusted", is_flag=True, help="Run the code without confining it.")


@click.group()
@click.version_option(__version__, prog_name="autograder")
def main() -> None:
    """Grade programming homework."""


@main.command()
@click.argument("assignment")
@click.argument("path", type=existing_path)
@click.option("--json", "json_file", type=click.Path(dir_okay=False, path_type=Path), help="Write results.json here.")
@click.option("--only", multiple=True, metavar="PREFIX", help="Run only the checks whose names start with this.")
@course_option
@rubric_option
@trust_option
@command_errors
def grade(
    assignment: str,
    path: Path,
    json_file: Path | None,
    only: tuple[str, ...],
    course: Path | None,
    rubric_file: Path | None,
    trusted: bool,
) -> int:
    """Grade a file, folder or zip as Gradescope would."""
    loaded = Course.at(course).load(assignment)
    rubric = loaded.rubric(rubric_file)
    with open_host(loaded, confined=not trusted) as host, progress_line() as progress:
        result = Grader(loaded, rubric, host).grade(receive(loaded, entries_at(path)), only, progress)
    if json_file:
        write_json(json_file, results_json(result, rubric))
    command = ["autograder", "grade", assignment, str(path)]
    if course:
        command += ["--course", str(course)]
    if rubric_file:
        command += ["--rubric", str(rubric_file)]
    if trusted:
        command.append("--trust-submissions")
    print_grade(result, lambda check: f"{shlex.join(command)} --only {check.id}", with_hints=rubric.hints != "off")
    return result.exit_status


@main.command()
@click.argument("name")
@click.option("--course", type=folder, default=".", help="The course to add it to.  [default: this folder]")
@click.option("--tests", type=existing_folder, help="An existing suite of unittest or pytest tests.")
@click.option("--solution", type=existing_folder, help="The folder with the files that pass that suite.")
@click.option(
    "--upload",
    "uploads",
    multiple=True,
    metavar="FILE",
    help="One of those that students hand in.  [default: worked out]",
)
@command_errors
def new(name: str, course: Path, tests: Path | None, solution: Path | None, uploads: tuple[str, ...]) -> int:
    """Write a small working assignment to make your own from, or make one of an existing suite."""
    if bool(tests) != bool(solution) or (uploads and not tests):
        raise click.UsageError("--tests and --solution go together.")
    if tests and solution:
        click.echo("\n".join(adopt_suite(course, name, tests.resolve(), solution.resolve(), uploads)))
        if found := differences(Course.at(course).load(name)):
            click.echo("\n".join(["These tests need a look:", *map(printable, found)]))
        else:
            click.echo("Every test gives the solution the verdict that it gets without this grader.")
    else:
        click.echo("\n".join(f"Wrote {path}" for path in write_starter(course, name)))
    option = "" if course == Path() else f" --course {shlex.quote(str(course))}"
    click.echo(f"Next: autograder validate {name}{option}")
    return 0


@main.command()
@click.argument("assignment", required=False)
@course_option
@rubric_option
@command_errors
def blank(assignment: str | None, course: Path | None, rubric_file: Path | None) -> int:
    """Write the blank file anew from the solution."""
    for loaded in _chosen(course, assignment):
        for name, data in blank_files(loaded, loaded.rubric(rubric_file)).items():
            write_atomically(path := loaded.template_dir / name, [data])
            click.echo(f"Wrote {path}")
    return 0


@main.command()
@click.argument("assignment", required=False)
@click.option("--out", type=folder, default="dist", show_default=True)
@course_option
@rubric_option
@command_errors
def build(assignment: str | None, out: Path, course: Path | None, rubric_file: Path | None) -> int:
    """Write the Gradescope zip and the student kit."""
    for loaded, rubric in [(chosen, chosen.rubric(rubric_file)) for chosen in _chosen(course, assignment)]:
        click.echo("\n".join(build_zips(loaded, rubric, out)))
    return 0


@main.command()
@click.argument("assignment", required=False)
@click.option("--seeds", type=click.IntRange(min=1), help="Also say how often each check errs under this many seeds.")
@click.option(
    "--mutants",
    type=click.IntRange(min=0),
    help="How many small edits of the solution to try.  [default: 60, unless every part has known mistakes]",
)
@course_option
@rubric_option
@command_errors
def validate(
    assignment: str | None, seeds: int | None, mutants: int | None, course: Path | None, rubric_file: Path | None
) -> int:
    """Prove the checks against the reference, the blank file, right variants and known mistakes."""
    problems = []
    for loaded, rubric in [(chosen, chosen.rubric(rubric_file)) for chosen in _chosen(course, assignment)]:
        problems += validate_assignment(loaded, rubric, mutants)
        if seeds:
            problems += validate_seeds(loaded, rubric, seeds)
    return 1 if problems else 0


@main.command()
@click.argument("assignment")
@click.argument("path", type=existing_path)
@click.option("--out", type=folder, required=True, help="Where the grades go. A second run resumes.")
@click.option("--jobs", type=click.IntRange(min=1), help="Submissions graded at once.  [default: one a core]")
@click.option("--adjust", type=existing_file, help="A sheet of extensions, regrades, written points and matches.")
@click.option("--gradebook", type=existing_file, help="Canvas's gradebook or Moodle's worksheet, to be filled in.")
@click.option("--column", metavar="TITLE", help="The gradebook's column for this assignment.")
@click.option("--overwrite", is_flag=True, help="Replace numbers in the gradebook that batch did not put there.")
@click.option("--show-hidden", is_flag=True, help="Show hidden checks' inputs in the students' feedback pages.")
@course_option
@rubric_option
@trust_option
@command_errors
def batch(
    assignment: str, path: Path, course: Path | None, rubric_file: Path | None, trusted: bool, **options: Any
) -> int:
    """Grade a class: a download from Gradescope, Canvas, Moodle or Blackboard, or a folder of submissions."""
    return grade_class(
        Course.at(course).load(assignment), path, Options(confined=not trusted, rubric=rubric_file, **options)
    )


def _chosen(folder: Path | None, name: str | None) -> list[LoadedAssignment]:
    course = Course.at(folder)
    return [course.load(folder) for folder in ([name] if name else course.folders())]
