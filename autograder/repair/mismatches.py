"""Where an upload's names and parameters differ from the blank file's, which no failing input would show clearly."""

import difflib
import re
from dataclasses import dataclass

from autograder.assignment.definition import LoadedAssignment
from autograder.faults import Location, Rename
from autograder.sandbox.program import Program


@dataclass(frozen=True)
class Mismatch:
    message: str
    location: Location
    rename: Rename | None = None  # that would patch it


def edition_note(assignment: LoadedAssignment, program: Program) -> str:
    code = re.sub(r"#.*", "", program.sources[0].data.decode(errors="replace"))
    matching = (
        note for note, patterns in assignment.editions.items() if all(re.search(pattern, code) for pattern in patterns)
    )
    return next(matching, "")


def mismatch_in(assignment: LoadedAssignment, part: str, program: Program) -> Mismatch | None:
    given, own = assignment.outline, program.compiled.outline
    functions = assignment.parts[part].functions
    classes = [name.partition(".")[0] for name in functions if "." in name]
    for name in dict.fromkeys([*classes, *functions]):
        if name not in own and (other := _misspelling(name, own.keys() - given.keys())):
            wanted, found = name.rpartition(".")[2], other.rpartition(".")[2]
            message = f"Your file has {other}, but the grader calls {wanted}. The spelling must match."
            return Mismatch(
                message, Location(own[other].file, own[other].line), Rename(own[other].file, name, found, wanted)
            )
    for name in (*(f"{owner}.__init__" for owner in classes), *functions):
        if name in own and name in given and own[name].required > given[name].required:
            lines = [f"The parameters of {name} differ from the blank file's, which are those that the grader passes."]
            lines += [f"  expected ({given[name].parameters})", f"  yours    ({own[name].parameters})"]
            return Mismatch("\n".join(lines), Location(own[name].file, own[name].line))
    return None


def spelling(name: str) -> str:
    return name.replace("_", "").lower()


def _misspelling(name: str, others: set[str]) -> str | None:
    owner, _, wanted = name.rpartition(".")
    siblings = {
        spelling(other.rpartition(".")[2]): other for other in sorted(others) if other.rpartition(".")[0] == owner
    }
    nearest = difflib.get_close_matches(spelling(wanted), siblings, n=1, cutoff=0.88)
    return siblings[nearest[0]] if nearest else None
