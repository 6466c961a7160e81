"""Checks as an author writes them: what pytest and Hypothesis allow, and what is refused."""

import re
import textwrap

import pytest
from helpers import ROOT, autograder, python, write

import autograder as api
from autograder.assignment.checks import load_checks
from autograder.assignment.course import Course
from autograder.errors import CannotGrade
from autograder.grader import Grader
from autograder.sandbox.hosts import open_host
from autograder.submission.upload import Source, Upload

SOLUTION = """
import math, testbed
class Oops(KeyError): pass
class Box:
    def __init__(self, size): self.size = size
def grown(box): return Box(box.size + 1)
def groups(n): return {frozenset({n}): {n, n + 1}}
def pull(arm):
    # BEGIN_YOUR_CODE
    if arm < 0: raise testbed.BadArm(f"no arm {arm}")
    if arm > 99: raise Oops(arm)
    return [math.factorial(arm)]
    # END_YOUR_CODE
"""
IMPORTS = """
import numpy as np, pytest, testbed
from gradescope_utils.autograder_utils.decorators import *
from hypothesis import assume, example, given, note, strategies as st
from autograder import *
"""
DEFINITION = "from autograder import *\nASSIGNMENT = Assignment(support=('testbed',))"
# Each passes the solution. With this edit of it, each must fail and say this.
WRONG_SUM = ("math.factorial(arm)", "arm")
CHECKS = {
    "assert": (
        "(student)",
        "assert student.pull(3) == [6]",
        WRONG_SUM,
        r"assert \[3\] == \[6\]\s+At index 0 diff: 3 != 6",
    ),
    "approx": (
        "(student)",
        "assert student.pull(3)[0] == pytest.approx(6.0)",
        WRONG_SUM,
        r"Obtained: 3\s+Expected: 6.0",
    ),
    "fail": ("(student)", "student.pull(3) == [6] or pytest.fail('not six')", WRONG_SUM, "^not six$"),
    "testing": ("(student)", "np.testing.assert_allclose(student.pull(3), [6])", WRONG_SUM, "Not equal to tolerance"),
    "exact": (
        "(student)",
        "assert student.pull(25) == [15511210043330985984000000]",
        ("math.factorial(arm)", "10**30"),
        "1000",
    ),
    "raises": (
        "(student)",
        "with pytest.raises(ValueError, match='^no arm -1$'): student.pull(-1)",
        ("raise testbed.BadArm(", "return ("),
        "DID NOT RAISE",
    ),
    "support": (
        "(student)",
        "with pytest.raises(testbed.BadArm): student.pull(-1)",
        ("testbed.BadArm", "ValueError"),
        r"raised ValueError: no arm -1\n  hw.py, line 10, in pull",
    ),
    "own": (
        "(student)",
        "with pytest.raises(student.Oops): student.pull(100)",
        ("raise Oops", "raise KeyError"),
        "raised KeyError",
    ),
    "anything": (
        "(student)",
        "with pytest.raises(Exception): student.pull(-1)",
        ("raise testbed.BadArm", "raise NotImplementedError"),
        "pull is not written yet",
    ),
    "unusable": (
        "(student)",
        "assert student.pull(3)[0] == 6",
        ("return [math.factorial(arm)]", "pass"),
        "could not be used: TypeError",
    ),
    "objects": (
        "(student)",
        "assert student.grown(student.grown(student.Box(1))).size == 3",
        ("size + 1", "size"),
        "assert 1 == 3",
    ),
    "sets": ("(student)", "assert student.groups(1) == {frozenset({1}): {1, 2}}", ("n + 1", "n"), "Differing items"),
    "rows": (
        "(student, arm, due)",
        "assert student.pull(arm) == [due]",
        WRONG_SUM,
        r"Input:\s+arm = 4\s+due = 24",
        "@pytest.mark.parametrize('arm,due', [(1, 1), pytest.param(4, 24, id='four')])",
    ),
    "assume": (
        "(student, arm)",
        "assume(arm % 3 == 1); note(arm); assert student.pull(arm)[0] % 24 == (arm == 1)",
        WRONG_SUM,
        r"Smallest failing input:\s+arm = (4|7|[1-5]\d)$",
        "@given(st.integers(0, 60))",
    ),
    "data": (
        "(student, data)",
        "assert student.pull(data.draw(st.integers(4, 9)))[0] % 24 == 0",
        WRONG_SUM,
        r"assert \(4 % 24\) == 0",
        "@given(data=st.data())",
    ),
    "both": (
        "(student, workers)",
        "assert [student.pull(3)] * 3 == workers.map(lambda each, arm: each.pull(arm), [3] * 3) == [[6]] * 3",
        WRONG_SUM,
        "At index 0 diff",
    ),
    "score": (
        "(student, set_score=None)",
        "set_score(student.pull(3)[0])",
        WRONG_SUM,
        "earned 3 of 6",
        "@partial_credit(6)",
    ),
}


def as_test(name, signature, body, decorator=""):
    return f"{decorator}\ndef test_{name}{signature}:\n    'A title'\n    {body}\n"


def course_with(folder, public, definition=DEFINITION, **private):
    files = {
        "student_template/hw/checks/public.py": IMPORTS + public,
        "student_template/hw/checks/__init__.py": definition,
    }
    files |= {"student_template/hw/testbed.py": "class BadArm(ValueError): pass", "reference/hw/hw.py": SOLUTION}
    return Course(write(folder, files | {f"reference/hw/{name}.py": text for name, text in private.items()}))


def graded(grader, source, *only):
    return grader.grade(Upload((Source("hw.py", source.encode()),)), only).selected


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    public = "".join(as_test(name, *check[:2], *check[4:]) for name, check in CHECKS.items())
    assignment = course_with(tmp_path_factory.mktemp("course"), public).load("hw")
    with open_host(assignment, confined=True) as host:
        yield Grader(assignment, assignment.defaults, host, concurrency=1)


@pytest.mark.parametrize("name", CHECKS)
@pytest.mark.slow
def test_it_passes_and_fails_as_under_pytest_for_each_student_in_turn(name, grader):
    _, _, edit, says, *_ = CHECKS[name]
    assert edit[0] in SOLUTION
    right, wrong, again = (graded(grader, source, name)[0] for source in (SOLUTION, SOLUTION.replace(*edit), SOLUTION))
    assert (right.status, wrong.status, again.status) == ("passed", "failed", "passed")
    assert re.search(says, wrong.message, re.MULTILINE), wrong.message


@pytest.mark.parametrize("body", ["student.pull(1); 1 / 0", "student.pull(x for x in [1])", "pytest.skip()"])
def test_a_broken_check_is_a_fault_and_not_the_students(body, tmp_path):
    assignment = course_with(tmp_path, as_test("a", "(student)", body)).load("hw")
    with open_host(assignment, confined=False) as host:
        assert graded(Grader(assignment, assignment.defaults, host), SOLUTION)[0].status == "fault"


PLAIN = as_test("a_b", "(student)", "pass")
PARTS = (
    "from autograder import *\nASSIGNMENT = Assignment(support=('testbed',), parts={\n'a': Part('A', ('pull',)),\n%s})"
)


@pytest.mark.parametrize(
    ("public", "definition", "says"),
    [
        (as_test("a", "(student, caplog)", "pass"), DEFINITION, r"public.py, line 7: test_a asks for 'caplog'"),
        (as_test("a", "(student, reference)", "pass"), DEFINITION, r"public.py, line 7: .* which a kit doesn't have"),
        (
            as_test("a", "(student)", "pass", "@visibility('hidden')"),
            DEFINITION,
            r"public.py, line 7: .* its file decides",
        ),
        (
            as_test("a", "(student)", "pass", "@pytest.mark.xfail"),
            DEFINITION,
            r"public.py, line 7: test_a is marked xfail",
        ),
        (as_test("a", "(workers)", "pass", "@needs('z')"), DEFINITION, r"public.py, line 7: it needs 'z'"),
        (PLAIN + as_test("c", "(student)", "pass", "@number('a-b')"), DEFINITION, r"line 11: .* already called 'a-b'"),
        ("@driver\ndef run(module): pass", DEFINITION, r"public.py, line 6: .* checks/drivers.py"),
        ("def test_a(:", DEFINITION, r"public.py, line 6: invalid syntax"),
        (PLAIN, DEFINITION.replace("'testbed'", "'testbed.py'"), r'__init__.py, line 2: .* write "testbed"'),
        (PLAIN, DEFINITION.replace("('testbed',)", "('testbed')"), r"__init__.py, line 2: support should be a tuple"),
        (PLAIN, DEFINITION.replace("support", "name"), r"__init__.py, line 2: TypeError"),
        (PLAIN, PARTS % '"b": Part("B", ())', r"__init__.py, line 4: the part 'b' has no check"),
        (as_test("c", "(student)", "pass"), PARTS % "", r"public.py, line 7: the name 'c' should start with its part"),
        (
            PLAIN + as_test("b", "(student)", "pass"),
            PARTS % '"b": Part("B", (), builds_on=("a",))',
            r"__init__.py, line 4: 'b' builds on 'a', so STAND_INS .* for pull",
        ),
    ],
    ids=lambda value: value[-30:] if " line " in value else "",
)
def test_what_cannot_work_is_refused_with_its_file_and_line(public, definition, says, tmp_path):
    with pytest.raises(CannotGrade, match=says):
        assignment = course_with(tmp_path, public, definition).load("hw")
        load_checks(assignment, assignment.defaults)


def test_the_inputs_do_not_depend_on_what_else_is_imported(tmp_path):
    """Hypothesis would mix in the constants of local modules, of which a kit has fewer than Gradescope."""
    course_with(tmp_path, as_test("a", "(student, n)", "pass", "@cases(300)\n@given(n=st.integers(0, 10**9))"))
    script = """
        import sys
        from pathlib import Path
        from autograder.assignment import checks, course
        from autograder.running.inputs import Inputs
        __import__(sys.argv[1])
        assignment = course.Course(Path.cwd()).load("hw")
        from autograder.memory import Memory
        print(Inputs(assignment.defaults, Memory()).usual(checks.load_checks(assignment, assignment.defaults)[0]))
    """
    write(tmp_path, {"few.py": "", "many.py": f"NUMBERS = {list(range(10**6, 10**6 + 500))}"})
    few, many = (python(tmp_path, "-c", textwrap.dedent(script), module).stdout for module in ("few", "many"))
    assert few.count("Case(") == 300 and few == many


def test_seeds_show_a_check_that_catches_a_mistake_by_luck(tmp_path):
    body = "assert student.pull(int(rng.integers(3, 9)))[0] % 6 == 0"
    course_with(tmp_path, as_test("a", "(student, rng)", body), hidden="")
    edit = '[["math.factorial(arm)", "math.factorial(arm) + (arm == 5)"]]'
    write(tmp_path, {"reference/hw/mistakes.toml": f'[five]\npart = "a"\nhint = "Five."\nedits = {edit}'})
    done = autograder("validate", "--seeds", "12", cwd=tmp_path)
    misses = re.search(r"a  docks right code 0 of 12 times, misses a mistake (\d+) of 12 times \(five", done.stdout)
    assert done.returncode == 1 and done.stdout.count("five keeps all its points") == int(misses[1])
    assert "hw: graded 24 of 24" in done.stderr


def test_the_reference_page_has_the_whole_api():
    page = (ROOT / "docs" / "api.md").read_text()
    for name in api.__all__:
        assert getattr(api, name) and f"`{name}" in page


def test_the_homeworks_use_only_the_public_api():
    files = [*ROOT.glob("student_template/**/*.py"), *ROOT.glob("reference/**/*.py")]
    assert files and not [file for file in files if re.search(r"(from|import) autograder\.", file.read_text())]
