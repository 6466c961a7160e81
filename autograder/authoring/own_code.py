"""For a kit's scripts: the student's module, whether they work in a file or in a notebook."""

import contextlib
import functools
import importlib
import sys
from types import ModuleType

from autograder.assignment.course import KIT_FILE, NOT_THE_STUDENTS, load_kit
from autograder.assignment.solution import module_name
from autograder.files import ROOT
from autograder.sandbox.worker.compiling import statements_of
from autograder.sandbox.worker.recovery import recover
from autograder.sandbox.worker.syntax import parse
from autograder.sandbox.worker.top_level import needed_statements
from autograder.submission.entries import entries_at
from autograder.submission.intake import is_code, receive


def import_own(name: str) -> ModuleType:
    """Import it from the notebook that the grader would grade, if there is one, without the cells that experiment."""
    if name not in sys.modules and (ROOT / KIT_FILE).exists() and any(ROOT.glob("*.ipynb")):
        assignment = load_kit(ROOT)
        upload = receive(assignment, filter(is_code, entries_at(ROOT, leaving_out=NOT_THE_STUDENTS)))
        for source in (
            notebook for notebook in upload.sources if notebook.notebook and module_name(notebook.name) == name
        ):
            module = sys.modules[name] = ModuleType(name)
            needs = functools.partial(needed_statements, answers=assignment.definitions, own_modules=())
            for code, _, is_needed in statements_of(parse(recover(source).text), source.name, needs):
                with contextlib.suppress(Exception):  # as the grader abandons it
                    exec(code if is_needed else "", vars(module))
    return importlib.import_module(name)
