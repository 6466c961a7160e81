"""Telling the top-level statements that an answer may depend on from those that only run the student's experiments."""

import ast
from collections.abc import Collection, Iterable

from autograder.sandbox.worker.syntax import Function, bound_names, walk

Definition = Function | ast.ClassDef


def needed_statements(statements: list[ast.stmt], answers: Collection[str], own_modules: Collection[str]) -> list[bool]:
    """Say of each whether it imports, binds a name that the answers use, or may change an object that they use."""
    definitions = {node.name: node for node in statements if isinstance(node, Definition)}
    uses = {name: _global_names(node) for name, node in definitions.items()}
    others = [node for node in statements if not isinstance(node, Definition)]
    objects = {name for node in others if not _is_constant(node) for name in bound_names(node)} | set(own_modules)

    def reached_from(names: Iterable[str]) -> set[str]:
        found, waiting = set(), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += uses.get(name, ())
        return found

    wanted, needed = reached_from(answers or definitions), []
    for node in reversed(statements):  # what a needed statement uses is needed from those before it
        mentioned = _global_names(node)
        reached = reached_from(mentioned)
        bound = {node.name} if isinstance(node, Definition) else set(bound_names(node))
        bound |= {name for defined in reached & definitions.keys() for name in _declared_global(definitions[defined])}
        # An object that only the statement's own functions use, such as a script's environment, is no answer's.
        shared = {
            name for name in wanted & reached & objects if name in answers or name not in _own(uses, wanted, reached)
        }
        needed.append(_is_import(node) or bool(bound & wanted or shared))
        if needed[-1] and not isinstance(node, Definition):
            wanted |= reached
    return needed[::-1]


def _own(uses: dict[str, set[str]], wanted: set[str], reached: set[str]) -> set[str]:
    """Return the names that the statement's functions use, and no other function of the answers does."""
    inside = {name for function in uses.keys() & reached for name in uses[function]}
    return inside - {name for function in uses.keys() & wanted - reached for name in uses[function]}


def _global_names(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.ClassDef):
        heading = {inner.id for base in node.bases for inner in walk(base) if isinstance(inner, ast.Name)}
        return heading.union(*map(_global_names, node.body))
    names = {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}
    return names - (set(bound_names(node)) - _declared_global(node)) if isinstance(node, Function) else names


def _declared_global(node: ast.stmt) -> set[str]:
    return {name for inner in walk(node) if isinstance(inner, ast.Global) for name in inner.names}


def _is_constant(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign | ast.AnnAssign) and isinstance(statement.value, ast.Constant)


def _is_import(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Try):
        return all(map(_is_import, statement.body))
    return isinstance(statement, ast.Import | ast.ImportFrom)
