"""What can go wrong, sorted by whose problem it is."""

from collections.abc import Callable
from typing import Any


class CannotGrade(Exception):
    """The command, course, rubric or machine is at fault, not a student. Exit status 2."""


class CannotConfine(CannotGrade):
    """This machine can't keep student code from the secrets."""


class HostTrouble(Exception):
    """One of our processes was killed from outside, as by the kernel when memory runs short."""


class Refusal(Exception):
    """The upload holds nothing that can be run, and scores 0."""


class Misuse(Exception):
    """Raised in a driver when student code returns something that can't be used. The text is the whole message."""


class Failure(BaseException):
    """Student code failed a check. `credit` is the share of the check's points that it keeps.

    Like pytest's own failures it is no Exception, so that `pytest.raises(Exception)` can't mistake it for one.
    """

    detail: Callable[[], str] | None = None  # asks the student's code more, for the one input that is shown
    compared: tuple[Any, Any] | None = None  # the numbers that were got and expected
    location: tuple[str, int] | None = None  # the file and line, where the cause is known to be
    last_line: tuple[str, int] | None = None  # of the student's own: the one that crashed, or the loop that never ended
    context: str = ""  # what the check was doing, for one that has no input to show
    origin: str = ""  # such as a crash's place and kind; failures with the same origin have the same cause

    def __init__(self, message: str, credit: float = 0.0) -> None:
        self.message, self.credit = message, credit

    def __str__(self) -> str:
        return self.message


class Crashed(Failure):
    """Student code raised an exception. What the check sees is also an instance of that exception's class."""

    text = ""  # the exception's own, for `pytest.raises(match=...)`
    kind = "Exception"  # the name of its class
    line = 0  # the innermost of the student's own
    by_reference = False

    def __str__(self) -> str:
        return self.text


class Absent(Failure):
    """The function is missing or still blank, so the input doesn't matter."""


class Halted(Failure):
    """The worker hung, died or ran out of memory. The check ends at once."""

    stuck_in = ""  # the function, if one call passed its limit


class OutOfTime(Halted):
    """No single call hung, but the check's time is spent."""
