"""report.html: what a class did and didn't understand, in one file that works offline."""

import base64
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import jinja2

from autograder.results import CheckResult, Grade, Hint
from autograder.submission.senders import Submission

BINS = 10


def class_page(assignment: str, rows: Callable[[], Iterable[tuple[Submission, Grade | None]]]) -> Iterator[bytes]:
    scores: list[float] = []
    checks: list[CheckResult] = []
    passes: Counter[str] = Counter()
    makers: dict[Hint, list[tuple[int, Submission]]] = defaultdict(list)
    changed: list[tuple[int, Submission, float]] = []
    max_score, has_earlier_scores = 0.0, False
    for index, (submission, grade) in enumerate(rows()):
        if grade is None:
            continue
        checks, max_score = grade.checks, grade.max_score
        scores.append(grade.score)
        passes.update(check.id for check in checks if check.status == "passed")
        for hint in dict.fromkeys(check.hint for check in checks if check.hint):
            makers[hint].append((index, submission))
        if submission.earlier_score is not None:
            has_earlier_scores = True
            if abs(submission.earlier_score - grade.score) > 0.005:
                changed.append((index, submission, grade.score))

    counts = Counter(min(int(BINS * score / (max_score or 1)), BINS - 1) for score in scores)
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"points": "{:.6g}".format, "base64": lambda data: base64.b64encode(data).decode()}
    page = environment.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8")).generate(
        assignment=assignment,
        count=len(scores),
        max_score=max_score,
        mean=statistics.mean(scores or [0]),
        median=statistics.median(scores or [0]),
        histogram=[(max_score * bin / BINS, max_score * (bin + 1) / BINS, counts[bin]) for bin in range(BINS)],
        tallest=max(counts.values(), default=1),
        checks=checks,
        passes=passes,
        mistakes=sorted(makers.items(), key=lambda item: -len(item[1])),
        changed=changed if has_earlier_scores else None,
        rows=rows(),
    )
    return (piece.encode(errors="backslashreplace") for piece in page)
