"""Grades each reference, and the right variants in turn, under many public and hidden seeds."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import click
import msgspec

from autograder.assignment import assignment_names, load_assignment
from autograder.intake import Upload
from autograder.judge.catalogue import variant_paths
from autograder.judge.grader import Grader
from autograder.judge.hosts import Host, open_host, usable_cores


@cache
def host_for(name: str) -> Host:
    return open_host(load_assignment(name), confined=False)


def failures(name: str, seed: int) -> list[str]:
    assignment = load_assignment(name)
    rubric = msgspec.structs.replace(assignment.rubric(), seed=seed, public_seed=seed)
    grader, variants = Grader(assignment, rubric, host_for(name), lanes=1), variant_paths(assignment)
    return [
        f"seed {seed}, {path.name}, {check.id}: {check.message}"
        for path in (assignment.solution, variants[seed % len(variants)])
        for check in grader.grade(Upload(path.read_bytes())).checks
        if check.status != "passed"
    ]


@click.command(help=__doc__)
@click.option("--seeds", default=200, show_default=True)
def main(seeds: int) -> None:
    failed = False
    for name in assignment_names():
        with ProcessPoolExecutor(usable_cores()) as pool:
            by_seed = list(pool.map(partial(failures, name), range(1, seeds + 1)))
        click.echo(f"{name}: every check passed under {by_seed.count([])} of {seeds} seeds")
        for failure in (failure for found in by_seed for failure in found):
            click.echo(failure)
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
