"""`autograder build`: the Gradescope zip and the student kit, byte for byte the same from the same inputs."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from autograder.assignment import PACKAGE, ROOT, Assignment
from autograder.errors import CannotGrade
from autograder.files import write_atomically
from autograder.intake import Upload, is_clutter
from autograder.judge.checks import Check
from autograder.judge.grader import Grader
from autograder.judge.hosts import open_host
from autograder.reports.gradescope import results_json
from autograder.results import Grade, total
from autograder.rubric import Rubric, as_toml
from autograder.staff.blank import blank_file
from autograder.staff.leaks import find_leak

Files = dict[str, bytes]
SCRIPTS = ("setup.sh", "run_autograder")
STAFF_ONLY = (
    *("staff/*", "cli.py", "__main__.py", "judge/catalogue.py", "judge/diagnosis.py"),
    *("checks/*/hidden*", "checks/*/probes.py", "reports/gradescope.py", "reports/class*"),
)
UNFINISHED = "The grader stopped before it could finish. Please tell the course staff."


def build_zips(assignment: Assignment, rubric: Rubric, out: Path) -> list[Path]:
    blank = blank_file(assignment, rubric)
    with open_host(assignment, confined=False) as host:
        grader = Grader(assignment, rubric, host)
        kit = student_files(assignment, rubric, grader.checks, blank)
        if leak := find_leak(assignment, rubric, kit):
            raise CannotGrade(f"Not building {assignment.name}: {leak}")
        _require(grader.grade(Upload(assignment.solution.read_bytes())), "the reference", full=True)
        _require(grader.grade(Upload(blank)), "the blank file", full=False)
    zips = {
        out / f"{assignment.name}-gradescope.zip": gradescope_files(assignment, rubric, grader.checks, blank),
        out / f"{assignment.name}-student.zip": {f"{assignment.name}/{name}": data for name, data in kit.items()},
    }
    for path, files in zips.items():
        write_atomically(path, [_zipped(files)])
    return list(zips)


def gradescope_files(assignment: Assignment, rubric: Rubric, checks: list[Check], blank: bytes) -> Files:
    support = [assignment.template_dir / f"{module}.py" for module in assignment.support]
    staff = [assignment.solution, *assignment.reference_dir.glob("mistakes.toml")]
    unfinished = Grade(
        assignment=assignment.name, checks=[check.result("fault", UNFINISHED) for check in checks], refusal=UNFINISHED
    )
    return {
        **_read(_engine(assignment), PACKAGE.parent),
        **_read([*support, *staff, *(ROOT / name for name in (*SCRIPTS, "requirements.txt"))], ROOT),
        f"autograder/checks/{assignment.folder}/rubric.toml": as_toml(rubric, with_seed=True).encode(),
        f"student_template/{assignment.folder}/{assignment.upload}": blank,
        "unfinished.json": msgspec.json.encode(results_json(unfinished, rubric.hidden_visibility)),
    }


def student_files(assignment: Assignment, rubric: Rubric, checks: list[Check], blank: bytes) -> Files:
    engine = [path for path in _engine(assignment) if not any(map(path.relative_to(PACKAGE).match, STAFF_ONLY))]
    hidden_weights: Counter[str] = Counter()
    for check in checks:
        hidden_weights[check.part] += check.hidden * check.test.__weight__
    files = _read([ROOT / "requirements.txt"], ROOT) | _read(engine, PACKAGE.parent)
    for folder in (ROOT / "student_template" / "common", assignment.template_dir):
        files |= _read(_files_under(folder), folder)
    points = _points_table(assignment, rubric, checks).encode()
    return files | {
        assignment.upload: blank,
        "README.md": files.pop("TASKS.md", b"").replace(b"{points}", points) + b"\n" + files["README.md"],
        f"autograder/checks/{assignment.folder}/rubric.toml": as_toml(rubric, with_seed=False).encode(),
        f"autograder/checks/{assignment.folder}/hidden_weights.toml": "".join(
            f"{part} = {weight}\n" for part, weight in hidden_weights.items()
        ).encode(),
    }


def _require(grade: Grade, what: str, *, full: bool) -> None:
    due = grade.max_score if full else 0
    wrong = [check for check in grade.checks if check.status != ("passed" if full else "failed")]
    if grade.score != due or wrong:
        details = grade.refusal or "\n".join(f"{check.id}: {check.status}. {check.message}" for check in wrong)
        raise CannotGrade(f"Not building {grade.assignment}: {what} scores {grade.score:g}, not {due:g}.\n{details}")


def _points_table(assignment: Assignment, rubric: Rubric, checks: list[Check]) -> str:
    rows = ["| Part | Task | Points | Of those, only on Gradescope |", "|---|---|---|---|"]
    for name, part in assignment.parts.items():
        hidden = total([check.max_score for check in checks if check.part == name and check.hidden])
        if rubric.points[name]:
            rows.append(f"| `{name}` | {part.title} | {rubric.points[name]:g} | {hidden:g} |")
    return "\n".join(rows)


def _engine(assignment: Assignment) -> list[Path]:
    """The package, less the other assignments."""
    left_out = [path for path in PACKAGE.glob("checks/*/") if path.is_dir() and path != assignment.checks_dir]
    return [
        path for path in _files_under(PACKAGE) if not any(map(path.is_relative_to, [*left_out, PACKAGE / "bundled"]))
    ]


def _files_under(folder: Path) -> list[Path]:
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [path for path in files if not any(map(is_clutter, path.relative_to(folder).parts))]


def _read(paths: Iterable[Path], base: Path) -> Files:
    return {path.relative_to(base).as_posix(): path.read_bytes() for path in paths}


def _zipped(files: Files) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in sorted(files.items()):
            member = zipfile.ZipInfo(name)  # dated 1980
            member.create_system = 3  # Unix, so that the mode is kept
            member.external_attr = (0o100755 if name in SCRIPTS else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
