"""Making the blank file from the solution. Run this module to refresh the committed copies."""

import re

from autograder.assignment import Assignment, assignment_names, load_assignment
from autograder.errors import CannotGrade
from autograder.intake import BLANK
from autograder.rubric import Rubric

REGION = re.compile(r"^( *)# BEGIN_YOUR_CODE\n(.*?)^ *# END_YOUR_CODE$", re.MULTILINE | re.DOTALL)


def blank_file(assignment: Assignment, rubric: Rubric) -> bytes:
    solution = assignment.solution.read_text(encoding="utf-8")
    text, regions = REGION.subn(rf"\1# BEGIN_YOUR_CODE\n\1{BLANK.decode()}\n\1# END_YOUR_CODE", solution)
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
