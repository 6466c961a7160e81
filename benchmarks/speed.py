"""Times grading beside its baselines, and prints the first table of docs/performance.md.

BASELINE is a checkout of 41ecce5 in which `make` has run. Both zips are set up with their own setup.sh.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

import click

from autograder.assignment.catalogue import load_mistakes, variant_paths
from autograder.assignment.definition import LoadedAssignment
from autograder.files import ROOT
from benchmarks.disguises import disguised
from benchmarks.measuring import AUTOGRADER, MOUNTAIN, STOPPED, hardware, median_seconds, timed, usage

RUNS, WRONG_FILES = 7, 12
PROTOCOL = """
from my_hw6 import *
env = StoppedCar()
for _ in range(100):
    run_simple_rl_algorithm(env, LinearSoftmax(FourierBasis(env.obs_ranges, 5), 2), 0.03, 0.97, 400)
"""


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def faster(what: str, seconds: float, baseline: str, base_seconds: float, target: float) -> str:
    gain = base_seconds / seconds
    ratio = f"{gain:.1f} times faster" if gain >= 1 else f"{1 / gain:.1f} times slower"
    return row(what, f"{seconds:.2f} s", f"{baseline}: {base_seconds:.2f} s", ratio, f"{target:g} times faster")


def unpacked(assignment: LoadedAssignment, kind: str, folder: Path, *options: str, tool: Path = AUTOGRADER) -> Path:
    timed([tool, "build", assignment.name, "--out", folder, *options], tool.parents[2])
    zipfile.ZipFile(folder / f"{assignment.name}-{kind}.zip").extractall(folder / "source")
    return folder


def image(assignment: LoadedAssignment, folder: Path, *options: str, tool: Path = AUTOGRADER) -> Path:
    root = unpacked(assignment, "gradescope", folder, *options, tool=tool)
    (root / "submission").mkdir()
    timed(["env", f"AUTOGRADER_ROOT={root}", "bash", root / "source" / "setup.sh"])
    return root


def kit(assignment: LoadedAssignment, folder: Path) -> Path:
    path = unpacked(assignment, "student", folder) / "source" / assignment.name
    (path / assignment.upload).write_bytes(assignment.solution.read_bytes())
    return path


def graded_in(root: Path, assignment: LoadedAssignment, source: bytes | None = None, runs: int = RUNS) -> float:
    (root / "submission" / assignment.upload).write_bytes(source or assignment.solution.read_bytes())
    return median_seconds(["env", f"AUTOGRADER_ROOT={root}", "bash", root / "source" / "run_autograder"], runs)


def wrong_code(what: str, root: Path, assignment: LoadedAssignment) -> str:
    mistakes = [each for each in load_mistakes(assignment) if each.part != "learning"]
    sources = [each.applied_to(assignment.solution) for each in random.Random(0).sample(mistakes, WRONG_FILES)]
    right, seconds = graded_in(root, assignment), [graded_in(root, assignment, each, 1) for each in sources]
    usual, worst = statistics.median(seconds), max(seconds)
    ratio = f"{usual / right:.1f} times that, at worst {worst / right:.1f}"
    return row(what, f"{usual:.2f} s", f"right code: {right:.2f} s", ratio, "at most 3 times")


def on_gradescope(scratch: Path, old_tool: Path) -> Iterator[str]:
    old, new = image(MOUNTAIN, scratch / "old", tool=old_tool), image(MOUNTAIN, scratch / "new")
    yield faster("Mountain car, right code", graded_in(new, MOUNTAIN), "41ecce5", graded_in(old, MOUNTAIN), 2)
    protocol = timed([sys.executable, "-c", PROTOCOL], kit(STOPPED, scratch / "kit"))[0]
    seconds = graded_in(image(STOPPED, scratch / "stopped"), STOPPED)
    yield faster("Stopped car, right code", seconds, "the handout's protocol", protocol, 25)
    yield wrong_code("Mountain car, wrong code", new, MOUNTAIN)
    (rubric := scratch / "rubric.toml").write_text("points.learning = 0")
    yield wrong_code("Stopped car, wrong code", image(STOPPED, scratch / "quick", f"--rubric={rubric}"), STOPPED)


def whole_class(scratch: Path, old_tool: Path, size: int) -> Iterator[str]:
    chance, blank = random.Random(0), (MOUNTAIN.template_dir / MOUNTAIN.upload).read_text()
    right = [path.read_bytes() for path in (MOUNTAIN.solution, *variant_paths(MOUNTAIN))]
    wrong = [each.applied_to(MOUNTAIN.solution) for each in load_mistakes(MOUNTAIN)]
    for index in range(size):
        source = disguised(chance.choice(right if index % 3 else wrong).decode(), blank, chance)
        (folder := scratch / "class" / f"{index:03}").mkdir(parents=True)
        (folder / MOUNTAIN.upload).write_text(f"{source}STUDENT = {index}\n")
    old, new = (
        usage([tool, "batch", MOUNTAIN.name, scratch / "class", "--out", scratch / name])
        for name, tool in (("before", old_tool), ("after", AUTOGRADER))
    )
    yield faster(f"`batch`, {size} uploads, {new.peak_megabytes:.0f} MB", new.seconds, "41ecce5", old.seconds, 1.5)


def watching(scratch: Path) -> Iterator[str]:
    medians = []
    for assignment in (STOPPED, MOUNTAIN):
        folder = kit(assignment, scratch / f"watch-{assignment.name}")
        for part in (part for part in assignment.parts if part != "learning"):
            medians.append(statistics.median(_saves(folder / assignment.upload, part)))
    yield row(
        "`--watch`, one part", f"{statistics.median(medians):.2f} s", "", f"at worst {max(medians):.2f} s", "0.3 s"
    )


def _saves(file: Path, part: str) -> Iterator[float]:
    command = [sys.executable, "grader.py", "--watch", part]
    with subprocess.Popen(command, cwd=file.parent, stdout=subprocess.PIPE, text=True) as watch:
        reports = (line for line in watch.stdout or () if line.startswith("Watching"))
        next(reports)
        for _ in range(3):
            file.write_bytes(file.read_bytes() + b"\n")
            start = time.perf_counter()
            next(reports)
            yield time.perf_counter() - start
        watch.kill()


def testing() -> Iterator[str]:
    yield row("`make test`", f"{timed(['make', 'test'], ROOT)[0] / 60:.1f} minutes", "", "", "4 minutes")


@click.command(help=__doc__)
@click.argument("baseline", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("only", nargs=-1, type=click.Choice(["gradescope", "batch", "watch", "test"]))
@click.option("--uploads", default=200, show_default=True, help="For batch.")
def main(baseline: Path, only: tuple[str, ...], uploads: int) -> None:
    old_tool = baseline / ".venv" / "bin" / "autograder"
    with tempfile.TemporaryDirectory() as folder:
        (scratch := Path(folder)).chmod(0o755)  # confined code runs the Python that setup.sh puts here
        sections = {
            "gradescope": on_gradescope(scratch, old_tool),
            "batch": whole_class(scratch, old_tool, uploads),
            "watch": watching(scratch),
            "test": testing(),
        }
        click.echo(f"{hardware()}\n\n| What | Time | Baseline | Ratio | Target |\n|---|--:|---|---|---|")
        for section in only or sections:
            for line in sections[section]:
                click.echo(line)


if __name__ == "__main__":
    main()
