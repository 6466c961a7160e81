"""Times each command beside its baseline, and prints the table of docs/performance.md."""

import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import click

from autograder.assignment.catalogue import load_mistakes
from autograder.assignment.definition import LoadedAssignment
from benchmarks.measuring import AUTOGRADER, MOUNTAIN, STOPPED, hardware, median_seconds, timed

SLOW = {STOPPED.name: "pure_python", MOUNTAIN.name: "slow_copies"}
WRONG = {
    STOPPED.name: ("logprob-base-ten", "update-descends", "update-log-gradient"),
    MOUNTAIN.name: ("vi-no-abs", "tabular-ignores-terminal", "linear-always-explores", "constraint-gravity-sign"),
}
IMPORTS = {STOPPED.name: "my_hw6", MOUNTAIN.name: "submission"}
AGENTS = ("value-iteration", "tabular", "function-approximation", "constrained")
PROTOCOL = """
from my_hw6 import *
env = StoppedCar()
for _ in range(100):
    run_simple_rl_algorithm(env, LinearSoftmax(FourierBasis(env.obs_ranges, 5), 2), 0.03, 0.97, 400)
"""


def uploads(assignment: LoadedAssignment) -> dict[str, bytes]:
    slow, mistakes = SLOW[assignment.name], {mistake.id: mistake for mistake in load_mistakes(assignment)}
    return {
        "reference": assignment.solution.read_bytes(),
        f"slow variant `{slow}`": (assignment.private_dir / "variants" / f"{slow}.py").read_bytes(),
        **{f"wrong `{name}`": mistakes[name].applied_to(assignment.solution) for name in WRONG[assignment.name]},
        "blank": (assignment.template_dir / assignment.upload).read_bytes(),
    }


def row(what: str, seconds: float, baseline: str = "", base_seconds: float = 0, faster: bool = False) -> str:
    if not baseline:
        return f"| {what} | {seconds:.2f} | | | |"
    ratio = f"{base_seconds / seconds:.1f} times faster" if faster else f"{seconds / base_seconds:.1f} times that"
    return f"| {what} | {seconds:.2f} | {baseline} | {base_seconds:.2f} | {ratio} |"


def grading(assignment: LoadedAssignment, kit: Path, runs: int) -> Iterator[str]:
    file, reference_seconds = kit / assignment.upload, 0.0
    for name, source in uploads(assignment).items():
        file.write_bytes(source)
        what = f"`grade {assignment.name}`, {name}"
        seconds = median_seconds([AUTOGRADER, "grade", assignment.name, file], runs)
        if reference_seconds:
            yield row(what, seconds, "the reference", reference_seconds)
        elif assignment is STOPPED:
            yield row(what, seconds, "the handout's protocol", timed([sys.executable, "-c", PROTOCOL], kit)[0], True)
        else:
            yield row(what, seconds)
        reference_seconds = reference_seconds or seconds


def one_part(assignment: LoadedAssignment, kit: Path, runs: int) -> Iterator[str]:
    parts = {"reference": [part for part in assignment.parts if part != "learning"]}
    (kit / assignment.upload).write_bytes(assignment.solution.read_bytes())
    imports = median_seconds([sys.executable, "-c", f"import pytest, hypothesis, {IMPORTS[assignment.name]}"], 5, kit)
    usual = "update" if assignment is STOPPED else "4a"
    for name, source in uploads(assignment).items():
        if name.startswith("wrong") and not ("descends" in name or "tabular" in name):
            continue  # its mistake is in another part
        (kit / assignment.upload).write_bytes(source)
        for part in parts.get(name, [usual]):
            seconds = median_seconds([sys.executable, "grader.py", part], runs, kit)
            yield row(f"`grader.py {part}`, {name}", seconds, "imports", imports)


def training(kit: Path, episodes: int) -> Iterator[str]:
    (kit / MOUNTAIN.upload).write_bytes(MOUNTAIN.solution.read_bytes())
    for agent in AGENTS:
        options = ["--agent", agent, "--episodes", str(episodes)]
        seconds, result = timed([sys.executable, "train.py", *options], kit)
        plain_seconds, plain_result = timed(
            [sys.executable, Path(__file__).with_name("plain_training.py"), *options], kit
        )
        assert result == plain_result, "the baseline took other steps"
        yield row(f"`train.py --agent {agent}`", seconds, "through Gymnasium", plain_seconds, True)


@click.command(help=__doc__)
@click.argument("only", nargs=-1, type=click.Choice(["grade", "part", "train"]))
@click.option("--runs", default=3, help="The median of this many. The protocol and training run once.")
@click.option("--episodes", default=3500, help="Of training.")
def main(only: tuple[str, ...], runs: int, episodes: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        timed([AUTOGRADER, "build", "--out", scratch])
        for archive in Path(scratch).glob("*-student.zip"):
            zipfile.ZipFile(archive).extractall(scratch)
        kits = [(assignment, Path(scratch, assignment.name)) for assignment in (STOPPED, MOUNTAIN)]
        sections = {
            "grade": (line for assignment, kit in kits for line in grading(assignment, kit, runs)),
            "part": (line for assignment, kit in kits for line in one_part(assignment, kit, runs)),
            "train": training(kits[1][1], episodes),
        }
        click.echo(f"{hardware()}\n\n| Command | Seconds | Baseline | Seconds | Ratio |\n|---|--:|---|--:|---|")
        for section in only or sections:
            for line in sections[section]:
                click.echo(line)


if __name__ == "__main__":
    main()
