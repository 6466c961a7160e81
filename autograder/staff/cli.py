"""The `autograder` command. Each command imports what it needs, after starting its workers."""

import shlex
from pathlib import Path
from typing import Any

import click

from autograder import __version__
from autograder.assignment.course import Course
from autograder.assignment.definition import LoadedAssignment
from autograder.commands import command_errors
from autograder.sandbox.hosts import open_host
from autograder.submission.entries import entries_at
from autograder.submission.intake import receive

existing_path = click.Path(exists=True, path_type=Path)
existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)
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
    with open_host(loaded, confined=not trusted) as host:
        from autograder.grader import Grader
        from autograder.reports.gradescope import results_json, write_json
        from autograder.reports.terminal import print_grade, progress_line

        with progress_line() as progress:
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
@command_errors
def new(name: str, course: Path) -> int:
    """Write a small working assignment, to make your own from."""
    from autograder.staff.new import write_starter

    for path in write_starter(course, name):
        click.echo(f"Wrote {path}")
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
    from autograder.assignment.solution import blank_file
    from autograder.files import write_atomically

    for loaded in _chosen(course, assignment):
        write_atomically(path := loaded.template_dir / loaded.upload, [blank_file(loaded, loaded.rubric(rubric_file))])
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
    from autograder.staff.build import build_zips

    for loaded, rubric in [(each, each.rubric(rubric_file)) for each in _chosen(course, assignment)]:
        for path in build_zips(loaded, rubric, out):
            click.echo(f"Wrote {path}")
    return 0


@main.command()
@click.argument("assignment", required=False)
@click.option("--seeds", type=click.IntRange(min=1), help="Also say how often each check errs under this many seeds.")
@course_option
@rubric_option
@command_errors
def validate(assignment: str | None, seeds: int | None, course: Path | None, rubric_file: Path | None) -> int:
    """Prove the checks against the reference, the blank file, right variants and known mistakes."""
    from autograder.staff.seeds import validate_seeds
    from autograder.staff.validate import validate_assignment

    problems = []
    for loaded, rubric in [(each, each.rubric(rubric_file)) for each in _chosen(course, assignment)]:
        problems += validate_assignment(loaded, rubric)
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
    from autograder.classroom.batch import Options, grade_class

    return grade_class(
        Course.at(course).load(assignment), path, Options(confined=not trusted, rubric=rubric_file, **options)
    )


def _chosen(folder: Path | None, name: str | None) -> list[LoadedAssignment]:
    course = Course.at(folder)
    return [course.load(each) for each in ([name] if name else course.folders())]
