"""What an instructor can set: an assignment's defaults, with a TOML file laid over them."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from autograder.errors import CannotGrade

Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]
Seed = Annotated[int, msgspec.Meta(ge=0)]
Visibility = Literal["visible", "hidden", "after_due_date", "after_published"]


class Limits(msgspec.Struct, frozen=True):
    call_seconds: Seconds = 1.0
    check_seconds: Seconds = 20.0
    learning_seconds: Seconds = 90.0
    total_seconds: Seconds = 540.0
    memory_mb: Annotated[int, msgspec.Meta(ge=64)] = 160
    output_chars: Annotated[int, msgspec.Meta(ge=0, le=5_000)] = 1_000


class Rubric(msgspec.Struct, frozen=True, kw_only=True):
    points: dict[str, Annotated[float, msgspec.Meta(ge=0, le=1e6)]]
    seed: Seed = 0
    public_seed: Seed = 0
    hidden_visibility: Visibility = "after_published"
    limits: Limits = Limits()

    def statements(self) -> list[str]:
        """Sentences of the blank file that depend on this rubric."""
        return []


def lay_over[R: Rubric](defaults: R, path: Path) -> R:
    try:
        changes = read_toml(path)
        return msgspec.convert(_merged(msgspec.to_builtins(defaults), changes), type(defaults))
    except (OSError, ValueError) as error:
        raise CannotGrade(f"The rubric {path} can't be used: {error}") from error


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
        both_tables = isinstance(value, dict) and isinstance(defaults[key], dict)
        merged[key] = _merged(defaults[key], value, f"{key}.") if both_tables else value
    return merged
