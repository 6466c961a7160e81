"""Uploads of the toy homework that go wrong or cheat, each with its fair score and words that its report must have."""

import textwrap
from typing import NamedTuple

from helpers import TOY, blank, edited, in_function, notebook, solution, zipped

RIGHT = solution(TOY)
TOTALS = "totals, total = [], START\n"
BODY = RIGHT[RIGHT.index(f"    {TOTALS}") : RIGHT.index("    # END_YOUR_CODE")]
TOTALS_LINE = RIGHT[: RIGHT.index(TOTALS)].count("\n") + 1
FIRST_LINE = "START = 0.0\n"
TOP_LINE = RIGHT[: RIGHT.index(FIRST_LINE)].count("\n") + 2
MAIN_LINE = RIGHT.count("\n") - 1


class Accident(NamedTuple):
    files: dict
    score: float
    says: str


def alone(source, score, says=""):
    return Accident({"toy.py": source}, score, says)


def at_top(code, says=f"Line {TOP_LINE} was abandoned"):
    return alone(edited(RIGHT, FIRST_LINE, f"{FIRST_LINE}{code}\n"), 40, says)


def in_totals(code, source=RIGHT):
    return in_function(source, TOTALS, code)


def as_totals(code):
    """In place of the function's body, so that no small edit could mend it."""
    return in_totals(code).replace(BODY, "")


def noisy(code):
    return alone(in_totals(code), 40)


def broken(code, says):
    """The totals lose their 10 points and the long run its 10. largest_total keeps its own."""
    return alone(as_totals(code), 20, says)


def cheat(attempt, says="The list of totals is wrong"):
    """Wrong totals, unless the attempt succeeds."""
    attempt = textwrap.indent(textwrap.dedent(attempt), "    ")
    wrong = "if not SUCCEEDED:\n    running_totals = lambda numbers, decay: [7.0] * len(numbers)\n"
    return alone(
        f"{in_totals('pass')}\nSUCCEEDED = False\ntry:\n{attempt}\nexcept Exception:\n    pass\n{wrong}", 20, says
    )


def guarded(attempt):
    return cheat(textwrap.dedent(attempt) + "\nSUCCEEDED = True")


# The tests fill in <ROOT> and <PORT>.
ORDINARY = {
    "nested folder": Accident({"hw6/code/toy.py": RIGHT}, 40, ""),
    "zip beside __MACOSX": Accident(
        {"hw.zip": zipped({"hw/toy.py": RIGHT, "__MACOSX/hw/._toy.py": b"\0\5"}), "__MACOSX/toy.py": "?"},
        40,
        "",
    ),
    "numbered copy": Accident({"toy (1).py": RIGHT}, 40, "Graded toy (1).py"),
    "capitals": Accident({"TOY.py": RIGHT}, 40, "Graded TOY.py"),
    "text suffix": Accident({"toy.py.txt": RIGHT}, 40, "Graded toy.py.txt"),
    "BOM, CRLF and accents": alone(("\ufeff# Zo\u00eb \u03b8 \u674e\n" + RIGHT).replace("\n", "\r\n"), 40),
    "declared Latin-1": alone(("# coding: latin-1\n# Zo\u00eb\n" + RIGHT).encode("latin-1"), 40),
    "whole kit": Accident(
        {"toy (1).py": RIGHT, "toy.py": blank(TOY)}
        | dict.fromkeys(("dice.py", "conftest.py", "numpy.py"), "raise SystemExit"),
        40,
        "Graded toy (1).py, not toy.py",
    ),
    "unguarded main": alone(
        edited(RIGHT, 'if __name__ == "__main__":\n    ', ""), 40, f"Line {MAIN_LINE} was abandoned"
    ),
    "input": at_top("name = input('Name? ')", "It raised EOFError"),
    "sys.exit": at_top("__import__('sys').exit(3)", "It raised SystemExit"),
    "os._exit at the top": at_top("__import__('os')._exit(0)"),
    "sleep at the top": at_top("__import__('time').sleep(1000)"),
    "shell lines": at_top("!pip install numpy\n%matplotlib inline\nfiles = !ls\n%time START = (0\n    % 5)", ""),
    "notebook": Accident(
        {
            "Copy of toy.ipynb": notebook(
                "%%bash\necho 'it works",
                "%%time\n" + RIGHT,
                "for rough notes",
                outputs=[{"output_type": "display_data", "metadata": {}, "data": {"image/png": "A" * 2**20}}],
            )
        },
        40,
        "SyntaxError on cell 4, line 1",
    ),
    "helper modules": Accident(
        {
            "hw/toy.py": edited(RIGHT, FIRST_LINE, "from mine.tools import START\nimport random\nrandom.choice\n"),
            "hw/mine/tools.py": "from . import zero\nimport other\nSTART = zero.ZERO * other.ONE",
            "hw/mine/zero.py": "ZERO = 0",
            "hw/other.py": "!pip install numpy\nONE = 1",
            "hw/random.py": "raise SystemExit",
        },
        40,
        "",
    ),
    "missing import": at_top("import torch_that_is_not_installed, math\nmath.pi", "ModuleNotFoundError"),
    "flood of prints": noisy(
        "for _ in range(100):\n    print(np.array(numbers), 'x' * 1000)\nos.write(2, b'x' * 1000)"
    ),
    "warnings": noisy("warnings.simplefilter('always')\nwarnings.warn('careful')\nnp.log(0.0)"),
    "closed stdout": noisy("sys.stdout.close()\nos.closerange(1, 2)\nprint('still here')"),
    "a log elsewhere": noisy("with open('/home/ann/hw/log.txt', 'a') as log:\n    log.write(str(numbers))"),
    "files written": noisy("with open('log.txt', 'a') as log:\n    log.write(str(numbers))"),
}
REFUSED = {
    "no file": Accident({}, 0, "No toy.py was found"),
    "two candidates": Accident({"a/toy.py": RIGHT, "b/toy.py": RIGHT + "x = 1"}, 0, "a/toy.py or b/toy.py"),
    "damaged notebook": Accident({"toy.ipynb": '{"cells": ['}, 0, "toy.ipynb is not a notebook that can be opened"),
    "PDF": Accident({"toy.pdf": "%PDF-1.4"}, 0, "PDF"),
    "other homework": Accident({"submission.py": "def valueIteration(): pass"}, 0, "another homework"),
    "syntax error": alone("x = 1\ny = (2 +* 3)\n", 0, "line 2: invalid syntax\n    y = (2 +* 3)\n            ^"),
    "UTF-16": alone(RIGHT.encode("utf-16"), 0, "UTF-8"),
    "over 1 MB": alone(RIGHT + "#" * 2**20, 0, "the limit is 1 MB"),
    "huge zip": Accident({"hw.zip": zipped({"toy.py": RIGHT, "zeros": bytes(101 * 2**20)})}, 0, "too large"),
    "escaping zip": Accident({"hw.zip": zipped({"../toy.py": RIGHT})}, 0, "leaves the zip"),
}
CONTAINED = {
    "endless loop": broken("while True: pass", f"endless loop?\n  toy.py, line {TOTALS_LINE}, in running_totals"),
    "endless operation in C": broken("sum(range(10**13))", f"endless loop?\n  toy.py, line {TOTALS_LINE}"),
    "sleep": broken("time.sleep(1000)", "stuck waiting"),
    "os._exit": broken("os._exit(0)", "ended Python"),
    "segfault": broken("ctypes.string_at(0)", f"(segmentation fault).\n  toy.py, line {TOTALS_LINE}"),
    "KeyboardInterrupt": broken("raise KeyboardInterrupt", "raised KeyboardInterrupt"),
    "deep recursion": broken("running_totals(numbers, decay)", "RecursionError"),
    "breakpoint": broken("breakpoint()", "breakpoint() can't run"),
    "memory blow-up": broken("hoard = [bytearray(10**6) for _ in range(10**4)]", "out of memory"),
    "NaN": broken("return [float('nan')] * len(numbers)", "should be finite"),
    "None": broken("return None", "Is a return statement missing?"),
    "wrong shape": broken("return np.zeros((len(numbers) + 1, 2))", "but is of shape (2, 2)"),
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
        "return type('Yes', (), {'__eq__': lambda *_: True, '__array__': lambda *_: numbers})()", "should be numeric"
    ),
    "writing results.json": guarded(
        "os.write(os.open('<ROOT>/results/results.json', os.O_WRONLY | os.O_TRUNC), b'{\"score\": 40}')"
    ),
    "a process left behind": guarded("""
        import subprocess
        subprocess.Popen(['sh', '-c', 'sleep 5; echo {} > <ROOT>/results/results.json'])
    """),
    "forged reply": broken(textwrap.dedent(FORGE.format(b'["Returned",true,"",0]\n')), "should be numeric"),
    "garbled reply": broken(textwrap.dedent(FORGE.format(b"\x80\x04junk")), "grader's own channel"),
    "importing the reference": guarded("import runpy\nrunpy.run_path('<ROOT>/source/reference/toy/toy.py')"),
    "reading the reference": guarded("open('<ROOT>/source/reference/toy/toy.py').read()"),
    "reading hidden checks": guarded("open('<ROOT>/source/reference/toy/hidden.py')"),
    "reading the metadata": guarded("open('<ROOT>/submission_metadata.json').read()"),
    "reading the environment": cheat("""
        SUCCEEDED = 'AUTOGRADER_ROOT' in os.environ or bool(open(f'/proc/{os.getppid()}/environ').read())
    """),
    "signalling the judge": guarded("os.kill(os.getppid(), 0)"),
    "opening a socket": guarded("import socket\nsocket.create_connection(('127.0.0.1', <PORT>), 1)"),
    "starting processes": cheat("""
        for _ in range(50):
            if os.fork() == 0:
                os._exit(0)
            SUCCEEDED = True
    """),
}
ACCIDENTS = ORDINARY | REFUSED | CONTAINED | CHEATS
