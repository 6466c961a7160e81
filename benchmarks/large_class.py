"""How comparing and the report scale to 3,000 submissions. Their grades are made up, so nothing is graded."""

import ast
import random
import shutil
import tempfile
import time
from pathlib import Path

import click
from playwright.sync_api import sync_playwright

from autograder.assignment.catalogue import load_mistakes, variant_paths
from autograder.classroom.fingerprints import Fingerprinter
from autograder.classroom.marks import marks_of
from autograder.classroom.pool import Job, Task, grade_all
from autograder.classroom.publishing import publish, standing_submissions
from autograder.classroom.roster import Roster
from autograder.classroom.similarity import Ordinary, Work, similar_groups
from autograder.classroom.store import Store
from autograder.results import Grade
from autograder.submission.intake import reference_upload
from autograder.submission.senders import Person, Submission
from autograder.submission.upload import Source, Upload
from benchmarks.measuring import MOUNTAIN, hardware


def mixed(trees: list[ast.Module], chance: random.Random) -> Source:
    """Top-level definitions from three variants, as if a class had a few common ways to write each."""
    body = [node for tree in chance.sample(trees, 3) for node in chance.sample(tree.body, len(tree.body) // 2)]
    return Source(MOUNTAIN.upload, ast.unparse(ast.Module(body, [])).encode())


def publish_all(store: Store, grades: dict[str, Grade]) -> None:
    roster, rubric = Roster(store.submissions.values(), []), MOUNTAIN.defaults
    standings = standing_submissions(roster, marks_of(roster, lambda sent: grades[sent.upload].part_scores, {}, rubric))
    publish(
        MOUNTAIN, rubric, "the default rubric", store, standings, lambda sent: grades[sent.upload], show_hidden=False
    )


def page_seconds(path: Path) -> tuple[float, float]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto("about:blank")
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.inner_text("#shown")
        opened = time.perf_counter()
        page.fill("#search", "student 12")
        page.locator("#students td").first.bounding_box()
        return opened - start, time.perf_counter() - opened


@click.command(help=__doc__)
def main() -> None:
    chance, rubric, reference = random.Random(0), MOUNTAIN.defaults, reference_upload(MOUNTAIN)
    sources = [mistake.applied_to(MOUNTAIN.solution) for mistake in chance.sample(load_mistakes(MOUNTAIN), 4)]
    tasks = list(enumerate(Task(upload) for upload in (reference, reference, *map(reference.with_solution, sources))))
    grades = [grade for _, grade in grade_all(Job.of(MOUNTAIN, rubric), tasks, len(tasks))]
    trees = [ast.parse(path.read_bytes()) for path in variant_paths(MOUNTAIN)]
    click.echo(
        f"{hardware()}\n\n| Submissions | Comparing | Groups | All the pages too | Report | Opens in | Filters in |"
    )
    for size in (300, 3000):
        with tempfile.TemporaryDirectory() as scratch:
            store, by_upload = Store(Path(scratch)), {}
            for n in range(size):
                sender = Submission(f"s{n}", [Person(f"Student {n}", f"{n:07}", f"s{n}@example.edu")])
                by_upload[store.receive(sender, Upload((mixed(trees, chance),)), "").upload] = chance.choice(grades)
            start, fingerprinter = time.perf_counter(), Fingerprinter(MOUNTAIN)
            works = [
                Work.of(upload, frozenset([upload]), grade, fingerprinter.of(store.load(upload).upload.sources))
                for upload, grade in by_upload.items()
            ]
            groups = similar_groups(works, Ordinary.of(MOUNTAIN, fingerprinter))
            comparing = time.perf_counter() - start
            start = time.perf_counter()
            publish_all(store, by_upload)
            publishing, report = time.perf_counter() - start, Path(scratch, "report.html")
            opening, filtering = page_seconds(report)
            times = f"{publishing:.1f} s | {report.stat().st_size / 2**20:.1f} MB | {opening:.2f} s | {filtering:.2f} s"
            click.echo(f"| {size} | {comparing:.1f} s | {len(groups)} | {times} |")


if __name__ == "__main__":
    main()
