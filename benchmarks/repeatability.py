"""Grades twenty wrong files five times running, and then with the CPU slowed to a third. No score may differ."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from autograder.assignment.catalogue import load_mistakes
from autograder.assignment.definition import LoadedAssignment
from autograder.classroom.pool import Job, Task, grade_all
from autograder.submission.intake import reference_upload
from benchmarks.measuring import MOUNTAIN, STOPPED

# Each is a part, a known mistake or a variant, and an edit of that variant. The first five diverge or never end.
FILES = {
    MOUNTAIN.name: [
        ("3b", "course_starter", "(s, n / total, self.rTotal[key][s] / n)", "(s, self.rTotal[key][s] / n, n / total)"),
        ("3a", "course_starter", "newV[state] = max(", "newV[state] = sum("),
        ("3a", "random_ties", "(r + discount * V[s])", "(r + 2 * discount * V[s])"),
        ("3b", "model-over-outcomes"),
        ("5c", "constraint-empty-hang"),
        ("3a", "vi-no-discount"),
        ("3a", "vi-one-sweep"),
        ("4a", "numpy_arrays", " * (not terminal)", ""),
        ("4a", "tabular-epsilon-inverted"),
        ("4b", "q_iteration", "numpy.pi * sum", "sum"),
        ("4c", "linear-wrong-sign"),
        ("5c", "constraint-slope-frequency"),
    ],
    STOPPED.name: [
        ("", "update-descends"),
        ("", "softmax-exponential-of-sum"),
        ("softmax", "single_precision", "(raw / raw.sum())", "(raw / (1 + raw))"),
        ("logprob", "einsum", "np.log(pi)", "np.log10(pi)"),
        ("gradient", "gradient-of-log"),
        ("returns", "pure_python", "gamma**k * reward", "reward"),
        ("update", "course_template", "alpha * G[t]", "alpha * G[-1]"),
        ("update", "update-summed"),
    ],
}
# A worker's limits are on its CPU clock. So a machine of a third the speed is one whose clock runs three times as fast.
SLOW_CLOCKS = """
import signal, time
clock, timer = time.process_time, signal.setitimer
time.process_time = lambda: 3 * clock()
signal.setitimer = lambda which, seconds, *rest: timer(which, seconds / 3, *rest)
"""


def tasks(assignment: LoadedAssignment) -> Iterator[tuple[str, Task]]:
    mistakes = {mistake.id: mistake for mistake in load_mistakes(assignment)}
    for part, name, *edit in FILES[assignment.name]:
        if edit:
            source = (assignment.private_dir / "variants" / f"{name}.py").read_text().replace(edit[0], edit[1]).encode()
        else:
            source = mistakes[name].applied_to(assignment.solution)
        yield f"{part} {name}", Task(reference_upload(assignment).with_solution(source), [part])


def scores() -> dict[str, float]:
    found: dict[str, float] = {}
    for assignment in (MOUNTAIN, STOPPED):
        waiting = list(tasks(assignment))
        found |= {
            name: grade.score
            for name, grade in grade_all(Job.of(assignment, assignment.defaults), waiting, len(waiting))
        }
    return found


@contextlib.contextmanager
def slowed() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sitecustomize.py").write_text(SLOW_CLOCKS)
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
        yield


@click.command(help=__doc__)
@click.option("--times", default=5, show_default=True)
def main(times: int) -> None:
    runs = [scores() for _ in range(times)]
    with slowed():
        runs.append(scores())
    for name in runs[0]:
        click.echo(f"{name:<40} {json.dumps([run[name] for run in runs])}")
    differing = [name for name in runs[0] if len({run[name] for run in runs}) > 1]
    click.echo(f"{len(runs[0]) - len(differing)} of {len(runs[0])} files got the same score every time")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
