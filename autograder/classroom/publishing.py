"""Writing the pages and the list of similar work, from a class's saved results and marks."""

from collections import defaultdict

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric
from autograder.classroom.fingerprints import Fingerprinter
from autograder.classroom.similarity import Work, similar_pairs
from autograder.classroom.store import REPORT, SIMILAR, Store, page_name
from autograder.files import write_atomically
from autograder.reports.class_csv import as_csv
from autograder.reports.class_page import class_page
from autograder.reports.feedback_page import feedback_page
from autograder.reports.records import Mark, Result


def publish(
    assignment: LoadedAssignment,
    rubric: Rubric,
    rubric_name: str,
    store: Store,
    marks: list[Mark],
    *,
    show_hidden: bool,
) -> int:
    """Returns how many pairs are similar."""
    by_submission = defaultdict(list)
    for mark in marks:
        by_submission[mark.submission.name].append(mark)

    def load(name: str) -> Result:
        submission = by_submission[name][0].submission
        saved = None if submission.problem else store.load(name)
        return Result(
            submission,
            by_submission[name],
            saved.grade if saved else None,
            saved.sources if saved else (),
            page_name(name),
        )

    works, fingerprinter = [], Fingerprinter(assignment)
    for result in map(load, by_submission):
        write_atomically(
            store.out / result.page, feedback_page(assignment.name, rubric, result, show_hidden=show_hidden)
        )
        if result.grade:
            works.append(Work.of(result.submission, result.grade, fingerprinter.of(result.sources)))
    pairs = similar_pairs(works)
    table = as_csv(["first", "second", "evidence"], [(pair.first, pair.second, pair.evidence) for pair in pairs])
    write_atomically(store.out / SIMILAR, [table])
    parts = [part for part in assignment.parts if rubric.points[part]]
    write_atomically(
        store.out / REPORT, class_page(assignment.name, rubric_name, parts, list(by_submission), load, pairs)
    )
    return len(pairs)
