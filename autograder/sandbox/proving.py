"""Proving that a host confines its workers, before any student code runs."""

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Limits
from autograder.errors import CannotConfine, Failure
from autograder.sandbox.connection import Connection
from autograder.sandbox.hosts import Host, open_host
from autograder.sandbox.program import Program
from autograder.sandbox.requests import TryBreaches


def prove_confinement(assignment: LoadedAssignment, host: Host) -> None:
    private = [path for pattern in ("*.*", "tests/*.*") for path in assignment.private_dir.glob(pattern)]
    with Connection(host, Program((), trusted=True), Limits(), float("inf")) as worker:
        try:
            found = worker.request(
                TryBreaches([str(path) for path in (assignment.solution, *private, *(host.secrets or ()))])
            )
        except Failure as failure:
            cause = (worker.log() or failure.message).splitlines()[-1].removeprefix("OSError: ")
            raise CannotConfine(f"Student code can't be confined here: {cause}.") from None
    if found:
        raise CannotConfine(f"Student code can't be confined here: it could {found[0]}.")


def open_strictest_host(assignment: LoadedAssignment) -> tuple[Host, str]:
    """For the author's own code: confined as on Gradescope if this machine can, and otherwise not, with a warning."""
    host = None
    try:
        prove_confinement(assignment, host := open_host(assignment, confined=True))
        return host, ""
    except CannotConfine as reason:
        if host:
            host.close()
        warning = f"{reason} So the solution is run unconfined, and only setup.sh will prove it in confinement."
        return open_host(assignment, confined=False), warning
