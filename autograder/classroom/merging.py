"""Adding newly received submissions to those that an output folder already lists."""

from msgspec.structs import replace

from autograder.submission.senders import Person, Submission


def merged(earlier: list[Submission], received: list[Submission]) -> list[Submission]:
    """Earlier rows stay, but a student who is in both keeps only their newer submission."""
    by_name = {submission.name: submission for submission in earlier}
    received = [each for each in received if not (each.name in by_name and _is_newer(by_name[each.name], each))]
    names = {submission.name for submission in received}
    owners: dict[str, list[tuple[Submission, Person]]] = {}
    kept = [replace(each, people=list(each.people)) for each in earlier]
    for submission in kept:
        for person in submission.people:
            for key in _keys(person):
                owners.setdefault(key, []).append((submission, person))

    added = []
    for new in received:
        people = []
        for person in new.people:
            matches = [match for key in _keys(person) for match in owners.get(key, []) if _same(person, match[1])]
            if any(old.name not in names and _is_newer(old, new) for old, _ in matches):
                continue
            for old, known in matches:
                old.people = [each for each in old.people if each is not known]
            is_anonymous = not (person.sid or person.email)
            if matches and is_anonymous:
                known = matches[0][1]
                person = replace(
                    known, canvas_id=person.canvas_id or known.canvas_id, moodle_id=person.moodle_id or known.moodle_id
                )
            people.append(person)
        added.append(replace(new, people=people))
    everyone = [*(each for each in kept if each.name not in names), *added]
    return sorted((each for each in everyone if each.people), key=lambda each: each.name)


def _keys(person: Person) -> list[str]:
    on_sites = [f"{site} {key}" for site, key in (("canvas", person.canvas_id), ("moodle", person.moodle_id)) if key]
    is_only_named = on_sites and person.identifiers == [person.name]  # two students may share a name
    return on_sites if is_only_named else [*on_sites, *(key.casefold() for key in person.identifiers)]


def _same(one: Person, other: Person) -> bool:
    """Two students may share a placeholder id, but not an email."""
    return not (one.email and other.email) or one.email.casefold() == other.email.casefold()


def _is_newer(one: Submission, other: Submission) -> bool:
    if not (one.submitted and other.submitted) or bool(one.submitted.tzinfo) != bool(other.submitted.tzinfo):
        return False
    return one.submitted > other.submitted
