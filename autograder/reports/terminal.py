"""The coloured report, and the progress line before it."""

import io
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from autograder.results import CheckResult, Grade, total

LABELS = {"passed": ("passed", "green"), "failed": ("FAILED", "bold red"), "fault": ("FAULT ", "bold magenta")}


def open_console(*, stderr: bool = False) -> Console:
    """Students' text is never markup, and what the console can't encode is spelled out."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    with open_console(stderr=True).status(Text("starting"), spinner="line") as status:
        yield lambda text: status.update(Text(text))


def print_grade(grade: Grade, rerun: Callable[[CheckResult], str], closing: str = "") -> None:
    report = Text()
    for note in grade.notes:
        report.append(f"Note: {note}\n", "yellow")
    if grade.refusal:
        report.append(f"{grade.refusal}\n", "bold red")
    else:
        _append_checks(report, grade.selected, rerun)
    possible = total([check.max_score for check in grade.selected])
    report.append(f"\nScore: {grade.score:g}/{possible:g}", "bold red" if grade.exit_status else "bold green")
    if len(grade.selected) < len(grade.checks):
        report.append(f" in the {len(grade.selected)} selected of {len(grade.checks)} checks")
    if closing:
        report.append(f"\n{closing}")
    open_console().print(report)


def _append_checks(report: Text, checks: list[CheckResult], rerun: Callable[[CheckResult], str]) -> None:
    width = max(len(check.id) for check in checks)
    for check in checks:
        report.append(*LABELS[check.status])
        report.append(f"  {check.id:<{width}}  {f'{check.score:g}/{check.max_score:g}':>7}  ", "bold")
        report.append(f"{check.title}\n")
        for line in textwrap.indent(check.feedback, " " * 8).splitlines(keepends=True):
            report.append(line, "cyan" if line.lstrip().startswith("Likely cause:") else "")
        report.append("\n" if check.feedback else "")
        if check.status != "passed":
            report.append(f"        Run it again: {rerun(check)}\n", "dim")
