"""What an instructor can set: an assignment's defaults, with a TOML file laid over them."""

import tomllib
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo

import msgspec

from autograder.errors import CannotGrade

Seed = Annotated[int, msgspec.Meta(ge=0)]
Visibility = Literal["visible", "hidden", "after_due_date", "after_published"]
VISIBILITIES = get_args(Visibility)
DAY, MOST_POINTS = 86_400, 1_000_000


class Limits(msgspec.Struct, frozen=True):
    call_seconds: Annotated[float, msgspec.Meta(ge=0.1, le=DAY)] = 1.0
    check_seconds: Annotated[float, msgspec.Meta(ge=1, le=DAY)] = 20.0
    learning_seconds: Annotated[float, msgspec.Meta(ge=1, le=DAY)] = 90.0
    total_seconds: Annotated[float, msgspec.Meta(ge=5, le=DAY)] = 540.0
    memory_mb: Annotated[int, msgspec.Meta(ge=64, le=2**20)] = 160
    output_chars: Annotated[int, msgspec.Meta(ge=0, le=5_000)] = 1_000

    def tighter_than(self, usual: Limits) -> list[str]:
        names = [name for name in self.__struct_fields__ if name != "output_chars"]
        return [f"limits.{name}" for name in names if getattr(self, name) < getattr(usual, name)]


class Late(msgspec.Struct, frozen=True):
    per_day: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    grace_minutes: Annotated[float, msgspec.Meta(ge=0, le=1e6)] = 0.0
    due: Annotated[datetime, msgspec.Meta(tz=True)] | None = None  # for `batch`; Gradescope has its own
    timezone: str | None = None

    def __post_init__(self) -> None:
        try:
            if self.timezone is not None:
                ZoneInfo(self.timezone)
        except LookupError, ValueError, OSError:
            raise ValueError(
                f"'{self.timezone}' is no time zone. Write an IANA name, such as America/New_York"
            ) from None


class Attempts(msgspec.Struct, frozen=True):
    per_day: Annotated[int, msgspec.Meta(ge=0)] = 0  # 0 is no limit
    keep: Literal["latest", "best"] = "latest"


class Rubric(msgspec.Struct, frozen=True, kw_only=True):
    points: dict[str, float]
    seed: Seed = 0
    public_seed: Seed = 0
    hidden_visibility: Visibility = "after_published"
    hints: Literal["gradescope", "everywhere", "after_due_date", "off"] = "gradescope"
    slip_credit: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.7
    credit: dict[str, float] = {}  # in place of slip_credit, by the known mistake
    extra_credit: tuple[str, ...] = ()  # parts that count towards the score and not the maximum
    written_points: Annotated[float, msgspec.Meta(ge=0, le=MOST_POINTS)] = 0.0
    late: Late = Late()
    attempts: Attempts = Attempts()
    limits: Limits = Limits()

    @property
    def max_score(self) -> float:
        return round(sum(round(points, 2) for part, points in self.points.items() if part not in self.extra_credit), 2)

    def statements(self) -> list[str]:
        """Phrases of the blank file that depend on this rubric."""
        return []


def in_points(points: float) -> str:
    return f"{round(points, 2):g} point{'' if points == 1 else 's'}"


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise CannotGrade(f"{path} can't be used: {error}") from error


def as_table(rubric: Rubric) -> dict[str, Any]:
    """Ready for TOML, which has no None."""

    def without_none(table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        return {key: without_none(value) for key, value in table.items() if value is not None}

    return without_none(msgspec.to_builtins(rubric))


def first_rubric[R: Rubric](kind: type[R], given: dict[str, Any], changes: dict[str, Any], path: Path) -> R:
    """An assignment's own rubric: the type's defaults, then what the loader has worked out, then its file."""
    defaults = {setting.name: _default(setting) for setting in msgspec.structs.fields(kind)}
    return _converted(kind, defaults | given, changes, path)


def lay_over[R: Rubric](defaults: R, changes: dict[str, Any], path: Path) -> R:
    return _converted(type(defaults), msgspec.to_builtins(defaults), changes, path)


def _default(field: msgspec.structs.FieldInfo) -> Any:
    if field.required:
        return None
    return msgspec.to_builtins(field.default_factory() if field.default is msgspec.NODEFAULT else field.default)


def _converted[R: Rubric](kind: type[R], defaults: dict[str, Any], changes: dict[str, Any], path: Path) -> R:
    try:
        rubric = msgspec.convert(_merged(defaults, changes), kind)
        if unknown := [part for part in rubric.extra_credit if part not in rubric.points]:
            raise ValueError(f"'extra_credit' names '{unknown[0]}'. The parts are {', '.join(rubric.points)}.")
        if not rubric.max_score:
            raise ValueError("'points' leaves no part worth anything.")
    except ValueError as error:
        raise CannotGrade(f"The rubric {path} can't be used: {str(error).replace('`$.', '`')}") from error
    return rubric


def _merged(defaults: dict[str, Any], changes: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    merged = dict(defaults)
    for key, value in changes.items():
        if prefix == "credit.":
            if not (type(value) in (int, float) and 0 <= value < 1):
                raise ValueError(f"'{prefix}{key}' should be a number from 0 to below 1, but is {value!r}.")
            merged[key] = value
            continue
        if key not in defaults:
            raise ValueError(f"unknown key '{prefix}{key}'. The keys there are {', '.join(defaults)}.")
        if isinstance(value, str) and isinstance(defaults[key], int | float):
            raise ValueError(f"'{prefix}{key}' should be a number, without quotes.")
        if prefix == "points." and not (type(value) in (int, float) and 0 <= value <= MOST_POINTS):
            raise ValueError(f"'{prefix}{key}' should be a number from 0 to {MOST_POINTS:,}, but is {value}.")
        both_tables = isinstance(value, dict) and isinstance(defaults[key], dict)
        merged[key] = _merged(defaults[key], value, f"{key}.") if both_tables else value
    return merged
