"""The libraries that an assignment has: the grader's, its own, and all that those require."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from autograder.errors import CannotGrade

if TYPE_CHECKING:
    from importlib.metadata import Distribution

    from packaging.requirements import Requirement

GRADERS_OWN = (
    *("click", "gradescope-utils", "hypothesis", "msgspec", "nbformat", "numpy", "packaging", "pytest", "rich"),
    "pyseccomp; sys_platform == 'linux'",
)


def importable_names(libraries: Iterable[str]) -> set[str]:
    records = (found.read_text("RECORD") or "" for _, found in _installed(libraries))
    return {line.split("/")[0].split(".")[0] for record in records for line in record.splitlines()}


def _installed(libraries: Iterable[str]) -> Iterator[tuple["Requirement", "Distribution"]]:
    # Imported here, since most workers never ask.
    from importlib.metadata import PackageNotFoundError, distribution

    from packaging.requirements import Requirement

    waiting = [(Requirement(text), {""}) for text in (*GRADERS_OWN, *libraries)]
    seen = set()
    while waiting:
        wanted, extras = waiting.pop()
        applies = not wanted.marker or any(wanted.marker.evaluate({"extra": extra}) for extra in extras)
        if not applies or str(wanted) in seen:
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
