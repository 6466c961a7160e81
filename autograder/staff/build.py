"""`autograder build`: the Gradescope zip and the student kit, byte for byte the same from the same inputs."""

import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import msgspec
import tomli_w

from autograder.assignment.checks import Check
from autograder.assignment.course import KIT_FILE, PRIVATE, PUBLIC
from autograder.assignment.definition import HandIn, LoadedAssignment
from autograder.assignment.handing_in import blank_files
from autograder.assignment.libraries import requirements
from autograder.assignment.rubric import Rubric, as_table
from autograder.errors import CannotGrade
from autograder.files import PACKAGE, ROOT, files_under, write_atomically
from autograder.grader import Grader
from autograder.repair.diagnosis import KIT_CAUSES
from autograder.reports.gradescope import results_json
from autograder.results import total
from autograder.sandbox.proving import open_strictest_host
from autograder.staff.leaks import find_leak
from autograder.staff.memory import memory_note, memory_peak
from autograder.staff.specimens import earned_by_nothing
from autograder.submission.intake import blank_upload
from autograder.submission.metadata import Ledger

Files = dict[str, bytes]
SCRIPTS = ("setup.sh", "run_autograder")
UNFINISHED = "The grader stopped before it could finish. Please tell the course staff."


def build_zips(assignment: LoadedAssignment, rubric: Rubric, out: Path) -> list[str]:
    """Returns what to tell the author."""
    blank, refusal = blank_files(assignment, rubric), f"Not building {assignment.name}. "
    host, warning = open_strictest_host(assignment)
    with host:
        grader = Grader(assignment, rubric, host)
        kit = _student_files(assignment, rubric, grader.checks, blank)
        if rubric.hints == "everywhere":
            kit |= _causes(grader)
        if leak := find_leak(assignment, rubric, kit):
            raise CannotGrade(refusal + leak)
        with memory_peak() as peak:
            grader.prove_reference(refusal)
        grade = grader.grade(blank_upload(assignment))
        if wrong := earned_by_nothing(grade, grader.checks):
            raise CannotGrade(
                f"{refusal}It must fail every check, but the blank file scores {grade.score:g}: {wrong[0].id}."
            )
    zips = {
        out / f"{assignment.name}-gradescope.zip": _gradescope_files(grader, blank),
        out / f"{assignment.name}-student.zip": _inside(assignment.name, kit),
    }
    for path, files in zips.items():
        write_atomically(path, [_zipped(files)])
    return [*filter(None, [warning]), memory_note(*peak), *(f"Wrote {path}" for path in zips)]


def _gradescope_files(grader: Grader, blank: Files) -> Files:
    """The whole engine beside a course of one assignment."""
    assignment, folder = grader.assignment, grader.assignment.template_dir.name
    unfinished = grader.nothing_run("fault", UNFINISHED)
    unfinished.refusal = UNFINISHED
    public = files_under(assignment.template_dir) | blank
    private = files_under(assignment.private_dir) | {"rubric.toml": tomli_w.dumps(as_table(grader.rubric)).encode()}
    return {
        **_inside("autograder", files_under(PACKAGE, leaving_out=["bundled"])),
        **_inside(f"{PUBLIC}/{folder}", public),
        **_inside(f"{PRIVATE}/{folder}", private),
        **{name: (ROOT / name).read_bytes() for name in SCRIPTS},
        "requirements.txt": requirements(assignment.libraries).encode(),
        "unfinished.json": msgspec.json.encode(
            results_json(unfinished, grader.rubric) | {"extra_data": Ledger(stopped=True)}
        ),
    }


def _student_files(assignment: LoadedAssignment, rubric: Rubric, checks: list[Check], blank: Files) -> Files:
    """The public folder, the engine without what only staff use, and what a kit must know of the rest."""
    settings = as_table(rubric)
    del settings["seed"]
    if rubric.hints != "everywhere":
        del settings["credit"]  # which names mistakes
    files = msgspec.to_builtins([_as_students_know_it(file, assignment, blank) for file in assignment.files])
    built = {"name": assignment.name, "files": files, "given_files": assignment.given_files, "rubric": settings}
    built["preload"] = assignment.preload
    built["hidden_weights"] = {
        part: sum(check.weight for check in checks if check.file.is_private and check.part == part)
        for part in assignment.parts
    }
    own, common = files_under(assignment.template_dir), files_under(Path(__file__).with_name("kit_files"))
    tasks = own.pop("TASKS.md", f"# {assignment.name}\n\nFill in `{'`, `'.join(blank)}`.\n\n{{points}}\n".encode())
    readme = [tasks.replace(b"{points}", _points_table(assignment, rubric, checks).encode()), own.pop("README.md", b"")]
    generated = _inside("autograder", files_under(PACKAGE, leaving_out=["bundled", "classroom", "staff"])) | common
    generated |= {
        KIT_FILE: tomli_w.dumps(built).encode(),
        "requirements.txt": requirements(assignment.libraries).encode(),
    }
    if clashes := sorted(own.keys() & generated.keys()):
        advice = " Name libraries in Assignment(libraries=...)." if "requirements.txt" in clashes else ""
        raise CannotGrade(f"Every kit has a {clashes[0]}, so {assignment.template_dir} can't have one.{advice}")
    return own | generated | blank | {"README.md": b"\n".join([*filter(None, readme), common["README.md"]])}


def _as_students_know_it(file: HandIn, assignment: LoadedAssignment, blank: Files) -> HandIn:
    """Without the names that only the solution has, unless a public check uses them."""
    text = blank[file.path].decode() if file.path == file.file else file.blank
    public = b" ".join(
        data for name, data in files_under(assignment.template_dir).items() if name.startswith(("checks/", "tests/"))
    )
    known = set(re.findall(r"\w+", text + public.decode(errors="replace")))
    functions = tuple(name for name in file.functions if known >= set(name.split(".")))
    return replace(file, blank=text, functions=functions, names=tuple(name for name in file.names if name in known))


def _causes(grader: Grader) -> Files:
    """What a kit needs to name a cause: the probes, and how each mistake behaves on them, without its code."""
    probes = grader.assignment.private_dir / "probes.py"
    if not probes.exists():
        return {}
    imported = re.findall(r"(?m)^(?:lazy )?(?:from|import) (\w+)", probes.read_text(encoding="utf-8-sig"))
    if private := [module for module in imported if probes.with_stem(module).exists()]:
        raise CannotGrade(f"With hints = 'everywhere' the kit gets {probes}, so that can't import {private[0]}.")
    visible = [check for check in grader.checks if not check.hidden]
    known = grader.diagnosis.learn_all(visible)
    mistakes = [
        msgspec.structs.replace(mistake, edits=())
        for mistake in known.mistakes
        if any(check.part == mistake.part for check in visible)
    ]
    causes = msgspec.json.encode(msgspec.structs.replace(known, mistakes=mistakes), order="deterministic")
    return {"checks/probes.py": probes.read_bytes(), KIT_CAUSES: causes}


def _points_table(assignment: LoadedAssignment, rubric: Rubric, checks: list[Check]) -> str:
    rows = ["| Part | Task | Points | Of those, only on Gradescope |", "|---|---|---|---|"]
    for name, part in assignment.parts.items():
        hidden = total([check.max_score for check in checks if check.part == name and check.file.is_private])
        if rubric.points[name]:
            points = f"{rubric.points[name]:g}" + (" extra" if name in rubric.extra_credit else "")
            rows.append(f"| `{name}` | {part.title} | {points} | {hidden:g} |")
    return "\n".join(rows)


def _inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": data for name, data in files.items()}


def _zipped(files: Files) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in sorted(files.items()):
            member = zipfile.ZipInfo(name)  # dated 1980
            member.create_system = 3  # Unix, so that the mode is kept
            member.external_attr = (0o100755 if name in SCRIPTS else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
