"""report.html: who needs help, with what, and who may have copied, in one file that works offline."""

import base64
import hashlib
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.rubric import Rubric
from autograder.reports.pages import TEMPLATES, Line, encoded, listing, template
from autograder.reports.records import Group, Mark, Result
from autograder.reports.statement import statement
from autograder.results import NOT_WRITTEN, CheckResult, Grade

BINS = 10
MOST_GROUPS, MOST_SIDES = 100, 4  # that are shown; similar.csv has them all
MOST_CHARACTERS = 700  # of a check's feedback; the student's own page has it all


class Reason(NamedTuple):
    """Why points were lost."""

    name: str
    text: str = ""
    is_unwritten: bool = False


@dataclass
class Cause:
    number: int
    name: str
    text: str
    is_unwritten: bool
    points_lost: float = 0.0
    submissions: set[str] = field(default_factory=set)


@dataclass
class Tally:
    """What is kept of each result, so that memory doesn't grow with the class's feedback."""

    marks: list[Mark] = field(default_factory=list)
    causes: dict[str, Cause] = field(default_factory=dict)
    causes_of: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    passes: Counter[str] = field(default_factory=Counter)
    titles: dict[str, str] = field(default_factory=dict)
    graded: int = 0

    def add(self, result: Result) -> None:
        self.marks += result.marks
        if not result.grade:
            return
        self.graded += 1
        self.titles |= {check.id: check.title for check in result.grade.checks}
        self.passes.update(check.id for check in result.grade.checks if check.status == "passed")
        for reason, lost in _points_lost(result.grade, has_code=bool(result.sources)).items():
            cause = self.causes.setdefault(reason.name, Cause(len(self.causes), *reason))
            cause.points_lost += lost
            cause.submissions.add(result.submission.name)
            self.causes_of[result.submission.name].append(cause.number)


class Spread(NamedTuple):
    """Of marks that can be compared."""

    what: str
    scores: list[float]
    maximum: float

    @property
    def summary(self) -> str:
        if not self.scores:
            return ""
        mean, median = statistics.mean(self.scores), statistics.median(self.scores)
        return f"{self.what} have a mean of {mean:.1f} and a median of {median:g}, out of {self.maximum:g}."

    @property
    def histogram(self) -> list[tuple[float, int]]:
        counts = Counter(min(int(BINS * score / (self.maximum or 1)), BINS - 1) for score in self.scores)
        return [(self.maximum * index / BINS, counts[index]) for index in range(BINS)]


def class_page(
    assignment: LoadedAssignment,
    rubric: Rubric,
    rubric_name: str,
    names: list[str],
    load: Callable[[str], Result],
    groups: list[Group],
) -> Iterable[bytes]:
    tally = Tally()
    for name in names:
        tally.add(load(name))
    flags = [_flags(mark, rubric) for mark in tally.marks]
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    page = template("report.html").generate(
        assignment=assignment.name,
        rubric=rubric,
        rubric_name=rubric_name,
        parts=[part for part in assignment.parts if rubric.points[part]],
        tally=tally,
        rows=zip(tally.marks, flags, strict=True),
        flagged=Counter(flag for own in flags for flag in own),
        count=len(names),
        spread=_spread(tally.marks, rubric),
        causes=sorted(tally.causes.values(), key=lambda cause: (-len(cause.submissions), -cause.points_lost)),
        changed=[(mark, _why_changed(mark)) for mark in tally.marks if _has_changed(mark)],
        has_earlier_scores=any(mark.submission.earlier_score is not None for mark in tally.marks),
        group_count=len(groups),
        groups=((group, _sides(group, load)) for group in groups[:MOST_GROUPS]),
        results=map(load, names),
        entries_of=lambda mark, grade: statement(mark, grade, assignment.parts, rubric),
        brief=_brief,
        anchor=lambda name: "submission-" + quote(name, safe=""),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return encoded(page)


def _flags(mark: Mark, rubric: Rubric) -> list[str]:
    """Return what the table can be filtered by."""
    is_unmarked = bool(rubric.written_points) and mark.written is None
    flags = {
        "incomplete": mark.score is None or is_unmarked,
        "not graded": mark.score is None,
        "written points not marked": is_unmarked,
        "late penalty": mark.penalty,
        "extension": mark.extension,
        "regrade": mark.regraded,
        "changed from Gradescope": _has_changed(mark),
    }
    return [name for name, applies in flags.items() if applies]


def _spread(marks: list[Mark], rubric: Rubric) -> Spread:
    """Until someone's written points are in, the marks without them are all that can be compared."""
    graded = [mark for mark in marks if mark.score is not None]
    if complete := [mark.score or 0 for mark in graded if "incomplete" not in _flags(mark, rubric)]:
        what = "The marks" if len(complete) == len(marks) else f"The complete marks ({len(complete)})"
        return Spread(what, complete, rubric.max_score + rubric.written_points)
    return Spread("Without written points, the marks", [mark.score or 0 for mark in graded], rubric.max_score)


def _has_changed(mark: Mark) -> bool:
    earlier = mark.submission.earlier_score
    return earlier is not None and mark.score is not None and abs(mark.score - (mark.written or 0) - earlier) > 0.005


def _why_changed(mark: Mark) -> str:
    earlier, reasons = mark.submission.earlier_score or 0, []
    checked = earlier if mark.submission.earlier_sum is None else mark.submission.earlier_sum
    if abs((mark.before or 0) - checked) > 0.005:
        reasons.append(f"The checks now give {mark.before:g}, and gave {checked:g} there.")
    reasons += [f"Staff set {part} to {points:g}." for part, points in mark.regraded.items()]
    if abs(mark.penalty - (checked - earlier)) > 0.005:
        reasons.append(f"The late penalty is {mark.penalty:g}, and was {checked - earlier:.4g} there.")
        reasons += ["It has an extension."] if mark.extension else []
    return " ".join([*reasons, *(["Another attempt counts."] if mark.from_another_attempt else [])])


def _points_lost(grade: Grade, *, has_code: bool) -> dict[Reason, float]:
    if grade.refusal:
        name = "upload has code that can't be run" if has_code else "upload has no file that can be graded"
        return {Reason(name, is_unwritten=not has_code): grade.max_score}
    by_id, lost = {check.id: check for check in grade.checks}, defaultdict[Reason, float](float)
    failed = [check for check in grade.checks if check.status == "failed"]
    # A long check that has credit failed because of a part under it.
    by_an_earlier_fault = {credit.check for credit in grade.credits}
    for check in failed:
        # A part's credit is shared among its checks, by what each lost.
        before_credit = sum(other.max_score - other.score for other in grade.checks if other.part == check.part)
        share = (grade.part_maxima[check.part] - grade.points(check.part)) / (before_credit or 1)
        first = by_id.get(check.same_as, failed[0] if check.id in by_an_earlier_fault else check)
        lost[_reason(first)] += share * (check.max_score - check.score)
    return lost


def _reason(check: CheckResult) -> Reason:
    if check.hint:
        return Reason(check.hint.mistake, check.hint.text)
    kind = check.kind or "wrong result, of no known cause"
    return Reason(f"{check.part}: {kind}", is_unwritten=kind == NOT_WRITTEN)


def _brief(check: CheckResult) -> str:
    message = check.message if len(check.message) <= MOST_CHARACTERS else check.message[:MOST_CHARACTERS] + " [...]"
    return "\n".join(
        filter(None, [message, check.pointer, f"Likely cause: {check.hint.text}" if check.hint else "", *check.notes])
    )


def _sides(group: Group, load: Callable[[str], Result]) -> list[tuple[Result, list[Line]]]:
    """Only the first few have their code shown."""
    sides = []
    for place, (name, shared) in enumerate(group.lines.items()):
        result, lines = load(name), []
        # Files that only fail alike are shown by the lines that are thought to be at fault.
        suspects = [suspect for check in (result.grade.checks if result.grade else []) for suspect in check.places]
        for index, source in enumerate(result.sources if place < MOST_SIDES else ()):
            own = [line for in_source, line in shared if in_source == index] or [
                suspect.line for suspect in suspects if suspect.file == source.name
            ]
            lines += listing(source, dict.fromkeys(own, ()), around=1)
        sides.append((result, lines[:300]))
    return sides
