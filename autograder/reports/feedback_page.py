"""feedback/SUBMISSION.html: one submission's page, which can be handed to its student as it is."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric
from autograder.reports.pages import encoded, listing, template
from autograder.reports.records import Mark, Result
from autograder.reports.statement import checks_statement, statement
from autograder.results import CheckResult

HIDDEN = "This is a hidden check, so its input is not shown."


def feedback_page(
    assignment: LoadedAssignment, rubric: Rubric, result: Result, *, show_hidden: bool
) -> Iterable[bytes]:
    shows_all, with_hint = show_hidden or rubric.hidden_visibility == "visible", rubric.hints != "off"
    checks = [_as_shown(check, is_open=shows_all) for check in result.grade.checks] if result.grade else []
    comments: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for check in (check for check in checks if check.status != "passed"):
        for place in check.places:
            comments[place.file][place.line] += [] if check.same_as else [_comment(check, with_hint=with_hint)]
    # What staff wrote about one member of a group is not for the others to read.
    first, *others = result.marks
    is_shared = all(_personal(mark) == _personal(first) for mark in others)
    own = statement(first, result.grade, assignment.parts, rubric)
    page = template("feedback.html").generate(
        assignment=assignment.name,
        result=result,
        mark=first if is_shared else None,
        entries=own if is_shared else list(checks_statement(result.grade, assignment.parts, rubric, {})),
        checks=[(check, check.feedback(with_hint=with_hint), check.image) for check in checks],
        files=[(source.shown_name, listing(source, comments[source.name])) for source in result.sources],
    )
    return encoded(page)


def _personal(mark: Mark) -> object:
    return mark.score, mark.notes, mark.staff_notes, mark.written


def _as_shown(check: CheckResult, *, is_open: bool) -> CheckResult:
    if not check.hidden or is_open:
        return check
    return msgspec.structs.replace(
        check, message="" if check.status == "passed" else HIDDEN, notes=[], image=None, aid=""
    )


def _comment(check: CheckResult, *, with_hint: bool) -> str:
    what = check.hint.text if check.hint and with_hint else check.message.partition("\n")[0][:200]
    is_one_of_several = len(check.places) > 1 and not check.needs_every_place
    doubt = " This is one of the lines that may need a change." if is_one_of_several else ""
    return f"{check.id}: {check.title if what == HIDDEN else what}{doubt}"
