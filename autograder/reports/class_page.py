"""report.html: who needs help, with what, and who may have copied, in one file that works offline."""

import base64
import hashlib
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from urllib.parse import quote

from autograder.reports.pages import TEMPLATES, Line, encoded, listing, template
from autograder.reports.records import Mark, Pair, Result
from autograder.results import CheckResult, Grade

BINS = 10
MOST_PAIRS = 100  # shown side by side; similar.csv has them all
MOST_CHARACTERS = 700  # of a check's feedback; the student's own page has it all


@dataclass
class Cause:
    number: int
    name: str
    text: str
    points_lost: float = 0.0
    submissions: set[str] = field(default_factory=set)


def class_page(
    assignment: str,
    rubric_name: str,
    parts: list[str],
    names: list[str],
    load: Callable[[str], Result],
    pairs: list[Pair],
) -> Iterable[bytes]:
    """`load` is called for one submission at a time, so that memory doesn't grow with the class's feedback."""
    causes: dict[str, Cause] = {}
    causes_of: dict[str, list[int]] = defaultdict(list)
    passes: Counter[str] = Counter()
    marks: list[Mark] = []
    titles: dict[str, str] = {}
    part_maxima: dict[str, float] = {}
    graded = 0
    for result in map(load, names):
        marks += result.marks
        if result.grade:
            graded += 1
            titles |= {check.id: check.title for check in result.grade.checks}
            part_maxima |= result.grade.part_maxima
            passes.update(check.id for check in result.grade.checks if check.status == "passed")
            for (name, text), lost in _points_lost(result.grade).items():
                cause = causes.setdefault(name, Cause(len(causes), name, text))
                cause.points_lost += lost
                cause.submissions.add(result.submission.name)
                causes_of[result.submission.name].append(cause.number)

    scores, max_score = (
        [mark.score for mark in marks if mark.score is not None],
        max((mark.max_score for mark in marks), default=0),
    )
    counts = Counter(min(int(BINS * score / (max_score or 1)), BINS - 1) for score in scores)
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    page = template("report.html").generate(
        assignment=assignment,
        rubric_name=rubric_name,
        parts=parts,
        part_maxima=part_maxima,
        marks=marks,
        count=len(names),
        graded=graded,
        max_score=max_score,
        mean=statistics.mean(scores or [0]),
        median=statistics.median(scores or [0]),
        histogram=[(max_score * each / BINS, max_score * (each + 1) / BINS, counts[each]) for each in range(BINS)],
        tallest=max(counts.values(), default=1),
        causes=sorted(causes.values(), key=lambda cause: -cause.points_lost),
        causes_of=causes_of,
        changed=[mark for mark in marks if _has_changed(mark)],
        has_earlier_scores=any(mark.submission.earlier_score is not None for mark in marks),
        pass_rates=[(check, title, passes[check]) for check, title in titles.items()],
        pair_count=len(pairs),
        pairs=((pair, _sides(pair, load)) for pair in pairs[:MOST_PAIRS]),
        results=map(load, names),
        brief=_brief,
        anchor=lambda name: "submission-" + quote(name, safe=""),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return encoded(page)


def _has_changed(mark: Mark) -> bool:
    earlier = mark.submission.earlier_score
    return earlier is not None and mark.score is not None and abs(mark.score - (mark.written or 0) - earlier) > 0.005


def _points_lost(grade: Grade) -> dict[tuple[str, str], float]:
    """By the cause's name and its description."""
    if grade.refusal:
        kind = "can't be read as Python" if "can't be loaded" in grade.refusal else "has no file that can be graded"
        return {(f"upload {kind}", ""): grade.max_score}
    by_id, lost = {check.id: check for check in grade.checks}, defaultdict[tuple[str, str], float](float)
    for check in grade.checks:
        if check.status == "failed":
            # A part's credit is shared among its checks, by what each lost.
            before_credit = sum(each.max_score - each.score for each in grade.checks if each.part == check.part)
            share = (grade.part_maxima[check.part] - grade.points(check.part)) / (before_credit or 1)
            lost[_cause(by_id.get(check.same_as, check))] += share * (check.max_score - check.score)
    return lost


def _cause(check: CheckResult) -> tuple[str, str]:
    if check.hint:
        return check.hint.mistake, check.hint.text
    return f"{check.part}: {check.kind or 'wrong result, of no known cause'}", ""


def _brief(check: CheckResult) -> str:
    message = check.message if len(check.message) <= MOST_CHARACTERS else check.message[:MOST_CHARACTERS] + " [...]"
    return "\n".join(
        filter(None, [message, check.pointer, f"Likely cause: {check.hint.text}" if check.hint else "", *check.notes])
    )


def _sides(pair: Pair, load: Callable[[str], Result]) -> list[tuple[Result, list[Line]]]:
    sides = []
    for name, marked in ((pair.first, pair.first_lines), (pair.second, pair.second_lines)):
        result = load(name)
        # A pair that only fails alike is shown by the lines that are thought to be at fault.
        suspects = {
            (place.file, place.line)
            for check in (result.grade.checks if result.grade else [])
            for place in check.places
        }
        lines = []
        for index, source in enumerate(result.sources):
            own = {line for each, line in marked if each == index} or {
                line for file, line in suspects if file == source.name
            }
            lines += listing(source, own, around=1)
        sides.append((result, lines[:300]))
    return sides
