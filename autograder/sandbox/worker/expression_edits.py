"""The search's edits of one expression. See operators.py."""

import ast
import difflib
import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from autograder.sandbox.worker.scope import Edits, Scope, build, copy_with, dotted, is_target
from autograder.sandbox.worker.syntax import walk

ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.MatMult, ast.FloorDiv, ast.Mod)
SYMBOLS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.MatMult: "@", ast.Pow: "**"}
SYMBOLS |= {ast.FloorDiv: "//", ast.Mod: "%"}
PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "@": 2, "**": 3, "//": 2, "%": 2}
COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq, ast.Is, ast.IsNot)
FAMILIES = """
    max min sum mean, len sum, argmax argmin, max argmax, min argmin, maximum minimum add, any all, cos sin tan,
    reversed sorted list, log log10 log2 log1p exp, exp expm1, zeros ones empty, zeros_like ones_like, pi e inf,
    int float, dot outer inner multiply add subtract divide, keys values items, randint randrange, rand randn,
    append appendleft extend, remove pop, sort reverse, floor ceil round, triu tril, cumsum cumprod sum
"""
RELATED = [family.split() for family in FAMILIES.split(",")]
NUMPY = '__import__("numpy")'
WRAPPERS = (
    *("-{0}", "abs({0})", "{0} + 1", "{0} - 1", "{0}.T", "{0}.copy()", "{0}.ravel()", "sum({0})"),
    *("max({0})", NUMPY + ".exp({0})", NUMPY + ".log({0})", NUMPY + ".cos({0})", "1 - {0}", "{0}[0]"),
    *("{0}[1]", "{0}[::-1]", "{0}[:-1]", "{0}[1:]", '{0} or float("inf")'),
)


def other_operator(node: Any, scope: Scope) -> Edits:
    match node:
        case ast.BinOp(_, operator, right):
            for other in (kind for kind in ARITHMETIC if kind is not type(operator)):
                yield scope.replacing(node, copy_with(node, op=other()), line=right.lineno)
        case ast.BoolOp(operator, [_, second, *_]):
            opposite = ast.Or() if isinstance(operator, ast.And) else ast.And()
            yield scope.replacing(node, copy_with(node, op=opposite), line=second.lineno)
        case ast.Compare(_, operators):
            for index, comparison in enumerate(operators):
                kinds = (ast.In, ast.NotIn) if isinstance(comparison, ast.In | ast.NotIn) else COMPARISONS
                for new in (kind() for kind in kinds if not isinstance(comparison, kind)):
                    yield copy_with(node, ops=[*operators[:index], new, *operators[index + 1 :]])


def operator_retyped(node: Any, scope: Scope) -> Edits:
    """Another operator is typed in its place, and so binds differently: `a * b * c` becomes `a + b * c`."""
    if isinstance(node, ast.BinOp) and not _is_unbracketed(node, scope.parents[node]):
        operands, symbols = _flattened(node)
        for index, old in enumerate(symbols if 2 < len(operands) < 10 else ()):
            for new in (new for new in PRECEDENCE if PRECEDENCE[new] != PRECEDENCE[old]):
                typed = [*symbols[:index], new, *symbols[index + 1 :], ""]
                template = " ".join(f"{{{place}}} {symbol}" for place, symbol in enumerate(typed))
                yield scope.replacing(node, build(template, *operands), line=operands[index + 1].lineno)


def unread_variable(node: Any, scope: Scope) -> Edits:
    if scope.is_value(node):
        for name in (name for name in scope.unread if not name.startswith("self.")):
            yield from (build(template, node) for template in (name, "{0} * " + name, "{0} ** " + name))


def negated(node: Any, scope: Scope) -> Edits:
    if scope.is_condition(node):
        yield build("not {0}", node)
    if isinstance(node, ast.UnaryOp):
        yield from (build(template, node.operand) for template in ("{0}", "-{0}", "not {0}"))


def other_constant(node: Any, scope: Scope) -> Edits:
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)) if abs(value) < 1e300:
            others = (value + 1, value - 1, -value, 0, 1, 2, value * 10, value / 10, value * 2, value / 2)
            exact = [number for number in (math.pi, math.e) if abs(value - number) < 0.05]
            rounded = dict.fromkeys(round(other, 12) for other in others if other != value)
            yield from map(ast.Constant, (*rounded, math.inf, -math.inf, *exact))


def other_name(node: Any, scope: Scope) -> Edits:
    own = dotted(node) if isinstance(node, ast.Name | ast.Attribute) else ""
    is_head = scope.is_called(node) or isinstance(scope.parents[node], ast.Attribute)
    if isinstance(node, ast.Name) and own not in scope.names:
        yield from map(build, _related(own))
    if own in scope.names or (isinstance(node, ast.Name) and not is_head):
        yield from (build(name) for name in scope.names if name != own)


def other_attribute(node: Any, scope: Scope) -> Edits:
    if isinstance(node, ast.Attribute):
        others = _related(node.attr)
        if scope.is_called(node):
            others += [*scope.attributes, *difflib.get_close_matches(node.attr, scope.methods)]
        yield from (copy_with(node, attr=other) for other in dict.fromkeys(others) if other != node.attr)


def one_piece(node: Any, scope: Scope) -> Edits:
    if isinstance(node, ast.expr) and not is_target(node):
        yield from (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            yield node.func.value


def variable_for_constant(node: Any, scope: Scope) -> Edits:
    match node:
        case ast.Constant(int() | float() | None) | ast.UnaryOp(operand=ast.Constant()):
            yield from map(build, scope.names)
            yield from (build(f"{name} + 1") for name in scope.unread)
            yield from (build(f"len({name})") for name in scope.names)


def reordered(node: Any, scope: Scope) -> Edits:
    match node:
        case ast.Tuple(items) | ast.List(items) if len(items) < 10:
            yield from (copy_with(node, elts=other) for other in (items[::-1], *_with_two_swapped(items)))
        case ast.Subscript(slice=ast.Slice(lower, upper) as span):
            yield copy_with(node, slice=copy_with(span, lower=upper, upper=lower))
        case ast.IfExp(test, body, other):
            yield ast.IfExp(test, other, body)
        case ast.BinOp(left, operator, right):
            yield ast.BinOp(right, operator, left)
        case ast.Call(args=arguments):
            yield from (copy_with(node, args=other) for other in _with_two_swapped(arguments))


def with_default(node: Any, scope: Scope) -> Edits:
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        yield build("{0}.get({1}, 0)", node.value, node.slice)


def one_fewer(node: Any, scope: Scope) -> Edits:
    match node:
        case ast.BoolOp(_, values) if len(values) > 2:
            yield from (copy_with(node, values=kept) for kept in _without_one(values))
        case ast.Call(_, arguments, keywords):
            yield from (copy_with(node, args=kept) for kept in _without_one(arguments))
            yield from (copy_with(node, keywords=kept) for kept in _without_one(keywords))


def with_flag_off(node: Any, scope: Scope) -> Edits:
    if isinstance(node, ast.Call):
        yield copy_with(node, args=[*node.args, ast.copy_location(ast.Constant(False), node)])


def brackets_moved(node: Any, scope: Scope) -> Edits:
    match node:
        case ast.BinOp(left, operator, right):
            if isinstance(left, ast.BinOp):
                yield ast.BinOp(left.left, left.op, ast.BinOp(left.right, operator, right))
                yield ast.BinOp(ast.BinOp(left.left, operator, right), left.op, left.right)
            if isinstance(right, ast.BinOp):
                yield ast.BinOp(ast.BinOp(left, operator, right.left), right.op, right.right)
                yield ast.BinOp(right.left, right.op, ast.BinOp(left, operator, right.right))
            if isinstance(right, ast.Call) and len(right.args) == 1:
                yield ast.Call(right.func, [ast.BinOp(left, operator, right.args[0])], right.keywords)
        case ast.Call(function, [ast.BinOp(left, operator, right)], keywords):
            yield ast.BinOp(ast.Call(function, [left], keywords), operator, right)
            yield ast.BinOp(left, operator, ast.Call(function, [right], keywords))


def wrapped(node: Any, scope: Scope) -> Edits:
    if scope.is_value(node):
        yield from (build(wrapper, node) for wrapper in WRAPPERS)


def forgotten_flag(node: Any, scope: Scope) -> Edits:
    if scope.is_condition(node):
        for flag in scope.parameters:
            guards = (f"{flag} and", f"not {flag} and", f"{flag} or", f"not {flag} or")
            yield from (build(guard + " {0}", node) for guard in guards)


def forgotten_start(node: Any, scope: Scope) -> Edits:
    """A step towards a value leaves out where it starts."""
    statement = scope.statement_of(node)
    if scope.is_value(node) and isinstance(statement, ast.AugAssign) and node in walk(statement.value):
        yield build("{0} - {1}", node, copy_with(statement.target, ctx=ast.Load()))
        yield from (build("{0} - " + value, node) for value in scope.own_values)


def forgotten_factor(node: Any, scope: Scope) -> Edits:
    if not scope.is_value(node):
        return
    yield build("{0} * " + NUMPY + ".pi", node)
    if dotted(node) in scope.parameters:
        yield from (build(call + "({0})", node) for call in scope.own_calls)
    for name in scope.unread:
        yield from (build(f"{{0}} {operator} {name}", node) for operator in "*/+-")
        for item in () if name.startswith("self.") else (f"{name}[{counter}]" for counter in scope.counters):
            yield from (build(item), build("{0} * " + item, node))
        yield build(f"0 if {name} else {{0}}", node)


def further_term(node: Any, scope: Scope) -> Edits:
    if scope.is_value(node):
        yield build("{0} / sum({0})", node)
        for name in (name for name in scope.names if name not in scope.unread):
            yield from (build(f"{{0}} {operator} {name}", node) for operator in "*/-")


def as_collection(node: Any, scope: Scope) -> Edits:
    """A single item stands where a list is due, or a start is of the wrong kind."""
    parent = scope.parents[node]
    if scope.is_value(node) and isinstance(getattr(parent, "op", None), ast.Add):
        yield from (build(template, node) for template in ("[{0}]", "({0},)"))
    if (
        isinstance(node, ast.Constant | ast.Tuple | ast.List)
        and isinstance(parent, ast.Assign | ast.Return)
        and not is_target(node)
    ):
        yield from map(build, ("[]", "()", "0", "[0]"))


def emptiness(node: Any, scope: Scope) -> Edits:
    """`xs == ()` misses an empty list."""
    match node:
        case ast.Compare(left, [operator], [ast.Tuple([]) | ast.List([]) | ast.Constant(None | "" | False)]):
            yield build("len({0}) == 0" if isinstance(operator, ast.Eq | ast.Is) else "len({0}) > 0", left)


def both_sides_indexed(node: Any, scope: Scope) -> Edits:
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        for template in ("{0}[0]", "{0}[1]"):
            yield ast.Compare(build(template, node.left), node.ops, [build(template, node.comparators[0])])


def index_for_item(node: Any, scope: Scope) -> Edits:
    """A loop's counter is taken for its item, or the other way round, or it counts the wrong thing."""
    if isinstance(node, ast.Name) and node.id in scope.counters and scope.is_value(node):
        yield from (build(name + "[{0}]", node) for name in scope.parameters)
    if isinstance(node, ast.expr) and getattr(scope.parents[node], "iter", None) == node:
        yield from (build(template, node) for template in ("range(len({0}))", "range({0})", "enumerate({0})"))
    if scope.is_value(node) and dotted(getattr(scope.parents[node], "func", node)) == "range":
        yield from (build(f"len({name})") for name in scope.names)


def other_brackets(node: Any, scope: Scope) -> Edits:
    match node:
        case ast.Subscript(value, index, ast.Load()) if not isinstance(index, ast.Slice):
            yield ast.Call(value, index.elts if isinstance(index, ast.Tuple) else [index], [])
        case ast.Call(ast.Name() as outer, [ast.Call(ast.Name() as inner, arguments, [])], []):
            yield ast.Call(inner, [ast.Call(outer, arguments, [])], [])
        case ast.Call(function, [argument], []):
            yield build("{0}[{1}]", function, argument)
        case ast.Attribute(ctx=ast.Load()) if not scope.is_called(node):
            yield build("{0}()", node)


def small_factor(node: Any, scope: Scope) -> Edits:
    if scope.is_value(node) and isinstance(scope.parents[node], ast.Call):
        yield from (build(template, node) for template in ("2 * {0}", "3 * {0}", "{0} / 2"))


def _is_unbracketed(node: ast.AST, parent: ast.AST) -> bool:
    """Whether it is an operation inside another, and needs no brackets there."""
    if not (
        isinstance(node, ast.BinOp)
        and isinstance(parent, ast.BinOp)
        and {type(node.op), type(parent.op)} <= SYMBOLS.keys()
    ):
        return False
    inner, outer = (PRECEDENCE[SYMBOLS[type(operation.op)]] for operation in (node, parent))
    return inner > outer or (inner == outer < PRECEDENCE["**"] and node is parent.left)


def _flattened(node: ast.BinOp) -> tuple[list[ast.expr], list[str]]:
    """Return its operands and the symbols between them, as they would be typed."""
    if type(node.op) not in SYMBOLS:
        return [node], []
    sides: list[Any] = [node.left, node.right]
    left, right = (_flattened(side) if _is_unbracketed(side, node) else ([side], []) for side in sides)
    return left[0] + right[0], [*left[1], SYMBOLS[type(node.op)], *right[1]]


def _with_two_swapped(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for first, second in combinations(range(len(items)), 2):
        swapped = list(items)
        swapped[first], swapped[second] = items[second], items[first]
        yield swapped


def _without_one[T](items: list[T]) -> Iterator[list[T]]:
    return (items[:index] + items[index + 1 :] for index in range(len(items)))


def _related(name: str) -> list[str]:
    return [other for family in RELATED if name in family for other in family if other != name]
