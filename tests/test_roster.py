"""Who is who, on tables of senders and gradebook rows."""

import itertools

import pytest

from autograder.classroom.roster import Enrolment, Roster
from autograder.submission.senders import Person, Submission

ANN = Enrolment(Person("Ash, Ann", "0042", "", "ann", "101"))
BO = Enrolment(Person("Birch, Robert", "7", "bo@x.edu", "bo@x.edu", "102"))
CY = Enrolment(Person("Cole, Cy", "007", "", "cy", "103"))
RED = [
    Enrolment(Person(name, moodle_id=key), "Team Red", "Participant ")
    for name, key in (("Di Dale", "501"), ("Ed O'Hara", "502"))
]


def owners(*senders, enrolments=(ANN, BO, CY), matches=()):
    """For each sender, the gradebook's names for them, or "?" in doubt, or "" for no one. In any order alike."""
    sent = [Submission(f"s{n}", [person], id=str(n), source=str(n)) for n, person in enumerate(senders)]
    found = set()
    for order in itertools.permutations(sent):
        students = Roster(order, enrolments, matches).students
        mine = [
            [student for student in students if any(seat.submission is one for seat in student.seats)] for one in sent
        ]
        found.add(
            tuple(
                "+".join(
                    "?" if student.doubt else student.enrolment.person.name[:2] if student.enrolment else ""
                    for student in own
                )
                for own in mine
            )
        )
    [only] = found
    return list(only)


@pytest.mark.parametrize(
    ("senders", "due"),
    [
        pytest.param([Person("Ann Ash", "42")], ["As"], id="lost zeros"),
        pytest.param([Person("Ann Marie ASH", "42.0")], ["As"], id="a middle name"),
        pytest.param([Person("Rob Birch", "7")], ["Bi"], id="a short name, and the name settles 7 or 007"),
        pytest.param([Person("Bobby B.", "999", "BO@x.edu")], ["Bi"], id="an email is enough"),
        pytest.param([Person("Bobby B.", "0042", "bo@x.edu")], ["Bi"], id="even beside another's id"),
        pytest.param([Person("Zed Ash", "0042", "z@x.edu"), Person("Ann Ash", "0042")], ["?", "As"], id="mistyped"),
        pytest.param([Person("Ann Ash")], [""], id="a name is not enough"),
        pytest.param([Person("ann"), Person("0042"), Person("7")], ["As", "As", "?"], id="named files"),
        pytest.param([Person("ashann", canvas_id="101"), Person("red_1", canvas_id="103")], ["As", "Co"], id="Canvas"),
        pytest.param([Person("Ann Ash", "0042", "a@home"), Person("a@home")], ["As", "As"], id="another email"),
        pytest.param([Person("Al Kim"), Person("Kim, Al")], ["?", "?"], id="namesakes"),
    ],
)
def test_a_sender_is_matched_only_when_that_is_certain(senders, due):
    assert owners(*senders) == due


@pytest.mark.parametrize(
    ("sender", "due"),
    [
        (Person("Team Red", moodle_id="12"), "Di+Ed"),
        (Person("Team Blue", moodle_id="501"), "?"),
        (Person("OHara Ed", moodle_id="502"), "Ed"),
        (Person("Participant", moodle_id="501"), "Di"),
    ],
)
def test_moodles_number_may_be_a_groups(sender, due):
    assert owners(sender, enrolments=RED) == [due]


def test_a_match_settles_a_doubt():
    mistyped = Person("Cy Cole", "0042", "c@home")
    assert [owners(mistyped, matches=[match]) for match in (("s0", "cy"), ("c@home", "007"), ("s0", "nobody"))] == [
        ["Co"],
        ["Co"],
        [""],
    ]
    assert (
        "no one in the gradebook"
        in Roster([Submission("s0", [mistyped])], [ANN], [("s0", "zed")]).unsettled["s0", "zed"]
    )


def test_two_students_who_typed_the_same_placeholder_stay_two():
    sent = [Submission(name, [Person(name, "000", f"{name[0]}@x.edu")], id=name) for name in ("Ann Ash", "Bo Birch")]
    assert len(Roster(sent, []).students) == 2
