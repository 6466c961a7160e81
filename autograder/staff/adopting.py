"""`autograder new --tests --solution`: an assignment made of an existing suite, whose files are copied unchanged."""

import re
import sys
from collections.abc import Iterable, Sequence
from importlib.metadata import packages_distributions
from pathlib import Path

from autograder.assignment.course import PRIVATE, PUBLIC
from autograder.assignment.handing_in import ANY_MARKER
from autograder.assignment.libraries import importable_names
from autograder.assignment.solution import module_name
from autograder.errors import CannotGrade
from autograder.files import paths_under, write_atomically
from autograder.staff.new import free_folder, new_seed

Paths = dict[str, Path]
IS_TEST = re.compile(r"(^|/)(test[^/]*|[^/]*_test|conftest|run_tests)\.py$")
NO_DATA = ("", ".py", ".ipynb", ".md", ".pdf", ".docx", ".sh", ".zip", ".lock", ".toml")
USUAL_NAME = re.compile(r"(submi(tted|ssion)|student\w*|solution)\.py")
RUBRIC = """\
# Chooses what is random in the tests. Keep it secret.
seed = {seed}

# The share of its part that code keeps if it is one small edit from right. With 0, only the tests' weights count.
slip_credit = 0.7
"""


def adopt_suite(course: Path, name: str, tests: Path, solution: Path, uploads: Sequence[str]) -> list[str]:
    """Returns what to tell the author."""
    folder, of_course = free_folder(course, name), [course.resolve() / side for side in (PUBLIC, PRIVATE)]
    suite = _files(tests, *of_course, *([solution] if solution != tests and solution.is_relative_to(tests) else []))
    if not any(map(IS_TEST.search, suite)):
        raise CannotGrade(f"{tests} has no file of tests, which is one named test*.py or *_test.py.")
    text = _text(
        path for file, path in suite.items() if IS_TEST.search(file) or (path.suffix == ".py" and tests != solution)
    )
    own = _files(solution, *of_course, *([tests] if solution != tests and tests.is_relative_to(solution) else []))
    if re.search(rf"(from|import) {re.escape(solution.name)}\b", text) and f"{solution.name}.py" not in own:
        own = {f"{solution.name}/{file}": path for file, path in own.items()}  # the tests import it as a package
    handed_in = _handed_in(own, text, tests, uploads)
    code = _text(own[file] for file in handed_in)
    beside = (_files(tests.parent, tests, solution, *of_course) if tests.name.lower().startswith("test") else {}) | own
    beside = {file: path for file, path in beside.items() if file not in handed_in and not IS_TEST.search(file)}
    given = _used_by(code, beside)
    data = {file: path for file, path in beside.items() if path.suffix not in NO_DATA}  # a test may compute a name
    private = {file: path for file, path in (data | _used_by(text, beside)).items() if file not in given}
    private |= {file: own[file] for file in handed_in}
    private |= {
        f"tests/{file}": path for file, path in suite.items() if path not in (*private.values(), *given.values())
    }
    for named in _named_in(text, own):  # such as a write-up, which the solution must have too
        is_asked_for = named.endswith((".md", ".pdf", ".docx")) or re.search(
            rf"submitted_files\([^)]*{re.escape(named)}", text
        )
        if named not in handed_in and is_asked_for:
            private[f"handed_in/{named}"] = private.pop(named, own[named])
    libraries = _libraries(
        text
        + code
        + _text(
            path for path in (*given.values(), *private.values()) if path.suffix == ".py" and path not in suite.values()
        )
    )
    files = {course / PUBLIC / folder / file: path.read_bytes() for file, path in given.items()}
    files |= {course / PRIVATE / folder / file: path.read_bytes() for file, path in private.items()}
    files[course / PRIVATE / folder / "rubric.toml"] = RUBRIC.format(seed=new_seed()).encode()
    files[course / PUBLIC / folder / "checks" / "__init__.py"] = _definition(handed_in, libraries).encode()
    for path, content in files.items():
        write_atomically(path, [content])
    said = [
        f"Students hand in {', '.join(handed_in)}. If that is wrong, remove the assignment and name them with --upload."
    ]
    if given:
        said.append(
            f"The solution uses {', '.join(given):.500}, so students get that too, from {course / PUBLIC / folder}."
        )
    return [*said, f"The tests and the solution are in {course / PRIVATE / folder}, which stays private."]


def _files(folder: Path, *leaving_out: Path) -> Paths:
    environments = [path.parent for path in folder.glob("*/pyvenv.cfg")]
    unwanted = [other for other in (*leaving_out, *environments) if not folder.is_relative_to(other)]
    return {name: path for name, path in paths_under(folder).items() if not any(map(path.is_relative_to, unwanted))}


def _text(paths: Iterable[Path]) -> str:
    """Without comments, so that an import that was turned off names nothing."""
    return re.sub(
        r"(?m)^\s*#.*", "", "\n".join(path.read_text(encoding="utf-8-sig", errors="replace") for path in paths)
    )


def _handed_in(own: Paths, text: str, tests: Path, uploads: Sequence[str]) -> list[str]:
    code = {name: path for name, path in own.items() if path.suffix in (".py", ".ipynb") and not IS_TEST.search(name)}
    if unknown := [name for name in uploads if not any(f"/{file}".endswith(f"/{name}") for file in code)]:
        raise CannotGrade(f"The solution has no {unknown[0]}. It has {', '.join(code) or 'no Python file'}.")
    named = [name for name in _named_in(text, code) if not name.endswith("__init__.py")]
    scripts = _text(path for folder in (tests, tests.parent) for path in folder.glob("run_autograder"))
    copied = re.findall(r"submission/([\w/]+\.py)", scripts)
    choices = (
        [file for file in code if any(f"/{file}".endswith(f"/{name}") for name in uploads)],
        [name for name, path in code.items() if name in named and ANY_MARKER.search(path.read_bytes())],
        [name for name in code if name in copied],
        [name for name in named if USUAL_NAME.fullmatch(name)],
        named,
    )
    if not any(choices):
        raise CannotGrade(
            f"The tests name none of the solution's files ({', '.join(code) or 'it has none'}). Use --upload."
        )
    return next(filter(None, choices))


def _named_in(text: str, files: Paths) -> list[str]:
    """Return the files that it imports or names, or whose folder of data it names."""
    imports = " ".join(re.findall(r"(?m)^\s*(?:lazy )?(?:from|import) .*", text))
    joined = {
        f"{module}.{name}"
        for module, names in re.findall(r"from ([\w.]+) import ([\w, ]+)", text)
        for name in re.findall(r"\w+", names)
    }
    modules = {*re.findall(r"[\w.]+", imports), *joined}
    words = {word for quoted in re.findall(r"""["']([^"'\n]+)["']""", text) for word in re.split(r"[\s/\\]+", quoted)}
    return [
        name
        for name, path in files.items()
        if path.name in words
        or (
            module_name(name) in modules | words
            if path.suffix == ".py"
            else "/" in name and name.partition("/")[0] in words
        )
    ]


def _used_by(text: str, files: Paths) -> Paths:
    """Return the files that it names, and those that they name in turn."""
    used: Paths = {}
    while more := {name: files[name] for name in _named_in(text, files) if name not in used}:
        used |= more
        text = _text(path for path in more.values() if path.suffix == ".py")
    return used


def _libraries(code: str) -> list[str]:
    lines = re.findall(r"(?m)^\s*(?:lazy )?(?:from (\w+)[\w.]* import|import ([\w., ]+))", code)
    modules = {
        re.split(r"[. ]", module.strip())[0] for first, several in lines for module in (first or several).split(",")
    }
    wanted = modules - sys.stdlib_module_names - importable_names(()) - {"autograder", "tests"}
    installed = packages_distributions() if wanted else {}
    return sorted({installed[module][0] for module in wanted if module in installed})


def _definition(handed_in: list[str], libraries: list[str]) -> str:
    settings = [f"upload={tuple(handed_in)!r}", *([f"libraries={tuple(libraries)!r}"] if libraries else [])]
    return f"from autograder import Assignment\n\nASSIGNMENT = Assignment({', '.join(settings)})\n".replace("'", '"')
