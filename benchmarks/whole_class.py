"""Checks `batch` on made-up classes of 200: its scores against `grade`'s, and how its time and memory grow."""

import csv
import itertools
import json
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from autograder.assignment.catalogue import load_mistakes, variant_paths
from autograder.assignment.definition import LoadedAssignment
from benchmarks.measuring import AUTOGRADER, MOUNTAIN, STOPPED, Usage, hardware, timed, usage

Files = dict[str, bytes]
SIZE = 200


def catalogue(assignment: LoadedAssignment) -> list[Files]:
    wrong = [mistake.applied_to(assignment.solution) for mistake in load_mistakes(assignment)]
    return [{assignment.upload: source} for source in (*map(Path.read_bytes, variant_paths(assignment)), *wrong)]


def batch(
    assignment: LoadedAssignment, uploads: list[Files], size: int, jobs: int, folder: Path
) -> tuple[Usage, list[float]]:
    """Students take the uploads in turn. Each is graded, even if a classmate's is the same."""
    for index, files in zip(range(size), itertools.cycle(uploads)):
        (folder / "class" / f"{index:03}").mkdir(parents=True)
        for name, data in files.items():
            (folder / "class" / f"{index:03}" / name).write_bytes(data)
    used = usage([AUTOGRADER, "batch", assignment.name, folder / "class", "--out", folder / "out", f"--jobs={jobs}"])
    with (folder / "out" / "grades.csv").open(encoding="utf-8-sig") as table:
        return used, [float(row["score"]) for row in csv.DictReader(table)]


def agreement(scratch: Path) -> None:
    assignment = STOPPED
    uploads = catalogue(assignment)
    used, scores = batch(assignment, uploads, SIZE, 2, scratch)

    def alone(index: int) -> float:
        results = scratch / f"{index}.json"
        timed([AUTOGRADER, "grade", assignment.name, scratch / "class" / f"{index:03}", "--json", results])
        return json.loads(results.read_bytes())["score"]

    with ThreadPoolExecutor(2) as pool:
        expected = list(pool.map(alone, range(len(uploads))))
    differing = [index for index, score in enumerate(scores) if score != expected[index % len(uploads)]]
    click.echo(f"{len(scores)} students with {len(uploads)} different uploads took {used.seconds:.0f} s.")
    click.echo(f"Scores that differ from `grade`: {differing or 'none'}\n")
    assert not differing and len(scores) == SIZE


def scaling(scratch: Path) -> None:
    assignment = MOUNTAIN
    uploads = random.Random(0).sample(catalogue(assignment), 20)
    click.echo("| Students | Jobs | Seconds | A student | Peak MB |\n|--:|--:|--:|--:|--:|")
    for size, jobs in ((20, 1), (20, 2), (SIZE, 2)):
        used, _ = batch(assignment, uploads, size, jobs, scratch / f"{size}-{jobs}")
        click.echo(f"| {size} | {jobs} | {used.seconds:.1f} | {used.seconds / size:.2f} | {used.peak_megabytes:.0f} |")


@click.command(help=__doc__)
@click.argument("only", nargs=-1, type=click.Choice(["agreement", "scaling"]))
def main(only: tuple[str, ...]) -> None:
    click.echo(f"{hardware()}\n")
    for section in (agreement, scaling):
        if not only or section.__name__ in only:
            with tempfile.TemporaryDirectory() as scratch:
                section(Path(scratch))


if __name__ == "__main__":
    main()
