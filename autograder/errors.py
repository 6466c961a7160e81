"""What can go wrong, sorted by whose problem it is."""


class CannotGrade(Exception):
    """The command, rubric or machine is at fault, not a student. Exit status 2."""


class CannotConfine(CannotGrade):
    """This machine can't keep student code from the secrets."""


class HostTrouble(Exception):
    """One of our processes was killed from outside, as by the kernel when memory runs short."""


class Refusal(Exception):
    """The upload holds nothing that can be run, and scores 0."""


class Failure(AssertionError):
    """Student code failed a check. `credit` is the share of the check's points that it keeps."""

    def __init__(self, message: str, credit: float = 0.0) -> None:
        super().__init__(message)
        self.credit = credit


class Crashed(Failure):
    """Student code raised an exception."""


class Absent(Failure):
    """The function is missing or still blank, so the input doesn't matter."""


class Halted(Failure):
    """The worker hung, died or ran out of memory. The check ends at once."""


class OutOfTime(Halted):
    """No single call hung, but the check's time is spent."""
