"""Runs `build`, both kits and `batch --trust-submissions` on this Python. It is meant for Windows and macOS."""

import csv
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOMEWORKS = {"stopped-car": ("stopped_car/my_hw6.py", 60), "mountain-car": ("mountain_car/submission.py", 32)}
FIRST_LINE = "    returns = []\n"
ACCIDENTS = {
    "hoard = b'x' * (400 * 2**20)": "ran out of memory",
    "sum(range(10**13))": "An endless loop?",
    "__import__('faulthandler')._read_null()": "crashed Python",
    "total = 1 / 0": "ZeroDivisionError",
}


def expect(folder: Path, arguments: list[str | Path], *phrases: str) -> None:
    start = time.monotonic()
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, input="", capture_output=True, text=True, errors="replace"
    )
    if missing := [phrase for phrase in phrases if phrase not in done.stdout]:
        sys.exit(f"{arguments} did not say {missing}:\n{done.stdout}\n{done.stderr}")
    print(f"{time.monotonic() - start:5.1f} s  {phrases[0]}", flush=True)


def main(work: Path) -> None:
    expect(ROOT, ["-m", "autograder", "build", "--out", work], "stopped-car-student.zip")
    for name, (file, points) in HOMEWORKS.items():
        with zipfile.ZipFile(work / f"{name}-student.zip") as archive:
            archive.extractall(work)
        expect(work / name, ["grader.py"], f"Score: 0/{points}", "is not written yet")
        (work / name / Path(file).name).write_bytes((ROOT / "reference" / file).read_bytes())
        expect(work / name, ["grader.py"], f"Score: {points}/{points}")

    right = (work / "stopped-car/my_hw6.py").read_text(encoding="utf-8")
    line = right[: right.index(FIRST_LINE)].count("\n") + 1
    for code, says in ACCIDENTS.items():
        (work / "stopped-car/my_hw6.py").write_text(right.replace(FIRST_LINE, f"    {code}\n{FIRST_LINE}"), "utf-8")
        # Memory is looked at now and then, by when the code may have gone on to another line.
        place = "Score: 0/3" if "memory" in says else f"line {line}"
        expect(work / "stopped-car", ["grader.py", "returns-sums"], says, place)

    (work / "class").mkdir()
    (work / "class/ann.py").write_text(right, "utf-8")
    (work / "class/bo.py").write_text(right.replace("(alpha * G", "(-alpha * G"), "utf-8")
    expect(
        ROOT,
        ["-m", "autograder", "batch", "stopped-car", work / "class", "--out", work / "out", "--trust-submissions"],
        "Graded 2 of 2",
    )
    with (work / "out/grades.csv").open(encoding="utf-8-sig") as table:
        if (scores := [row["score"] for row in csv.DictReader(table)]) != ["80", "68"]:
            sys.exit(f"batch gave {scores}.")
    print(f"All is well on {sys.platform}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(Path(scratch))
