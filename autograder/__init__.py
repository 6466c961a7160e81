"""An autograder for programming homeworks. All that an assignment's author imports from it is listed here."""

import importlib
import os
import sys
from typing import TYPE_CHECKING

# This file must stay readable by old Pythons, so that they get this far.
if sys.version_info < (3, 15):
    sys.stderr.write(f"This is Python {sys.version.split()[0]}. Please use Python 3.15, as Gradescope does.\n")
    sys.exit(2)

__version__ = "0.4.0"

# The arrays are tiny, so BLAS threads only cost time. NumPy reads these when it is first imported.
ONE_BLAS_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
os.environ.update(ONE_BLAS_THREAD)

__all__ = [
    "Assignment",
    "Failure",
    "Floats",
    "Misuse",
    "OutOfTime",
    "Part",
    "Probe",
    "Report",
    "Rubric",
    "Script",
    "StandIn",
    "Student",
    "Workers",
    "as_numbers",
    "cases",
    "driver",
    "expect_array",
    "expect_close",
    "expect_items",
    "expect_unused",
    "fail",
    "import_own",
    "in_points",
    "is_plausible",
    "needs",
    "patience",
    "pick",
    "picks",
    "script_steps",
    "show",
]

if TYPE_CHECKING:
    from autograder.assignment.definition import Assignment, Part
    from autograder.assignment.rubric import Rubric, in_points
    from autograder.authoring.drivers import StandIn, driver, script_steps
    from autograder.authoring.expectations import (
        Floats,
        as_numbers,
        expect_array,
        expect_close,
        expect_items,
        fail,
        is_plausible,
    )
    from autograder.authoring.fixtures import Probe, Report, Script, Workers
    from autograder.authoring.inputs import cases, needs, patience, pick, picks
    from autograder.authoring.own_code import import_own
    from autograder.authoring.rules import expect_unused
    from autograder.errors import Failure, Misuse, OutOfTime
    from autograder.sandbox.remote import Student
    from autograder.showing import show
else:
    # Lightest first. Each is imported only when needed, so that a worker never loads Hypothesis.
    _HOMES = ("errors", "assignment.rubric", "assignment.definition", "sandbox.remote", "showing")
    _HOMES += ("authoring.drivers", "authoring.expectations", "authoring.fixtures", "authoring.rules")
    _HOMES += ("authoring.own_code", "authoring.inputs")

    def __getattr__(name: str) -> object:
        if name in __all__:
            for home in _HOMES:
                if hasattr(module := importlib.import_module(f"autograder.{home}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module 'autograder' has no attribute {name!r}")
