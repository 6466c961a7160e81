"""The small edits that can be made to one function, likeliest kinds first. Nothing here knows any assignment."""

import ast
import difflib
import math
import re
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import accumulate, combinations, pairwise
from typing import Any, NamedTuple

ARITHMETIC = ("+", "-", "*", "/", "**", "@", "//", "%")
COMPARISONS = (("<", "<=", ">", ">=", "==", "!=", "is", "is not"), ("in", "not in"))
OPERATOR = re.compile(rb"\b(?:not\s+in|is\s+not|is|in|and|or)\b|[-+*/@%<>=!&|^]+")
FAMILIES = """
    max min sum mean, argmax argmin, max argmax, min argmin, maximum minimum, any all, cos sin tan,
    reversed sorted list, log log10 log2 log1p exp, exp expm1, zeros ones empty, zeros_like ones_like, pi e inf,
    int float, dot outer inner multiply add subtract divide, keys values items, randint randrange, rand randn,
    append appendleft extend, floor ceil round, triu tril, cumsum cumprod sum
"""
RELATED = [family.split() for family in FAMILIES.split(",")]
NUMPY = '__import__("numpy")'
WRAPPERS: tuple[str, ...] = (
    "-{}",
    "abs({})",
    "{} + 1",
    "{} - 1",
    "{}[::-1]",
    "{}.T",
    "{}.copy()",
    "{}.ravel()",
    "sum({})",
    "max({})",
)
WRAPPERS += (*(NUMPY + f".{name}({{}})" for name in ("exp", "log", "cos")), "1 - {}", "{}[0]", '{} or float("inf")')
VALUES = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.BinOp | ast.UnaryOp | ast.IfExp | ast.ListComp


class Change(NamedTuple):
    start: int
    end: int
    text: str


class Surroundings(NamedTuple):
    """What the rest of the file offers a function."""

    members: list[str]  # such as "self.size"
    calls: list[str]  # what its class calls with one argument, such as "self.basis.encode"
    methods: list[str]  # of every class


class Function:
    """A function or method of a file. Only the statements on `lines` are edited."""

    def __init__(self, text: bytes, node: ast.FunctionDef, around: Surroundings, lines: Container[int]) -> None:
        self._text = text
        self._line_starts = [0, 0, *accumulate(map(len, text.splitlines(keepends=True)))]
        self._parents = {child: parent for parent in ast.walk(node) for child in ast.iter_child_nodes(parent)}
        body = node.body[1:] if ast.get_docstring(node) is not None else node.body
        everything = [each for statement in body for each in ast.walk(statement)]
        self._statements = [each for each in everything if isinstance(each, ast.stmt) and _has_line_in(each, lines)]
        self._nodes = [each for statement in self._statements for each in _own_expressions(statement)]
        own = [each.arg for each in ast.walk(node) if isinstance(each, ast.arg)]
        own += [each.id for each in everything if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
        self._names = list(
            dict.fromkeys([*(name for name in own if name != "self"), *(around.members if "self" in own else ())])
        )
        reads = [each for each in everything if isinstance(each, ast.Name | ast.Attribute | ast.Call)]
        read = {self._source(each) for each in reads if not isinstance(getattr(each, "ctx", None), ast.Store)}
        self._unused = [name for name in self._names if name not in read]
        self._flags = [each.arg for each in node.args.args if each.arg != "self"]
        self._attributes = list(dict.fromkeys(each.attr for each in everything if isinstance(each, ast.Attribute)))
        self._around = around
        targets = [each.target for each in everything if isinstance(each, ast.For | ast.comprehension)]
        self._counters = list(dict.fromkeys(each.id for each in targets if isinstance(each, ast.Name)))

    def tiers(self) -> list[Callable[[], Iterator[Change]]]:
        return [self._likeliest, self._reshaped, self._with_forgotten_names, self._with_further_names]

    def _likeliest(self) -> Iterator[Change]:
        """A search through long loops may end early, so the few operators come first, then variables never read."""
        yield from self._swapped_operators()
        unread = [name for name in self._unused if not name.startswith(("self.", "_"))]
        for node in self._values():
            yield from (self._replace(node, name) for name in unread)
            yield from (change for name in unread for change in self._combined(node, name, ("*", "**")))
        for node in self._nodes:
            yield from (self._replace(node, text) for text in self._other_words(node) if text != self._source(node))

    def _swapped_operators(self) -> Iterator[Change]:
        for statement in self._statements:
            match statement:
                case ast.AugAssign(target, _, value):
                    yield from self._operators(target, value, ("=", "+=", "-=", "*=", "/=", "&=", "|="))
                case ast.Assign([target], value):
                    yield from self._operators(target, value, ("+=", "-=", "*="))
                case ast.Expr(ast.BinOp(left, _, right)):
                    yield from self._operators(left, right, ("+=", "-=", "*="))
                case ast.Break() | ast.Continue():
                    yield Change(*self._span(statement), "break" if isinstance(statement, ast.Continue) else "continue")
        for node in self._nodes:
            yield from self._other_operators(node)

    def _other_operators(self, node: ast.expr) -> Iterator[Change]:
        match node:
            case ast.BinOp(left, _, right):
                yield from self._operators(left, right, ARITHMETIC)
            case ast.BoolOp(_, values):
                for left, right in pairwise(values):
                    yield from self._operators(left, right, ("and", "or"))
            case ast.Compare(first, operators, others):
                for operator, (left, right) in zip(operators, pairwise([first, *others]), strict=True):
                    yield from self._operators(left, right, COMPARISONS[isinstance(operator, ast.In | ast.NotIn)])

    def _other_words(self, node: ast.expr) -> Iterator[str]:
        parent = self._parents[node]
        is_called = isinstance(parent, ast.Call) and parent.func is node
        if self._is_condition(node):
            yield f"not {self._operand(node)}"
        match node:
            case ast.Constant(bool(value)):
                yield str(not value)
            case ast.Constant(int(value) | float(value)):
                others = (value + 1, value - 1, -value, 0, 1, 2, value * 10, value / 10, value * 2, value / 2)
                yield from dict.fromkeys(repr(round(other, 12)) for other in others if other != value)
                yield from ('float("inf")', '-float("inf")')
                yield from (repr(exact) for exact in (math.pi, math.e) if abs(value - exact) < 0.05)
            case ast.UnaryOp(_, operand):
                yield from (sign + self._operand(operand) for sign in ("", "-", "not "))
            case ast.Name(name):
                yield from _related(name)
                if name in self._names or not (is_called or isinstance(parent, ast.Attribute)):
                    yield from self._names
            case ast.Attribute(value, name):
                yield from (f"{self._operand(value)}.{other}" for other in _related(name))
                if self._source(node) in self._names:
                    yield from self._names
                elif is_called:
                    similar = difflib.get_close_matches(name, self._around.methods)
                    yield from (f"{self._operand(value)}.{other}" for other in (*self._attributes, *similar))

    def _reshaped(self) -> Iterator[Change]:
        for statement in self._statements:
            yield from self._moved(statement)
            yield from self._exchanged(statement)
        for node in self._nodes:
            yield from (self._replace(node, text) for text in self._other_shapes(node))
        for node in self._values():
            yield from (self._replace(node, wrapper.format(self._operand(node))) for wrapper in WRAPPERS)

    def _other_shapes(self, node: ast.expr) -> Iterator[str]:
        source = self._source
        pieces = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            pieces.append(node.func.value)
        if not isinstance(getattr(node, "ctx", None), ast.Store):
            yield from map(source, pieces)
        match node:
            case ast.Constant(int() | float()) | ast.UnaryOp(operand=ast.Constant()):
                yield from self._names
                yield from (f"{name} + 1" for name in self._unused)
                yield from (f"len({name})" for name in self._names)
            case ast.Tuple(items) | ast.List(items):
                yield from (ast.unparse(type(node)(each)) for each in (items[::-1], *_with_two_swapped(items)))
            case ast.Subscript(value, ast.Slice(lower, upper, step)):
                yield ast.unparse(ast.Subscript(value, ast.Slice(upper, lower, step)))
            case ast.Subscript(value, key):
                yield f"{self._operand(value)}.get({self._operand(key)}, 0)"
            case ast.IfExp(test, body, other):
                yield f"{self._operand(other)} if {source(test)} else {self._operand(body)}"
            case ast.BoolOp(operator, values) if len(values) > 2:
                word = " and " if isinstance(operator, ast.And) else " or "
                yield from (word.join(map(self._operand, kept)) for kept in combinations(values, len(values) - 1))
            case ast.BinOp(left, operator, right):
                yield ast.unparse(ast.BinOp(right, operator, left))
                if isinstance(left, ast.BinOp):  # brackets elsewhere
                    yield ast.unparse(ast.BinOp(left.left, left.op, ast.BinOp(left.right, operator, right)))
                    yield ast.unparse(ast.BinOp(ast.BinOp(left.left, operator, right), left.op, left.right))
                if isinstance(right, ast.BinOp):
                    yield ast.unparse(ast.BinOp(ast.BinOp(left, operator, right.left), right.op, right.right))
                    yield ast.unparse(ast.BinOp(right.left, right.op, ast.BinOp(left, operator, right.right)))
                if isinstance(right, ast.Call) and len(right.args) == 1:
                    yield ast.unparse(ast.Call(right.func, [ast.BinOp(left, operator, right.args[0])], right.keywords))
            case ast.Call(function, arguments, keywords):
                if len(arguments) == 1 and isinstance(inner := arguments[0], ast.BinOp):
                    yield ast.unparse(ast.BinOp(ast.Call(function, [inner.left], keywords), inner.op, inner.right))
                    yield ast.unparse(ast.BinOp(inner.left, inner.op, ast.Call(function, [inner.right], keywords)))
                for others in (*_with_two_swapped(arguments), [*arguments, ast.Constant(False)]):
                    yield ast.unparse(ast.Call(function, others, keywords))
                for fewer in combinations(arguments, max(len(arguments) - 1, 0)):
                    yield ast.unparse(ast.Call(function, list(fewer), keywords))
                for kept in combinations(keywords, max(len(keywords) - 1, 0)):
                    yield ast.unparse(ast.Call(function, arguments, list(kept)))

    def _moved(self, statement: ast.stmt) -> Iterator[Change]:
        """Deleted, returned, dedented or indented."""
        start, end = self._span(statement)
        source, parent = self._source(statement), self._parents[statement]
        yield Change(start, end, "pass" + "\n" * source.count("\n"))
        if isinstance(statement, ast.Expr):
            yield Change(start, start, "return ")
        if isinstance(statement, ast.Assign) and "\n" not in source:
            yield Change(start, end, f"return {self._source(statement.value)}")
        line_start = self._line_starts[statement.lineno]
        block: list[Any] = next(
            each for _, each in ast.iter_fields(parent) if isinstance(each, list) and statement in each
        )
        before = block[block.index(statement) - 1] if statement is not block[0] else None
        neighbours = [parent] if before and statement is block[-1] and isinstance(parent, ast.stmt) else []
        neighbours += getattr(before, "body", [])[-1:]
        for neighbour in neighbours:
            old, new = (
                self._text[self._line_starts[each.lineno] :][: each.col_offset] for each in (statement, neighbour)
            )
            lines = self._text[line_start:end].split(b"\n")
            yield Change(line_start, end, b"\n".join(new + line.removeprefix(old) for line in lines).decode())

    def _exchanged(self, statement: ast.stmt) -> Iterator[Change]:
        """Two of its variables, each in the other's place."""
        variables = [node for node in _own_expressions(statement) if self._source(node) in self._names]
        for first, second in combinations(sorted(map(self._span, variables)), 2):
            one, between, other = (self._text[start:end] for start, end in pairwise([*first, *second]))
            if one != other:
                yield Change(first[0], second[1], (other + between + one).decode())

    def _with_forgotten_names(self) -> Iterator[Change]:
        for node in self._nodes:
            if self._is_condition(node):
                for flag in self._flags:
                    guards = (f"{flag} and", f"not {flag} and", f"{flag} or", f"not {flag} or")
                    yield from (self._replace(node, f"{guard} {self._operand(node)}") for guard in guards)
        for statement in self._statements:
            if isinstance(statement, ast.AugAssign):  # a step towards a value, which forgets where it starts
                for node in (each for each in self._values() if each in ast.walk(statement.value)):
                    yield from self._combined(node, self._operand(statement.target), "-")
            if isinstance(statement, ast.For | ast.While):
                yield from self._with_forgotten_assignment(statement)
        for node in self._values():
            yield self._replace(node, f"{self._operand(node)} * {NUMPY}.pi")
            if self._source(node) in self._flags:
                yield from (self._replace(node, f"{call}({self._source(node)})") for call in self._around.calls)
            for name in self._unused:
                yield from self._combined(node, name, "*/+-")
                for item in () if name.startswith("self.") else (f"{name}[{counter}]" for counter in self._counters):
                    yield self._replace(node, item)
                    yield from self._combined(node, item, "*")
                yield self._replace(node, f"0 if {name} else {self._operand(node)}")

    def _with_forgotten_assignment(self, loop: ast.For | ast.While) -> Iterator[Change]:
        """The loop reads a variable and never brings it up to date, as a best so far or the last sweep's values."""
        names = [each for each in ast.walk(loop) if isinstance(each, ast.Name) and each.id in self._names]
        fresh = dict.fromkeys(each.id for each in names if isinstance(each.ctx, ast.Store))
        stale = dict.fromkeys(each.id for each in names if each.id not in fresh and each.id not in self._flags)
        blocks = [each for each in ast.walk(loop) if isinstance(each, ast.For | ast.While | ast.If)]
        for last in (block.body[-1] for block in blocks if not hasattr(block.body[-1], "body")):
            end = self._span(last)[1]
            yield from (Change(end, end, f"; {old} = {new}") for old in stale for new in fresh)

    def _with_further_names(self) -> Iterator[Change]:
        for node in self._values():
            yield self._replace(node, f"{self._operand(node)} / sum({self._source(node)})")
            for name in self._names:
                if name not in self._unused:
                    yield from self._combined(node, name, "*/-")

    def _combined(self, node: ast.expr, name: str, operators: Iterable[str]) -> Iterator[Change]:
        return (self._replace(node, f"{self._operand(node)} {operator} {name}") for operator in operators)

    def _values(self) -> Iterator[ast.expr]:
        """The expressions that may stand for numbers."""
        for node in self._nodes:
            parent = self._parents[node]
            is_head = isinstance(parent, ast.Attribute) or node is getattr(parent, "func", None)
            if isinstance(node, VALUES) and not is_head and not isinstance(getattr(node, "ctx", None), ast.Store):
                yield node

    def _is_condition(self, node: ast.expr) -> bool:
        parent = self._parents[node]
        return isinstance(parent, ast.BoolOp) or node in (getattr(parent, "test", None), *getattr(parent, "ifs", ()))

    def _operators(self, left: ast.AST, right: ast.AST, others: tuple[str, ...]) -> Iterator[Change]:
        if found := OPERATOR.search(self._text, self._span(left)[1], self._span(right)[0]):
            yield from (Change(*found.span(), f" {other} ") for other in others if other.encode() != found[0])

    def _replace(self, node: ast.expr, text: str) -> Change:
        """In brackets, with as many lines as before, so that later lines keep their numbers."""
        padding = "\n" * (self._source(node).count("\n") - text.count("\n"))
        return Change(*self._span(node), f"({text}{padding})")

    def _operand(self, node: ast.expr) -> str:
        return f"({self._source(node)})"

    def _source(self, node: ast.AST) -> str:
        return self._text[slice(*self._span(node))].decode()

    def _span(self, node: Any) -> tuple[int, int]:
        return self._line_starts[node.lineno] + node.col_offset, self._line_starts[
            node.end_lineno
        ] + node.end_col_offset


def _own_expressions(node: ast.AST) -> Iterator[ast.expr]:
    """Not those of the statements inside it, nor annotations, text, or what is only printed."""
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            is_print = isinstance(child, ast.Call) and getattr(child.func, "id", "") == "print"
            is_skipped = is_print or field in ("annotation", "returns") or isinstance(child, ast.stmt | ast.JoinedStr)
            if isinstance(child, ast.AST) and not is_skipped:
                if isinstance(child, ast.expr) and not isinstance(child, ast.Slice | ast.Starred):
                    yield child
                yield from _own_expressions(child)


def _with_two_swapped(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for first, second in combinations(range(len(items)), 2):
        swapped = list(items)
        swapped[first], swapped[second] = items[second], items[first]
        yield swapped


def _has_line_in(statement: ast.stmt, lines: Container[int]) -> bool:
    """Of its own, which for a compound statement are those before its body."""
    last = max(statement.lineno, statement.body[0].lineno - 1) if hasattr(statement, "body") else statement.end_lineno
    return any(line in lines for line in range(statement.lineno, (last or 0) + 1))


def _related(name: str) -> list[str]:
    return [other for family in RELATED if name in family for other in family if other != name]
