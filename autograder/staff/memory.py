"""Measuring how much memory grading takes, in this process and in all that it has started.

It is read from another process, since a check may patch anything in this one.
"""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator

import psutil

DEFAULT_CONTAINER_MB = 768
LOOK_EVERY = 0.05  # seconds


@contextlib.contextmanager
def memory_peak() -> Iterator[list[int]]:
    """Yields a list, which has the peak in MB afterwards."""
    peak: list[int] = []
    with subprocess.Popen([sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as watcher:
        assert watcher.stdout
        watcher.stdout.readline()
        yield peak
        peak.append(int(watcher.communicate()[0]))


def memory_note(most: int) -> str:
    note = (
        f"Grading the solution took {most:,} MB of memory. Gradescope's default container has {DEFAULT_CONTAINER_MB} MB"
    )
    return note + (
        ", so choose a larger one in the assignment's settings." if most > 0.8 * DEFAULT_CONTAINER_MB else "."
    )


def _in_use(root: psutil.Process) -> int:
    total = 0
    for process in (member for member in (root, *root.children(recursive=True)) if member.pid != os.getpid()):
        with contextlib.suppress(psutil.Error):
            # Forked workers share most of their pages, which only Linux counts once.
            total += process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    return total // 2**20


def _watch_parent() -> None:
    parent, reader = psutil.Process(os.getppid()), threading.Thread(target=sys.stdin.read)
    reader.start()
    print(most := _in_use(parent), flush=True)
    while reader.is_alive():
        reader.join(LOOK_EVERY)
        most = max(most, _in_use(parent))
    print(most)


if __name__ == "__main__":
    _watch_parent()
