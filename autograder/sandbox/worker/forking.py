"""The fork server. It never sees student code or the reference, so every worker starts clean."""

import contextlib
import importlib
import os
import re
import select
import shutil
import signal
import socket
import tempfile
import time
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import msgspec

from autograder.internals import import_what_is_lazy
from autograder.sandbox.orders import MOST_KEPT_MB, End, Ending, Launch, Start, Started
from autograder.sandbox.worker.channel import Channel
from autograder.sandbox.worker.confine import MB, Confinement

LOOK_EVERY = 0.02  # seconds between looks at what the workers have written
MOST_WRITTEN = 8 * MOST_KEPT_MB * MB  # also counts what was overwritten, deleted, or put elsewhere
BLOCK = 4096  # what even an empty file is charged


@dataclass
class Child:
    scratch: str
    cpu_seconds: float
    wrote_too_much: bool = False


def serve_forks(control: socket.socket, channel: Channel, launch: Launch) -> NoReturn:
    confinement = Confinement(launch.secrets)
    children: dict[int, Child] = {}
    next_look = 0.0
    try:
        while True:
            if time.monotonic() >= next_look:
                _stop_writers(children, launch.data_bytes)
                next_look = time.monotonic() + LOOK_EVERY
            if not select.select([control], [], [], LOOK_EVERY if children else None)[0]:
                continue
            message, descriptors, _, _ = socket.recv_fds(control, 4096, 3)
            if not message:
                break
            order = msgspec.json.decode(message, type=Start | End)
            if isinstance(order, End):
                control.send(msgspec.json.encode(_end(order, children.pop(order.pid))))
                continue
            for module in order.modules:
                importlib.import_module(module)
            import_what_is_lazy()
            scratch = tempfile.mkdtemp(prefix="autograder-")
            if (pid := os.fork()) == 0:
                control.close()
                _become_worker(descriptors, scratch, confinement, order, channel)
            children[pid] = Child(scratch, order.cpu_seconds)
            control.send(msgspec.json.encode(Started(pid, scratch)))
            for descriptor in descriptors:
                os.close(descriptor)
    finally:
        for pid, child in children.items():
            _end(End(pid), child)
    os._exit(0)


def _become_worker(
    descriptors: list[int], scratch: str, confinement: Confinement, order: Start, channel: Channel
) -> NoReturn:
    requests, replies, log = descriptors
    try:
        os.dup2(log, 2)
        os.setsid()
        os.chdir(scratch)
        tempfile.tempdir = scratch
        streams = open(requests, "rb"), open(replies, "wb", 2**16)  # noqa: SIM115
        confinement.enter(scratch, order.cpu_seconds, order.memory_mb)
        channel.serve(*streams, confined=confinement.is_strict)
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(1)


def _end(order: End, child: Child) -> Ending:
    had_ended = order.fell_silent and _ends_soon(order.pid)
    os.kill(order.pid, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(order.pid, signal.SIGKILL)  # trusted code may have started processes
    _, wait_status, usage = os.wait4(order.pid, 0)
    status = os.waitstatus_to_exitcode(wait_status)
    with contextlib.suppress(RecursionError):  # folders nested too deeply to remove
        shutil.rmtree(child.scratch, ignore_errors=True)
    if child.wrote_too_much:
        return Ending(status, "wrote too much")
    # A confined worker can't send itself these signals, and the kernel sends one only past the CPU limit.
    killed = had_ended and -status in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
    if killed and usage.ru_utime + usage.ru_stime < child.cpu_seconds:
        return Ending(status, "killed from outside")
    return Ending(status)


def _ends_soon(pid: int) -> bool:
    """A dying process closes its pipes a moment before it can be waited for."""
    for _ in range(1000):
        if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            return True
        time.sleep(0.001)
    return False


def _stop_writers(children: dict[int, Child], given: int) -> None:
    for pid, child in children.items():
        if not child.wrote_too_much and (_keeps_too_much(child.scratch, given) or _bytes_written(pid) > MOST_WRITTEN):
            child.wrote_too_much = True
            os.kill(pid, signal.SIGKILL)


def _keeps_too_much(scratch: str, given: int) -> bool:
    folders, size = [scratch], -given
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:  # files come and go meanwhile
            for entry in entries:
                size += BLOCK + entry.stat(follow_symlinks=False).st_size
                if size > MOST_KEPT_MB * MB:
                    return True
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return False


def _bytes_written(pid: int) -> int:
    try:
        return int(re.findall(r"\bwrite_bytes: (\d+)", Path(f"/proc/{pid}/io").read_text())[0])
    except OSError, IndexError:  # not every container shows it
        return 0
