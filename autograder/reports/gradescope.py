"""The result record as Gradescope's results.json."""

import base64
import html
import io
from pathlib import Path
from typing import Any

import msgspec
lazy from PIL import Image

from autograder.assignment.rubric import Rubric, Visibility
from autograder.files import write_atomically
from autograder.results import CheckResult, Credit, Grade, possible, total, what_to_fix_first

MOST_CHARACTERS = 100_000  # of one output. Gradescope cuts out the middle of a longer one.
WHEN_SHOWN = {
    "hidden": "that are not shown",
    "after_published": "that are shown when grades are published",
    "after_due_date": "that are shown after the due date",
}


def results_json(grade: Grade, rubric: Rubric) -> dict[str, Any]:
    board = [check.leaderboard for check in grade.checks if check.leaderboard]
    tests = []
    for index, check in enumerate(grade.checks, 1):
        tests.append(_test(check, f"{index:02}", rubric))
        # Numbered by the check before it, so that a hidden row leaves no gap among the visible ones.
        for place, credit in enumerate(grade.credits_after(check), 1):
            tests.append(
                _credit_test(credit, f"{check.number or f'{index:02}'}.{place}", _when_shown(credit, grade, rubric))
            )
    return {
        "score": grade.score,
        "output": _summary(grade, rubric.hidden_visibility),
        "output_format": "text",  # the default would render students' text as HTML
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": [*tests, _later_hints(grade, rubric)] if rubric.hints == "after_due_date" else tests,
        "leaderboard": [{"name": name, "value": value, "order": order} for name, value, order in board],
    }


def write_json(path: Path, results: dict[str, Any]) -> None:
    write_atomically(path, [msgspec.json.format(msgspec.json.encode(results)), b"\n"])


def _summary(grade: Grade, hidden_visibility: Visibility) -> str:
    """Everyone sees this, so it says nothing of how the hidden checks went."""
    later = {check.visibility or hidden_visibility for check in grade.checks if check.hidden} or {hidden_visibility}
    with_hidden = later == {"visible"}
    shown = [check for check in grade.checks if with_hidden or not check.hidden]
    line = f"Visible checks: {grade.points(with_hidden=with_hidden):g} of {possible(shown):g} points."
    if unseen := total([grade.max_score, -possible(shown)]):
        when = WHEN_SHOWN[min(later)] if len(later) == 1 else "that are not shown yet"
        line += f" Another {unseen:g} points come from checks {when}."
    if grade.refusal:
        return "\n\n".join([grade.refusal, line, *grade.notes])
    for part in dict.fromkeys(check.part for check in shown):
        most = total([check.max_score for check in shown if check.part == part])
        line += f"\n  {part}: {grade.points(part, with_hidden=with_hidden):g} of {most:g}"
    return "\n\n".join(filter(None, [*grade.syntax_errors, line, *grade.notes, what_to_fix_first(shown)]))


def _when_shown(credit: Credit, grade: Grade, rubric: Rubric) -> str:
    """With the last of the checks that it depends on."""
    own = {
        check.visibility or rubric.hidden_visibility
        for check in grade.checks
        if check.hidden and check.part == credit.part
    }
    return next(when for when in (*WHEN_SHOWN, "visible") if when in own) if credit.hidden and own else "visible"


def _credit_test(credit: Credit, number: str, visibility: str) -> dict[str, Any]:
    return {
        "name": f"{credit.part}: {credit.title}",
        "number": number,
        "score": credit.points,
        "max_score": 0,
        "status": "passed",
        "output": credit.reason,
        "output_format": "text",
        "tags": [credit.part, "credit"],
        "visibility": visibility,
        "extra_data": {},
    }


def _is_held_back(check: CheckResult, rubric: Rubric) -> bool:
    """A hint on a check that is itself shown later can stay there."""
    return rubric.hints == "after_due_date" and (not check.hidden or rubric.hidden_visibility == "visible")


def _later_hints(grade: Grade, rubric: Rubric) -> dict[str, Any]:
    hints = [
        f"{check.id}: {check.hint.text}"
        for check in grade.checks
        if check.hint and not check.same_as and _is_held_back(check, rubric)
    ]
    return {
        "name": "Likely causes",
        "number": f"{len(grade.checks) + 1:02}",
        "score": 0,
        "max_score": 0,
        "output": "\n".join(hints) or "No known mistake was recognised in the visible checks.",
        "output_format": "text",
        "tags": ["hints"],
        "visibility": "after_due_date",
    }


def _fitted(png: bytes, characters: int) -> str:
    """Return it in base 64, scaled down until that is short enough."""
    smaller, scale = png, 1.0
    while len(encoded := base64.b64encode(smaller).decode()) > characters:
        try:
            image = Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGB")
        except OSError, ValueError, Image.DecompressionBombError:
            return ""
        image.thumbnail((max(1, round(image.width * scale)), image.height))
        image.quantize().save(saved := io.BytesIO(), "PNG")
        smaller, scale = saved.getvalue(), 0.8 * scale
    return encoded


def _test(check: CheckResult, number: str, rubric: Rubric) -> dict[str, Any]:
    output = check.feedback(with_hint=rubric.hints != "off" and not _is_held_back(check, rubric))
    if check.status == "failed" and not check.hidden and check.is_in_kit:
        output += f"\nRun it again: python grader.py {check.id}"
    if check.image:
        text = f"<pre>{html.escape(output[: MOST_CHARACTERS // 12])}</pre>"
        image = _fitted(check.image, MOST_CHARACTERS - len(text) - 100)
        output = f'{text}<img alt="Your results" src="data:image/png;base64,{image}">'
    extra_data: dict[str, Any] = {"check": check.id}
    if check.hint:
        extra_data["mistake"] = check.hint.mistake
    if len(check.places) == 1:
        extra_data |= {"file": check.places[0].file, "line": check.places[0].line}
    elif check.places:
        extra_data["lines"] = [place.line for place in check.places]
    return {
        "name": f"{check.id}: {check.title}" + (" (extra credit)" if check.is_extra else ""),
        "number": check.number or number,
        "score": check.score,
        "max_score": 0 if check.is_extra else check.max_score,
        "status": "passed" if check.status == "passed" else "failed",
        "output": output,
        "output_format": "html" if check.image else "text",
        "tags": [check.part, *check.tags],
        "visibility": check.visibility or (rubric.hidden_visibility if check.hidden else "visible"),
        "extra_data": extra_data,
    }
