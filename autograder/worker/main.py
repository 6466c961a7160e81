"""Where a worker process starts: either one worker on its standard streams, or a server that forks workers."""

import importlib
import os
import socket
import sys
from typing import Any

from autograder.worker.imports import OnlyAllowed
from autograder.worker.server import Channel


def main(settings: dict[str, Any]) -> None:
    requests, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    sys.path.insert(0, settings["support"])
    if settings["secrets"] is not None:
        importlib.import_module("pyseccomp")
    for module in ["numpy.random", *settings["preload"]]:
        importlib.import_module(module)
    # What else lies in the kit or the checkout is not there on Gradescope.
    del sys.path[:2]
    OnlyAllowed(settings["libraries"]).install()
    sys.dont_write_bytecode = True
    if not settings["fork"]:
        Channel(open(requests, "rb"), open(replies, "wb")).serve()  # noqa: SIM115
    os.close(replies)
    from autograder.worker.forking import serve_forks  # Linux only

    serve_forks(socket.socket(fileno=requests), settings["secrets"])
