"""Which fixtures a check asks for, and where the author has defined them."""

import inspect
import sys
from collections.abc import Callable, Collection, Iterable
from typing import Any

from autograder.internals import OwnFixture, fixture_of

GRADERS_OWN = (
    "student",
    "reference",
    "workers",
    "script",
    "rubric",
    "rng",
    "report",
    "set_leaderboard_value",
    "set_score",
)
PYTESTS_OWN = ("capsys", "capfd", "monkeypatch", "tmp_path", "request", "subtests")


def own_fixtures(holders: Iterable[Any]) -> dict[str, OwnFixture]:
    """Each holder is a module or a test's instance, and overrides those before it."""
    if "pytest" not in sys.modules:
        return {}
    found = {}
    for holder in holders:
        kinds = [holder] if inspect.ismodule(holder) else type(holder).__mro__[::-1]
        for name in (name for kind in kinds for name, value in vars(kind).items() if fixture_of(value)):
            if fixture := fixture_of(getattr(holder, name)):
                found[fixture.name] = fixture
    return found


def asked_for(function: Callable[..., Any], supplied: Collection[str] = (), *, is_method: bool = False) -> list[str]:
    """Return its parameters, without those that have defaults or that `mock.patch` fills."""
    patches = getattr(function, "patchings", ())
    mocks = sum(not patch.attribute_name and patch.new is sys.modules["unittest.mock"].DEFAULT for patch in patches)
    parameters = list(inspect.signature(function).parameters.values())[is_method + mocks :]
    named = [
        parameter
        for parameter in parameters
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    ]
    return [
        parameter.name
        for parameter in named
        if parameter.default is parameter.empty or parameter.name in (*GRADERS_OWN, *supplied)
    ]


def with_needed(names: Iterable[str], own: dict[str, OwnFixture], supplied: Collection[str]) -> list[str]:
    """Return the fixtures, and all that they ask for in turn."""
    found = [name for name in names if name not in supplied]
    for name in found:  # which grows
        more = asked_for(own[name].function) if name in own else []
        found += [fixture for fixture in more if fixture not in found and fixture not in supplied]
    return list(dict.fromkeys(found))
