"""Starting and ending worker processes: forked from a clean server on Linux, spawned elsewhere."""

import contextlib
import json
import os
import socket
import sys
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen  # a check is given another Popen
from typing import IO, Any, Self

import msgspec

from autograder import ONE_BLAS_THREAD
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Limits
from autograder.errors import CannotConfine, CannotGrade, HostTrouble
from autograder.files import PACKAGE, ROOT, empty_folder, put_file
from autograder.sandbox.orders import CLOCK_MARGIN, End, Ending, Homework, Launch, Start, Started
from autograder.sandbox.program import Program
from autograder.sandbox.requests import DRIVERS

STAFF = "staff"
MOST_IDLE = 4
SPARE_SECONDS = 8  # of the CPU, for what a worker did before the check that it now serves
BOOT = "import sys; sys.path.insert(0, sys.argv[1]); from autograder.sandbox.worker.main import main; main(sys.argv[2])"


@dataclass(eq=False)
class Process:
    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    log: IO[bytes]  # its stderr, where Python reports a crash
    folder: Path = Path()  # its scratch folder
    owner: tuple[object, ...] | None = None  # whose code it may run again
    is_used: bool = False  # by an earlier check
    seconds: float = 0.0  # that those took
    ending: Ending | None = None
    starter: object = None  # the fork server that it came from

    def close(self) -> None:
        for stream in (self.requests, self.replies, self.log):
            with contextlib.suppress(OSError):
                stream.close()


class Host(ABC):
    secrets: Sequence[Path] | None = None  # what workers must not read; None when the code is trusted

    def __init__(self, assignment: LoadedAssignment) -> None:
        self._assignment = assignment
        self._lock = threading.RLock()
        self._idle: list[Process] = []

    @abstractmethod
    def start(self, program: Program, limits: Limits, *, reusing: bool = False) -> Process:
        """A worker that has run nothing but this program, or only trusted ones. It may be new unless `reusing`."""

    def _take_idle(self, *owners: object) -> Process | None:
        with self._lock:
            process = next((idle for idle in self._idle if idle.owner in owners), None)
            if process:
                self._idle.remove(process)
                process.is_used = process.owner is not None
                empty_folder(process.folder)
            return process

    def _with_data(self, process: Process, program: Program) -> Process:
        for name, path in self._assignment.data.items():
            put_file(path, process.folder / name)
        for extra in program.extras:
            put_file(extra.data, process.folder / extra.name)
        return process

    def end_idle(self) -> None:
        """End the workers that wait to run student code again, so that nothing passes to another upload."""
        with self._lock:
            for process in [idle for idle in self._idle if idle.owner and idle.owner[0] != STAFF]:
                self._idle.remove(process)
                self._end(process)

    @abstractmethod
    def kill(self, process: Process, *, fell_silent: bool = False) -> None:
        """End it and set its `ending`. Any thread may call this, any number of times."""

    def release(self, process: Process) -> None:
        with self._lock:
            if process.ending or process.owner is None or CLOCK_MARGIN * process.seconds > SPARE_SECONDS / 2:
                self._end(process)
                return
            self._idle.append(process)
            if len(self._idle) > MOST_IDLE:
                self._end(self._idle.pop(0))

    def _end(self, process: Process) -> None:
        self.kill(process)
        process.close()

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_host(assignment: LoadedAssignment, *, confined: bool, secrets: Sequence[Path] = ()) -> Host:
    """Returns at once, so that the workers' libraries load while the judge imports its own."""
    if sys.platform == "linux" and hasattr(os, "fork"):
        return ForkServer(assignment, [path.resolve() for path in secrets] if confined else None)
    if confined:
        raise CannotConfine("Student code can be confined only on Linux.")
    return Spawner(assignment)


def homework_of(assignment: LoadedAssignment) -> Homework:
    return Homework(
        files=[file.file for file in assignment.files],
        homes={name: file.file for file in reversed(assignment.files) for name in file.names},
        with_top_level_work=[file.file for file in assignment.files if file.has_top_level_work],
        given=assignment.given_modules,
        reads_output=assignment.checks_mention(r"capsys|capfd|stdout|builtins\W+print|\bscript\b[,:)]|subprocess"),
        expects_abstract=assignment.checks_mention("NotImplementedError"),
    )


def _launch(assignment: LoadedAssignment, secrets: Sequence[Path] | None, *, fork: bool, **options: Any) -> Any:
    modules = [module for module in assignment.preload if module.partition(".")[0] in assignment.blank]
    modules += [
        name for name in assignment.support if not any(file.file.startswith(f"{name}/") for file in assignment.files)
    ]
    if (assignment.template_dir / "checks" / "drivers.py").exists():
        modules.append(DRIVERS)
    closed = None if secrets is None else [str(path) for path in (PACKAGE, ROOT, assignment.course_dir, *secrets)]
    data_bytes = sum(path.stat().st_size + 4096 for path in (assignment.data | assignment.private_data).values())
    launch = Launch(
        str(assignment.template_dir), homework_of(assignment), data_bytes, modules, assignment.libraries, fork, closed
    )
    # The server needs these to find its libraries and matplotlib's font cache. Confined workers get none of them.
    needed = ("PATH", "HOME", "TMPDIR", "MPLCONFIGDIR", "XDG_CACHE_HOME", "LD_LIBRARY_PATH", "PYTHONUSERBASE")
    environment = {name: value for name, value in os.environ.items() if secrets is None or name in needed}
    environment |= ONE_BLAS_THREAD | {"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg", "MALLOC_ARENA_MAX": "1"}
    command = [
        sys.executable,
        "-P",
        "-X",
        "utf8",
        "-c",
        BOOT,
        str(PACKAGE.parent),
        json.dumps(msgspec.to_builtins(launch)),
    ]
    return Popen(command, env=environment, **options)


def _is_wanted(module: str, program: Program, assignment: LoadedAssignment) -> bool:
    """A given module, or a table that a check passes, may need it too."""
    return not assignment.concurrent or program.mentions(module.partition(".")[0])


def log_tail(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - 20_000))
    return log.read().decode(errors="replace")


class ForkServer(Host):
    def __init__(self, assignment: LoadedAssignment, secrets: Sequence[Path] | None) -> None:
        super().__init__(assignment)
        self.secrets = secrets
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._launch()

    def start(self, program: Program, limits: Limits, *, reusing: bool = False) -> Process:
        code = STAFF if program.trusted else (program.sources, program.edits)
        owner = code, limits.check_seconds, limits.memory_mb
        if not (process := self._take_idle(owner) if reusing else None):
            if not program.trusted:
                self.end_idle()  # which keeps the count of live ones down
            process = self._fork(program, limits)
            process.owner = owner if reusing else None
        return self._with_data(process, program)

    def _fork(self, program: Program, limits: Limits) -> Process:
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        process = Process(0, open(requests, "wb"), open(replies, "rb"), tempfile.TemporaryFile())  # noqa: SIM115
        try:
            with self._lock:
                modules = [
                    module for module in self._assignment.preload if _is_wanted(module, program, self._assignment)
                ]
                order = Start(CLOCK_MARGIN * limits.check_seconds + SPARE_SECONDS, limits.memory_mb, modules)
                answer = self._ask(order, [their_requests, their_replies, process.log.fileno()])
                started = msgspec.json.decode(answer, type=Started)
                process.pid, process.folder, process.starter = started.pid, Path(started.folder), self._server
        finally:
            os.close(their_requests)
            os.close(their_replies)
        return process

    def kill(self, process: Process, *, fell_silent: bool = False) -> None:
        with self._lock:
            if process.ending is None:
                process.ending = Ending(-9, "killed from outside")  # unless its server lives to say otherwise
                if process.starter is self._server:
                    with contextlib.suppress(HostTrouble, CannotGrade):
                        process.ending = msgspec.json.decode(self._ask(End(process.pid, fell_silent), []), type=Ending)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self._control.shutdown(socket.SHUT_RDWR)
        self._server.wait()
        self._control.close()
        self._log.close()

    def _launch(self) -> None:
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            streams = {"stdin": theirs, "stdout": DEVNULL, "stderr": self._log}
            # In a session of its own it outlives Ctrl-C, to end its workers and remove their folders.
            self._server = _launch(self._assignment, self.secrets, fork=True, start_new_session=True, **streams)

    def _ask(self, order: Start | End, descriptors: list[int]) -> bytes:
        with contextlib.suppress(OSError):
            socket.send_fds(self._control, [msgspec.json.encode(order)], descriptors)
            if answer := self._control.recv(4096):
                return answer
        if self._server.wait() >= 0:
            said = "" if self._log.closed else "".join(log_tail(self._log).splitlines()[-1:])
            error = CannotConfine if self.secrets is not None and "seccomp" in said else CannotGrade
            raise error(f"The process that starts workers has stopped. {said}")
        self._control.close()
        self._launch()
        raise HostTrouble("the process that starts workers was killed")


class Spawner(Host):
    """Starting Python is slow, so a worker is used again until it dies. It loads the file afresh for each check."""

    def __init__(self, assignment: LoadedAssignment) -> None:
        super().__init__(assignment)
        self._running: dict[Process, tuple[Any, tempfile.TemporaryDirectory[str]]] = {}
        self._idle.append(self._spawn())

    def start(self, program: Program, limits: Limits, *, reusing: bool = False) -> Process:
        owner = (STAFF,) if program.trusted else (program.sources, program.is_edited)
        process = self._take_idle(None, owner) or self._spawn()
        process.owner, process.is_used, process.seconds = owner, False, 0.0  # no newer one is worth waiting for
        return self._with_data(process, program)

    def kill(self, process: Process, *, fell_silent: bool = False) -> None:
        with self._lock:
            if process in self._running:
                child, scratch = self._running.pop(process)
                child.kill()
                process.ending = Ending(child.wait())
                scratch.cleanup()

    def close(self) -> None:
        for process in list(self._running):
            self._end(process)

    def _spawn(self) -> Process:
        scratch = tempfile.TemporaryDirectory(prefix="autograder-", ignore_cleanup_errors=True)
        log = tempfile.TemporaryFile()  # noqa: SIM115
        streams = {"stdin": PIPE, "stdout": PIPE, "stderr": log}
        child = _launch(self._assignment, None, fork=False, cwd=scratch.name, **streams)
        process = Process(child.pid, child.stdin, child.stdout, log, Path(scratch.name))
        self._running[process] = child, scratch
        return process
