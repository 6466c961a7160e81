"""Sending a check's requests to its worker all at once, where each input makes just one.

Such a request can't depend on a reply. So it is the same for every upload, and tells the worker no answer.
The worker gets the same bytes in the same order as it would one at a time, and the check still judges every reply.
"""

from collections.abc import Iterator

from autograder.memory import Shelf
from autograder.running.outcomes import Case
from autograder.sandbox.sessions import Session

LEAST_CASES, MOST_BYTES = 8, 2_000_000  # of one check


def sent_ahead(cases: list[Case], session: Session, shelf: Shelf, key: str) -> Iterator[Case]:
    """Yield the cases, to be tried until one fails. The first goes alone, since most wrong code fails on it."""
    yield from cases[:1]
    connection, rest = session.connection, cases[1:]
    # Where workers are spawned, replacing one after a failure would cost more than this saves.
    if len(cases) < LEAST_CASES or not (connection and connection.process.starter):
        yield from rest
    elif key in shelf:
        if requests := shelf.known[key]:
            connection.send_ahead(requests)
        yield from rest
    else:
        sent = connection.sent = list[bytes]()
        counts = []
        for case in rest:
            yield case
            counts.append(len(sent))
        connection.sent = None
        is_one_each = counts == list(range(1, len(rest) + 1))
        shelf.put(key, sent if is_one_each and sum(map(len, sent)) <= MOST_BYTES else [])
