"""The first load of a file, which finds the top-level statements to abandon so that no check waits for them."""

from autograder.errors import Failure, Halted, Refusal
from autograder.judge.connection import Connection
from autograder.judge.hosts import Host
from autograder.judge.program import Program
from autograder.rubric import Limits

MAX_ABANDONED = 20
GUARD_ADVICE = 'Code that runs your program belongs under `if __name__ == "__main__":`.'


def prepare(host: Host, program: Program, limits: Limits, deadline: float) -> Program:
    """Fills in `program`, or raises Refusal."""
    lines: list[int] = []
    problems: dict[int, str] = {}
    for _ in range(MAX_ABANDONED + 1):
        worker = None
        try:
            with Connection(host, program, limits, deadline) as worker:
                if not program.code:  # no student code has run yet, so this reply can be believed
                    compiled = worker.request("compile", program.source, program.filename)
                    program.code, program.names, lines = compiled["code"], compiled["names"], compiled["lines"]
                    program.digest = compiled["digest"]
                if program.trusted:
                    return program
                raised = worker.request("load", program.load(0, first=True))
        except Failure as failure:
            statement = worker.statement if worker and isinstance(failure, Halted) else None
            if statement is None or statement not in range(len(lines)):
                raise Refusal(f"{program.filename} can't be loaded. {failure}") from None
            program.skipped.add(statement)
            problems[statement] = f"It ran too long or stopped Python. {GUARD_ADVICE}"
            continue
        for entry in raised if isinstance(raised, list) else []:
            match entry:
                case (int(statement), str(error)) if statement in range(len(lines)):
                    problems[statement] = f"It raised {error}"
        program.notes = [
            f"Line {lines[statement]} was abandoned, and the rest of the file was loaded:\n"
            f"    {program.line(lines[statement])}\n  {problem}"
            for statement, problem in sorted(problems.items())[:MAX_ABANDONED]
        ]
        return program
    raise Refusal(f"Over {MAX_ABANDONED} top-level statements of {program.filename} hang or crash. {GUARD_ADVICE}")
