"""Making the blank file from the solution. Run this module to refresh the committed copies."""

import ast
import re

from autograder.assignment import Assignment, assignment_names, load_assignment
from autograder.errors import CannotGrade
from autograder.intake import BLANK
from autograder.rubric import Rubric

REGION = re.compile(r"^( *)# BEGIN_YOUR_CODE\n(.*?)^ *# END_YOUR_CODE$", re.MULTILINE | re.DOTALL)
NOT_GRADED = "  # this part is worth no points"


def function_at(source: str, line: int) -> str:
    """The function or method that a line of the solution is in, as a Part names it."""
    names: list[str] = []
    body = ast.parse(source).body
    while around := [node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.lineno < line]:
        names.append(around[-1].name)
        body = around[-1].body if isinstance(around[-1], ast.ClassDef) else []
    return ".".join(names)


def blank_file(assignment: Assignment, rubric: Rubric) -> bytes:
    solution = assignment.solution.read_text(encoding="utf-8")
    dropped = {name for part, each in assignment.parts.items() if not rubric.points[part] for name in each.functions}

    def blank(region: re.Match[str]) -> str:
        function = function_at(solution, solution.count("\n", 0, region.start()) + 1)
        lines = ["# BEGIN_YOUR_CODE", BLANK.decode() + (NOT_GRADED if function in dropped else ""), "# END_YOUR_CODE"]
        return "\n".join(region[1] + line for line in lines)

    text, regions = REGION.subn(blank, solution)
    if not regions == solution.count("# BEGIN_YOUR_CODE") == solution.count("# END_YOUR_CODE"):
        raise CannotGrade(f"The markers in {assignment.solution} don't pair up.")
    for default, chosen in zip(assignment.rubric().statements(), rubric.statements(), strict=True):
        if default not in text:
            raise CannotGrade(f"{assignment.solution} should state the default rubric's '{default}'.")
        text = text.replace(default, chosen)
    return text.encode()


if __name__ == "__main__":
    for homework in map(load_assignment, assignment_names()):
        (homework.template_dir / homework.upload).write_bytes(blank_file(homework, homework.rubric()))
