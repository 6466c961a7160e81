"""A notebook's code as IPython would run it, and the blank notebook that is made of a solution."""

import ast
import re
import warnings
from typing import Any, NamedTuple

lazy import nbformat
lazy from IPython.core.inputtransformer2 import TransformerManager

from autograder.assignment.solution import BEGIN, CLOSING, END, OPENING, REGION, with_regions_cut

RUN_AS_PYTHON = ("time", "capture", "prun", "python", "python3")  # cell magics
CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)")
TRANSFORMED = re.compile(r"^(\s*)(.*= *)?get_ipython\(\)\.(?:run_line_magic\(('\w+', .*)\)|\w+\(.*\))$")
RUNS_THE_CHECKS = '# Save the notebook, and then run this cell to check it.\nimport sys\n!"{sys.executable}" grader.py'
WRITTEN_ANSWER = re.compile(
    rf"(?s)(?:{OPENING}|<!-- *BEGIN SOLUTION).*?(?:{CLOSING}|END SOLUTION *-->)|\*\*SOLUTION\b.*"
)
YOUR_ANSWER = "_Write your answer here._"


class Code(NamedTuple):
    text: str
    cells: tuple[tuple[int, int], ...]  # each code cell's first line in the text, and its place in the notebook


def open_notebook(data: bytes) -> Any:
    """Raises ValueError if it is damaged."""
    try:
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.reads(data.decode("utf-8-sig"), as_version=4)  # type: ignore[no-untyped-call]
        "".join(cell.cell_type + cell.source for cell in notebook.cells).encode()
    except Exception as error:  # nbformat meets a damaged file with errors of many kinds
        raise ValueError(f"{error!s:.200}") from None
    return notebook


def code_of(notebook: Any, file: str) -> dict[str, Code]:
    """Return its code under the name of that file, and then the modules that its cells write."""
    cells: dict[str, list[tuple[int, list[str]]]] = {file: []}
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type != "code":
            continue
        source, target, arguments = cell.source, file, list[str]()
        while (magic := CELL_MAGIC.match(source)) and target == file:
            source, arguments = "\n" * magic[0].count("\n") + source[magic.end() :], magic[2].split()
            if magic[1] in ("writefile", "file") and arguments:
                target = arguments[-1].strip("'\"").rpartition("/")[2]
            elif magic[1] not in RUN_AS_PYTHON:
                target = ""
        if target == file:
            cells[file].append((number, _as_python(source)))
        elif target.endswith(".py"):
            earlier = cells.get(target, []) if {"-a", "--append"} & set(arguments) else []
            cells[target] = [*earlier, (number, _lines(source))]
    return {name: _joined(pieces) for name, pieces in cells.items()}


def _lines(text: str) -> list[str]:
    return [line.decode() for line in text.encode().splitlines()]  # as Python counts them


def _joined(cells: list[tuple[int, list[str]]]) -> Code:
    lines: list[str] = []
    starts = []
    for number, body in (cell for cell in cells if cell[1]):
        starts.append((len(lines) + 1, number))
        lines += body
    return Code("\n".join([*lines, ""]), tuple(starts))


def _as_python(source: str) -> list[str]:
    """Keep every line in its place. A cell that IPython can't read is left for Python to complain of."""
    lines = _lines(source)
    empty = next((index for index, line in enumerate(lines) if line.strip()), len(lines))
    try:
        with warnings.catch_warnings(action="ignore"):
            transformed = TransformerManager().transform_cell("\n".join(lines[empty:]))  # type: ignore[no-untyped-call]
    except Exception:
        return lines
    return [""] * empty + [_without_magic(line) for line in _lines(transformed)] if lines[empty:] else []


def _without_magic(line: str) -> str:
    if not (magic := TRANSFORMED.match(line)):
        return line
    try:
        name, rest = ast.literal_eval(magic[3] or "'', ''")
    except ValueError, SyntaxError:
        return line
    if name == "time":
        return f"{magic[1]}{magic[2] or ''}{rest}"
    if name == "run" and not magic[1] and (script := re.search(r"(?:^|[\s/])(\w+)(?:\.py)?(?:\s|$)", rest)):
        return f"from {script[1]} import *"
    return f"{magic[1]}{magic[2]}[]" if magic[2] else f"{magic[1]}pass"


def as_solution(notebook: Any) -> Any:
    """Leave out what Otter and nbgrader keep for staff, and mark the cells that they take as answers whole."""
    kept, inside = [], ""
    for cell in notebook.cells:
        first = cell.source.strip().partition("\n")[0].strip("#` ").upper()
        is_directive = cell.cell_type != "code" and re.match(
            r"(```\w*\s+)?#? *(BEGIN|END|ASSIGNMENT CONFIG)\b", cell.source.strip()
        )
        if is_directive and not re.search(CLOSING, cell.source.partition("\n")[2]):
            inside = first.removeprefix("BEGIN ") if first in ("BEGIN TESTS", "BEGIN SOLUTION") else ""
        elif inside != "TESTS" and first not in ("IGNORE", "HIDDEN TEST", "HIDDEN"):
            is_answer = cell.metadata.get("nbgrader", {}).get("solution")
            if cell.cell_type != "code":
                is_whole = inside == "SOLUTION" or (is_answer and not WRITTEN_ANSWER.search(cell.source))
                cell.source = YOUR_ANSWER if is_whole else WRITTEN_ANSWER.sub(YOUR_ANSWER, cell.source)
            elif is_answer and not REGION.search(cell.source):
                cell.source = f"{BEGIN}\n{cell.source}\n{END}"
            kept.append(cell)
    notebook.cells = kept
    return notebook


def blank_notebook(solution: Any) -> bytes:
    for cell in (cell for cell in solution.cells if cell.cell_type == "code"):
        cell.update(source=with_regions_cut(cell.source), outputs=[], execution_count=None)
    solution.cells.append(nbformat.v4.new_code_cell(RUNS_THE_CHECKS))  # type: ignore[no-untyped-call]
    for number, cell in enumerate(solution.cells):
        cell.update(id=f"cell-{number}", metadata={})
    solution.update(
        nbformat_minor=5, metadata={key: value for key, value in solution.metadata.items() if key == "kernelspec"}
    )
    return nbformat.writes(solution).encode()  # type: ignore[no-untyped-call]
