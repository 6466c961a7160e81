"""The solution's replies to drivers, which are the same for most students and so need not be asked for again."""

import hashlib
import pickle
from typing import Any

from autograder.errors import Crashed, Failure, OutOfTime
from autograder.sandbox.mirrors import as_reported
from autograder.sandbox.requests import Drive, Request
from autograder.sandbox.sessions import RunConfig, Session
from autograder.sandbox.values import copies_only

MOST_BYTES = 2_000_000  # for one check
Replies = dict[bytes, tuple[bytes, bool]]  # by a digest of an input's requests so far: a pickle, and if it came twice


class BrokenReference(Exception):
    """The grader's own fault, which must not be worded as the student's."""


class ReferenceSession(Session):
    """An exception of the solution's may be what a check expects. All its other failures are faults."""

    def __init__(self, config: RunConfig, replies: Replies | None) -> None:
        super().__init__(config)
        self.has_learned = False
        self._replies, self._room = replies, MOST_BYTES - sum(len(data) for data, _ in (replies or {}).values())
        self._history: Any = hashlib.sha1()  # None once a reply may depend on more than the requests
        self._skipped: list[Request] = []

    def start_input(self) -> None:
        super().start_input()
        self._history, self._skipped = hashlib.sha1(), []

    def request(self, request: Request) -> Any:
        data = copies_only(request) if isinstance(request, Drive) and self._history else None
        if data is None or self._replies is None:
            self._history = None
            return self._ask(request)
        self._history.update(data)
        reply, is_sure = self._replies.get(key := self._history.digest(), (b"", False))
        if is_sure:
            self._skipped.append(pickle.loads(data))
            return pickle.loads(reply)
        value = self._ask(request)
        if (new := copies_only(value)) and (new == reply or (not reply and len(new) < self._room)):
            self._replies[key], self._room, self.has_learned = (new, new == reply), self._room - len(new), True
        return value

    def _ask(self, request: Request) -> Any:
        try:
            while self._skipped:  # which may have left something that this request uses
                super().request(self._skipped.pop(0))
            return super().request(request)
        except OutOfTime:
            raise
        except Crashed as crash:
            as_reported(crash).by_reference = True  # type: ignore[attr-defined]
            raise
        except Failure as failure:
            raise BrokenReference(failure.message) from None
