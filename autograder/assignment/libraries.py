"""The libraries that an assignment has: the grader's, its own, and all that those require."""

import re
from collections.abc import Iterable, Iterator
lazy from importlib.metadata import Distribution, PackageNotFoundError, distribution

lazy from packaging.requirements import Requirement

from autograder.errors import CannotGrade

GRADERS_OWN = (
    *("click", "gradescope-utils", "hypothesis", "ipython", "msgspec", "nbformat", "numpy", "packaging"),
    *("pillow", "pytest", "rich"),
    "tzdata",  # Windows has no time zones of its own, nor have some containers
    "psutil; sys_platform != 'linux'",
    "pyseccomp; sys_platform == 'linux'",
)
GPU_ONLY = re.compile(r"nvidia[-_]|cuda[-_]|triton$")  # setup.sh asks for PyTorch's CPU build, which needs none


def importable_names(libraries: Iterable[str]) -> set[str]:
    records = (found.read_text("RECORD") or "" for _, found in _installed(libraries))
    return {line.split("/")[0].split(".")[0] for record in records for line in record.splitlines()}


def _installed(libraries: Iterable[str], *, everywhere: bool = False) -> Iterator[tuple[Requirement, Distribution]]:
    waiting = [(Requirement(text), {""}) for text in (*GRADERS_OWN, *libraries)]
    seen = set()
    while waiting:
        wanted, extras = waiting.pop()
        if wanted.marker and (everywhere or not any(wanted.marker.evaluate({"extra": extra}) for extra in extras)):
            continue
        if str(wanted) in seen:
            continue
        seen.add(str(wanted))
        try:
            found = distribution(wanted.name)
        except PackageNotFoundError:
            raise CannotGrade(
                f"This homework needs a library that is missing here: pip install {wanted.name}"
            ) from None
        yield wanted, found
        waiting += [(Requirement(text), {"", *wanted.extras}) for text in found.requires or ()]


def requirements(libraries: Iterable[str]) -> str:
    """Pinned to what is installed here, which is what `validate` and `build` have proved.

    What only some systems need is left to the installer, since this one may not be such a system.
    """
    lines = {text for text in (*GRADERS_OWN, *libraries) if ";" in text}
    for wanted, found in _installed(libraries, everywhere=True):
        if GPU_ONLY.match(found.name):
            continue
        extras = f"[{','.join(sorted(wanted.extras))}]" if wanted.extras else ""
        lines.add(f"{found.name.lower().replace('_', '-')}{extras}=={found.version.partition('+')[0]}")
    return "".join(f"{line}\n" for line in sorted(lines))
