"""`grader.py --pdb`: one failing input again, in this process and under pdb. Nothing is scored here."""

import contextlib
import importlib
import pdb
import sys
from collections.abc import Callable, Container, Iterable, Sequence
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from autograder.assignment.checks import Check
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.importing import FOLDERS
from autograder.authoring.fixtures import Report, ScriptResult
from autograder.errors import Failure, Misuse
from autograder.running.calling import call_test
from autograder.running.outcomes import Case
from autograder.sandbox.hosts import homework_of
from autograder.sandbox.program import Program
from autograder.sandbox.requests import RunScript, kept
from autograder.sandbox.worker.scripts import run_script
from autograder.sandbox.worker.server import Server
from autograder.sandbox.worker.watchdog import Watchdog


class LocalWorkers:
    def __init__(self, student: ModuleType) -> None:
        self._student = student

    def map(self, run: Callable[[Any, Any], Any], inputs: Iterable[Any]) -> list[Any]:
        return [run(self._student, item) for item in inputs]


def debug(assignment: LoadedAssignment, program: Program, check: Check, case: Case) -> None:
    """The check gets the student's real modules. pdb finds their files in the current folder."""
    server = Server(homework_of(assignment), {}, print, Watchdog(print))  # neither of which prints here
    with contextlib.chdir(assignment.template_dir), FOLDERS.searching(private=False):
        server.answer(program.load(case.seed))
        student = kept((0, ())) if program.loaded else None

        def script(name: str | None = None, *, stdin: str = "", args: Sequence[Any] = ()) -> ScriptResult:
            request = RunScript(name or assignment.files[0].file, stdin, tuple(map(str, args)))
            return ScriptResult(*run_script(request, server.modules, server.texts)[:3])

        given = {"student": student, "workers": student and LocalWorkers(student), "script": script}
        given |= {"rubric": assignment.defaults, "report": Report(print), "rng": np.random.default_rng(case.seed)}
        given |= {"set_leaderboard_value": print, "set_score": print}
        modules = [importlib.import_module(name) for name in (*check.file.conftests, check.file.module)]
        debugger = (
            pdb.Pdb(stdin=sys.stdin, stdout=sys.stdout, readrc=False) if not program.loaded else pdb.Pdb(readrc=False)
        )
        for code in _functions(assignment.parts[check.part].functions) if program.loaded else ():
            debugger.set_break(debugger.canonic(code.co_filename), code.co_firstlineno, funcname=code.co_name)
        for file, line in program.compiled.statements[:1] if not program.loaded else ():
            debugger.set_break(debugger.canonic(file), line)
        debugger.rcLines.append("continue")  # through our own code, to the first breakpoint
        print(f"\nRunning {check.id} on the failing input. n: next line, p NAME: print, c: continue, q: quit.")
        try:
            debugger.runcall(call_test, check, modules, given, case.arguments(check))
        except (Failure, Misuse, AssertionError) as failure:
            print(failure)
        except Exception as error:
            print(f"{type(error).__name__}: {error}")
            _post_mortem(error, server.texts)


def _functions(names: Iterable[str]) -> Iterable[CodeType]:
    for name in names:
        with contextlib.suppress(AttributeError, ImportError):
            yield kept((0, (*name.split("."), "__code__")))


def _post_mortem(error: Exception, files: Container[str]) -> None:
    """Opens at the student's innermost frame, not inside a library."""
    link, last_own = error.__traceback__, None
    while link:
        last_own = link if link.tb_frame.f_code.co_filename in files else last_own
        link = link.tb_next
    if last_own:
        last_own.tb_next = None
        pdb.post_mortem(error.__traceback__)
