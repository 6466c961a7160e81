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
from itertools import product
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
WHOLE, ONE_FUNCTION = ("disguised", "padded"), ("one function", "one padded function")
KINDS, PADDED = (*WHOLE, *ONE_FUNCTION, "independent"), (WHOLE[1], ONE_FUNCTION[1])


def groups_in(assignment: LoadedAssignment, files: dict[str, str]) -> list[set[str]]:
    fingerprinter = Fingerprinter(assignment)
    works = [
        Work(name, frozenset([name]), fingerprinter.of([Source(name, text.encode())])) for name, text in files.items()
    ]
    return [set(group.names) for group in similar_groups(works, Ordinary.of(assignment, fingerprinter))]


def independent_files(assignment: LoadedAssignment, count: int, chance: random.Random) -> dict[str, str]:
    """Return the right variants first, up to half of the class, and then known mistakes."""
    paths = variant_paths(assignment)
    files = {path.stem: path.read_text(encoding="utf-8") for path in chance.sample(paths, min(len(paths), count // 2))}
    mistakes = [mistake for mistake in load_mistakes(assignment) if mistake.part != "learning"]
    for mistake in chance.sample(mistakes, count - len(files)):
        files[mistake.id] = mistake.applied_to(assignment.solution).decode()
    return files


def copy_of(source: str, kind: str, assignment: LoadedAssignment, chance: random.Random) -> str:
    if kind in ONE_FUNCTION:
        source = with_function_of(assignment.solution.read_text(encoding="utf-8"), source, ONE_PART[assignment.name])
    return disguised(padded(source, chance) if kind in PADDED else source, assignment.blank, chance)


def one_class(assignment: LoadedAssignment, size: int, chance: random.Random) -> Iterator[tuple[str, bool]]:
    """Yield each file's kind, and whether it was raised: a copy with its original, and any other with a stranger."""
    variants = [path.stem for path in variant_paths(assignment)]
    independent = independent_files(assignment, size - len(WHOLE) - 1, chance)
    originals = chance.sample([name for name in independent if name in variants], len(WHOLE) + 1)
    # Staff have not seen the function that is copied. One that they have seen is ordinary, and rightly not raised.
    unseen = [originals[-1], *chance.sample([name for name in variants if name != originals[-1]], len(variants) // 2)]
    with tempfile.TemporaryDirectory() as scratch:
        private = shutil.copytree(assignment.private_dir, Path(scratch, "private"))
        for name in unseen:
            (private / "variants" / f"{name}.py").unlink()
        for last in ONE_FUNCTION:  # in the same class, so that only the padding differs
            kinds = dict(zip(originals, (*WHOLE, last), strict=True))
            copies = {f"copy of {name}": copy_of(independent[name], kinds[name], assignment, chance) for name in kinds}
            groups = groups_in(replace(assignment, reference_dir=private), independent | copies)
            for name, kind in kinds.items():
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
        assignment = Course(Path(scratch)).load("hw")
        groups, fingerprinter = groups_in(assignment, files), Fingerprinter(assignment)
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
    click.echo(f"| Assignment | Class | {' | '.join(map(str.capitalize, KINDS))} |\n|---|{'--:|' * (len(KINDS) + 1)}")
    for assignment, size in product(HOMEWORKS, (10, 50)):
        chance = random.Random(seed)
        counts = Counter(found for _ in range(classes) for found in one_class(assignment, size, chance))
        cells = [f"{counts[kind, True]} of {counts[kind, True] + counts[kind, False]}" for kind in KINDS]
        click.echo(f"| {assignment.name} | {size} | {' | '.join(cells)} |")
    if refactory:
        click.echo(identical_in(refactory / "question_2"))


if __name__ == "__main__":
    main()
