"""What the judge and the fork server say to each other."""

from typing import Literal

import msgspec

MOST_KEPT_MB = 64  # in a worker's scratch folder
# A limit in seconds is that many times this count of steps, which is the same on any machine.
STEPS_PER_SECOND = 100_000_000
CLOCK_MARGIN = 4  # for what has few steps, such as work inside a library, the CPU clock allows this many times as long


class Launch(msgspec.Struct):
    """For the fork server, or for a worker that is started by itself."""

    template_dir: str
    modules: list[str]  # to import at once
    libraries: tuple[str, ...]
    forks: bool
    secrets: list[str] | None  # None when the code is trusted


class Start(msgspec.Struct, tag=True):
    cpu_seconds: float
    memory_mb: int
    modules: list[str]  # of the assignment's `preload`, those that this program may want


class End(msgspec.Struct, tag=True):
    pid: int
    fell_silent: bool = False  # it may be dying of something else, which is then worth knowing


class Ending(msgspec.Struct):
    status: int
    cause: Literal["wrote too much", "killed from outside"] | None = None
