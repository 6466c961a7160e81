"""The result record as Gradescope's results.json."""

import base64
import html
from pathlib import Path
from typing import Any

import msgspec

from autograder.assignment.rubric import Visibility
from autograder.files import write_atomically
from autograder.results import CheckResult, Grade, total

WHEN_SHOWN = {
    "hidden": "that are not shown",
    "after_due_date": "that are shown after the due date",
    "after_published": "that are shown when grades are published",
}


def results_json(grade: Grade, hidden_visibility: Visibility) -> dict[str, Any]:
    board = [check.leaderboard for check in grade.checks if check.leaderboard]
    return {
        "score": grade.score,
        "output": _summary(grade, hidden_visibility),
        "output_format": "text",  # the default would render students' text as HTML
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": [_test(check, f"{index:02}", hidden_visibility) for index, check in enumerate(grade.checks, 1)],
        "leaderboard": [{"name": name, "value": value, "order": order} for name, value, order in board],
    }


def write_json(path: Path, results: dict[str, Any]) -> None:
    write_atomically(path, [msgspec.json.format(msgspec.json.encode(results)), b"\n"])


def _summary(grade: Grade, hidden_visibility: Visibility) -> str:
    """Everyone sees this, so it says nothing of how the hidden checks went."""
    shown = [check for check in grade.checks if not check.hidden or hidden_visibility == "visible"]
    score, possible = total([check.score for check in shown]), total([check.max_score for check in shown])
    line = f"Visible checks: {score:g} of {possible:g} points."
    if unseen := total([grade.max_score, -possible]):
        line += f" Another {unseen:g} points come from checks {WHEN_SHOWN[hidden_visibility]}."
    return "\n\n".join(filter(None, [grade.refusal, line, *grade.notes]))


def _test(check: CheckResult, number: str, hidden_visibility: Visibility) -> dict[str, Any]:
    output = check.feedback
    if check.status == "failed" and not check.hidden:
        output += f"\nRun it again: python grader.py {check.id}"
    if check.image:
        image = base64.b64encode(check.image).decode()
        output = f'<pre>{html.escape(output)}</pre><img alt="Your results" src="data:image/png;base64,{image}">'
    return {
        "name": f"{check.id}: {check.title}",
        "number": number,
        "score": check.score,
        "max_score": check.max_score,
        "status": "passed" if check.status == "passed" else "failed",
        "output": output,
        "output_format": "html" if check.image else "text",
        "tags": [check.part],
        "visibility": hidden_visibility if check.hidden else "visible",
        "extra_data": {"check": check.id} | ({"mistake": check.hint.mistake} if check.hint else {}),
    }
