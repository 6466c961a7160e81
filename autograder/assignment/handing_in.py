"""The files that students hand in: finding them in the reference folder, and making their blanks."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from autograder.assignment.definition import HandIn, LoadedAssignment
from autograder.assignment.importing import refuse
from autograder.assignment.notebooks import as_solution, blank_notebook, code_of, open_notebook
from autograder.assignment.rubric import Rubric
from autograder.assignment.solution import (
    BEGIN,
    END,
    OPENING,
    has_stray_marker,
    marked_functions,
    outline,
    top_level_names,
    with_regions_cut,
)
from autograder.errors import CannotGrade
from autograder.files import paths_under

warnings.filterwarnings("ignore", category=SyntaxWarning)  # a solution is parsed many times

NOT_HANDED_IN = ("variants", "given", "tests", "hidden_data", "handed_in")  # folders of the reference
UNMARKED_BLANK = "# Write your code here.\n"
ANY_MARKER = re.compile(rf'{OPENING}|# *SOLUTION\b|"solution": *true'.encode())


def marked_files(reference_dir: Path) -> list[str]:
    paths = paths_under(reference_dir, leaving_out=NOT_HANDED_IN)
    marked = [
        name
        for name, path in paths.items()
        if path.suffix in (".py", ".ipynb") and ANY_MARKER.search(path.read_bytes())
    ]
    if not marked:
        raise CannotGrade(f"{reference_dir} should have a solution with `{BEGIN}` in it, but has none.")
    return marked


def solution_code(path: Path) -> str:
    try:
        if path.suffix == ".ipynb":
            return code_of(as_solution(open_notebook(path.read_bytes())), "")[""].text
        return path.read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise CannotGrade(f"The solution {path} can't be read: {error}") from None


def read_hand_in(reference_dir: Path, name: str) -> HandIn:
    """A file without markers is written from nothing."""
    solution = solution_code(path := reference_dir / name)
    if has_stray_marker(solution):
        refuse(path, "BEGIN", f"what students write must lie between `{BEGIN}` and `{END}`, each on a line of its own.")
    try:
        marked, names = list(marked_functions(solution).values()), top_level_names(solution)
        blank = with_regions_cut(solution) if marked else UNMARKED_BLANK
        given = outline(ast.parse(blank))
    except SyntaxError as error:
        raise CannotGrade(f"{path}, line {error.lineno}: {error.msg}") from None
    headings = outline(tree := ast.parse(solution))
    # Of a class or a function that students write whole, the blank has nothing.
    whole = [
        name for name in headings.keys() - given.keys() if not any(other.startswith(f"{name}.") for other in headings)
    ]
    functions = [name for name in headings if name in whole or (name in marked and name in given)]
    has_top_level_work = "" in marked if marked else any(_works_at_the_top(tree))
    return HandIn(name, blank, tuple(functions), names, has_top_level_work, is_marked=bool(marked))


def _works_at_the_top(tree: ast.Module) -> Iterator[bool]:
    for node in tree.body:
        is_guarded = isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
        yield isinstance(node, ast.For | ast.While | ast.If | ast.Assign) and not is_guarded


def blank_files(assignment: LoadedAssignment, rubric: Rubric) -> dict[str, bytes]:
    """By their paths in the kit, with the phrases that depend on the rubric."""
    parts = assignment.parts
    graded = {name for part in parts if rubric.points[part] for name in parts[part].functions}
    not_graded = {name for part in parts.values() for name in part.functions} - graded
    texts = {}
    for wanted in assignment.files:
        path = assignment.private_dir / wanted.path
        if not wanted.is_marked:
            texts[wanted.file] = wanted.blank
        elif path.suffix == ".ipynb":
            texts[wanted.path] = blank_notebook(as_solution(open_notebook(path.read_bytes()))).decode()
        else:
            texts[wanted.path] = with_regions_cut(solution_code(path), not_graded)
    for default, chosen in zip(assignment.defaults.statements(), rubric.statements(), strict=True):
        if not any(default in text for text in texts.values()):
            raise CannotGrade(f"{assignment.solution} should state the default rubric's '{default}'.")
        texts = {name: text.replace(default, chosen) for name, text in texts.items()}
    return {name: text.encode() for name, text in texts.items()}
