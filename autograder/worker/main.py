"""Where a worker process starts: either one worker on its standard streams, or a server that forks workers."""

import contextlib
import gc
import importlib
import json
import os
import shutil
import socket
import sys
import tempfile
import traceback
from typing import Any, NoReturn

import numpy as np

from autograder.worker.server import Channel


def main(settings: dict[str, Any]) -> None:
    requests, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    sys.path.insert(0, settings["support"])
    for module in ["numpy.random", *settings["preload"]]:
        importlib.import_module(module)
    # What else lies in the kit or the checkout is not there on Gradescope.
    del sys.path[:2]
    sys.dont_write_bytecode = True
    if not settings["fork"]:
        Channel(open(requests, "rb"), open(replies, "wb")).serve()  # noqa: SIM115
    os.close(replies)
    _serve_forks(socket.socket(fileno=requests), settings)


def _serve_forks(control: socket.socket, settings: dict[str, Any]) -> None:
    """This process never sees student code or the reference, so every worker starts clean."""
    from autograder.worker.confine import Confinement  # Linux only

    np.ones((128, 128)) @ np.ones((128, 128))  # BLAS aborts if it first asks for its buffers under a memory cap
    confinement = Confinement(settings["secrets"])
    gc.freeze()  # keeps shared pages shared
    scratch_of: dict[int, str] = {}

    def end(pid: int) -> int:
        os.kill(pid, 9)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, 9)  # trusted code may have started processes
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with contextlib.suppress(RecursionError):  # folders nested too deeply to remove
            shutil.rmtree(scratch_of.pop(pid), ignore_errors=True)
        return status

    try:
        while (received := socket.recv_fds(control, 4096, 3))[0]:
            request, descriptors = json.loads(received[0]), received[1]
            if "end" in request:
                answer = end(request["end"])
            else:
                scratch = tempfile.mkdtemp(prefix="autograder-")
                if (answer := os.fork()) == 0:
                    control.close()
                    _become_worker(descriptors, scratch, confinement, request)
                scratch_of[answer] = scratch
                for descriptor in descriptors:
                    os.close(descriptor)
            control.send(json.dumps(answer).encode())
    finally:
        for pid in list(scratch_of):
            end(pid)
    os._exit(0)


def _become_worker(descriptors: list[int], scratch: str, confinement: Any, request: dict[str, Any]) -> NoReturn:
    requests, replies, log = descriptors
    try:
        os.dup2(log, 2)
        os.setsid()
        os.chdir(scratch)
        tempfile.tempdir = scratch
        channel = Channel(open(requests, "rb"), open(replies, "wb"))  # noqa: SIM115
        confinement.enter(scratch, request["cpu_seconds"], request["memory_mb"])
        channel.serve()
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(1)
