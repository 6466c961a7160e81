"""All that uses a private part of pytest, Hypothesis, NumPy or PyTorch.

If one has changed, grading stops and says which. Each library is imported only when it is needed.
"""

import ast
import contextlib
import functools
import importlib
import random
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from autograder.errors import CannotGrade
lazy from autograder.showing import swap_note


class Given(NamedTuple):
    """What Hypothesis's decorators say of a test."""

    function: Callable[..., None]  # without them
    strategies: dict[str, Any]
    cases: int
    examples: tuple[dict[str, Any], ...]


def _private(owner: Any, name: str) -> Any:
    """An attribute of an object, or of the module with that name."""
    try:
        return getattr(importlib.import_module(owner) if isinstance(owner, str) else owner, name)
    except ImportError, AttributeError:
        where = owner if isinstance(owner, str) else type(owner).__module__.partition(".")[0]
        raise CannotGrade(
            f"The grader needs {name} of {where}, which the installed release lacks. "
            "Install the releases that requirements.txt names."
        ) from None


def _replace(module: str, name: str, value: Any) -> None:
    """Setting a name that is no longer read would fail in silence."""
    _private(module, name)
    setattr(importlib.import_module(module), name, value)


def compile_with_assertions(source: bytes, path: str) -> CodeType:
    """Compile a module so that a failing `assert` gets pytest's explanation."""
    _replace("_pytest.assertion.util", "_reprcompare", _explain_comparison)
    tree = ast.parse(source, path)
    _private("_pytest.assertion.rewrite", "rewrite_asserts")(tree, source, path)
    return compile(tree, path, "exec", dont_inherit=True)


def _explain_comparison(operator: str, left: Any, right: Any) -> str | None:
    util = "_pytest.assertion.util"
    is_output = isinstance(left, str) and isinstance(right, str) and "\n" in left + right  # so no line is skipped
    style = {
        "verbose": int(is_output),
        "highlighter": _private(util, "dummy_highlighter"),
        "assertion_text_diff_style": "ndiff",
    }
    explanation = _private(util, "assertrepr_compare")(operator, left, right, **style)
    lines = [line for line in explanation if not line.startswith("Use -v")]
    if operator == "==" and lines and isinstance(left, list | tuple | dict | set) and type(left) is type(right):
        lines[0] = f"{left!r:.600} == {right!r:.600}"  # pytest's own summary may cut out the difference
        with contextlib.suppress(ValueError):  # arrays don't compare as one
            lines += filter(None, [swap_note(list(left), list(right))] if isinstance(left, list | tuple) else [])
    return "\n~".join(line.replace("\n", "\\n") for line in lines[: 60 if is_output else 20]).replace("%", "%%") or None


def without_given(test: Any) -> Any:
    return test.hypothesis.inner_test if hasattr(test, "hypothesis") else test


def given_of(test: Any) -> Given:
    if not hasattr(test, "hypothesis"):
        return Given(test, {}, 0, ())
    strategies = _private(test.hypothesis, "_given_kwargs")
    examples = getattr(test, "hypothesis_explicit_examples", ())
    return Given(
        without_given(test),
        strategies,
        _private(test, "_hypothesis_internal_use_settings").max_examples,
        tuple(dict(zip(strategies, example.args, strict=False)) | example.kwargs for example in examples),
    )


def ignore_local_constants() -> None:
    """Hypothesis mixes in constants of the local modules that are imported, and a kit has fewer than Gradescope."""
    providers = "hypothesis.internal.conjecture.providers"
    none = _private(providers, "_local_constants")
    _replace(providers, "_get_local_constants", lambda: none)


def draw_several(strategies: dict[str, Any], chance: random.Random, count: int) -> list[dict[str, Any]]:
    """Draw from each strategy, several times quicker than a run of Hypothesis would. A rejected draw is left out."""
    rejections = _private("hypothesis.errors", "StopTest"), _private("hypothesis.errors", "UnsatisfiedAssumption")
    draws: list[dict[str, Any]] = []
    while count:
        data = _private("hypothesis.internal.conjecture.data", "ConjectureData")(random=chance)
        with (
            contextlib.suppress(*rejections),
            _private("hypothesis.control", "BuildContext")(data, wrapped_test=draw_several),
        ):
            while count:
                count -= 1
                draws.append({name: data.draw(strategy) for name, strategy in strategies.items()})
    return draws


def seed_default_generators(seed: int) -> None:
    """Make `np.random.default_rng()` repeatable, by replacing its source of entropy."""
    _entropy().seed(seed)


@functools.cache
def _entropy() -> random.Random:
    _replace("numpy.random.bit_generator", "randbits", (source := random.Random()).getrandbits)
    return source


def import_what_is_lazy() -> None:
    """PyTorch imports this when the first optimiser is made, which would cost every worker seconds."""
    if "torch" in sys.modules:
        _private("torch._dynamo", "disable")


class OwnFixture(NamedTuple):
    name: str
    function: Callable[..., Any]
    params: tuple[Any, ...] | None
    is_automatic: bool


def fixture_of(value: Any) -> OwnFixture | None:
    """Return what `pytest.fixture` says of it, if it is one."""
    if type(value).__module__ != "_pytest.fixtures" or not callable(value):
        return None
    marker = _private(value, "_fixture_function_marker")
    return OwnFixture(value.name, _private(value, "_fixture_function"), marker.params, marker.autouse)
