"""How many real students' wrong programs get a line. DATA is the unpacked data.zip of Refactory (Hu et al. 2019).

Questions 1, 2 and 4 are split in two by a hash of each file's name. The edits were chosen on the half called `worked`.
"""

import random
import tempfile
import zlib
from pathlib import Path

import click

from autograder.assignment.course import Course
from autograder.classroom.pool import Job, Task, grade_all
from autograder.files import write_atomically
from autograder.results import Grade
from autograder.submission.upload import Source, Upload
from benchmarks.measuring import machine_cpu_seconds, operators_used

DEFINITION = 'from autograder import Assignment\nASSIGNMENT = Assignment(upload="answer.py")\n'


def write_course(question: Path, folder: Path) -> None:
    """The course's own tests, one check for each. It gave students the names in global.py."""
    given = path.read_text() if (path := question / "code" / "global.py").exists() else ""
    tests = [given]
    for number, path in enumerate(sorted(question.glob("ans/input_*.txt"))):
        due = path.with_name(path.name.replace("input", "output")).read_text().strip()
        tests.append(f"def test_all_{number}(student):\n    assert student.{path.read_text().strip()} == {due}\n")
    files = {
        "reference/hw/answer.py": (question / "code" / "reference" / "reference.py").read_text(),
        "student_template/hw/checks/__init__.py": DEFINITION,
        "student_template/hw/checks/public.py": "\n".join(tests),
    }
    for name, text in files.items():
        write_atomically(folder / name, [text.encode()])


def programs(question: Path, half: str, every: int) -> list[Path]:
    paths = sorted(question.glob("code/wrong/*.py"))
    return [path for path in paths if zlib.crc32(path.name.encode()) % 2 == (half == "worked")][::every]


def graded(question: Path, paths: list[Path]) -> dict[Path, Grade]:
    with tempfile.TemporaryDirectory() as folder:
        write_course(question, Path(folder))
        assignment = Course(Path(folder)).load("hw")
        tasks = [(path, Task(Upload((Source("answer.py", path.read_bytes()),)))) for path in paths]
        return dict(grade_all(Job.of(assignment, assignment.defaults, confined=True), tasks, len(tasks)))


def lines_of(grade: Grade) -> set[int]:
    return {place.line for check in grade.checks for place in check.places}


def is_patched(grade: Grade) -> bool:
    return any(fault.locations for findings in grade.findings for fault in findings.faults) and bool(lines_of(grade))


def listing(path: Path, grade: Grade) -> str:
    lines = enumerate(path.read_text().splitlines(), 1)
    marked = [f"{'>' if number in lines_of(grade) else ' '}{line}" for number, line in lines if line.strip()]
    return "\n".join([f"--- {path.name}: {grade.score:g} of {grade.max_score:g}", *marked])


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--half", type=click.Choice(["unseen", "worked"]), default="unseen", show_default=True)
@click.option("--every", default=1, help="Take only every nth program.")
@click.option("--show", default=0, help="Print this many of the programs that got a line, chosen at random.")
@click.option("--show-missed", default=0, help="Print this many of those that no edit mended.")
def main(data: Path, half: str, every: int, show: int, show_missed: int) -> None:
    wrong: dict[Path, Grade] = {}
    for question in (data / f"question_{number}" for number in (1, 2, 4)):
        before, grades = machine_cpu_seconds(), graded(question, programs(question, half, every))
        seconds = (machine_cpu_seconds() - before) / len(grades)
        own = {path: grade for path, grade in sorted(grades.items()) if grade.score < grade.max_score}
        click.echo(
            f"{question.name}: {summary(own)}, in {seconds:.2f} s of CPU each. {len(grades) - len(own)} more pass."
        )
        wrong |= own
    click.echo(f"In all: {summary(wrong)}\n{operators_used(wrong.values())}")
    with_line = [path for path, grade in wrong.items() if lines_of(grade)]
    missed = [path for path, grade in wrong.items() if not is_patched(grade)]
    for count, pool in ((show, with_line), (show_missed, missed)):
        for path in random.Random(0).sample(pool, min(count, len(pool))):
            click.echo(listing(path, wrong[path]))


def summary(grades: dict[Path, Grade]) -> str:
    with_line, patched = (sum(map(bool, map(has, grades.values()))) / len(grades) for has in (lines_of, is_patched))
    return f"of {len(grades)} wrong programs {with_line:.1%} get a line, and {patched:.1%} get it from an edit"


if __name__ == "__main__":
    main()
