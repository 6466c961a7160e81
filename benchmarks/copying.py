"""Disguised and padded copies in made-up classes: how many are found, and how many independent files are raised.

Half of the right variants are withheld from the course, so that a class also has styles that staff have not seen.
The known mistakes stand for the many who write the ordinary answer. With --refactory, also real identical files.
"""

import random
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from autograder.assignment.catalogue import load_mistakes, variant_paths
from autograder.assignment.course import Course
from autograder.assignment.definition import LoadedAssignment
from autograder.classroom.fingerprints import Fingerprinter
from autograder.classroom.similarity import ENOUGH_LINES, Ordinary, Work, similar_groups
from autograder.submission.upload import Source
from benchmarks.disguises import disguised, padded, with_function_of
from benchmarks.measuring import HOMEWORKS
from benchmarks.refactory import write_course

ONE_PART = {"stopped-car": "gradient_logprob", "mountain-car": "valueIteration"}
KINDS = ("disguised", "padded", "one function")


def groups_in(assignment: LoadedAssignment, files: dict[str, str]) -> list[set[str]]:
    fingerprinter = Fingerprinter(assignment)
    works = [
        Work(name, frozenset([name]), fingerprinter.of([Source(name, text.encode())])) for name, text in files.items()
    ]
    return [set(group.names) for group in similar_groups(works, Ordinary.of(assignment, fingerprinter))]


def one_class(assignment: LoadedAssignment, size: int, chance: random.Random) -> Iterator[tuple[str, bool]]:
    """Yield each file's kind, and whether it was raised: a copy with its original, and any other with a stranger."""
    variants = {path.stem: path.read_text(encoding="utf-8") for path in variant_paths(assignment)}
    kinds = KINDS * (1 if size < 20 else 2)
    files = dict(chance.sample(sorted(variants.items()), min(len(variants), size // 2)))
    originals = dict(zip(chance.sample(sorted(files), len(kinds)), kinds, strict=True))
    for mistake in chance.sample(
        [known for known in load_mistakes(assignment) if known.part != "learning"], size - len(files) - len(kinds)
    ):
        files[mistake.id] = mistake.applied_to(assignment.solution).decode()
    independent, solution = list(files), assignment.solution.read_text(encoding="utf-8")
    for name, kind in originals.items():
        copied = (
            with_function_of(solution, files[name], ONE_PART[assignment.name])
            if kind == "one function"
            else files[name]
        )
        files[f"copy of {name}"] = disguised(
            copied if kind == "disguised" else padded(copied, chance), assignment.blank, chance
        )
    with tempfile.TemporaryDirectory() as scratch:
        private = shutil.copytree(assignment.private_dir, Path(scratch, "private"))
        for name in chance.sample(sorted(variants), len(variants) // 2):
            (private / "variants" / f"{name}.py").unlink()
        groups = groups_in(replace(assignment, reference_dir=private), files)
    for name, kind in originals.items():
        yield kind, any({name, f"copy of {name}"} <= group for group in groups)
    for name in independent:
        yield "independent", any(name in group and group - {name, f"copy of {name}"} for group in groups)


def identical_in(question: Path) -> str:
    files = {path.stem: path.read_text(encoding="utf-8") for path in sorted(question.glob("code/[cw]*/*.py"))}
    by_text = defaultdict(set)
    for name, text in files.items():
        by_text[text].add(name)
    with tempfile.TemporaryDirectory() as scratch:
        write_course(question, Path(scratch))
        groups, fingerprinter = (
            groups_in(assignment := Course(Path(scratch)).load("hw"), files),
            Fingerprinter(assignment),
        )
    own_lines = {text: len(fingerprinter.of([Source("", text.encode())]).lines) for text in by_text}
    same = [names for text, names in by_text.items() if len(names) > 1 and own_lines[text] >= ENOUGH_LINES]
    shown = sum(any(names <= group for group in groups) for names in same)
    sizes = f"{len(groups)} groups, the largest of {max(map(len, groups))}"
    return f"Of {len(same)} groups of identical files, {shown} are shown. The {len(files)} files make {sizes}."


@click.command(help=__doc__)
@click.option("--classes", default=20, show_default=True, help="Of each size.")
@click.option("--seed", default=1, show_default=True)
@click.option("--refactory", type=click.Path(exists=True, path_type=Path), help="Its unpacked data.zip.")
def main(classes: int, seed: int, refactory: Path | None) -> None:
    click.echo(
        "| Assignment | Class | Disguised copies | Padded copies | One padded function | Independent files raised |"
    )
    click.echo("|---|--:|--:|--:|--:|--:|")
    for assignment, size in ((homework, size) for homework in HOMEWORKS for size in (10, 50)):
        chance = random.Random(seed)
        counts = Counter(found for _ in range(classes) for found in one_class(assignment, size, chance))
        cells = [
            f"{counts[kind, True]} of {counts[kind, True] + counts[kind, False]}" for kind in (*KINDS, "independent")
        ]
        click.echo(f"| {assignment.name} | {size} | {' | '.join(cells)} |")
    if refactory:
        click.echo(identical_in(refactory / "question_2"))


if __name__ == "__main__":
    main()
