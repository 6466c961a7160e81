"""The coloured report, and the progress line before it."""

import io
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from autograder.results import CheckResult, Grade, possible, total, what_to_fix_first

LABELS = {"passed": ("passed", "green"), "failed": ("FAILED", "bold red"), "fault": ("FAULT ", "bold magenta")}
QUIET_SECONDS = 2
SCREEN_LINES = 20  # a longer report says what to fix first at its top too


def open_console(*, stderr: bool = False) -> Console:
    """Students' text is never markup, and what the console can't encode is spelled out."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield _occasional_lines()
        return
    console, spinner = open_console(stderr=True), Spinner("line", Text("starting"))
    console.file = sys.stderr  # a check may replace that while the line is drawn
    with Live(spinner, console=console, transient=True, redirect_stdout=False, redirect_stderr=False):
        yield lambda text: spinner.update(text=Text(text))


def _occasional_lines() -> Callable[[str], None]:
    """For an editor's output panel, which can't redraw a line. Only long checks report how far they are."""
    last, stream = time.monotonic(), sys.stderr

    def show(text: str) -> None:
        nonlocal last
        if ": " in text and time.monotonic() - last > QUIET_SECONDS:
            last = time.monotonic()
            print(text, file=stream, flush=True)

    return show


def print_grade(
    grade: Grade, rerun: Callable[[CheckResult], str], closing: str = "", *, with_hints: bool = True
) -> None:
    report = Text()
    for note in grade.notes:
        report.append(f"Note: {note}\n", "yellow")
    advice = "" if grade.refusal else what_to_fix_first(grade.selected)
    if grade.refusal:
        report.append(f"{grade.refusal}\n", "bold red")
    else:
        _append_parts(report, grade, rerun, with_hints)
    if advice and report.plain.count("\n") > SCREEN_LINES:
        report = Text.assemble((f"{advice}\n\n", "bold"), report)
    report = Text.assemble(*((f"{error}\n\n", "bold red") for error in grade.syntax_errors), report)
    if advice:
        report.append(f"\n{advice}", "bold")
    report.append(
        f"\nScore: {grade.score:g}/{possible(grade.selected):g}", "bold red" if grade.exit_status else "bold green"
    )
    if len(grade.selected) < len(grade.checks):
        report.append(f" in the {len(grade.selected)} selected of {len(grade.checks)} checks")
    if closing:
        report.append(f"\n{closing}")
    open_console().print(report)


def _append_parts(report: Text, grade: Grade, rerun: Callable[[CheckResult], str], with_hints: bool) -> None:
    """Each part's checks and credits add up to its subtotal."""
    width = max((len(check.id) for check in grade.selected), default=0)
    told: set[str] = set()

    def append_row(label: tuple[str, str], name: str, points: str, title: str) -> None:
        report.append(*label).append(f"  {name:<{width}}  {points:>9}  ", "bold").append(f"{title}\n")

    for part, group in groupby(grade.selected, lambda check: check.part):
        checks = list(group)
        for check in checks:
            title = check.title + (" (extra credit)" if check.is_extra else "")
            append_row(LABELS[check.status], check.id, f"{check.score:g}/{check.max_score:g}", title)
            _append_feedback(report, check, told, with_hints)
            if check.status != "passed" and not check.same_as:
                report.append(f"        Run it again: {rerun(check)}\n", "dim")
        for credit in (credit for credit in grade.credits if credit.part == part):
            reason = (
                "The same holds for the hidden checks." if credit.hidden and credit.reason in told else credit.reason
            )
            append_row(("credit", "green"), "hidden" if credit.hidden else "", f"+{credit.points:g}", reason)
            told.add(credit.reason)
        most = total([check.max_score for check in checks])
        report.append(f"part    {part:<{width}}  {f'{grade.points(part):g}/{most:g}':>9}\n", "bold")


def _append_feedback(report: Text, check: CheckResult, told: set[str], with_hints: bool) -> None:
    if check.same_as and check.status != "passed":
        text = "\n".join([f"This has the same cause as {check.same_as}.", *check.notes])
    else:
        text = check.feedback(with_hint=with_hints)
    if check.status == "passed" and text in told:  # many can have the same note
        return
    told.add(text)
    for line in text.splitlines():
        is_pointer = line.startswith(("Likely cause:", "Look at ", "Start at ", "A small change"))
        report.append(f"        {line}\n", "cyan" if is_pointer else "")
