"""feedback/SUBMISSION.html: one submission's page, which can be handed to its student as it is."""

from collections.abc import Iterable

import msgspec

from autograder.assignment.rubric import Rubric
from autograder.reports.pages import encoded, listing, template
from autograder.reports.records import Result
from autograder.results import CheckResult

HIDDEN = "This is a hidden check, so its input is not shown."


def feedback_page(assignment: str, rubric: Rubric, result: Result, *, show_hidden: bool) -> Iterable[bytes]:
    checks = result.grade.checks if result.grade else []

    def feedback(check: CheckResult) -> str:
        with_hint = rubric.hints != "off"
        if show_hidden or not check.hidden or rubric.hidden_visibility == "visible":
            return check.feedback(with_hint=with_hint)
        if check.status == "passed":
            return ""
        safe = msgspec.structs.replace(check, message=HIDDEN, notes=[])
        return safe.feedback(with_hint=with_hint)

    suspects = {(place.file, place.line) for check in checks for place in check.places}
    files = [
        (each.notebook or each.name, listing(each, {line for file, line in suspects if file == each.name}))
        for each in result.sources
    ]
    # What staff wrote about one member of a group is not for the others to read.
    first, *others = result.marks
    is_shared = all(
        (mark.score, mark.notes, mark.staff_notes, mark.written)
        == (first.score, first.notes, first.staff_notes, first.written)
        for mark in others
    )
    page = template("feedback.html").generate(
        assignment=assignment,
        result=result,
        mark=first if is_shared else None,
        checks=[(check, feedback(check), check.image if show_hidden or not check.hidden else None) for check in checks],
        files=files,
    )
    return encoded(page)
