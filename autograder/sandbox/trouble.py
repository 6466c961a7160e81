"""Putting a worker's trouble into words that point at the student's own lines."""

import re
import signal
import textwrap

from autograder.assignment.rubric import Limits
from autograder.errors import Absent, Crashed, Failure, Halted, OutOfTime
from autograder.sandbox.orders import MOST_KEPT_MB, Ending
from autograder.sandbox.program import Program
from autograder.sandbox.wire import Frames, Raised, Stuck

WINDOWS_CRASHES = 0xC0000000  # and above, as exit statuses
UNKNOWN = "?"  # as the name of a function
NO_TIME_LEFT = "Time ran out before this check could finish. Look for code that is slow or waits."


def failure(reply: Raised | Stuck, program: Program, limits: Limits) -> Failure:
    found = _failure(reply, program, limits)
    if reply.frames:
        found.origin = f"{reply.kind} at {reply.frames[-1]}: {found.message.partition(':')[0][:80]}"
    if isinstance(reply, Stuck) and reply.kind in ("busy", "waiting") and isinstance(found, Halted):
        found.stuck_in = reply.frames[-1][2] if reply.frames else UNKNOWN
    if reply.frames and reply.kind in ("busy", "exception"):
        found.last_line = reply.frames[-1][:2]
    if isinstance(reply, Raised) and reply.because:
        file, line, error = reply.because
        solution = program.source(file)
        found.message += f"\nThat is because {solution.place(line)} failed with {error}\n    {solution.line(line)}"
        found.location, found.origin = (solution.name, line), f"line {line}"
    return found


def _failure(reply: Raised | Stuck, program: Program, limits: Limits) -> Failure:
    where = _where(reply.frames, program)
    match reply:
        case Raised(kind="blank"):
            if reply.frames:
                file, line, function = reply.frames[-1]
                function = program.source(file).shown_name if function == "<module>" else function
                return Absent(f"{function} is not written yet ({program.source(file).place(line)}).")
            return Absent("A method that this check calls is not written yet: your class only inherits it.")
        case Raised(kind="unreadable", frames=[*_, (file, _, function)]) if reply.text.isdecimal():
            absent = Absent(
                f"{function} can't run, because of the syntax error on {program.source(file).place(int(reply.text))}."
            )
            absent.location = file, int(reply.text)
            return absent
        case Raised(kind="missing"):
            return Absent(reply.text)
        case Raised(kind="misuse"):
            return Failure(reply.text + where)
        case Raised(kind="memory") | Stuck(kind="memory"):
            return Halted(f"Your code ran out of memory (the limit is {limits.memory_mb} MB).{where}")
        case Raised():
            values = "\n  On that line:\n" + textwrap.indent(reply.values, "    ") if reply.values else ""
            message = f"{'Your code' if where else 'Calling your code'} raised {reply.text}{where}{values}"
            crashed = Crashed(message)
            crashed.kind, _, crashed.text = reply.text.partition(": ")
            crashed.line = reply.frames[-1][1] if reply.frames else 0
            return crashed
        case Stuck(kind="waiting"):
            return Halted(f"Your code was stuck waiting, as in a sleep, and was stopped.{where}")
        case Stuck(kind="slow"):
            return _too_slow(limits, where)
    return _endless(limits, where)


def death(ending: Ending, log: str, program: Program, limits: Limits) -> Halted:
    """The worker ended without a word. Python's fault handler may have left a stack in its log."""
    found = re.findall(r'File "([^"\n]{1,200})", line (\d{1,9}) in (\S{1,100})', log)
    own = [(file, int(line), function) for file, line, function in dict.fromkeys(found) if program.source(file).data]
    where = _where(own[4::-1], program)
    if ending.cause == "wrote too much":
        return Halted(f"Your code was stopped for writing too much to files (the limit is {MOST_KEPT_MB} MB).")
    if re.search(r"(?m)^Timeout \(", log):
        return _endless(limits, where, own[0][2] if own else UNKNOWN)
    if ending.status >= WINDOWS_CRASHES:
        faults = re.findall(r"Windows fatal exception: ([\w ]{1,40})", log) or [f"status {ending.status:#x}"]
        return Halted(f"Your code crashed Python ({faults[-1]}).{where}")
    if (status := ending.status) >= 0:
        return Halted(f"Your code ended Python (exit status {status}), as os._exit does.{where}")
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    if name == "SIGPROF":
        return _endless(limits, where, own[0][2] if own else UNKNOWN)
    if name in ("SIGKILL", "SIGXCPU"):
        return Halted("Your code was stopped: it passed the limit on time or memory, or closed the grader's channel.")
    return Halted(f"Your code crashed Python ({'segmentation fault' if name == 'SIGSEGV' else name}).{where}")


def _endless(limits: Limits, where: str, function: str = UNKNOWN) -> Halted:
    halt = Halted(
        f"Your code was stuck: one call ran past its limit of {limits.call_seconds:g} s. An endless loop?{where}"
    )
    halt.stuck_in = function
    return halt


def _too_slow(limits: Limits, where: str) -> OutOfTime:
    return OutOfTime(f"Your code is too slow: this check ran past its limit of {limits.check_seconds:g} s.{where}")


def _where(frames: Frames, program: Program) -> str:
    sources = [(program.source(file), line, function.rpartition(".")[2]) for file, line, function in frames]
    return "".join(
        f"\n  {source.shown_name}, {source.place(line)}, in {function}\n    {source.line(line)}"
        for source, line, function in sources
    )
