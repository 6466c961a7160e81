"""`grader.py --pdb`: one failing input again, in this process and under pdb. Nothing is scored here."""

import functools
import pdb
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from autograder.assignment import Assignment
from autograder.checks.toolkit import Report
from autograder.errors import Failure
from autograder.judge.checks import Check
from autograder.judge.program import Program
from autograder.judge.remote import Remote
from autograder.judge.runner import fixtures_for, inner_test, seed_of
from autograder.rubric import Rubric
from autograder.worker import wire
from autograder.worker.server import Server
from autograder.worker.statements import compile_statements
from autograder.worker.watchdog import Watchdog


class LocalWorker:
    """Takes the place of both the `student` and the `workers` fixture."""

    def __init__(self) -> None:
        self.server = Server(send=print, receive=input, watchdog=Watchdog(print))  # none of which is used here

    def request(self, *request: Any) -> Any:
        return wire.unpack(wire.pack(getattr(self.server, request[0])(*request[1:])))

    def map(self, run: Callable[[Remote, Any], Any], inputs: Iterable[Any]) -> list[Any]:
        return [run(Remote(self), item) for item in inputs]


def debug(
    assignment: Assignment, rubric: Rubric, check: Check, failing_input: dict[str, Any], program: Program, path: Path
) -> None:
    worker, seed = LocalWorker(), seed_of(check, rubric)
    program = replace(program, filename=str(path), code=compile_statements(program.source, str(path))["code"])
    worker.server.load(program.load(seed))
    available = {"student": Remote(worker), "workers": worker, "rubric": rubric, "report": Report(print)}
    fixtures = fixtures_for(check, available | {"rng": np.random.default_rng(seed)})

    debugger = pdb.Pdb(readrc=False)
    for code in _functions(sys.modules[path.stem], assignment.parts[check.part].functions):
        debugger.set_break(debugger.canonic(str(path)), code.co_firstlineno, funcname=code.co_name)
    debugger.rcLines.append("continue")  # through our own code, to the first breakpoint
    print(f"\nRunning {check.id} on the failing input. n: next line, p NAME: print, c: continue, q: quit.")
    try:
        debugger.runcall(inner_test(check.test), **fixtures, **failing_input)
    except (Failure, wire.Misuse) as failure:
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
