"""Who is who. This is the only place that decides whether two records are of the same student.

An email or Canvas's own id is enough. An id that people type needs the names to agree too, and a name alone never does.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import msgspec

from autograder.classroom.directory import Directory
from autograder.classroom.names import is_identifier, names_agree, words
from autograder.submission.senders import Person, Submission

NOBODY = "nobody"  # in the column `match`: the submission is no student's
SETTLE = "Say whose it is in the column match of --adjust."


class Enrolment(msgspec.Struct, omit_defaults=True):
    """A student as a gradebook lists them."""

    person: Person
    group: str = ""
    alias: str = ""  # the word that stands for their name under Moodle's anonymous marking
    submitted: datetime | None = None  # on the teacher's clock

    @property
    def key(self) -> str:
        if self.person.canvas_id:
            return f"canvas {self.person.canvas_id}"
        return f"moodle {self.person.moodle_id}" if self.person.moodle_id else self.person.login


class Seat(NamedTuple):
    """One person's place in one submission."""

    submission: Submission
    person: Person

    @property
    def key(self) -> str:
        return f"{self.submission.id} {self.person.email or self.person.sid or self.person.name}"


@dataclass(eq=False)
class Student:
    enrolment: Enrolment | None = None
    seats: list[Seat] = field(default_factory=list)
    doubt: str = ""  # about who this is
    chosen: set[str] = field(default_factory=set)  # the ids of the submissions that `match` gave them

    @property
    def keys(self) -> list[str]:
        """What the store remembers their marks under."""
        return [*(seat.key for seat in self.seats), *([self.enrolment.key] if self.enrolment else [])]

    @property
    def person(self) -> Person:
        """All that is known of them. Their own submission's word comes before the gradebook's."""
        named = sorted((seat.person for seat in self.seats if _real_name(seat.person) and not self.chosen), key=repr)
        known = [
            *named,
            *([self.enrolment.person] if self.enrolment else []),
            *sorted((seat.person for seat in self.seats), key=repr),
        ]
        fields = zip(*map(msgspec.structs.astuple, known), strict=True)
        return Person(*(next(filter(None, values), "") for values in fields))


class Roster:
    """It depends only on what it is given, and not on its order. `matches` are pairs of a sender and whose that is."""

    def __init__(
        self,
        submissions: Iterable[Submission],
        enrolments: Iterable[Enrolment],
        matches: Iterable[tuple[str, str]] = (),
    ) -> None:
        self._enrolments = sorted(enrolments, key=lambda enrolment: enrolment.key)
        self._submissions = sorted(submissions, key=lambda submission: (submission.name, submission.id))
        self.labels = _labels(self._submissions)
        self.unsettled: dict[tuple[str, str], str] = {}  # why a match could not be applied
        self._groups: dict[frozenset[str], list[Person]] = defaultdict(list)
        for enrolment in (enrolled for enrolled in self._enrolments if enrolled.group):
            self._groups[frozenset(words(enrolment.group))].append(enrolment.person)
        self._nodes = [Student(enrolment) for enrolment in self._enrolments]
        self._listed = set(self._nodes)
        self._nodes += [
            Student(seats=[seat]) for submission in self._submissions for seat in self._seats_of(submission)
        ]
        self._merged_into: dict[Student, Student] = {}
        self._ambiguous: dict[Student, str] = {}
        self._mistyped: dict[Student, str] = {}
        self._own = {node: node.enrolment.person if node.enrolment else node.seats[0].person for node in self._nodes}
        self._by_key = Directory((key, node) for node, person in self._own.items() for key in _keys(person))
        self._by_submission = Directory(
            (name, node)
            for node in self._nodes
            for seat in node.seats
            for name in (seat.submission.name, self.labels[seat.submission.id])
        )
        settled = {node for match in matches for node in self._apply_match(*match)}
        self._link([node for node in self._nodes if node not in settled])
        self.students = [node for node in self._nodes if node not in self._merged_into]
        self._doubt_namesakes()

    def find(self, key: str) -> list[list[Student]]:
        """Return all that staff may mean by it. Each is one student, or the members of a submission."""
        nodes = self._by_key.find(key)
        # A mistyped id doesn't stand for the one who typed it.
        nodes = [node for node in nodes if not self._student(node).doubt or "@" in key] or nodes
        if students := list(dict.fromkeys(map(self._student, nodes))):
            return [[student] for student in students]
        groups: dict[str, list[Student]] = defaultdict(list)
        for node in self._by_submission.find(key):
            groups[self._submission_of(node).id].append(self._student(node))
        return [list(group) for group in dict.fromkeys(map(tuple, groups.values()))]

    def _seats_of(self, submission: Submission) -> list[Seat]:
        """Moodle names a group's folder after the group, and its worksheet lists the members."""
        first = submission.people[0]
        members = self._groups.get(frozenset(words(first.name))) if first.moodle_id else None
        rivals = members and any(
            other.people[0].moodle_id != first.moodle_id and words(other.people[0].name) == words(first.name)
            for other in self._submissions
        )
        return [Seat(submission, person) for person in (members if members and not rivals else submission.people)]

    def _apply_match(self, sender: str, owner: str) -> list[Student]:
        """Returns the seats that it settles, whose own ids are then disregarded."""
        found = self._by_submission.find(sender) or self._by_key.find(sender)
        seats = [node for node in found if node.enrolment is None]
        if owner.casefold() == NOBODY and seats:
            self._merged_into |= dict.fromkeys(seats, Student())
            return seats
        holders = self._by_key.find(owner) or self._by_submission.find(owner)
        owners = [node for node in holders if node.enrolment] or [node for node in holders if node not in seats][:1]
        senders = {(self._own[node].name, self._own[node].email) for node in seats}
        if len(senders) != 1 or len(owners) > 1:
            problem = (
                "names no one sender"
                if len(senders) != 1
                else f"is matched to '{owner}', who could be several students"
            )
            self.unsettled[sender, owner] = f"'{sender}' {problem}. For a member of a group, write their email."
            return []
        if not owners and self._enrolments:
            self.unsettled[sender, owner] = f"no one in the gradebook has the id, email or login '{owner}'."
            return []
        if not owners:  # with no gradebook, it gives the student an id
            owners = [
                Student(
                    Enrolment(Person(self._own[seats[0]].name, *(("", owner) if "@" in owner else (owner, "")), owner))
                )
            ]
            self._add(owners[0])
        for node in seats:
            self._join(owners[0], node)
            self._student(node).chosen.add(self._submission_of(node).id)
        return seats

    def _add(self, node: Student) -> None:
        assert node.enrolment
        self._nodes.append(node)
        self._listed.add(node)
        self._own[node] = node.enrolment.person
        self._by_key.add((key, node) for key in _keys(node.enrolment.person))

    def _link(self, nodes: list[Student]) -> None:
        """The sure keys come first, so that a typed id can't take a submission from the owner of its email."""
        free = set(nodes)
        senders = [node for node in nodes if node.enrolment is None]
        for is_sure in (True, False):
            for node in senders:
                for key in (key for key in _keys(self._own[node]) if _is_sure(key) == is_sure):
                    others = [other for other in self._by_key.find(key) if other is not node and other in free]
                    self._link_by(key, node, others)
        for node, doubt in self._ambiguous.items():
            self._student(node).doubt = doubt
        for node, doubt in self._mistyped.items():
            if not self._student(node).enrolment:  # otherwise their email has said who they are
                self._student(node).doubt = doubt

    def _link_by(self, key: str, node: Student, others: list[Student]) -> None:
        fitting = [other for other in others if _is_sure(key) or self._have_one_name(node, other)]
        listed = [other for other in fitting if other in self._listed]
        if not _real_name(self._own[node]) and not _is_sure(key):
            # A file named after an id is the gradebook's student's, and otherwise that of the one student with that id.
            named = {self._student(other) for other in fitting if _real_name(self._own[other])}
            fitting = listed or (fitting if len(named) <= 1 else [])
        elif not _is_sure(key):
            fitting = [other for other in fitting if other in listed or _real_name(self._own[other])]
        owners = {self._student(member) for member in (node, *listed) if self._student(member).enrolment}
        if len(owners) > 1:
            names = " or ".join(sorted(owner.enrolment.person.name for owner in owners if owner.enrolment))
            self._ambiguous[node] = f"could be from {names}"
            return
        for other in fitting:
            self._join(node, other)
        if strangers := [other for other in others if other in self._listed and other not in fitting]:
            owner = self._own[strangers[0]].name
            self._mistyped[node] = f"has the id {key.rpartition(' ')[2]}, which the gradebook gives to {owner}"

    def _have_one_name(self, node: Student, other: Student) -> bool:
        theirs = [
            _real_name(self._own[other]),
            *([other.enrolment.alias] if other.enrolment and other.enrolment.alias else []),
        ]
        return any(names_agree(_real_name(self._own[node]), name) for name in theirs)

    def _doubt_namesakes(self) -> None:
        """Two folders with a person's name and nothing else may be one student or two."""
        by_name = defaultdict(list)
        for student in self.students:
            if not student.enrolment and not student.chosen and not _keys(student.seats[0].person):
                by_name[frozenset(words(student.seats[0].person.name))].append(student)
        for namesakes in by_name.values():
            for student in namesakes:
                same_folder = [other for other in namesakes if _source(other) == _source(student)]
                if student is not same_folder[0]:
                    self._join(same_folder[0], student)
                elif len(same_folder) < len(namesakes):
                    student.doubt = (
                        "has the same name as another submission, which may or may not be the same student's"
                    )
        self.students = [student for student in self.students if student not in self._merged_into]

    def _join(self, one: Student, other: Student) -> None:
        one, other = self._student(one), self._student(other)
        if one is not other and not (one.enrolment and other.enrolment):
            kept, gone = (other, one) if other.enrolment else (one, other)
            kept.seats = kept.seats + gone.seats
            kept.chosen |= gone.chosen
            self._merged_into[gone] = kept

    def _student(self, node: Student) -> Student:
        while node in self._merged_into:
            node = self._merged_into[node]
        return node

    def _submission_of(self, node: Student) -> Submission:
        return node.seats[0].submission


def _keys(person: Person) -> list[str]:
    on_sites = [f"{site} {key}" for site, key in (("canvas", person.canvas_id), ("moodle", person.moodle_id)) if key]
    own = [key for key in (person.email, person.sid, person.login) if key]
    return [*on_sites, *own] or ([person.name] if is_identifier(person.name) else [])


def _is_sure(key: str) -> bool:
    """Moodle's number is not, since it may be a group's."""
    return "@" in key or key.startswith("canvas ")


def _real_name(person: Person) -> str:
    """Return nothing where the name is only a file's or a login, or is run together as in Canvas's downloads."""
    is_run_together = person.canvas_id and person.name == person.name.lower() and " " not in person.name
    return "" if is_run_together or person.name in _keys(person) else person.name


def _source(student: Student) -> str:
    return student.seats[0].submission.source


def _labels(submissions: list[Submission]) -> dict[str, str]:
    """By its id, each submission's name, with its download's where two downloads have that name."""
    sources = defaultdict(set)
    for submission in submissions:
        sources[submission.name].add(submission.source)
    return {
        submission.id: submission.name
        if len(sources[submission.name]) == 1
        else f"{submission.name} ({submission.source})"
        for submission in submissions
    }
