"""Where a worker process starts: either one worker on its standard streams, or a server that forks workers."""

import gc
import importlib
import os
import socket
import sys

import msgspec
import numpy as np

from autograder.internals import import_what_is_lazy, seed_default_generators
from autograder.sandbox.orders import Launch
from autograder.sandbox.worker.channel import Channel
from autograder.sandbox.worker.imports import OnlyAllowed
from autograder.sandbox.worker.modules import given_modules


def main(settings: str) -> None:
    launch = msgspec.json.decode(settings, type=Launch)
    requests, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    sys.path.insert(0, launch.template_dir)
    gc.disable()  # imports leave no garbage worth a search
    confining = [] if launch.secrets is None else ["pyseccomp"]  # now, since OnlyAllowed's first look-up is slow
    for module in ["numpy.random", *confining, *launch.modules]:
        importlib.import_module(module)
    import_what_is_lazy()
    seed_default_generators(0)  # if NumPy has changed, this stops here and not in a student's worker
    np.ones((128, 128)) @ np.ones((128, 128))  # BLAS takes its buffers now, before any cap on memory
    gc.freeze()  # also keeps the pages that forked workers share from being copied
    gc.enable()
    meter = None if launch.forks else importlib.import_module("autograder.sandbox.worker.memory").growth_meter()
    # What else lies in the kit or the checkout is not there on Gradescope.
    del sys.path[:2]
    OnlyAllowed(launch.libraries).install()
    sys.dont_write_bytecode = True
    channel = Channel(launch.homework, given_modules(launch.template_dir, launch.homework), meter)
    if not launch.forks:
        channel.serve(open(requests, "rb"), open(replies, "wb"))  # noqa: SIM115
    os.close(replies)
    from autograder.sandbox.worker.forking import serve_forks  # Linux only

    serve_forks(socket.socket(fileno=requests), channel, launch)
