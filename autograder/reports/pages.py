"""What the HTML pages share: their templates, and students' code as lines to show."""

import base64
import functools
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import jinja2

from autograder.results import printable
from autograder.submission.upload import Source

TEMPLATES = Path(__file__).with_name("templates")
MOST_LINES = 3_000  # of one file


class Line(NamedTuple):
    number: str
    text: str
    is_marked: bool


@functools.cache
def template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader(TEMPLATES)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"points": _points, "base64": lambda data: base64.b64encode(data).decode()}
    return environment.get_template(name)


def encoded(pieces: Iterable[str]) -> Iterable[bytes]:
    return (piece.encode(errors="backslashreplace") for piece in pieces)


def listing(source: Source, marked: Collection[int], *, around: int | None = None) -> list[Line]:
    """All its lines, or only those within `around` of a marked one."""
    wanted = None if around is None else {line + step for line in marked for step in range(-around, around + 1)}
    return [
        Line(
            source.place(number).removeprefix("line "),
            printable(text.decode("utf-8-sig", "replace"), 400),
            number in marked,
        )
        for number, text in enumerate(source.data.splitlines()[:MOST_LINES], 1)
        if wanted is None or number in wanted
    ]


def _points(value: float | None) -> str:
    return "" if value is None else f"{value:.6g}"
