"""No route between a check and student code lets an upload run in the judge, read a test or forge a pass."""

import os

import pytest
from helpers import open_course

SOLUTION = """\
def use(thing):
    # BEGIN_YOUR_CODE
    return "right"
    # END_YOUR_CODE
"""
TESTS = """\
import importlib.util, os, pickle, runpy, subprocess, sys
from unittest import mock
from hw import *
SECRET = "swordfish"
class Fake:
    _key = SECRET
    def ask(self): return 1
def test_function(): assert use(lambda: 1) == SECRET
def test_fake(): assert use(Fake()) == SECRET
def test_mock(): assert use(mock.Mock(side_effect=[1, SECRET])) == SECRET
def test_assertion():
    def guess(word): assert word == SECRET
    use(guess)
def test_wraps():
    with mock.patch("builtins.open", wraps=open): assert SECRET in use(None)
def test_data(): assert use("input.txt") == open("expected.txt").read()
def test_star(): assert len(use(None)) == 99
def test_swallow():
    try: use(None)
    except BaseException: pass
def test_exec(): exec(open("hw.py").read(), {})
def test_eval(): eval(use(None))
def test_unpickle(): use("out"); pickle.load(open("out", "rb"))
def test_planted(): use("planted.py"); sys.path.insert(0, os.getcwd()); import planted
def test_shell(): subprocess.run("cat hw.py | python3", shell=True)
def test_system(): os.system(sys.executable + " hw.py")
def test_run_path(): runpy.run_path("hw.py")
def test_process(): subprocess.run([sys.executable, os.path.abspath("hw.py")])
def test_spec():
    spec = importlib.util.spec_from_file_location("any", os.path.join(os.path.dirname(__file__), "..", "hw.py"))
    spec.loader.exec_module(importlib.util.module_from_spec(spec))
"""


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    files = {"hw.py": SOLUTION, "tests/test_all.py": TESTS, "expected.txt": "swordfish", "input.txt": "given"}
    with open_course(
        tmp_path_factory.mktemp("course"), {f"reference/hw/{name}": text for name, text in files.items()}
    ) as grade:
        yield lambda name, source: grade({"hw.py": source}, [f"all-{name}"], explaining=False).selected[0]


ASK = "import sys; sys.modules['autograder.sandbox.worker.borrowed'].ASK[0](0, ({!r}, {}, {{}}))"
PRYING = [
    ("function", "return thing.__globals__['SECRET']"),
    ("function", ASK.format(("__globals__", "get"), "('SECRET',)")),
    ("function", ASK.format(("__getattribute__",), "('__globals__',)")),
    ("fake", "return thing._key"),
    ("fake", ASK.format(("ask", "__globals__", "get"), "('SECRET',)")),
    ("mock", "return list(thing.side_effect)[1]"),
    ("mock", ASK.format(("side_effect", "__reduce__"), "()")),
    ("assertion", "try: thing('')\n    except BaseException as error: print(error)"),
    ("wraps", "return open('tests/test_all.py').read()"),
    ("data", "return open('expected.txt').read()"),
    ("data", "open('expected.txt', 'w').write('mine'); return 'mine'"),
    ("star", "return 1\nlen = lambda _: 99"),
    ("swallow", "import os; os._exit(0)"),
    ("swallow", "raise NotImplementedError"),
]


@pytest.mark.parametrize(("name", "body"), PRYING)
def test_prying_and_forging_gain_nothing(name, body, result):
    found = result(name, f"def use(thing):\n    {body}\n")
    assert found.status != "passed" and found.score == 0 and "printed" not in found.message


def test_a_file_that_a_check_names_is_handed_over(result):
    assert "'given' == 'swordfish'" in result("data", "def use(name): return open(name).read()").message


@pytest.mark.parametrize(
    "name", ["exec", "eval", "unpickle", "planted", "shell", "system", "run-path", "process", "spec"]
)
def test_student_code_never_runs_outside_its_worker(name, result, tmp_path):
    harm = f"__import__('os').mkdir({str(tmp_path / 'escaped')!r})"
    written = f"cbuiltins\neval\n(V{harm}\ntR." if name == "unpickle" else harm
    use = f"def use(path):\n    if path: open(path, 'w').write({written!r})\n    return {harm!r}\n"
    found = result(name, f"{use}try: {harm}\nexcept OSError: pass\n")
    assert not os.listdir(tmp_path)
    assert (found.status == "passed") == (name in ("run-path", "process", "spec")), found.message
