"""One function of the student's, with the names that an edit of it can use."""

import ast
import builtins
import copy
import difflib
import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

from autograder.sandbox.worker.syntax import Function, bound_names, children, functions_in, own_nodes, shape, walk

VALUES = ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.BinOp | ast.UnaryOp | ast.IfExp | ast.ListComp


class Change(NamedTuple):
    """A new value for one field of one node."""

    holder: ast.AST
    field: str
    value: Any
    new: ast.AST  # the part of the value that differs
    line: int  # to show the student

    def swap(self) -> Change:
        """Make the change, and return the one that undoes it."""
        old = getattr(self.holder, self.field)
        setattr(self.holder, self.field, self.value)
        return self._replace(value=old)


Edits = Iterator[ast.AST | Change]  # nodes to put in the place of the one that an operator is given, or whole changes


class Scope:
    def __init__(self, tree: ast.Module, owner: ast.ClassDef | None, function: Function) -> None:
        self.function = function
        self.parents: dict[ast.AST, Any] = {child: parent for parent in walk(function) for child in children(parent)}
        inside = [node for statement in function.body if statement in self.parents for node in walk(statement)]
        self.statements: list[ast.stmt] = [node for node in inside if isinstance(node, ast.stmt)]
        self.parameters = [argument.arg for argument in function.args.args if argument.arg != "self"]
        variables = bound_names(function)
        self.names = [name for name in variables if name != "self"]
        self.names += dict.fromkeys(_members(tree, owner) if "self" in variables else ())
        read = {dotted(node) for node in inside if not isinstance(getattr(node, "ctx", None), ast.Store)}
        known = {*variables, *dir(builtins), *top_level_bindings(tree)}
        self.unknown = [
            name
            for name in dict.fromkeys(node.id for node in inside if isinstance(node, ast.Name))
            if name not in known
        ]
        self.unread = [name for name in self.names if name not in read]
        self.attributes = list(dict.fromkeys(node.attr for node in inside if isinstance(node, ast.Attribute)))
        targets = [node.target for node in inside if isinstance(node, ast.For | ast.comprehension)]
        self.counters = list(dict.fromkeys(target.id for target in targets if isinstance(target, ast.Name)))
        self.methods = [method.name for _, holder, method in functions_in(tree) if holder]
        calls = [node for node in walk(owner) if isinstance(node, ast.Call) and len(node.args) == 1] if owner else []
        self.own_calls = list(dict.fromkeys(name for call in calls if (name := dotted(call.func)).startswith("self.")))
        self.own_values = [  # what the class's other methods make of this one's arguments
            f"self.{method.name}({', '.join(arguments)})"
            for _, holder, method in functions_in(tree)
            if holder
            and owner
            and method is not function
            and (holder is owner or holder.name in map(dotted, owner.bases))
            if (arguments := [argument.arg for argument in method.args.args[1:]])
            and set(arguments) < set(self.parameters)
        ]

    def is_value(self, node: ast.AST) -> bool:
        """Whether it is an expression that may stand for a number."""
        parent = self.parents[node]
        is_head = isinstance(parent, ast.Attribute) or node is getattr(parent, "func", None)
        return isinstance(node, VALUES) and not is_head and not is_target(node)

    def is_condition(self, node: ast.AST) -> bool:
        parent = self.parents[node]
        return isinstance(parent, ast.BoolOp) or node in (getattr(parent, "test", None), *getattr(parent, "ifs", ()))

    def is_called(self, node: ast.AST) -> bool:
        return node is getattr(self.parents[node], "func", None)

    def statement_of(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def block_of(self, statement: ast.stmt) -> list[Any]:
        """Return it and its neighbours, without those that are incidental."""
        _, block = self._field_of(statement)
        return [neighbour for neighbour in block if neighbour in self.parents]

    def replacing(self, node: Any, *new: Any, line: int = 0, removing: ast.stmt | None = None) -> Change:
        """Return the change that puts the new nodes in its place."""
        if is_target(node):
            new = (copy.copy(new[0]),)
            new[0].ctx = ast.Store()
        for replacement in new:
            if not hasattr(replacement, "lineno"):
                ast.fix_missing_locations(ast.copy_location(replacement, node))
        field, old = self._field_of(node)
        if isinstance(old, list):
            value = [item for child in old if child is not removing for item in (new if child is node else [child])]
        else:
            [value] = new
        return Change(self.parents[node], field, value, new[-1], line or node.lineno)

    def _field_of(self, node: ast.AST) -> tuple[str, Any]:
        fields = ast.iter_fields(self.parents[node])
        return next(
            (name, value) for name, value in fields if value is node or (isinstance(value, list) and node in value)
        )


def copy_with(node: Any, **fields: Any) -> Any:
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def is_target(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def dotted(node: ast.AST) -> str:
    """Return the text of `x`, `self.x` or `self.x()`, and nothing for any other expression."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(value, name) if start := dotted(value):
            return f"{start}.{name}"
        case ast.Call(function, [], []) if start := dotted(function):
            return f"{start}()"
    return ""


def build(template: str, *pieces: ast.AST) -> Any:
    """Return the expression that the template spells, with the pieces in place of its {0}, {1} and so on."""

    def filled(node: Any) -> Any:
        if isinstance(node, list):
            return [filled(item) for item in node]
        if not isinstance(node, ast.expr | ast.keyword):
            return node
        if isinstance(node, ast.Name) and node.id.startswith("__piece"):
            return pieces[int(node.id[-1])]
        return type(node)(*(filled(value) for _, value in ast.iter_fields(node)))

    return filled(_parsed_template(template))


@functools.cache
def _parsed_template(template: str) -> ast.expr:
    return ast.parse(template.format(*(f"__piece{index}" for index in range(10))), mode="eval").body


def top_level_bindings(tree: ast.Module) -> Iterator[str]:
    for node in tree.body:
        if isinstance(node, Function | ast.ClassDef):
            yield node.name
        else:
            yield from bound_names(node)
            yield from (
                (alias.asname or alias.name).partition(".")[0] for alias in walk(node) if isinstance(alias, ast.alias)
            )


def _members(tree: ast.Module, owner: ast.ClassDef | None) -> Iterator[str]:
    """Yield what `self` offers in this class and in the file's classes that it inherits from."""
    if owner is None:
        return
    for base in tree.body[: tree.body.index(owner)]:
        if isinstance(base, ast.ClassDef) and base.name in map(dotted, owner.bases):
            yield from _members(tree, base)
    called = {node.func for node in walk(owner) if isinstance(node, ast.Call)}
    for node in walk(owner):
        if isinstance(node, ast.Attribute) and dotted(node.value) == "self" and node not in called:
            yield f"self.{node.attr}"
        elif isinstance(node, ast.FunctionDef) and len(node.args.args) == 1 and not node.name.startswith("__"):
            yield f"self.{node.name}()"


def own_statements(function: Function, given: Function | None) -> list[ast.stmt]:
    """Return the statements that the student wrote, which are those that the blank file's function lacks."""

    def statements_and_shapes(holder: Function | None) -> tuple[list[ast.stmt], list[object]]:
        statements = [node for node in walk(holder) if isinstance(node, ast.stmt)][1:] if holder else []
        variables = bound_names(holder) if holder else []
        return statements, [shape(own_nodes(statement), variables) for statement in statements]

    (statements, shapes), (_, given_shapes) = statements_and_shapes(function), statements_and_shapes(given)
    matches = difflib.SequenceMatcher(None, shapes, given_shapes, autojunk=False).get_matching_blocks()
    matched = {index for start, _, length in matches for index in range(start, start + length)}
    return [statement for index, statement in enumerate(statements) if index not in matched]
