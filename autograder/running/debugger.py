"""`grader.py --pdb`: one failing input again, in this process and under pdb. Nothing is scored here."""

import functools
import pdb
import pickle
import sys
from collections.abc import Callable, Iterable
from types import CodeType
from typing import Any

import msgspec
import numpy as np

from autograder.assignment.checks import Check
from autograder.assignment.definition import LoadedAssignment
from autograder.authoring.fixtures import Report
from autograder.errors import Failure, Misuse
from autograder.running.outcomes import Case
from autograder.sandbox import wire
from autograder.sandbox.connection import from_handle, pickled
from autograder.sandbox.program import Program
from autograder.sandbox.remote import Student
from autograder.sandbox.requests import Compile, Load, Request
from autograder.sandbox.worker.server import Server
from autograder.sandbox.worker.watchdog import Watchdog


class LocalWorker:
    """Takes the place of both the `student` and the `workers` fixture."""

    def __init__(self) -> None:
        self._server = Server(send=print, receive=bytes, watchdog=Watchdog(print))  # none of which is used here

    def request(self, request: Request) -> Any:
        value = self._server.answer(pickle.loads(pickled(request, self)))
        return wire.unpack(value, lambda handle: from_handle(handle, self))

    def map(self, run: Callable[[Student, Any], Any], inputs: Iterable[Any]) -> list[Any]:
        return [run(Student(self), item) for item in inputs]


def debug(assignment: LoadedAssignment, program: Program, check: Check, case: Case) -> None:
    worker, path = LocalWorker(), assignment.template_dir / assignment.upload
    solution = msgspec.structs.replace(program.sources[0], name=str(path))  # pdb finds its lines by this name
    code = worker.request(Compile((solution, *program.sources[1:])))["code"]
    worker.request(Load(code, program.skipped, case.seed, first=False))
    available = {"student": Student(worker), "workers": worker, "rubric": assignment.defaults, "report": Report(print)}
    available |= {"rng": np.random.default_rng(case.seed), "set_leaderboard_value": print, "set_score": print}
    fixtures = {name: available[name] for name in check.fixtures}

    debugger = pdb.Pdb(readrc=False)
    for code in _functions(sys.modules[path.stem], assignment.parts[check.part].functions):
        debugger.set_break(debugger.canonic(code.co_filename), code.co_firstlineno, funcname=code.co_name)
    debugger.rcLines.append("continue")  # through our own code, to the first breakpoint
    print(f"\nRunning {check.id} on the failing input. n: next line, p NAME: print, c: continue, q: quit.")
    try:
        debugger.runcall(check.function, **fixtures, **case.arguments(check))
    except (Failure, Misuse, AssertionError) as failure:
        print(failure)
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
        _post_mortem(error, str(path))


def _functions(module: Any, names: Iterable[str]) -> list[CodeType]:
    paths = [[*name.split("."), "__code__"] for name in names]
    found = [functools.reduce(lambda owner, step: getattr(owner, step, None), path, module) for path in paths]
    return [code for code in found if isinstance(code, CodeType)]


def _post_mortem(error: Exception, filename: str) -> None:
    """Opens at the student's innermost frame, not inside a library."""
    link, last_own = error.__traceback__, None
    while link:
        last_own = link if link.tb_frame.f_code.co_filename == filename else last_own
        link = link.tb_next
    if last_own:
        last_own.tb_next = None
        pdb.post_mortem(error.__traceback__)
