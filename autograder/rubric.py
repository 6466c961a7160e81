"""What an instructor can set: an assignment's defaults, with a TOML file laid over them."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from autograder.errors import CannotGrade

Seed = Annotated[int, msgspec.Meta(ge=0)]
Points = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
Visibility = Literal["visible", "hidden", "after_due_date", "after_published"]
DAY = 86_400


class Limits(msgspec.Struct, frozen=True):
    call_seconds: Annotated[float, msgspec.Meta(ge=0.1, le=DAY)] = 1.0
    check_seconds: Annotated[float, msgspec.Meta(ge=1, le=DAY)] = 20.0
    learning_seconds: Annotated[float, msgspec.Meta(ge=1, le=DAY)] = 90.0
    total_seconds: Annotated[float, msgspec.Meta(ge=5, le=DAY)] = 540.0
    memory_mb: Annotated[int, msgspec.Meta(ge=64, le=2**20)] = 160
    output_chars: Annotated[int, msgspec.Meta(ge=0, le=5_000)] = 1_000

    def tighter_than(self, usual: "Limits") -> list[str]:
        return [f"limits.{name}" for name in self.__struct_fields__[:-1] if getattr(self, name) < getattr(usual, name)]


class Rubric(msgspec.Struct, frozen=True, kw_only=True):
    points: dict[str, Points]
    seed: Seed = 0
    public_seed: Seed = 0
    hidden_visibility: Visibility = "after_published"
    limits: Limits = Limits()

    def statements(self) -> list[str]:
        """Sentences of the blank file that depend on this rubric."""
        return []


def in_points(points: float) -> str:
    return f"{round(points, 2):g} point{'' if points == 1 else 's'}"


def lay_over[R: Rubric](defaults: R, path: Path) -> R:
    try:
        changes = read_toml(path)
        rubric = msgspec.convert(_merged(msgspec.to_builtins(defaults), changes), type(defaults))
        if not any(rubric.points.values()):
            raise ValueError("'points' leaves no part worth anything.")
        return rubric
    except (OSError, ValueError) as error:
        raise CannotGrade(f"The rubric {path} can't be used: {str(error).replace('`$.', '`')}") from error


def read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def as_toml(rubric: Rubric, *, with_seed: bool) -> str:
    settings = msgspec.to_builtins(rubric)
    if not with_seed:
        del settings["seed"]
    return "".join(f"{key} = {msgspec.json.encode(value).decode()}\n" for key, value in _flattened(settings))


def _flattened(settings: dict[str, Any]) -> list[tuple[str, Any]]:
    tables = {name: table for name, table in settings.items() if isinstance(table, dict)}
    plain = [(key, value) for key, value in settings.items() if key not in tables]
    return plain + [(f"{name}.{key}", value) for name, table in tables.items() for key, value in table.items()]


def _merged(defaults: dict[str, Any], changes: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    merged = dict(defaults)
    for key, value in changes.items():
        if key not in defaults:
            raise ValueError(f"unknown key '{prefix}{key}'. The keys there are {', '.join(defaults)}.")
        if isinstance(value, str) and isinstance(defaults[key], int | float):
            raise ValueError(f"'{prefix}{key}' should be a number, without quotes.")
        if prefix == "points." and not (type(value) in (int, float) and 0 <= value <= 1e6):
            raise ValueError(f"'{prefix}{key}' should be a number from 0 to 1,000,000, but is {value}.")
        both_tables = isinstance(value, dict) and isinstance(defaults[key], dict)
        merged[key] = _merged(defaults[key], value, f"{key}.") if both_tables else value
    return merged
