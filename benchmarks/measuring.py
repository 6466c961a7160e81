"""Running a command as a user would, and timing it."""

import contextlib
import os
import platform
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from autograder.assignment.course import Course
from autograder.faults import Edit, Patch
from autograder.files import ROOT
from autograder.results import Grade
from autograder.sandbox.worker.operators import OPERATORS

STOPPED, MOUNTAIN = HOMEWORKS = Course(ROOT).load("stopped-car"), Course(ROOT).load("mountain-car")
AUTOGRADER = Path(sys.executable).with_name("autograder")
Command = Sequence[str | Path]


def timed(command: Command, cwd: Path | None = None) -> tuple[float, str]:
    """Wall seconds, and what it printed. Lost points (status 1) are no error, but a traceback is."""
    start = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return time.perf_counter() - start, done.stdout


def hardware() -> str:
    processor = "".join(re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1])
    return (
        f"{len(os.sched_getaffinity(0))} cores of {processor or platform.machine()}, Python {platform.python_version()}"
    )


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def usage(command: Command, cwd: Path | None = None, *, with_memory: bool = True) -> Usage:
    """Of the command and all that it starts. Shared pages count once, and the CPU time is the whole machine's."""
    start, cpu_start, peak = time.perf_counter(), machine_cpu_seconds(), 0
    own_start = time.process_time()
    with psutil.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as running:
        while with_memory and running.poll() is None:
            with contextlib.suppress(psutil.Error):  # one of them has just ended
                peak = max(peak, sum(process.memory_full_info().pss for process in [running, *running.children(True)]))
            time.sleep(0.2)
    cpu_seconds = machine_cpu_seconds() - cpu_start - (time.process_time() - own_start)
    return Usage(time.perf_counter() - start, cpu_seconds, peak / 2**20)


def machine_cpu_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.system


def operators_used(grades: Iterable[Grade]) -> str:
    """Count the programs whose patch each operator of the search made. One that makes none gains nothing."""
    counts = Counter(dict.fromkeys(OPERATORS, 0))
    for grade in grades:
        patches = [
            fault.fix for findings in grade.findings for fault in findings.faults if isinstance(fault.fix, Patch)
        ]
        counts.update({edit.operator for patch in patches for edit in patch.edits if isinstance(edit, Edit)})
    return "Patches by their operator: " + ", ".join(f"{name} {count}" for name, count in counts.most_common())
