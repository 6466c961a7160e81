"""The marked regions of a solution, and the blank file that is left when they are cut."""

import ast
import re
from collections.abc import Collection

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric
from autograder.errors import CannotGrade

BEGIN, END, BLANK = "# BEGIN_YOUR_CODE", "# END_YOUR_CODE", "raise NotImplementedError"
REGION = re.compile(rf"^([ \t]*){BEGIN}[ \t]*\n(.*?)^[ \t]*{END}[ \t]*$", re.MULTILINE | re.DOTALL)
NOT_GRADED = "  # this part is worth no points"


def marked_functions(solution: str) -> dict[int, str]:
    """By where each region starts, the function or method that holds it, as a Part names it."""
    top, found = ast.parse(solution).body, {}
    for region in REGION.finditer(solution):
        line, names, body = solution.count("\n", 0, region.start()) + 1, [], top
        while above := [
            node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.lineno < line
        ]:
            names.append(above[-1].name)
            body = above[-1].body if isinstance(above[-1], ast.ClassDef) else []
        found[region.start()] = ".".join(names)
    return found


def with_regions_cut(solution: str, not_graded: Collection[str] = ()) -> str:
    functions = marked_functions(solution) if not_graded else {}

    def cut(region: re.Match[str]) -> str:
        blank = BLANK + NOT_GRADED if functions.get(region.start()) in not_graded else BLANK
        return "\n".join(region[1] + line for line in (BEGIN, blank, END))

    return REGION.sub(cut, solution)


def with_body(solution: str, function: str, body: str) -> str:
    """One line in place of that function's regions."""
    functions = marked_functions(solution)
    return REGION.sub(lambda region: region[1] + body if functions[region.start()] == function else region[0], solution)


def blank_file(assignment: LoadedAssignment, rubric: Rubric) -> bytes:
    """With the phrases that depend on the rubric."""
    parts = assignment.parts
    graded = {name for part in parts if rubric.points[part] for name in parts[part].functions}
    not_graded = {name for part in parts.values() for name in part.functions} - graded
    text = with_regions_cut(assignment.solution.read_text(encoding="utf-8-sig"), not_graded)
    for default, chosen in zip(assignment.defaults.statements(), rubric.statements(), strict=True):
        if default not in text:
            raise CannotGrade(f"{assignment.solution} should state the default rubric's '{default}'.")
        text = text.replace(default, chosen)
    return text.encode()


def outline(tree: ast.Module) -> dict[str, tuple[int, int, str]]:
    """Each class, function and method, with its line, how many arguments it requires, and its parameters' names."""
    nodes = [("", node) for node in tree.body]
    nodes += [(f"{node.name}.", inner) for node in tree.body if isinstance(node, ast.ClassDef) for inner in node.body]
    found = {}
    for owner, node in nodes[:5000]:
        if isinstance(node, ast.ClassDef):
            found[owner + node.name] = node.lineno, 0, ""
        elif isinstance(node, ast.FunctionDef):
            names = [each.arg for each in node.args.posonlyargs + node.args.args]
            found[owner + node.name] = node.lineno, len(names) - len(node.args.defaults), ", ".join(names)[:500]
    return found
