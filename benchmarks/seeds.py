"""Grades each reference, and the right variants in turn, under many public and hidden seeds."""

import sys
from dataclasses import replace

import click

from autograder.classroom.pool import Job, grade_all
from autograder.staff.specimens import Specimens
from benchmarks.measuring import HOMEWORKS


@click.command(help=__doc__)
@click.option("--seeds", default=200, show_default=True)
def main(seeds: int) -> None:
    failures: list[str] = []
    for assignment in HOMEWORKS:
        reference, *variants = Specimens(assignment, assignment.defaults).right.items()
        tasks = [
            ((seed, name), replace(task, seed=seed))
            for seed in range(1, seeds + 1)
            for name, task in (reference, variants[seed % len(variants)])
        ]
        failed = {
            f"seed {seed}, {name}, {check.id}: {check.status}": seed
            for (seed, name), grade in grade_all(Job.of(assignment, assignment.defaults), tasks, len(tasks))
            for check in grade.checks
            if check.status != "passed"
        }
        click.echo(f"{assignment.name}: every check passed under {seeds - len(set(failed.values()))} of {seeds} seeds")
        failures += failed
    sys.exit("\n".join(failures) or 0)


if __name__ == "__main__":
    main()
