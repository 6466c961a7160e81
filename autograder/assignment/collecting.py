"""Finding the tests in an assignment's files, as pytest would, and refusing those that can't work."""

import contextlib
import functools
import inspect
import io
import itertools
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, NoReturn
lazy from unittest.mock import MagicMock

from autograder.assignment.definition import HandIn
from autograder.assignment.fixtures import GRADERS_OWN, PYTESTS_OWN, asked_for, own_fixtures, with_needed
from autograder.assignment.importing import FOLDERS, SUITES
from autograder.assignment.rubric import VISIBILITIES
from autograder.assignment.student_modules import StudentModules
from autograder.errors import CannotGrade
from autograder.internals import given_of

Arguments = dict[str, Any]
HAS_TESTS = re.compile(rb"def test|TestCase|class Test")
PARAM = "param of "  # and a fixture's name, as a key of a row


class CheckFile(NamedTuple):
    path: Path
    module: str
    conftests: tuple[str, ...]
    is_private: bool
    is_suite: bool  # it lies in a folder called tests, and follows gradescope-utils' rules and not ours


@dataclass(frozen=True, eq=False, kw_only=True)
class Check:
    id: str
    title: str
    hidden: bool
    weight: float
    file: CheckFile
    name: str
    owner: str = ""  # its class, if it has one
    line: int = 0
    arguments: tuple[str, ...] = ()  # that it is called with
    fixtures: tuple[str, ...] = ()  # with those that they ask for
    imports: tuple[str, ...] = ()  # the student's files that its module imports at the top
    parameters: tuple[Arguments, ...] = ({},)  # from `parametrize`
    strategies: dict[str, Any] = field(default_factory=dict)  # from `given`
    cases: int = 0
    examples: tuple[Arguments, ...] = ()
    patience: float = 1
    needs: tuple[str, ...] = ()
    leaderboard: tuple[str, str] | None = None  # the column and its order
    visibility: str = ""  # in place of the rubric's, for a hidden one
    number: str = ""  # on Gradescope
    tags: tuple[str, ...] = ()
    failure_text: str = ""  # from `hide_errors`
    problem: str = ""  # why it can't work
    max_score: float = 0.0
    is_extra: bool = False
    listed: bool = True  # one whose part is worth nothing is run only for the sake of another

    @property
    def part(self) -> str:
        return self.id.split("-")[0]

    @property
    def direct_parts(self) -> set[str]:
        """Its own part, and those of the checks that it needs."""
        return {self.part, *(prefix.split("-")[0] for prefix in self.needs)}

    @property
    def is_long(self) -> bool:
        return "workers" in self.fixtures


def refuse_check(check: Check, problem: str) -> NoReturn:
    raise CannotGrade(f"{check.file.path}, line {check.line}: {problem}")


def test_files(template_dir: Path, reference_dir: Path | None) -> list[CheckFile]:
    conftests: tuple[str, ...] = ("checks.conftest",) if (template_dir / "checks" / "conftest.py").exists() else ()
    files = [CheckFile(template_dir / "checks" / "public.py", "checks.public", conftests, False, False)]
    if reference_dir:
        files.append(CheckFile(reference_dir / "hidden.py", "hidden", conftests, True, False))
    for package, folder in zip(SUITES, filter(None, (template_dir, reference_dir)), strict=False):
        for path in sorted({*folder.glob("tests/**/test*.py"), *folder.glob("tests/**/*_test.py")}):
            *between, stem = path.with_suffix("").relative_to(folder / "tests").parts
            above = [between[:depth] for depth in range(len(between) + 1)]
            conftests = tuple(
                ".".join([package, *parent, "conftest"])
                for parent in above
                if folder.joinpath("tests", *parent, "conftest.py").exists()
            )
            files.append(CheckFile(path, ".".join([package, *between, stem]), conftests, folder == reference_dir, True))
    return [
        file for file in files if file.path.exists() and (not file.is_suite or HAS_TESTS.search(file.path.read_bytes()))
    ]


def find_tests(template_dir: Path, reference_dir: Path | None, files: tuple[HandIn, ...]) -> list[Check]:
    found = _apart([test for file in test_files(template_dir, reference_dir) for test in _tests_in(file, files)])
    if any(test.weight >= 0 for test in found if test.file.is_suite):  # then gradescope-utils gives the others nothing
        return [replace(test, weight=max(test.weight, 0)) for test in found]
    return [replace(test, weight=len(test.parameters)) if test.weight < 0 else test for test in found]


def _apart(tests: list[Check]) -> list[Check]:
    """Two files of a suite may have classes of one name, or import one class."""
    homes: dict[str, set[str]] = {}
    for test in tests:
        homes.setdefault(test.id, set()).add(test.file.module)
    clashing = {test.part for test in tests if len(homes[test.id]) > 1}
    return [
        replace(test, id=f"{_without_test(test.file.module.partition('.')[2])}_{test.id}")
        if test.file.is_suite and test.part in clashing
        else test
        for test in tests
    ]


def _tests_in(file: CheckFile, files: tuple[HandIn, ...]) -> list[Check]:
    with (
        StudentModules(files, _placeholder, lambda name, is_reload: None, drops_all=file.is_suite) as student,
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.chdir(file.path.parents[file.module.count(".")]),  # for the data that its top level reads
    ):
        modules = [FOLDERS.load(name, private=file.is_private) for name in (*file.conftests, file.module)]
        tests = [_as_check(file, modules, owner, name) for owner, name in _test_names(modules[-1], file)]
    checks = [replace(test, imports=tuple(dict.fromkeys(student.imported))) for test in tests if test]
    return [replace(check, problem=check.problem or _problem(check, files)) for check in checks]


def _placeholder(name: str) -> Any:
    """No student is there yet, and a test's module may use what it imports at once."""
    module = ModuleType(name)
    vars(module)["__getattr__"] = functools.partial(getattr, MagicMock())
    return module


def _test_names(module: ModuleType, file: CheckFile) -> Iterator[tuple[type | None, str]]:
    prefix = "test" if file.is_suite else "test_"
    for name, value in list(vars(module).items()):
        if isinstance(value, type) and hasattr(value, "countTestCases"):
            yield from (
                (value, method)
                for method in dir(value)
                if method.startswith("test") and callable(getattr(value, method))
            )
        elif isinstance(value, type) and name.startswith("Test") and value.__init__ is object.__init__:  # type: ignore[misc]
            members = dict.fromkeys(member for kind in value.__mro__[::-1] for member in vars(kind))
            yield from (
                (value, member)
                for member in members
                if member.startswith(prefix) and inspect.isroutine(getattr(value, member))
            )
        elif name.startswith(prefix) and inspect.isfunction(value):
            yield None, name


def _as_check(file: CheckFile, modules: list[ModuleType], owner: type | None, name: str) -> Check | None:
    """Return None for a suite's test that is skipped, which its own runner leaves out too."""
    test = getattr(owner or modules[-1], name)
    given = given_of(test)
    marks = [mark for holder in (test, owner, modules[-1]) for mark in _marks(holder)]
    skip = _skip(marks, test, owner)
    if skip and file.is_suite:
        return None
    instance = [owner(name) if hasattr(owner, "countTestCases") else owner()] if owner else []
    own = own_fixtures([*modules, *instance])
    tables = [_rows(*mark.args, **mark.kwargs) for mark in marks if mark.name == "parametrize"]
    supplied = {*given.strategies, *(key for table in tables for row in table[:1] for key in row)}
    is_method = owner is not None and not isinstance(inspect.getattr_static(owner, name), staticmethod)
    arguments = asked_for(given.function, supplied, is_method=is_method)
    used = [argument for mark in marks if mark.name == "usefixtures" for argument in mark.args]
    fixtures = with_needed(
        [*(key for key, fixture in own.items() if fixture.is_automatic), *used, *arguments], own, supplied
    )
    tables += [_rows(PARAM + key, own[key].params, is_one=True) for key in fixtures if key in own and own[key].params]
    rows = tuple(
        {key: value for row in combination for key, value in row.items()} for combination in itertools.product(*tables)
    )
    plain, column = inspect.unwrap(given.function), getattr(test, "__leaderboard_column__", None)
    visibility, words = getattr(test, "__visibility__", ""), re.sub(r"^test_*", "", name) or name
    unknown = [fixture for fixture in fixtures if fixture not in (*own, *GRADERS_OWN, *PYTESTS_OWN)]
    problems = {
        f"is marked {skip}, but every check must run for every student.": skip,
        "has no parameters to try.": not rows,
        f"asks for '{unknown[0] if unknown else ''}', which is not a fixture here.": unknown,
        "would never run. It should be a plain function.": inspect.iscoroutinefunction(plain)
        or inspect.isgeneratorfunction(plain),
    }
    return Check(
        id=_name_of(file, owner, test, words),
        title=" ".join((test.__doc__ or "").strip().split("\n\n")[0].split())
        or (name if words.isdecimal() else words.replace("_", " ")),
        hidden=visibility not in ("", "visible") if file.is_suite else file.is_private,
        weight=getattr(test, "__weight__", -1 if file.is_suite else 1),
        file=file,
        line=_line_of(plain),
        owner=next(key for key, value in vars(modules[-1]).items() if value is owner) if owner else "",
        name=name,
        arguments=tuple(arguments),
        fixtures=tuple(fixtures),
        parameters=rows or ({},),
        strategies=given.strategies,
        cases=given.cases,
        examples=given.examples,
        patience=getattr(test, "patience", 1),
        needs=getattr(test, "needs", ()),
        leaderboard=(column, test.__leaderboard_sort_order__) if column else None,
        visibility=visibility,
        number=getattr(test, "__number__", "") if file.is_suite else "",
        tags=tuple(map(str, getattr(test, "__tags__", ()))),
        failure_text=str(getattr(test, "__hide_errors__", "")),
        problem=next((text for text, applies in problems.items() if applies), ""),
    )


def _name_of(file: CheckFile, owner: type | None, test: Any, words: str) -> str:
    """In a suite, each class is a part, and so are the plain functions of each file."""
    if not file.is_suite:
        group = _without_test(owner.__name__) if owner else ""
        return str(getattr(test, "__number__", "-".join(filter(None, [group, words.replace("_", "-")]))))
    part = (_without_test(owner.__name__) if owner else "") or _without_test(file.path.stem) or "tests"
    return f"{part}-{words.replace('_', '-')}"


def _without_test(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W", "_", name).lower().split("_")
    return "_".join(word for word in words if word not in ("test", "tests", "case", ""))


def _line_of(function: Any) -> int:
    lines, first = inspect.getsourcelines(function)
    return first + next((index for index, text in enumerate(lines) if text.lstrip().startswith(("def ", "async "))), 0)


def _problem(check: Check, files: tuple[HandIn, ...]) -> str:
    if "reference" in check.fixtures and not check.file.is_private:
        return "asks for 'reference', which a kit doesn't have. Move it to hidden.py in the reference folder."
    if check.visibility not in ("", *VISIBILITIES):
        return f"is marked {check.visibility}, which is none of {', '.join(VISIBILITIES)}."
    if check.file.is_suite:
        return ""
    if check.visibility and (check.visibility != "visible") != check.hidden:
        return f"is marked {check.visibility}, but its file decides: public.py is visible, and hidden.py is hidden."
    if not (isinstance(check.weight, int | float) and check.weight >= 0):
        return "needs a weight of 0 or more."
    if check.hidden and "student" in check.fixtures and [file.file for file in files] == list(check.imports):
        return "has both 'student' and an import of its file, which is the student's too. Use 'reference'."
    return ""


def _marks(holder: Any) -> list[Any]:
    marks = getattr(holder, "pytestmark", [])
    return [getattr(mark, "mark", mark) for mark in (marks if isinstance(marks, list) else [marks])]


def _skip(marks: list[Any], test: Any, owner: type | None) -> str:
    if any(
        getattr(holder, flag, False)
        for holder in (test, owner)
        for flag in ("__unittest_skip__", "__unittest_expecting_failure__")
    ):
        return "skip"
    applies = (
        mark.name for mark in marks if mark.name == "skip" or (mark.name in ("skipif", "xfail") and all(mark.args[:1]))
    )
    return next(applies, "")


def _rows(
    argnames: str | Sequence[str], argvalues: Any, indirect: Any = False, *, is_one: bool = False, **_: Any
) -> list[Arguments]:
    is_one = is_one or (isinstance(argnames, str) and "," not in argnames)
    names = [argnames] if is_one else argnames.replace(",", " ").split() if isinstance(argnames, str) else argnames
    keys = [PARAM + str(name) if indirect is True or name in (indirect or ()) else str(name) for name in names]
    param = type(sys.modules["pytest"].param())
    wanted = [row for row in argvalues if not (isinstance(row, param) and _skip(list(row.marks), None, None))]
    rows = [row.values if isinstance(row, param) else [row] if is_one else row for row in wanted]
    return [dict(zip(keys, row, strict=False)) for row in rows]
