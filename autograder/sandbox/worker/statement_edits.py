"""The search's edits of one statement, or of a function's shape. See operators.py."""

import ast
import copy
from itertools import combinations
from typing import Any

from autograder.sandbox.worker.scope import Change, Edits, Scope, build, copy_with, dotted, is_target
from autograder.sandbox.worker.syntax import Function, called_name, own_nodes, walk

Loop = ast.For | ast.While
MOST_NUMBERS = 8  # of one statement, which may be a whole table


def other_assignment(node: Any, scope: Scope) -> Edits:
    updates = (ast.Add(), ast.Sub(), ast.Mult())
    match node:
        case ast.AugAssign(target, operator, value):
            yield ast.Assign([target], value)
            others = (*updates, ast.Div(), ast.BitAnd(), ast.BitOr())
            yield from (ast.AugAssign(target, other, value) for other in others if type(other) is not type(operator))
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            yield from (ast.AugAssign(copy_with(target), other, value) for other in updates)
            if isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice):
                yield ast.Assign([target], build("{0}.get({1}, 0) + {2}", target.value, target.slice, value))
        case ast.Expr(ast.BinOp(left, _, right)):
            yield from (ast.AugAssign(copy_with(left, ctx=ast.Store()), other, right) for other in updates)


def deleted(node: Any, scope: Scope) -> Edits:
    if isinstance(node, ast.stmt) and not isinstance(node, ast.Pass):
        yield ast.Pass()


def returned(node: Any, scope: Scope) -> Edits:
    if isinstance(node, ast.Expr | ast.Assign):
        yield ast.Return(node.value)


def dedented(node: Any, scope: Scope) -> Edits:
    if isinstance(node, ast.stmt) and (parent := scope.parents[node]) is not scope.function:
        block = scope.block_of(node)
        if isinstance(parent, ast.stmt) and len(block) > 1 and node is block[-1]:
            field = next(name for name, value in ast.iter_fields(parent) if isinstance(value, list) and node in value)
            rest = [statement for statement in getattr(parent, field) if statement is not node]
            yield scope.replacing(parent, copy_with(parent, **{field: rest}), node, line=node.lineno)


def indented(node: Any, scope: Scope) -> Edits:
    if isinstance(node, ast.stmt) and (position := (block := scope.block_of(node)).index(node)):
        before = block[position - 1]
        field = "orelse" if getattr(before, "orelse", None) else "body"
        if hasattr(before, field):
            longer = copy_with(before, **{field: [*getattr(before, field), node]})
            yield scope.replacing(before, longer, line=node.lineno, removing=node)


def variables_exchanged(node: Any, scope: Scope) -> Edits:
    if isinstance(node, ast.stmt):
        variables = [inner for inner in own_nodes(node) if dotted(inner) in scope.names]
        for first, second in combinations(variables, 2):
            if dotted(first) != dotted(second):
                yield scope.replacing(node, _exchanged(node, first, second), line=first.lineno)


def numbers_exchanged(node: Any, scope: Scope) -> Edits:
    if isinstance(node, ast.stmt):
        numbers = [inner for inner in own_nodes(node) if type(getattr(inner, "value", None)) in (int, float)]
        for first, second in combinations(numbers[:MOST_NUMBERS], 2):
            if first.value != second.value:
                yield scope.replacing(node, _exchanged(node, first, second), line=first.lineno)


def forgotten_update(node: Any, scope: Scope) -> Edits:
    """A loop reads a variable and never brings it up to date, as a best so far or the last sweep's values."""
    if not isinstance(node, ast.For | ast.While):
        return
    names = [inner for inner in walk(node) if isinstance(inner, ast.Name) and inner.id in scope.names]
    fresh = dict.fromkeys(name.id for name in names if is_target(name))
    stale = dict.fromkeys(name.id for name in names if name.id not in fresh and name.id not in scope.parameters)
    for holder in (inner for inner in walk(node) if isinstance(inner, ast.For | ast.While | ast.If)):
        for last in [
            statement for statement in holder.body if statement in scope.parents and not hasattr(statement, "body")
        ][-1:]:
            for old, new in ((old, new) for old in stale for new in fresh):
                yield scope.replacing(last, last, ast.Assign([ast.Name(old, ast.Store())], build(new)))


def _exchanged(node: Any, first: ast.expr, second: ast.expr) -> Any:
    """Return a copy of the statement with each of two expressions in the other's place."""
    if node is first or node is second:
        other = second if node is first else first
        return copy_with(other, ctx=node.ctx) if hasattr(node, "ctx") else copy_with(other, ctx=ast.Load())
    if isinstance(node, list):
        return [item if isinstance(item, ast.stmt) else _exchanged(item, first, second) for item in node]
    if not isinstance(node, ast.AST):
        return node
    return copy_with(node, **{name: _exchanged(value, first, second) for name, value in ast.iter_fields(node)})


def last_return(node: Any, scope: Scope) -> Edits:
    """For a function that can run off its end."""
    if _is_last(node, scope) and not isinstance(node, ast.Return):
        values = [*scope.names, *(f"len({name})" for name in scope.parameters), "0", "False", "True"]
        yield from (scope.replacing(node, node, ast.Return(build(value)), line=_last_line(node)) for value in values)


def printed_for_returned(node: Any, scope: Scope) -> Edits:
    """Only in a function that returns nothing, so that a print for debugging changes no score."""
    nodes = list(ast.walk(scope.function)) if _is_last(node, scope) else []
    if any(isinstance(inner, ast.Return) and inner.value for inner in nodes):
        return
    body = copy.deepcopy(scope.function.body) if any(map(_is_print, nodes)) else []
    prints: list[Any] = [inner for statement in body for inner in ast.walk(statement) if _is_print(inner)]
    for printing in prints:
        printing.__class__, printing.value = ast.Return, printing.value.args[-1]
    if prints:
        yield Change(scope.function, "body", body, prints[0], prints[0].lineno)


def guard_for_empty(node: Any, scope: Scope) -> Edits:
    """Before the first statement that uses the argument."""
    if scope.parents[node] is not scope.function or not isinstance(node, ast.stmt):
        return
    for name in scope.parameters:
        users = [
            statement for statement in scope.block_of(node) if any(dotted(inner) == name for inner in walk(statement))
        ]
        for value in ("0", name, "[]", "False") if users[:1] == [node] else ():
            yield scope.replacing(node, ast.If(build(f"len({name}) == 0"), [ast.Return(build(value))], []), node)


def unknown_name(node: Any, scope: Scope) -> Edits:
    """It is a variable's old name in every place, or was never given its start."""
    if not isinstance(node, ast.Name) or node.id not in scope.unknown or not isinstance(scope.function, Function):
        return
    if node is not next(use for use in scope.parents if isinstance(use, ast.Name) and use.id == node.id):
        return
    for name in (name for name in scope.names if name.isidentifier()):
        body = copy.deepcopy(scope.function.body)
        for use in (use for statement in body for use in ast.walk(statement) if dotted(use) == node.id):
            vars(use)["id"] = name
        yield Change(scope.function, "body", body, ast.Name(name), node.lineno)
    start = ast.Assign([ast.Name(node.id, ast.Store())], build("[]"))
    yield scope.replacing(first := scope.statements[0], start, first, line=node.lineno)


def result_of_a_change(node: Any, scope: Scope) -> Edits:
    """`xs = xs.append(x)` and `return xs.sort()` take None for the list."""
    match node:
        case ast.Assign(_, ast.Call(ast.Attribute()) as call):
            yield ast.Expr(call)
        case ast.Return(ast.Call(ast.Attribute(owner)) as call):
            yield scope.replacing(node, ast.Expr(call), ast.Return(owner))
        case ast.Expr(ast.Call(ast.Name(), [ast.Name(name), *_]) | ast.Call(ast.Attribute(ast.Name(name))) as call):
            yield ast.Assign([ast.Name(name, ast.Store())], call)


def block_dedented(node: Any, scope: Scope) -> Edits:
    """It and the rest of its block come after the statement that held them, or after the loop that held that."""
    if not isinstance(node, ast.stmt) or not isinstance(parent := scope.parents[node], ast.If | Loop):
        return
    field = "body" if node in parent.body else "orelse"
    index = (block := getattr(parent, field)).index(node)
    shorter = copy_with(parent, **{field: block[:index] or [ast.copy_location(ast.Pass(), node)]})
    if node is not scope.block_of(node)[-1] or (field == "orelse" and not index):
        yield scope.replacing(parent, shorter, *block[index:], line=node.lineno)
    if field == "orelse" and not index and isinstance(loop := scope.parents[parent], Loop) and parent in loop.body:
        without = copy_with(loop, body=[shorter if statement is parent else statement for statement in loop.body])
        yield scope.replacing(loop, without, *block, line=node.lineno)


def _is_last(node: ast.AST, scope: Scope) -> bool:
    is_outermost = isinstance(scope.function, Function) and scope.parents[node] is scope.function
    return is_outermost and isinstance(node, ast.stmt) and node is scope.block_of(node)[-1]


def _last_line(node: ast.stmt) -> int:
    return max(inner.lineno for inner in walk(node) if isinstance(inner, ast.stmt))


def _is_print(node: Any) -> bool:
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Call)
        and called_name(node.value) == "print"
        and bool(node.value.args)
    )
