"""The first load of an upload, which finds the top-level statements to abandon so that no check waits for them."""

from dataclasses import replace

import msgspec

from autograder.assignment.rubric import Limits
from autograder.errors import Failure, Halted, Refusal
from autograder.sandbox.connection import Connection
from autograder.sandbox.hosts import Host
from autograder.sandbox.program import Program
from autograder.sandbox.requests import Compilation, Compile

MAX_ABANDONED = 20
GUARD_ADVICE = 'Code that runs your program belongs under `if __name__ == "__main__":`.'


def compiled(host: Host, program: Program, limits: Limits, deadline: float = float("inf")) -> Program:
    """Compile it with its edits, and run none of it. Raises Refusal if it can't be."""
    try:
        with Connection(host, program, limits, deadline, reusing=True) as worker:
            return _compiled_by(worker, program)
    except Failure as failure:
        raise _refusal(program, failure) from None


def _compiled_by(worker: Connection, program: Program) -> Program:
    is_first = not program.compiled.code and not program.trusted
    reply = worker.request(Compile(program.sources, program.answers, program.edits, is_first))
    return replace(program, compiled=msgspec.convert(reply, Compilation))


def _refusal(program: Program, failure: Failure) -> Refusal:
    return Refusal(f"{program.sources[0].shown_name} can't be loaded. {failure.message}")


def prepare(host: Host, program: Program, limits: Limits, deadline: float) -> Program:
    """Compile it and load it once. Raises Refusal if it can't be run."""
    problems: dict[tuple[str, int], str] = {}
    for _ in range(MAX_ABANDONED + 1):
        worker = None
        try:
            with Connection(host, program, limits, deadline, reusing=True) as worker:
                if not program.compiled.code:
                    program = _compiled_by(worker, program)
                raised = worker.request(program.load(0, first=True))
        except Failure as failure:
            statement, places = (
                worker.reached if worker and isinstance(failure, Halted) else None,
                program.compiled.statements,
            )
            if statement is None or statement not in range(len(places)):
                raise _refusal(program, failure) from None
            program = replace(program, skipped=program.skipped | {places[statement]})
            problems[places[statement]] = f"It ran too long or stopped Python. {GUARD_ADVICE}"
            continue
        for entry in raised if isinstance(raised, list) else []:
            match entry:
                case (str(file), int(line), str(error)) if (file, line) in program.compiled.statements:
                    problems[file, line] = f"It raised {error:.600}"
        abandoned = [_note(program, *place, problem) for place, problem in sorted(problems.items())[:MAX_ABANDONED]]
        return replace(program, notes=tuple(abandoned))
    raise Refusal(f"Over {MAX_ABANDONED} top-level statements of your code hang or crash. {GUARD_ADVICE}")


def _note(program: Program, file: str, line: int, problem: str) -> str:
    source, place = program.source(file), program.place(file, line)
    heading = f"{place[0].upper()}{place[1:]} was abandoned, and the rest of the file was loaded"
    return f"{heading}:\n    {source.line(line)}\n  {problem}"
