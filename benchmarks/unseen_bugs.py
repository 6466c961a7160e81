"""Scores and explanations for unseen bugs in the right variants: cosmic-ray's mutations, or written_bugs.toml."""

import ast
import random
import re
import tempfile
import tomllib
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import batched, islice
from pathlib import Path

import click

from autograder.assignment.catalogue import variant_paths
from autograder.assignment.course import load_kit
from autograder.assignment.definition import LoadedAssignment
from autograder.classroom.pool import Job, Task, grade_all
from autograder.grader import Grader
from autograder.results import CheckResult, Grade
from autograder.sandbox.hosts import open_host
from autograder.staff.build import build_zips
from autograder.submission.intake import reference_upload
from autograder.submission.upload import Upload
from benchmarks.measuring import MOUNTAIN, STOPPED, operators_used
from benchmarks.mutating import mutations

# What the blank file gives students, or no check calls.
GIVEN = re.compile(
    r"__init__|__post_init__|main|get_action|get_params|add_to_params|sample_episode|learning_curve|run_.*"
)
UNLIKE_A_STUDENT = re.compile(r"_(Bit\w+|[LR]Shift)$")  # nobody types << for +


@dataclass
class Bug:
    label: str
    lines: set[int]
    upload: Upload
    staff: Grade | None = None
    kit: Grade | None = None


def candidates(assignment: LoadedAssignment, chance: random.Random) -> Iterator[Bug]:
    """All the mutations of the lines that students write, in a random order."""
    everything = []
    for path in variant_paths(assignment):
        source = path.read_text(encoding="utf-8")
        top = ast.parse(source).body
        functions = [member for node in top for member in (node.body if isinstance(node, ast.ClassDef) else [node])]
        written = [
            function
            for function in functions
            if isinstance(function, ast.FunctionDef) and not GIVEN.fullmatch(function.name)
        ]
        lines = {
            line for function in written for line in range(function.body[0].lineno, (function.end_lineno or 0) + 1)
        }
        own = [
            mutation
            for mutation in mutations(source)
            if mutation.line in lines and not UNLIKE_A_STUDENT.search(mutation.operator)
        ]
        everything += [(path, source, mutation) for mutation in own]
    for path, source, mutation in chance.sample(everything, len(everything)):
        yield _bug(assignment, path.stem, source, mutation.applied_to(source))


def written_bugs(assignment: LoadedAssignment) -> Iterator[Bug]:
    edits = tomllib.loads(Path(__file__).with_name("written_bugs.toml").read_text(encoding="utf-8"))[assignment.name]
    for path in variant_paths(assignment):
        source = path.read_text(encoding="utf-8")
        for texts in edits.get(path.stem, []):
            wrong = source
            for old, new in batched(texts, 2, strict=True):
                assert old in wrong, old
                wrong = wrong.replace(old, new, 1)
            yield _bug(assignment, path.stem, source, wrong)


def _bug(assignment: LoadedAssignment, variant: str, source: str, wrong: str) -> Bug:
    lines_of_both = enumerate(zip(source.splitlines(), wrong.splitlines(), strict=False), 1)
    changed = {line: f"`{old.strip()}` -> `{new.strip()}`" for line, (old, new) in lines_of_both if old != new}
    label = ", ".join(f"{variant}:{line} {change}" for line, change in changed.items())
    return Bug(label, set(changed), reference_upload(assignment).with_solution(wrong.encode()))


def graded_bugs(assignment: LoadedAssignment, waiting: Iterator[Bug], count: int) -> tuple[list[Bug], list[Bug]]:
    """Those that fail some check, and those that fail none and so must be read to see whether they are right."""
    bugs: list[Bug] = []
    survivors: list[Bug] = []
    while batch := list(islice(waiting, count - len(bugs))):
        tasks = [(index, Task(bug.upload)) for index, bug in enumerate(batch)]
        for index, grade in sorted(grade_all(Job.of(assignment, assignment.defaults), tasks, len(tasks))):
            if not grade.refusal:  # a mutation that is not Python
                (bugs if grade.exit_status else survivors).append(replace(batch[index], staff=grade))
    return bugs, survivors


def grade_in_kit(assignment: LoadedAssignment, bugs: list[Bug]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        build_zips(assignment, assignment.defaults, Path(scratch))
        zipfile.ZipFile(Path(scratch, f"{assignment.name}-student.zip")).extractall(scratch)
        kit = load_kit(Path(scratch, assignment.name))
        with open_host(kit, confined=False) as host:
            grader = Grader(kit, kit.defaults, host)
            for bug in bugs:
                bug.kit = grader.grade(bug.upload, [check.id for check in grader.checks if not check.is_long])


def failures(grade: Grade | None) -> list[CheckResult]:
    return [check for check in grade.checks if check.status == "failed" and check.part != "learning"] if grade else []


def lines_named(grade: Grade | None) -> list[set[int]]:
    return [
        {place.line for place in check.places}
        for check in failures(grade)
        if check.places and not check.is_where_it_stopped
    ]


def has_right_line(bug: Bug, grade: Grade | None) -> bool:
    return any(bug.lines & lines for lines in lines_named(grade))


def has_wrong_line(bug: Bug) -> bool:
    return any(not bug.lines & lines for grade in (bug.staff, bug.kit) for lines in lines_named(grade))


def causes(bug: Bug) -> set[str]:
    return {check.hint.mistake for check in failures(bug.staff) if check.hint}


def share_of_part(bug: Bug) -> float:
    """Of the part that it costs most."""
    assert bug.staff
    checks, parts = bug.staff.checks, {check.part for check in failures(bug.staff)} or {"learning"}
    return min(
        bug.staff.part_scores[part] / sum(check.max_score for check in checks if check.part == part) for part in parts
    )


MEASURES: dict[str, Callable[[Bug], bool]] = {
    "keep 60% of their part": lambda bug: share_of_part(bug) >= 0.6,
    "keep all of it": lambda bug: share_of_part(bug) >= 1,
    "keep 80% of the total": lambda bug: bug.staff is not None and bug.staff.score >= 0.8 * bug.staff.max_score,
    "get a cause or the right line": lambda bug: bool(causes(bug)) or has_right_line(bug, bug.staff),
    "get a wrong line": has_wrong_line,
}
IN_KIT: dict[str, Callable[[Bug], bool]] = {
    "get the right line in the kit": lambda bug: has_right_line(bug, bug.kit),
    "get that line and no other in the kit": lambda bug: any(own <= bug.lines for own in lines_named(bug.kit)),
}


@click.command(help=__doc__)
@click.option("--count", default=150, show_default=True, help="A third of them are in stopped car.")
@click.option("--seed", default=1, show_default=True)
@click.option("--written", is_flag=True, help="In place of the mutations.")
@click.option("--kit", is_flag=True, help="Also grade each in a kit, which has no solution and no known mistakes.")
def main(count: int, seed: int, written: bool, kit: bool) -> None:
    bugs, survivors = list[Bug](), list[Bug]()
    for assignment, share in ((STOPPED, count // 3), (MOUNTAIN, count - count // 3)):
        waiting = written_bugs(assignment) if written else candidates(assignment, random.Random(seed))
        failing, passing = graded_bugs(assignment, waiting, share)
        if kit:
            grade_in_kit(assignment, failing)
        bugs += failing
        survivors += passing
    for bug in bugs:
        score = f"{bug.staff.score:g}" if bug.staff else ""
        named = [sorted({line for lines in lines_named(grade) for line in lines}) for grade in (bug.staff, bug.kit)]
        click.echo(
            f"{score:>6} {share_of_part(bug):4.0%} lines {named[0]} kit {named[1]} {sorted(causes(bug))} {bug.label}"
        )
    for bug in survivors:
        click.echo(f"SURVIVED {bug.label}")
    click.echo(f"\n{len(bugs)} bugs, and {len(survivors)} mutants that fail no check")
    for name, holds in (MEASURES | (IN_KIT if kit else {})).items():
        click.echo(f"{(found := sum(map(holds, bugs))):>4} {found / len(bugs):6.1%}  {name}")
    click.echo(operators_used(bug.staff for bug in bugs if bug.staff))


if __name__ == "__main__":
    main()
