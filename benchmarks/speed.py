"""Times grading beside its baselines, and prints the first table of docs/performance.md.

BASELINE is a checkout of release 0.2.0 in which `make` has run. The zips are set up with their own setup.sh.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click

from autograder.assignment.catalogue import load_mistakes, variant_paths
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.solution import with_body
from autograder.files import ROOT, write_atomically
from benchmarks.disguises import disguised
from benchmarks.measuring import AUTOGRADER, MOUNTAIN, STOPPED, Usage, hardware, timed, usage

RUNS, STUDENTS, ASSERTS = 9, 300, 10
TENTH_OF_PROTOCOL = """
import time
from my_hw6 import *
env, start = StoppedCar(), time.perf_counter()
for _ in range(10):
    run_simple_rl_algorithm(env, LinearSoftmax(FourierBasis(env.obs_ranges, 5), 2), 0.03, 0.97, 400)
print(time.perf_counter() - start)
"""
# The least that the learning rule allows: the student's file, and three lifetimes on each of two cores.
LIFETIMES_ALONE = """
import os, numpy, my_hw6
from checks.drivers import lifetime
child = os.fork()
for seed in range(3):
    starts = numpy.random.default_rng(seed).uniform((0, 8), (1, 10), (400, 2)).tolist()
    lifetime(my_hw6, 5, 0.03, 0.97, starts, seed, bool(child), 1)
if child:
    os.wait()
os._exit(0)
"""
OWN_RUNNER = """
import sys, unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
with open("results.json", "w") as results:
    JSONTestRunner(stream=results).run(unittest.defaultTestLoader.discover(sys.argv[1]))
"""
PLAIN_TEST = "    @weight(1)\n    def test_{0}(self):\n        self.assertEqual(triangle({0}), {1})\n"
PLAIN_SUITE = """import unittest
from gradescope_utils.autograder_utils.decorators import weight
from sums import triangle
class TestSums(unittest.TestCase):
""" + "".join(PLAIN_TEST.format(n, sum(range(n + 1))) for n in range(ASSERTS))


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def faster(what: str, seconds: float, baseline: str, base_seconds: float) -> str:
    gain = base_seconds / seconds
    ratio = f"{gain:.1f} times faster" if gain >= 1 else f"{1 / gain:.1f} times slower"
    return row(what, f"{seconds:.3g} s", f"{baseline}: {base_seconds:.3g} s", ratio)


def unpacked(assignment: LoadedAssignment, kind: str, folder: Path, tool: Path = AUTOGRADER) -> Path:
    timed([tool, "build", assignment.name, "--out", folder], tool.parents[2])
    zipfile.ZipFile(folder / f"{assignment.name}-{kind}.zip").extractall(folder / "source")
    return folder


def image(assignment: LoadedAssignment, folder: Path, tool: Path = AUTOGRADER) -> Path:
    root = unpacked(assignment, "gradescope", folder, tool)
    (root / "submission").mkdir()
    timed(["env", f"AUTOGRADER_ROOT={root}", f"UV_PYTHON={sys.executable}", "bash", root / "source" / "setup.sh"])
    return root


def kit(assignment: LoadedAssignment, folder: Path) -> Path:
    path = unpacked(assignment, "student", folder) / "source" / assignment.name
    (path / assignment.upload).write_bytes(assignment.solution.read_bytes())
    return path


def graded_in(root: Path, assignment: LoadedAssignment, source: str = "") -> Usage:
    (root / "submission" / assignment.upload).write_text(source or assignment.solution.read_text())
    command = ["env", f"AUTOGRADER_ROOT={root}", "bash", str(root / "source" / "run_autograder")]
    return usage(command, with_memory=False)


def in_turns(*measures: Callable[[], Usage], runs: int = RUNS) -> list[Usage]:
    """Return the medians of each. They alternate, so that a busy machine slows them alike."""
    rounds = [[measure() for measure in measures] for _ in range(runs)]
    return [Usage(*map(statistics.median, zip(*usages, strict=True))) for usages in zip(*rounds, strict=True)]


def endless(assignment: LoadedAssignment, root: Path) -> str:
    solution = assignment.solution.read_text()
    functions = {name for part in assignment.parts.values() for name in part.functions}
    sources = [with_body(solution, function, "while True: pass") for function in sorted(functions - {"main"})]
    right, *hung = in_turns(*(partial(graded_in, root, assignment, code) for code in (solution, *sources)), runs=3)
    ratios = [used.seconds / right.seconds for used in hung]
    usual = statistics.median(ratios)
    what = f"A function of {assignment.name.replace('-', ' ')} that never returns"
    return row(
        what,
        f"{usual * right.seconds:.3g} s",
        f"right code: {right.seconds:.3g} s",
        f"{usual:.1f} times that, at worst {max(ratios):.1f}",
    )


def on_gradescope(scratch: Path, old_tool: Path) -> Iterator[str]:
    old, new = image(MOUNTAIN, scratch / "old", old_tool), image(MOUNTAIN, scratch / "new")
    before, right = in_turns(lambda: graded_in(old, MOUNTAIN), lambda: graded_in(new, MOUNTAIN))
    yield faster("Mountain car's `run_autograder`, in CPU time", right.cpu_seconds, "release 0.2.0", before.cpu_seconds)
    yield endless(MOUNTAIN, new)
    folder, new = kit(STOPPED, scratch / "kit"), image(STOPPED, scratch / "stopped")
    protocol, right, least = in_turns(
        lambda: Usage(10 * float(timed([sys.executable, "-c", TENTH_OF_PROTOCOL], folder)[1]), 0, 0),
        lambda: graded_in(new, STOPPED),
        lambda: Usage(timed([sys.executable, "-c", LIFETIMES_ALONE], folder)[0], 0, 0),
    )
    yield faster("Stopped car's `run_autograder`", right.seconds, "the handout's protocol", protocol.seconds)
    yield faster("Its six lifetimes alone, with no grader", least.seconds, "the handout's protocol", protocol.seconds)
    yield endless(STOPPED, new)


def whole_class(scratch: Path, old_tool: Path, size: int) -> Iterator[str]:
    chance, blank = random.Random(0), (MOUNTAIN.template_dir / MOUNTAIN.upload).read_text()
    right = [path.read_bytes() for path in (MOUNTAIN.solution, *variant_paths(MOUNTAIN))]
    wrong = [mistake.applied_to(MOUNTAIN.solution) for mistake in load_mistakes(MOUNTAIN)]
    scratch /= str(size)
    for index in range(size):
        source = disguised(chance.choice(right if index % 3 else wrong).decode(), blank, chance)
        write_atomically(scratch / "class" / f"{index:03}" / MOUNTAIN.upload, [f"{source}STUDENT = {index}\n".encode()])
    old, new = (
        usage([tool, "batch", MOUNTAIN.name, scratch / "class", "--out", scratch / name], cwd=tool.parents[2])
        for name, tool in (("before", old_tool), ("after", AUTOGRADER))
    )
    yield faster(
        f"`batch`, mountain car, {size} files, {new.peak_megabytes:.0f} MB", new.seconds, "release 0.2.0", old.seconds
    )
    (rubric := scratch / "rubric.toml").write_text("slip_credit = 0.5\npoints.3a = 9")
    seconds, said = timed(
        [AUTOGRADER, "batch", MOUNTAIN.name, scratch / "class", "--out", scratch / "after", "--rubric", rubric]
    )
    yield faster(f"Again with other points, {said.split()[1]} graded", seconds, "the first run", new.seconds)


def plain_asserts(scratch: Path) -> Iterator[str]:
    code = "def triangle(n):\n    total = {}\n    for k in range(n + 1):\n        total += k\n    return total - {}\n"
    files = {"old/tests/test_sums.py": PLAIN_SUITE, "old/solution/sums.py": code.format(0, 0)}
    files |= {f"class/{index:03}/sums.py": code.format(index, index) for index in range(STUDENTS)}
    for name, text in files.items():
        write_atomically(scratch / name, [text.encode()])
    timed([AUTOGRADER, "new", "sums", "--tests", "old/tests", "--solution", "old/solution"], scratch)
    ours = timed([AUTOGRADER, "batch", "sums", "class", "--out", "out", "--jobs", "1"], scratch)[0]
    command = [sys.executable, "-c", OWN_RUNNER, str(scratch / "old" / "tests")]
    theirs = sum(timed(command, folder)[0] for folder in (scratch / "class").iterdir())
    yield faster(
        f"`batch`, {ASSERTS} plain asserts, one job, a student", ours / STUDENTS, "gradescope-utils", theirs / STUDENTS
    )


def watching(scratch: Path) -> Iterator[str]:
    medians = []
    for assignment in (STOPPED, MOUNTAIN):
        folder = kit(assignment, scratch / f"watch-{assignment.name}")
        for part in (part for part in assignment.parts if part != "learning"):
            medians.append(statistics.median(_saves(folder / assignment.upload, part)))
    yield row("`--watch`, one part", f"{statistics.median(medians):.2f} s", "", f"at worst {max(medians):.2f} s")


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
    yield row("`make test`", f"{timed(['make', 'test'], ROOT)[0] / 60:.1f} minutes", "", "")


@click.command(help=__doc__)
@click.argument("baseline", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("only", nargs=-1, type=click.Choice(["gradescope", "batch", "plain", "watch", "test"]))
@click.option("--uploads", default=[20, 200], multiple=True, show_default=True, help="For batch.")
def main(baseline: Path, only: tuple[str, ...], uploads: tuple[int, ...]) -> None:
    old_tool = baseline / ".venv" / "bin" / "autograder"
    with tempfile.TemporaryDirectory() as folder:
        (scratch := Path(folder)).chmod(0o755)  # confined code runs the Python that setup.sh puts here
        sections = {
            "gradescope": on_gradescope(scratch, old_tool),
            "batch": (line for size in uploads for line in whole_class(scratch, old_tool, size)),
            "plain": plain_asserts(scratch / "plain"),
            "watch": watching(scratch),
            "test": testing(),
        }
        click.echo(f"{hardware()}\n\n| What | Time | Baseline | Ratio |\n|---|--:|---|---|")
        for section in only or sections:
            for line in sections[section]:
                click.echo(line)


if __name__ == "__main__":
    main()
