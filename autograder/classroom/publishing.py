"""Writing a class's table, results, pages and list of similar work, from its marks."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric
from autograder.classroom.fingerprints import Fingerprinter
from autograder.classroom.records import REPORT, SIMILAR, page_name, results_name
from autograder.classroom.roster import Roster, Student
from autograder.classroom.similarity import Ordinary, Work, similar_groups
from autograder.classroom.store import Store
from autograder.files import write_atomically
from autograder.reports.class_csv import as_csv, grades_csv
from autograder.reports.class_page import class_page
from autograder.reports.feedback_page import feedback_page
from autograder.reports.gradescope import results_json, write_json
from autograder.reports.records import Mark, Result
from autograder.results import Grade
from autograder.submission.senders import Submission


@dataclass(frozen=True)
class Standing:
    """A submission that counts, under a name that no other has."""

    submission: Submission
    marks: list[Mark]
    senders: frozenset[Student]  # also those who have since sent another


def standing_submissions(roster: Roster, marks: dict[Student, Mark]) -> list[Standing]:
    """Group the marks by their submissions, and give each mark its submission as the outputs show it."""
    by_id, senders = defaultdict(list), defaultdict(set)
    for student, mark in marks.items():
        by_id[mark.submission.id or student.keys[0]].append(mark)
        for seat in student.seats:
            senders[seat.submission.id].add(student)
    names = {key: own[0].submission.name or f"no code from {own[0].person.name}" for key, own in by_id.items()}
    names = _told_apart(names, {key: roster.labels.get(key, name) for key, name in names.items()})
    names = _told_apart(names, {key: f"{name} {key[-8:]}" for key, name in names.items()})
    found = []
    for key, own in by_id.items():
        listed = [person.name for person in own[0].submission.people]
        own.sort(key=lambda mark: listed.index(mark.person.name) if mark.person.name in listed else len(listed))
        shown = replace(own[0].submission, name=names[key], people=[mark.person for mark in own])
        for mark in own:
            mark.submission = shown
        found.append(Standing(shown, own, frozenset(senders[key])))
    return sorted(found, key=lambda standing: standing.submission.name)


def _told_apart(names: dict[str, str], longer: dict[str, str]) -> dict[str, str]:
    uses = Counter(name.casefold() for name in names.values())  # some file systems ignore case
    return {key: longer[key] if uses[name.casefold()] > 1 else name for key, name in names.items()}


def publish(
    assignment: LoadedAssignment,
    rubric: Rubric,
    rubric_name: str,
    store: Store,
    standings: list[Standing],
    grade_of: Callable[[Submission], Grade | None],
    *,
    show_hidden: bool,
) -> int:
    """Returns how many groups are similar."""
    by_name = {standing.submission.name: standing for standing in standings}
    parts = [part for part in assignment.parts if rubric.points[part]]

    def load(name: str) -> Result:
        submission, marks = by_name[name].submission, by_name[name].marks
        if not submission.upload:
            return Result(submission, marks, None, (), page_name(name))
        return Result(
            submission, marks, grade_of(submission), store.load(submission.upload).upload.sources, page_name(name)
        )

    store.claim([*map(results_name, by_name), *map(page_name, by_name)])
    store.write_table(grades_csv(parts, (mark for standing in standings for mark in standing.marks)))
    works, written, fingerprinter = [], set(), Fingerprinter(assignment)
    for name, result in zip(by_name, map(load, by_name), strict=True):
        write_atomically(store.out / result.page, feedback_page(assignment, rubric, result, show_hidden=show_hidden))
        written.add(result.page)
        if result.grade:
            record = {"grade": result.grade, "sources": result.sources}
            write_json(store.out / results_name(name), results_json(result.grade, rubric) | {"extra_data": record})
            written.add(results_name(name))
            works.append(Work.of(name, by_name[name].senders, result.grade, fingerprinter.of(result.sources)))
    store.remove_pages_but(written)
    groups = similar_groups(works, Ordinary.of(assignment, fingerprinter))
    rows = [(*group.names[:2], group.evidence, "; ".join(group.names[2:])) for group in groups]
    write_atomically(store.out / SIMILAR, [as_csv(["first", "second", "evidence", "others"], rows)])
    write_atomically(store.out / REPORT, class_page(assignment, rubric, rubric_name, list(by_name), load, groups))
    return len(groups)
