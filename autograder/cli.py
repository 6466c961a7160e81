"""The `autograder` command. Each command imports what it needs, after starting its workers."""

import shlex
from pathlib import Path

import click

from autograder.assignment import Assignment, assignment_names, load_assignment
from autograder.commands import command_errors
from autograder.intake import entries_at, receive
from autograder.judge.hosts import open_host

existing_path = click.Path(exists=True, path_type=Path)
folder = click.Path(file_okay=False, path_type=Path)
known_assignment = click.Choice(assignment_names())
rubric_option = click.option(
    "--rubric",
    "rubric_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A TOML file to lay over the assignment's default rubric.",
)
trust_option = click.option("--trust-submissions", "trusted", is_flag=True, help="Run the code without confining it.")


@click.group()
def main() -> None:
    """Grade reinforcement-learning homework."""


@main.command()
@click.argument("assignment", type=known_assignment)
@click.argument("path", type=existing_path)
@click.option("--json", "json_file", type=click.Path(dir_okay=False, path_type=Path), help="Write results.json here.")
@click.option("--only", multiple=True, metavar="PREFIX", help="Run only the checks whose names start with this.")
@rubric_option
@trust_option
@command_errors
def grade(
    assignment: str, path: Path, json_file: Path | None, only: tuple[str, ...], rubric_file: Path | None, trusted: bool
) -> int:
    """Grade a file, folder or zip as Gradescope would."""
    homework = load_assignment(assignment)
    rubric = homework.rubric(rubric_file)
    with open_host(homework, confined=not trusted) as host:
        from autograder.judge.grader import Grader
        from autograder.reports.gradescope import results_json, write_json
        from autograder.reports.terminal import print_grade, progress_line

        with progress_line() as progress:
            result = Grader(homework, rubric, host).grade(receive(homework, entries_at(path)), only, progress)
    if json_file:
        write_json(json_file, results_json(result, rubric.hidden_visibility))
    options = ["--rubric", str(rubric_file)] * bool(rubric_file) + ["--trust-submissions"] * trusted
    command = shlex.join(["autograder", "grade", assignment, str(path), *options])
    print_grade(result, lambda check: f"{command} --only {check.id}")
    return result.exit_status


@main.command()
@click.argument("assignment", type=known_assignment, required=False)
@click.option("--out", type=folder, default="dist", show_default=True)
@rubric_option
@command_errors
def build(assignment: str | None, out: Path, rubric_file: Path | None) -> int:
    """Write the Gradescope zip and the student kit."""
    from autograder.staff.build import build_zips

    for homework, rubric in [(homework, homework.rubric(rubric_file)) for homework in _chosen(assignment)]:
        for path in build_zips(homework, rubric, out):
            click.echo(f"Wrote {path}")
    return 0


@main.command()
@click.argument("assignment", type=known_assignment, required=False)
@rubric_option
@command_errors
def validate(assignment: str | None, rubric_file: Path | None) -> int:
    """Prove the checks against the reference, the blank file, right variants and known mistakes."""
    from autograder.staff.validate import validate_assignment

    rubrics = [(homework, homework.rubric(rubric_file)) for homework in _chosen(assignment)]
    problems = [validate_assignment(homework, rubric) for homework, rubric in rubrics]
    return int(any(problems))


@main.command()
@click.argument("assignment", type=known_assignment)
@click.argument("path", type=existing_path)
@click.option("--out", type=folder, required=True, help="Where the grades go. A second run resumes.")
@click.option("--jobs", type=click.IntRange(min=1), help="Submissions graded at once.  [default: one a core]")
@rubric_option
@trust_option
@command_errors
def batch(assignment: str, path: Path, out: Path, jobs: int | None, rubric_file: Path | None, trusted: bool) -> int:
    """Grade a class: Gradescope's export, or a folder with one file or subfolder a student."""
    from autograder.staff.batch import grade_class

    homework = load_assignment(assignment)
    return grade_class(homework, homework.rubric(rubric_file), path, out, jobs, confined=not trusted)


def _chosen(name: str | None) -> list[Assignment]:
    return [load_assignment(name) for name in ([name] if name else assignment_names())]
