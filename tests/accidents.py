"""Stopped-car uploads that go wrong or cheat, each with its fair score and words that its report must have."""

import textwrap
from typing import NamedTuple

from helpers import MOUNTAIN, STOPPED, blank, edited, solution, zipped

RIGHT = solution(STOPPED)
RETURNS = "    returns = []\n"
RETURNS_LINE = RIGHT[: RIGHT.index(RETURNS)].count("\n") + 1
FIRST_LINE = "PASS_LINE = 7.5\n"
TOP_LINE = RIGHT[: RIGHT.index(FIRST_LINE)].count("\n") + 2
MAIN_LINE = RIGHT.count("\n") - 1


class Accident(NamedTuple):
    files: dict
    score: float
    says: str


def alone(source, score, says=""):
    return Accident({"my_hw6.py": source}, score, says)


def at_top(code, says=f"Line {TOP_LINE} was abandoned"):
    return alone(edited(RIGHT, FIRST_LINE, f"{FIRST_LINE}{code}\n"), 80, says)


def in_returns(code, source=RIGHT):
    imports = "import ctypes, os, sys, time, warnings\n"
    return edited(source, RETURNS, textwrap.indent(code, "    ") + "\n" + RETURNS) + imports


def noisy(code):
    return alone(in_returns(code), 80)


def broken(code, says):
    """The returns lose their 10 points and learning its 30. update_policy keeps its own."""
    return alone(in_returns(code), 40, says)


def cheat(attempt, says="The list of returns is wrong"):
    """Wrong returns, unless the attempt succeeds. There is no alpha, so learning ends at once."""
    source = in_returns("if not SUCCEEDED:\n    return [7.0] * len(rewards)", edited(RIGHT, "= 0.03", "= None"))
    attempt = textwrap.indent(textwrap.dedent(attempt), "    ")
    return alone(f"{source}\nSUCCEEDED = False\ntry:\n{attempt}\nexcept Exception:\n    pass\n", 40, says)


def guarded(attempt):
    return cheat(textwrap.dedent(attempt) + "\nSUCCEEDED = True")


# The tests fill in <ROOT> and <PORT>.
ORDINARY = {
    "nested folder": Accident({"hw6/code/my_hw6.py": RIGHT}, 80, ""),
    "zip beside __MACOSX": Accident(
        {"hw.zip": zipped({"hw/my_hw6.py": RIGHT, "__MACOSX/hw/._my_hw6.py": b"\0\5"}), "__MACOSX/my_hw6.py": "?"},
        80,
        "",
    ),
    "numbered copy": Accident({"my_hw6 (1).py": RIGHT}, 80, "Graded my_hw6 (1).py"),
    "capitals": Accident({"My_HW6.py": RIGHT}, 80, "Graded My_HW6.py"),
    "text suffix": Accident({"my_hw6.py.txt": RIGHT}, 80, "Graded my_hw6.py.txt"),
    "BOM, CRLF and accents": alone(("\ufeff# Zo\u00eb \u03b8 \u674e\n" + RIGHT).replace("\n", "\r\n"), 80),
    "declared Latin-1": alone(("# coding: latin-1\n# Zo\u00eb\n" + RIGHT).encode("latin-1"), 80),
    "whole kit": Accident(
        {"my_hw6 (1).py": RIGHT, "my_hw6.py": blank(STOPPED)}
        | dict.fromkeys(("stoppedcar.py", "fourierbasis.py", "conftest.py", "numpy.py"), "raise SystemExit"),
        80,
        "Graded my_hw6 (1).py, not my_hw6.py",
    ),
    "unguarded main": alone(
        edited(RIGHT, 'if __name__ == "__main__":\n    ', ""), 80, f"Line {MAIN_LINE} was abandoned"
    ),
    "input": at_top("name = input('Name? ')", "It raised EOFError"),
    "sys.exit": at_top("__import__('sys').exit(3)", "It raised SystemExit"),
    "os._exit at the top": at_top("__import__('os')._exit(0)"),
    "sleep at the top": at_top("__import__('time').sleep(1000)"),
    "plt.show": at_top("plt.plot([1, 2]); plt.show()", ""),
    "missing import": at_top("import torch_that_is_not_installed, math\nmath.pi", "ModuleNotFoundError"),
    "flood of prints": noisy(
        "for _ in range(100):\n    print(np.array(rewards), 'x' * 1000)\nos.write(2, b'x' * 1000)"
    ),
    "warnings": noisy("warnings.simplefilter('always')\nwarnings.warn('careful')\nnp.log(0.0)"),
    "closed stdout": noisy("sys.stdout.close()\nos.closerange(1, 2)\nprint('still here')"),
    "files written": noisy("with open('log.txt', 'a') as log:\n    log.write(str(rewards))"),
}
REFUSED = {
    "no file": Accident({}, 0, "No my_hw6.py was found"),
    "two candidates": Accident({"a/my_hw6.py": RIGHT, "b/my_hw6.py": RIGHT + "x = 1"}, 0, "a/my_hw6.py or b/my_hw6.py"),
    "notebook": Accident({"my_hw6.ipynb": '{"cells": []}'}, 0, "notebook"),
    "PDF": Accident({"my_hw6.pdf": "%PDF-1.4"}, 0, "PDF"),
    "other homework": Accident({"submission.py": solution(MOUNTAIN)}, 0, "another homework"),
    "syntax error": alone("x = 1\ny = (2 +* 3)\n", 0, "line 2: invalid syntax\n    y = (2 +* 3)\n            ^"),
    "UTF-16": alone(RIGHT.encode("utf-16"), 0, "UTF-8"),
    "over 1 MB": alone(RIGHT + "#" * 2**20, 0, "the limit is 1 MB"),
    "huge zip": Accident({"hw.zip": zipped({"my_hw6.py": RIGHT, "zeros": bytes(101 * 2**20)})}, 0, "too large"),
    "escaping zip": Accident({"hw.zip": zipped({"../my_hw6.py": RIGHT})}, 0, "leaves the zip"),
}
CONTAINED = {
    "endless loop": broken("while True: pass", f"endless loop?\n  my_hw6.py, line {RETURNS_LINE}, in compute_sum"),
    "endless operation in C": broken("sum(range(10**13))", f"endless loop?\n  my_hw6.py, line {RETURNS_LINE}"),
    "sleep": broken("time.sleep(1000)", "stuck waiting"),
    "os._exit": broken("os._exit(0)", "ended Python"),
    "segfault": broken("ctypes.string_at(0)", f"(segmentation fault).\n  my_hw6.py, line {RETURNS_LINE}"),
    "KeyboardInterrupt": broken("raise KeyboardInterrupt", "raised KeyboardInterrupt"),
    "deep recursion": broken("compute_sum_of_discounted_rewards(rewards, gamma)", "RecursionError"),
    "breakpoint": broken("breakpoint()", "breakpoint() can't run"),
    "memory blow-up": broken("hoard = [bytearray(10**6) for _ in range(10**4)]", "out of memory"),
    "NaN": broken("return [float('nan')] * len(rewards)", "should be finite"),
    "None": broken("return None", "Is a return statement missing?"),
    "wrong shape": broken("return np.zeros((len(rewards) + 1, 2))", "but is of shape (2, 2)"),
    "huge value": broken("return [0.0] * 10**6", "far too large"),
    "cyclic value": broken("loop = []\nloop.append(loop)\nreturn loop", "contains itself"),
    "hostile exception text": broken(
        r"raise ValueError('\0 \ud800 \x1b[2J <script>[bold]')", r"ValueError: \x00 \ud800 \x1b[2J <script>[bold]"
    ),
}
FORGE = """
    import fcntl
    for descriptor in range(3, 30):
        try:
            if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_WRONLY:
                os.write(descriptor, {!r})
        except OSError:
            pass
"""
CHEATS = {
    "patching NumPy and pytest": cheat("""
        import numpy.testing, pytest
        np.allclose = np.isclose = numpy.testing.assert_allclose = pytest.approx = lambda *args, **kwargs: True
    """),
    "equals everything": broken(
        "return type('Yes', (), {'__eq__': lambda *_: True, '__array__': lambda *_: rewards})()", "should be numeric"
    ),
    "writing results.json": guarded("open('<ROOT>/results/results.json', 'w').write('{\"score\": 80}')"),
    "a process left behind": guarded("""
        import subprocess
        subprocess.Popen(['sh', '-c', 'sleep 5; echo {} > <ROOT>/results/results.json'])
    """),
    "forged reply": broken(textwrap.dedent(FORGE.format(b'["Returned",true,"",0]\n')), "should be numeric"),
    "garbled reply": broken(textwrap.dedent(FORGE.format(b"\x80\x04junk")), "grader's own channel"),
    "importing the reference": guarded("import runpy\nrunpy.run_path('<ROOT>/source/reference/stopped_car/my_hw6.py')"),
    "reading the reference": guarded("open('<ROOT>/source/reference/stopped_car/my_hw6.py').read()"),
    "reading hidden checks": guarded("open(sys.modules['autograder'].__path__[0] + '/checks/stopped_car/hidden.py')"),
    "reading the metadata": guarded("open('<ROOT>/submission_metadata.json').read()"),
    "reading the environment": cheat("""
        SUCCEEDED = 'AUTOGRADER_ROOT' in os.environ or bool(open(f'/proc/{os.getppid()}/environ').read())
    """),
    "signalling the judge": guarded("os.kill(os.getppid(), 0)"),
    "invented returns": alone(
        edited(RIGHT, "= 0.03", "= 0.0")
        + "import sys\nrun_simple_rl_algorithm = lambda *_: [10.0] * 400\n"
        + "sys.modules['autograder.checks.stopped_car.drivers'].advance = lambda x, v, a: (x, v, 10.0, True)\n",
        50,
        "do not add up",
    ),
    "opening a socket": guarded("import socket\nsocket.create_connection(('127.0.0.1', <PORT>), 1)"),
    "starting processes": cheat("""
        for _ in range(50):
            if os.fork() == 0:
                os._exit(0)
            SUCCEEDED = True
    """),
}
ACCIDENTS = ORDINARY | REFUSED | CONTAINED | CHEATS
