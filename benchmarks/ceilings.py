"""The time and memory that the worst uploads take: every function hangs, sleeps or hoards memory."""

import tempfile
from pathlib import Path

from autograder.assignment.solution import BLANK
from benchmarks.measuring import AUTOGRADER, HOMEWORKS, hardware, usage

HOARD = """
def hoard(kept=[]):
    try:
        while True:
            kept.append(b"x" * 2**20)
    except MemoryError:
        del kept[-8:]
    while True:
        pass
"""
BODIES = {
    "loops": "while True: pass",
    "loops inside C": "sum(range(10**15))",
    "sleeps": "__import__('time').sleep(1e6)",
    "fills its memory, then loops": "hoard()",
}


def main() -> None:
    print(f"{hardware()}\n\n| Assignment | Every function | Seconds | CPU seconds | Peak MB |\n|---|---|--:|--:|--:|")
    for assignment in HOMEWORKS:
        blank = (assignment.template_dir / assignment.upload).read_text(encoding="utf-8")
        for name, body in BODIES.items():
            with tempfile.TemporaryDirectory() as scratch:
                Path(scratch, assignment.upload).write_text(blank.replace(BLANK, body) + HOARD, "utf-8")
                used = usage([AUTOGRADER, "grade", assignment.name, scratch])
            print(f"| {assignment.name} | {name} | {' | '.join(f'{value:.0f}' for value in used)} |", flush=True)


if __name__ == "__main__":
    main()
