"""What the HTML pages share: their templates, and students' code as lines to show."""

import base64
import functools
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from pygments.lexers.python import PythonLexer
from pygments.token import Token

from autograder.results import printable
from autograder.submission.upload import Source

TEMPLATES = Path(__file__).with_name("templates")
MOST_LINES = 3_000  # of one file


# The kinds of token that have a colour, by their classes in base.css.
COLOURED = {"k": Token.Keyword, "w": Token.Operator.Word, "s": Token.String, "n": Token.Number, "c": Token.Comment}
COLOURED |= {"f": Token.Name.Function, "t": Token.Name.Class, "b": Token.Name.Builtin}


class Line(NamedTuple):
    number: str
    pieces: list[tuple[str, str]]  # a class for its colour, or none, and the text
    is_marked: bool
    comments: Sequence[str]


@functools.cache
def template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader(TEMPLATES)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"points": _points, "base64": lambda data: base64.b64encode(data).decode()}
    return environment.get_template(name)


def encoded(pieces: Iterable[str]) -> Iterable[bytes]:
    return (piece.encode(errors="backslashreplace") for piece in pieces)


def listing(source: Source, marked: Mapping[int, Sequence[str]], *, around: int | None = None) -> list[Line]:
    """All its lines, or only those within `around` of a marked one. A marked line may have comments."""
    wanted = None if around is None else {line + step for line in marked for step in range(-around, around + 1)}
    lines = [printable(text.decode("utf-8-sig", "replace"), 400) for text in source.data.splitlines()[:MOST_LINES]]
    return [
        Line(source.place(number).removeprefix("line "), pieces, number in marked, marked.get(number, ()))
        for number, pieces in enumerate(_highlighted(lines), 1)
        if wanted is None or number in wanted
    ]


def _highlighted(lines: list[str]) -> list[list[tuple[str, str]]]:
    pieces: list[list[tuple[str, str]]] = [[]]
    tokens = PythonLexer(stripnl=False).get_tokens("\n".join([*lines, ""]))
    for colour, run in groupby(tokens, lambda token: _colour(token[0])):
        first, *others = "".join(text for _, text in run).split("\n")
        pieces[-1].append((colour, first))
        pieces += [[(colour, text)] for text in others]
    return pieces[: len(lines)]


@functools.cache
def _colour(token: Any) -> str:
    return next((name for name, kind in COLOURED.items() if token in kind), "")


def _points(value: float | None) -> str:
    return "" if value is None else f"{value + 0.0:.8g}"
