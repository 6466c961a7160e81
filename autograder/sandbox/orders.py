"""What the judge and the fork server say to each other."""

from typing import Literal

import msgspec

MOST_KEPT_MB = 64  # in a worker's scratch folder
# A limit in seconds is that many times this count of steps, which is the same on any machine.
STEPS_PER_SECOND = 100_000_000
CLOCK_MARGIN = 4  # for what has few steps, such as work inside a library, the CPU clock allows this many times as long


class Homework(msgspec.Struct):
    """What every worker knows of the assignment."""

    files: list[str]  # that students hand in
    homes: dict[str, str]  # by a top-level name, which of them should define it
    with_top_level_work: list[str]  # those in which students write outside any function
    given: list[str]  # the template's modules that they can import
    reads_output: bool  # so a print is part of the answer, and no aid to debugging
    expects_abstract: bool  # so NotImplementedError may be an answer, and no blank


class Launch(msgspec.Struct):
    """For the fork server, or for a worker that is started by itself."""

    template_dir: str
    homework: Homework
    data_bytes: int  # of the files that a worker may be given
    modules: list[str]  # to import at once
    libraries: tuple[str, ...]
    forks: bool
    secrets: list[str] | None  # None when the code is trusted


class Start(msgspec.Struct, tag=True):
    cpu_seconds: float
    memory_mb: int
    modules: list[str]  # of the assignment's `preload`, those that this program may want


class Started(msgspec.Struct):
    pid: int
    folder: str


class End(msgspec.Struct, tag=True):
    pid: int
    fell_silent: bool = False  # it may be dying of something else, which is then worth knowing


class Ending(msgspec.Struct):
    status: int
    cause: Literal["wrote too much", "killed from outside"] | None = None
