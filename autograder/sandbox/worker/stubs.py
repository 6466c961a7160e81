"""Telling a function that attempts the work from one that only stands in its place."""

import ast
import inspect
from collections.abc import Collection

from autograder.sandbox.requests import kept
from autograder.sandbox.worker.scope import own_statements
from autograder.sandbox.worker.syntax import Function, called_name, children, functions_in, own_nodes, parse, walk

NO_WORK = {"len", "list", "tuple", "array", "asarray", "copy", "shape", "size", "zeros_like", "ones_like"}


def inspect_functions(names: Collection[str], texts: dict[str, bytes], blank: str) -> dict[str, tuple[str, bool]]:
    """For each function that students write, give the name of the definition that it runs, and whether it is a stub."""
    trees = {file: parse(text) for file, text in texts.items()}
    given = {name: function for name, _, function in functions_in(parse(blank))}
    defined = {function.name for tree in trees.values() for _, _, function in functions_in(tree)}
    found = {}
    for name in names:
        try:
            code = inspect.unwrap(kept((0, tuple(name.split("."))))).__code__
        except AttributeError:
            found[name] = name, False
            continue
        nodes = walk(trees[code.co_filename]) if code.co_filename in trees else ()
        definitions = [
            node
            for node in nodes
            if isinstance(node, Function | ast.Lambda) and _first_line(node) == code.co_firstlineno
        ]
        found[name] = code.co_qualname, not definitions or is_stub(definitions[0], given.get(name), defined)
    return found


def is_stub(function: Function | ast.Lambda, given: Function | None, defined: Collection[str]) -> bool:
    """Whether its own lines do no work.

    Work is a loop, a branch, a store, a call of one of the file's functions, arithmetic on two variables, or any use of
    an argument but to measure, copy or return it.
    """
    if isinstance(function, ast.Lambda):
        statements: list[ast.stmt] = [ast.Return(function.body)]
    else:
        statements = own_statements(function, given)
    read = {node.id for node in walk(function) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    arguments = {node.arg for node in walk(function.args) if isinstance(node, ast.arg)}
    arguments = arguments - {"self"} or arguments
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)]) if name not in read:
                continue
            case ast.For() | ast.While() | ast.If() | ast.Match() | ast.Try() | ast.AugAssign():
                return False
            case ast.Assign([ast.Attribute() | ast.Subscript()]):
                return False
        for node in own_nodes(statement):
            if isinstance(node, ast.Call) and called_name(node) in defined:
                return False
            if isinstance(node, ast.BinOp) and all(_is_variable(side) for side in (node.left, node.right)):
                return False
            uses_argument = any(isinstance(child, ast.Name) and child.id in arguments for child in children(node))
            operation = called_name(node) if isinstance(node, ast.Call) else getattr(node, "attr", "")
            if uses_argument and not isinstance(node, ast.Return) and operation not in NO_WORK:
                return False
    return True


def _is_variable(expression: ast.expr) -> bool:
    return any(isinstance(node, ast.Name) for node in walk(expression))


def _first_line(function: Function | ast.Lambda) -> int:
    return min([function.lineno, *(decorator.lineno for decorator in getattr(function, "decorator_list", ()))])


def is_bare(function: Function, given: Function | None) -> bool:
    """Whether it only passes, or returns a name or a constant. One edit of that would be the answer, and no patch."""
    plain = ast.Name | ast.Constant | None
    return all(
        isinstance(statement, ast.Pass)
        or (isinstance(statement, ast.Return | ast.Expr) and isinstance(statement.value, plain))
        for statement in own_statements(function, given)
    )
