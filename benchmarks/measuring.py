"""Running a command as a user would, and timing it."""

import os
import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

AUTOGRADER = Path(sys.executable).with_name("autograder")
Command = Sequence[str | Path]


def timed(command: Command, cwd: Path | None = None) -> tuple[float, str]:
    """Wall seconds, and what it printed. Lost points (status 1) are no error, but a traceback is."""
    start = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return time.perf_counter() - start, done.stdout


def median_seconds(command: Command, runs: int, cwd: Path | None = None) -> float:
    return statistics.median(timed(command, cwd)[0] for _ in range(runs))


def hardware() -> str:
    processor = "".join(re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1])
    return f"{len(os.sched_getaffinity(0))} cores of {processor or platform.machine()}, Python {platform.python_version()}"
