"""Disguised copies among the right variants and their mistakes: what `similar.csv` finds, beside plain copydetect.

Needs `pip install copydetect==0.5.0`.
"""

import csv
import random
import tempfile
from itertools import combinations
from pathlib import Path

import click
import copydetect
from copydetect import defaults

from autograder.assignment.catalogue import load_mistakes, variant_paths
from autograder.assignment.definition import LoadedAssignment
from benchmarks.disguises import disguised, with_function_of
from benchmarks.measuring import AUTOGRADER, HOMEWORKS, timed

ONE_PART = {"stopped-car": "gradient_logprob", "mountain-car": "valueIteration"}
Pairs = set[frozenset[str]]


def made_up_class(assignment: LoadedAssignment, chance: random.Random) -> tuple[dict[str, str], Pairs, Pairs]:
    """The files, the whole copies, and the copies of one part. Each original counts as written independently."""
    variants = {path.stem: path.read_text(encoding="utf-8") for path in variant_paths(assignment)}
    mistakes = chance.sample([each for each in load_mistakes(assignment) if each.part != "learning"], 24)
    wrong = {each.id: each.applied_to(assignment.solution).decode() for each in mistakes}
    files = variants | wrong | {"reference": assignment.solution.read_text(encoding="utf-8")}
    whole, one_part = set(), set()
    for name in [*variants, *list(wrong)[:3]]:
        files[f"copy-{name}"] = disguised(files[name], assignment.blank, chance)
        whole.add(frozenset((name, f"copy-{name}")))
    for name in chance.sample(sorted(variants), 3):
        mixed = with_function_of(files["reference"], variants[name], ONE_PART[assignment.name])
        files[f"part-{name}"] = disguised(mixed, assignment.blank, chance)
        one_part.add(frozenset((name, f"part-{name}")))
    return files, whole, one_part


def ours(assignment: LoadedAssignment, folder: Path) -> Pairs:
    timed([AUTOGRADER, "batch", assignment.name, folder, "--out", folder.with_name("out")])
    with folder.with_name("out").joinpath("similar.csv").open(encoding="utf-8-sig") as table:
        return {frozenset((Path(row["first"]).stem, Path(row["second"]).stem)) for row in csv.DictReader(table)}


def copydetects(assignment: LoadedAssignment, folder: Path) -> Pairs:
    """With its default thresholds, and the blank file as boilerplate."""
    noise, window = defaults.NOISE_THRESHOLD, defaults.GUARANTEE_THRESHOLD - defaults.NOISE_THRESHOLD + 1
    given = copydetect.CodeFingerprint(str(assignment.template_dir / assignment.upload), noise, 1).hashes
    prints = {path.stem: copydetect.CodeFingerprint(str(path), noise, window, list(given)) for path in folder.iterdir()}
    return {
        frozenset(pair)
        for pair in combinations(prints, 2)
        if max(copydetect.compare_files(*map(prints.get, pair))[1]) > defaults.DISPLAY_THRESHOLD
    }


@click.command(help=__doc__)
@click.option("--seed", default=1, show_default=True)
def main(seed: int) -> None:
    click.echo("| Assignment | Files | By | Whole copies | Copies of one part | Independent pairs raised |")
    click.echo("|---|--:|---|--:|--:|--:|")
    for assignment in HOMEWORKS:
        files, whole, one_part = made_up_class(assignment, random.Random(seed))
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "class")).mkdir()
            for name, text in files.items():
                (folder / f"{name}.py").write_text(text, encoding="utf-8")
            for name, detect in (("similar.csv", ours), ("copydetect", copydetects)):
                found = detect(assignment, folder)
                false = [
                    pair
                    for pair in found
                    if len({each.removeprefix("copy-").removeprefix("part-") for each in pair}) > 1
                ]
                counts = [f"{len(found & planted)} of {len(planted)}" for planted in (whole, one_part)]
                click.echo(f"| {assignment.name} | {len(files)} | {name} | {' | '.join(counts)} | {len(false)} |")
                if detect is ours and (false or whole - found):
                    click.echo(
                        f"Raised {[sorted(pair) for pair in false]}, missed {[sorted(pair) for pair in whole - found]}",
                        err=True,
                    )


if __name__ == "__main__":
    main()
