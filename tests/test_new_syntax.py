"""Right code in the newest Python keeps its points, and a slip in it gets its line."""

import pytest
from accidents import RIGHT
from helpers import TOY, autograder, edited, run_autograder, write

STEP, LARGEST = "step = 2 if twice else 1", "np.max(running_totals(numbers, decay))"
FORMS = {
    "unpacking in a list": "step = len([*pair for pair in [(0,), (0,) * twice]])",
    "unpacking in a dict": "step = len({**one for one in [{0: 0}, {twice: 0}]})",
    "a template string": "step = t'{face} and {1 + twice:>{face}}'.values[1]",
    "a frozendict": "step = frozendict({True: 2, False: 1})[twice]",
    "except without brackets": "try: step = 1 + twice\n        except KeyError, TypeError: step = 0",
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_it_keeps_its_points_and_a_slip_beside_it_is_found(form, grade):
    source = edited(RIGHT, STEP, form)
    assert grade(TOY, source).score == 40
    wrong = grade(TOY, edited(source, "+= step", "-= step"))
    assert {place.text for check in wrong.checks for place in check.places} == {"self.counts[face - 1] -= step"}


def test_lazy_imports_stay_lazy(gradescope):
    source = edited(RIGHT, LARGEST, "largest(numbers, decay)")
    files = {
        "toy.py": f"lazy import not_installed\nlazy from mine import largest\n{source}",
        "mine.py": "lazy import numpy as np\nfrom toy import running_totals\n"
        f"def largest(numbers, decay): return {LARGEST}",
    }
    assert run_autograder(gradescope(TOY, files))["score"] == 40


def test_a_suite_that_imports_lazily_grades_the_students_file(tmp_path):
    tests = "lazy from sums import double\ndef test_double(): assert double(3) == 6"
    right = "def double(n):\n    return 2 * n\n"
    files = {"tests/test_sums.py": tests, "solution/sums.py": right, "wrong/sums.py": edited(right, "2", "3")}
    made = autograder("new", "hw", "--tests", "tests", "--solution", "solution", cwd=write(tmp_path, files))
    assert made.returncode == 0, made.stderr
    statuses = [autograder("grade", "hw", folder, cwd=tmp_path).returncode for folder in ("solution", "wrong")]
    assert statuses == [0, 1]
