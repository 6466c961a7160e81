"""Which of a student's submissions is the latest."""

from autograder.classroom.roster import Seat, Student


def latest_first(student: Student) -> tuple[list[Seat], str]:
    """Order them by the site's times or file ids. Also returns any doubt about which is the latest.

    A file that staff added by hand has neither, and comes after all that a site gave. Among such files the one that
    batch saw last for the first time is the latest, so a download that is given again undoes nothing.
    """
    by_hand = [seat for seat in student.seats if seat.submission.is_by_hand]
    from_sites = [seat for seat in student.seats if not seat.submission.is_by_hand]
    ordered = _ordered(by_hand, student) + _ordered(from_sites, student)
    latest, *others = [seat.submission for seat in ordered]
    if latest.id in student.chosen:
        return ordered, ""
    # What came with the latest file or after it may be later still.
    rivals = [other for other in others if latest.is_by_hand and other.run >= latest.run > 0]
    if not rivals:
        return ordered, ""
    return ordered, (
        f"{rivals[0].name} is also theirs, and {latest.name} has no time to tell which is later. "
        "In the column match of --adjust, give the one that should not count to nobody."
    )


def _ordered(seats: list[Seat], student: Student) -> list[Seat]:
    # What an earlier release recorded may have neither a time nor a file id.
    known = [seat.submission for seat in seats if seat.submission.run or seat.submission.submitted]
    has_times = (
        all(attempt.submitted for attempt in known)
        and len({bool(attempt.submitted and attempt.submitted.tzinfo) for attempt in known}) == 1
    )
    has_file_ids = all(attempt.file_id for attempt in known)

    def recency(seat: Seat) -> tuple[object, ...]:
        sent = seat.submission
        time = sent.submitted.timestamp() if has_times and sent.submitted else 0
        return time, sent.file_id if has_file_ids else 0, sent.run, sent.id in student.chosen, sent.name

    return sorted(seats, key=recency, reverse=True)
