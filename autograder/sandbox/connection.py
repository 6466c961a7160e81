"""The judge's end of one worker: send a request, and turn whatever comes back into a value or a Failure."""

import contextlib
import pickle
from collections import deque
from collections.abc import Callable
from typing import Any, Self

from autograder.assignment.rubric import Limits
from autograder.errors import Absent, Failure, Halted, HostTrouble, Misuse, OutOfTime
from autograder.sandbox import trouble, wire
from autograder.sandbox.clock import CLOCK
from autograder.sandbox.hosts import Host, log_tail
from autograder.sandbox.lending import Lender, public_data
from autograder.sandbox.mirrors import also_of_class, as_reported, mirror
from autograder.sandbox.operations import BINARY
from autograder.sandbox.orders import CLOCK_MARGIN
from autograder.sandbox.program import Program
from autograder.sandbox.remote import Student
from autograder.sandbox.requests import (
    Answer,
    Begin,
    Call,
    Drive,
    Forget,
    Import,
    Operate,
    Patches,
    Read,
    Request,
    RunScript,
    Several,
)
from autograder.sandbox.values import Values

WALL_PER_SECOND = 3 * CLOCK_MARGIN  # the clock is only a backstop, and must leave room for a slow, busy host
GARBLED = "Your code wrote to the grader's own channel, so its reply could not be read."
OUT_OF_STEP = "The check did not go as it had for other code."  # a fresh worker then runs it again
Questions = Call | Drive | Operate | Read | Import | RunScript  # what a check itself asks


class Connection:
    def __init__(
        self,
        host: Host,
        program: Program,
        limits: Limits,
        deadline: float,
        *,
        reusing: bool = False,
        call_share: float = 1,
    ) -> None:
        seconds = min(deadline - CLOCK.now(), WALL_PER_SECOND * limits.check_seconds + 10)
        if seconds <= 0:
            raise OutOfTime(trouble.NO_TIME_LEFT)
        self.printed = ""
        self.seconds = 0.0
        self.called: set[str] = set()  # the student's functions that have run
        self.returned: set[str] = set()  # those of them that ran in a request which came to an end
        self.questions: set[int] = set()  # for edited code: hashes of the different requests, and of their results
        self.results: set[int] = set()
        self.reached: int | None = None  # the last statement or edit that the worker began
        self.fatal: Failure | None = None  # which no check may swallow
        self.values = Values(self)
        self.mixed_operations: set[str] = set()  # between an object of the student's and the check's own data
        self.answer: Callable[[str, Any], Any] | None = None  # for functions that have a stand-in
        self.around_loans: Callable[[], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext
        self._host, self._program, self._limits = host, program, limits
        self._expired = False
        self.sent: list[bytes] | None = None  # every message, while someone wants to know
        self._ahead: deque[bytes] = deque()  # requests that the worker has, and the check has yet to make
        self.process = host.start(program, limits, reusing=reusing)
        CLOCK.set_alarm(self._expire, seconds)
        self._send(self.values.pickled(Begin(limits, program.is_edited, call_share)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.values.forget()
        CLOCK.cancel(self._expire)
        self.process.seconds += self.seconds
        if self._ahead:
            self._host.kill(self.process)
        self._host.release(self.process)

    def forget(self) -> None:
        """What was printed and kept for earlier inputs no longer matters."""
        if self.values.holds_any:
            with contextlib.suppress(Halted):  # which the next request raises
                self._send(self.values.pickled(Forget()))
        self.values.forget()
        self.printed = ""
        if not isinstance(self.fatal, Halted):
            self.fatal = None

    def send_ahead(self, requests: list[bytes]) -> None:
        """The check must go on to make just these. A failure then counts only if a fresh worker repeats it."""
        self._send(self.values.pickled(Several(requests)))
        self._ahead, self.process.is_used = deque(requests), True

    def request(self, request: Request, patches: Patches | None = None) -> Any:
        if isinstance(self.fatal, Halted):
            raise self.fatal
        data = self._pickled(request, patches)
        if self._program.edits and isinstance(request, Questions):
            self.questions.add(hash(data))
        try:
            self._send(data)
            return self._await_value(request)
        except Halted as halt:
            self.fatal = halt
            self._host.kill(self.process)
            raise
        except Failure:
            raise
        except BaseException:  # the worker is in the middle of a request, and of no further use
            self._host.kill(self.process)
            raise

    def log(self) -> str:
        return log_tail(self.process.log)

    def _pickled(self, request: Request, patches: Patches | None) -> bytes:
        if isinstance(request, Operate):
            if request.name in {*BINARY, "contains"} and not all(
                isinstance(operand, Student) for operand in request.operands
            ):
                self.mixed_operations.add(request.name)
            return self.values.exchange(request, request.operands, patches)
        if isinstance(request, Call):
            return self.values.exchange(request, (*request.args, *request.kwargs.values()), patches)
        if patches or isinstance(request, Read | Import):
            return self.values.exchange(request, (), patches)
        return self.values.pickled(request)

    def _await_value(self, request: Request) -> Any:
        while True:
            line = self._next_line()
            try:
                reply = wire.decode(line)
                value = self.values.of(getattr(reply, "value", None), request)
            except Exception, Failure:
                raise Halted(GARBLED) from None
            if isinstance(reply, wire.Reached):
                self.reached = reply.index
                continue
            is_result = isinstance(reply, wire.Returned | wire.Asked) and not isinstance(value, Student)
            if is_result and self._program.edits and isinstance(request, Questions):
                self.results.add(hash(wire.encode(reply.value)))  # type: ignore[union-attr]
            if isinstance(reply, wire.Asked):
                self._send(self._answer(reply.function, value, len(line)), is_answer=True)
                continue
            self.printed = (self.printed + reply.printed)[: self._limits.output_chars + 1]
            self.called.update(reply.called)
            self.returned.update(() if isinstance(reply, wire.Stuck) else reply.called)
            if isinstance(reply, wire.Returned):
                self.seconds = reply.seconds
                return value
            raise self._failure(reply, value)

    def _failure(self, reply: wire.Raised | wire.Stuck, attributes: Any) -> Failure:
        failure = trouble.failure(reply, self._program, self._limits)
        if isinstance(reply, wire.Stuck):
            return failure
        if reply.kind == "exception" or reply.lineage[:1] == ("builtins.AttributeError",):  # for `hasattr`
            return also_of_class(failure, mirror(reply.lineage), attributes)
        if isinstance(failure, Absent):
            self.fatal = failure
        return failure

    def _answer(self, function: str | int, question: Any, size: int) -> bytes:
        if isinstance(function, int):
            return self._answer_for_loan(function, question, size)
        if self.answer is None:
            raise Halted(GARBLED)
        refusal = f"Your code called {function} with arguments that a right one can't work with."
        try:
            return self.values.pickled(self.answer(function, question))
        except Halted:
            raise Halted(refusal) from None
        except Failure, TypeError, ValueError, LookupError, AttributeError:
            return self.values.pickled(Misuse(refusal))

    def _answer_for_loan(self, index: int, question: Any, size: int) -> bytes:
        lender, value, error = self.values.lender, None, None
        try:
            call = lender.bound_call(index, question, size)
        except Exception:
            raise Halted(GARBLED) from None
        Lender.serving += 1
        try:
            with self.around_loans():
                value = call()
        except Failure as failure:
            if not isinstance(failure, Exception):
                raise Halted(as_reported(failure).message) from None
            error = type(failure).__bases__[-1](str(failure))
        except BaseException as raised:
            # A failed assertion's text may hold the answer, and student code could swallow it.
            if isinstance(raised, AssertionError) or not isinstance(raised, Exception | SystemExit | KeyboardInterrupt):
                raise Halted(f"A function that the check gave your code failed: {raised}") from None
            error = raised
        finally:
            Lender.serving -= 1
        try:
            return self.values.exchange(Answer(value, error, public_data(lender.lent[index])), [value])
        except (pickle.PicklingError, TypeError, AttributeError) as problem:
            raise Halted(f"What the check's function returned can't be handed to your code: {problem}") from None

    def _send(self, data: bytes, *, is_answer: bool = False) -> None:
        if self._ahead and data != self._ahead[0]:
            self.fatal = Halted(OUT_OF_STEP)
            raise self.fatal
        if self._ahead:
            self._ahead.popleft()
            return
        if self.sent is not None:
            self.sent.append(data)
        with contextlib.suppress(OSError):  # a dead worker is noticed when its reply is read
            self.process.requests.write(bytes([is_answer]) + len(data).to_bytes(4) + data)
            self.process.requests.flush()

    def _next_line(self) -> bytes:
        line = self.process.replies.readline(wire.MAX_LINE)
        cut_short = len(line) < wire.MAX_LINE and not line.endswith(b"\n")
        if cut_short or self._expired:
            self._host.kill(self.process, fell_silent=True)
            if self._expired:
                raise OutOfTime(trouble.NO_TIME_LEFT)
            assert self.process.ending
            if self.process.ending.cause == "killed from outside":
                raise HostTrouble("a worker was killed from outside")
            if self._ahead:  # so it may have died in a later request than this one
                raise Halted(OUT_OF_STEP)
            raise trouble.death(self.process.ending, self.log(), self._program, self._limits)
        if len(line) == wire.MAX_LINE:
            raise Halted(wire.TOO_LARGE)
        return line

    def _expire(self) -> None:
        self._expired = True
        self._host.kill(self.process)
