"""How much memory a worker has taken, for systems that can't be asked to cap it."""

import sys
from collections.abc import Callable

import psutil


def growth_meter() -> Callable[[], int]:
    """It gives the bytes gained since now, at their peak where the system keeps that."""
    process = psutil.Process()

    def used() -> int:
        if sys.platform == "darwin":
            import resource

            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        memory = process.memory_info()
        return getattr(memory, "peak_pagefile", memory.rss)

    start = used()
    return lambda: used() - start
