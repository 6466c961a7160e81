"""Rules on how code is written, which are judged from its text and not by running it."""

import ast
from collections.abc import Iterator
from typing import Any

from autograder.errors import Failure
from autograder.sandbox.remote import Student
from autograder.sandbox.worker.recovery import recover
from autograder.sandbox.worker.syntax import bound_names, functions_in, parse

KEYWORDS = {ast.For: "for", ast.comprehension: "for", ast.While: "while", ast.Lambda: "lambda", ast.Global: "global"}


def expect_unused(code: Any, *names: str) -> None:
    """Fail if the function, or one of the student's that it calls, uses any of the names. A module means all of it."""
    if not isinstance(code, Student):  # under the debugger
        return
    program, attributes = code.__worker__.config.program, code.__address__[1]  # type: ignore[attr-defined]
    trees = {source.name: parse(recover(source).text) for source in program.sources}
    functions = [(file, name, node) for file, tree in trees.items() for name, _, node in functions_in(tree)]
    wanted = ".".join(attributes)
    reached: list[tuple[str, ast.AST]] = [
        (file, node) for file, name, node in functions if f"{name}.".startswith(f"{wanted}.")
    ]
    if not wanted or not reached:  # such as a lambda, or a function of a library's under the wanted name
        reached = list(trees.items())
    for file, node in reached:  # which grows
        for name, line in _uses(node, trees[file]):
            own = [(home, function) for home, full, function in functions if full.rpartition(".")[2] == name]
            reached += [callee for callee in own if callee not in reached]
            if name in names and not own:
                failure = Failure(f"Your code uses `{name}`, which this homework doesn't allow here.")
                failure.location = file, line
                raise failure


def _uses(code: ast.AST, tree: ast.Module) -> Iterator[tuple[str, int]]:
    """Yield each name that it reads, with the line. An imported or copied name also counts as what it stands for."""
    meanings: dict[str, list[str]] = {}
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                for alias in aliases:
                    full = f"{getattr(node, 'module', '') or ''}.{alias.name}"
                    meanings[alias.asname or alias.name.partition(".")[0]] = full.strip(".").split(".")
            case ast.Assign([ast.Name(copy)], ast.Name(original) | ast.Attribute(attr=original)) if node in tree.body:
                meanings[copy] = [original]
    variables = set(bound_names(code)) if code is not tree else set()
    for node in ast.walk(code):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in variables:
            yield from ((name, node.lineno) for name in (node.id, *meanings.get(node.id, ())))
        elif isinstance(node, ast.Attribute):
            yield node.attr, node.lineno
        elif type(node) in KEYWORDS:
            located: Any = getattr(node, "target", node)
            yield KEYWORDS[type(node)], located.lineno
