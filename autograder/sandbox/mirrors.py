"""Classes that stand for a worker's exceptions here, so that `pytest.raises` can catch them."""

import functools
import sys

from autograder.assignment.importing import FOLDERS
from autograder.errors import Crashed

NEVER_RAISED_HERE = (StopIteration, StopAsyncIteration, BaseExceptionGroup)  # the first would end one of our loops


@functools.lru_cache(256)
def mirror(lineage: tuple[str, ...]) -> type[Exception]:
    """Python's, NumPy's and the assignment's own classes are themselves. One of the student's gets a likeness."""
    if not lineage:
        return Exception
    module, _, name = lineage[0].rpartition(".")
    if module in sys.modules and (module.partition(".")[0] in ("builtins", "numpy") or FOLDERS.holds(module)):
        known = vars(sys.modules[module]).get(name)
        if isinstance(known, type) and issubclass(known, Exception) and not issubclass(known, NEVER_RAISED_HERE):
            return known
    return type(name, (mirror(lineage[1:]),), {})


def crash(message: str, text: str, lineage: tuple[str, ...]) -> Crashed:
    kind = mirror(lineage)
    try:
        failure = type(kind.__name__, (Crashed, kind), {})(message)
    except TypeError:  # its class wants other arguments
        failure = Crashed(message)
    failure.text = text
    return failure
