"""The first load of an upload, which finds the top-level statements to abandon so that no check waits for them."""

from dataclasses import replace

from autograder.assignment.rubric import Limits
from autograder.errors import Failure, Halted, Refusal
from autograder.sandbox.connection import Connection
from autograder.sandbox.hosts import Host
from autograder.sandbox.program import Program
from autograder.sandbox.requests import Compile
from autograder.submission.upload import Source

MAX_ABANDONED = 20
GUARD_ADVICE = 'Code that runs your program belongs under `if __name__ == "__main__":`.'


def prepare(
    host: Host,
    sources: tuple[Source, ...],
    limits: Limits,
    deadline: float,
    *,
    trusted: bool = False,
    compile_only: bool = False,
) -> Program:
    """Raises Refusal if they can't be run."""
    program, solution = Program(sources, trusted), sources[0]
    lines: list[int] = []
    problems: dict[int, str] = {}
    for _ in range(MAX_ABANDONED + 1):
        worker = None
        try:
            with Connection(host, program, limits, deadline) as worker:
                if not program.code:  # no student code has run yet, so this reply can be believed
                    code, digest, names, lines, notes, outline = worker.request(Compile(sources))
                    program = replace(
                        program, code=code, digest=digest, names=tuple(names), notes=tuple(notes), outline=outline
                    )
                if trusted or compile_only:
                    return program
                raised = worker.request(program.load(0, first=True))
        except Failure as failure:
            statement = worker.reached if worker and isinstance(failure, Halted) else None
            if statement is None or statement not in range(len(lines)):
                raise Refusal(f"{solution.notebook or solution.name} can't be loaded. {failure.message}") from None
            program = replace(program, skipped=program.skipped | {statement})
            problems[statement] = f"It ran too long or stopped Python. {GUARD_ADVICE}"
            continue
        for entry in raised if isinstance(raised, list) else []:
            match entry:
                case (int(statement), str(error)) if statement in range(len(lines)):
                    problems[statement] = f"It raised {error:.600}"
        abandoned = [
            f"{solution.place(lines[statement]).capitalize()} was abandoned, and the rest of the file was loaded:\n"
            f"    {solution.line(lines[statement])}\n  {problem}"
            for statement, problem in sorted(problems.items())[:MAX_ABANDONED]
        ]
        return replace(program, notes=(*program.notes, *dict.fromkeys(abandoned)))
    raise Refusal(f"Over {MAX_ABANDONED} top-level statements of {solution.name} hang or crash. {GUARD_ADVICE}")
