"""Reading a syntax tree for what the program does, apart from its layout, its local names and its debugging output."""

import __future__

import ast
import warnings
from collections.abc import Container, Iterator
from types import CodeType
from typing import Any

from autograder.assignment.solution import top_level_name

# An annotation that names something missing should not cost the function that it annotates.
FLAGS = __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # as in a notebook
STEP = "__step__"  # what the inserted code calls; see steps.py
OUTPUT_FUNCTIONS = {"print", "pprint", "write", "flush", "debug", "info", "warning"}
MAY_BE_INCIDENTAL = {ast.Expr, ast.Call, ast.Assign, ast.If, ast.For, ast.With}
Function = ast.FunctionDef | ast.AsyncFunctionDef


def parse(text: bytes | str, filename: str = "") -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text, filename, feature_version=(3, 15))
    # In a notebook these can come after other code. Nothing is lost: FLAGS has the only one that matters.
    tree.body = [node for node in tree.body if not (isinstance(node, ast.ImportFrom) and node.module == "__future__")]
    return tree


def compile_tree(tree: ast.Module, filename: str) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        return compile(tree, filename, "exec", FLAGS, dont_inherit=True)


def functions_in(tree: ast.Module) -> Iterator[tuple[str, ast.ClassDef | None, Function]]:
    """Yield the top-level functions and methods, each with the name that a Part would give it, and its class."""
    for node in tree.body:
        if isinstance(node, Function):
            yield node.name, None, node
        elif isinstance(node, ast.ClassDef):
            yield from (
                (f"{node.name}.{statement.name}", node, statement)
                for statement in node.body
                if isinstance(statement, Function)
            )


def as_function(tree: Any) -> Any:
    """Let a file's top level be edited as a function without parameters is."""
    vars(tree).update(args=ast.arguments([], [], None, [], [], None, []), decorator_list=[], lineno=1, end_lineno=0)
    return tree


def editables_in(tree: ast.Module, file: str) -> Iterator[tuple[str, ast.ClassDef | None, Function]]:
    yield from functions_in(tree)
    yield top_level_name(file), None, as_function(tree)


def called_name(call: ast.Call) -> str:
    """Return `f` for `f(x)`, and for `module.f(x)` too."""
    return getattr(call.func, "id", "") or getattr(call.func, "attr", "")


def is_incidental(node: ast.AST) -> bool:
    """Whether it has no bearing on a result: a docstring, output for debugging, or our own count of steps."""
    match node:
        case ast.Expr(ast.Constant(str())):
            return True
        case ast.Expr(ast.Call() as call):
            return called_name(call) in OUTPUT_FUNCTIONS or is_incidental(call)
        case ast.Call(ast.Name(name)) | ast.Assign(value=ast.Call(ast.Name(name))):
            return name == STEP
        case ast.If() | ast.For() | ast.With():
            inside = [*node.body, *getattr(node, "orelse", ())]
            return all(map(is_incidental, inside))
    return False


def children(node: ast.AST) -> list[ast.AST]:
    """Return the nodes just below it, without annotations and what is incidental."""
    found = []
    for field in node._fields:
        value = getattr(node, field, None)
        if type(value) is list:
            found += [child for child in value if isinstance(child, ast.AST)]
        elif isinstance(value, ast.AST) and field not in ("annotation", "returns"):
            found.append(value)
    return [child for child in found if type(child) not in MAY_BE_INCIDENTAL or not is_incidental(child)]


def walk(node: ast.AST) -> Iterator[Any]:
    """Yield it and all that `children` reaches, in the order of the source."""
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        waiting += children(current)[::-1]


def own_nodes(statement: ast.AST) -> Iterator[Any]:
    """Yield it and its expressions, but not the statements inside it."""
    waiting = [statement]
    while waiting:
        yield (current := waiting.pop())
        waiting += reversed([child for child in children(current) if not isinstance(child, ast.stmt)])


def bound_names(node: ast.AST) -> list[str]:
    """Return the parameters and variables that are bound anywhere in it, in the order that they first are."""
    names = [
        inner.arg if isinstance(inner, ast.arg) else inner.id
        for inner in walk(node)
        if isinstance(inner, ast.arg) or (isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Store))
    ]
    return list(dict.fromkeys(names))


def shape(nodes: Iterator[Any], variables: Container[str]) -> tuple[object, ...]:
    """Describe the nodes, with each variable known only by how many others came before it."""
    numbers: dict[str, int] = {}
    described: list[object] = []
    for node in nodes:
        described.append("Assign" if isinstance(node, ast.AnnAssign) else type(node).__name__)
        if isinstance(node, ast.Constant):
            described.append(hex(node.value) if isinstance(node.value, int) else repr(node.value))
        elif name := next((getattr(node, key) for key in ("id", "arg", "attr", "name") if hasattr(node, key)), None):
            is_variable = not isinstance(node, ast.Attribute) and name in variables
            described.append(numbers.setdefault(name, len(numbers)) if is_variable else name)
    return tuple(described)
