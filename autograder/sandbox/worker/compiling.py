"""Compiling an upload, with the solution cut into its top-level statements so that a bad one can be abandoned."""

import ast
import copy
import hashlib
import marshal
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

from autograder.assignment.solution import outline
from autograder.errors import Misuse
from autograder.sandbox.requests import Compilation, Compile
from autograder.sandbox.worker.patching import patched_tree
from autograder.sandbox.worker.recovery import recover
from autograder.sandbox.worker.syntax import bound_names, compile_tree, shape, walk
from autograder.sandbox.worker.top_level import needed_statements


class Compiled(NamedTuple):
    """It is marshalled as a tuple, and the judge passes it on to later workers without looking inside."""

    filename: str
    statements: list[tuple[CodeType, bool]]  # and whether an answer may depend on each
    helpers: dict[str, CodeType | str]  # by file name; a string says why one can't be compiled
    texts: dict[str, bytes]  # by file name, as they were compiled


def compile_upload(request: Compile) -> Compilation:
    solution, *others = request.sources
    text, syntax_errors = recover(solution)
    texts, helpers = {solution.name: text}, dict[str, CodeType | str]()
    trees = [patched_tree(text, solution.name, request.edits)]
    for helper in others:
        try:
            texts[helper.name], errors = recover(helper)
        except Misuse as error:
            helpers[helper.name] = f"{helper.name}: {error}"
            continue
        syntax_errors += errors
        trees.append(patched_tree(texts[helper.name], helper.name, request.edits))
        helpers[helper.name] = compile_tree(trees[-1], helper.name)

    nodes = [piece for statement in trees[0].body for piece in _split_imports(statement)]
    codes = [compile_tree(ast.Module([node], []), solution.name) for node in nodes]
    needed = needed_statements(nodes, request.answers, [name.partition("/")[0].removesuffix(".py") for name in helpers])
    names = [name for code in codes for name in code.co_names]
    if any(isinstance(node, ast.ImportFrom) and node.names[0].name == "*" for node in nodes):
        names += [name for code in helpers.values() if isinstance(code, CodeType) for name in code.co_names]
    return Compilation(
        code=marshal.dumps(tuple(Compiled(solution.name, list(zip(codes, needed, strict=True)), helpers, texts))),
        digest=_digest(trees),
        names=tuple(dict.fromkeys(names)),
        lines=tuple(node.lineno for node in nodes),
        syntax_errors=tuple(syntax_errors),
        outline=outline(trees[0]),
    )


def _digest(trees: list[ast.Module]) -> str:
    """Comments, layout, imports, the names of variables and debugging output don't change it."""
    digest = hashlib.sha256()
    for tree in trees:
        statements = [
            each for each in walk(tree) if not isinstance(each, ast.Pass | ast.Import | ast.ImportFrom | ast.alias)
        ]
        inner_functions = [each.name for node in tree.body for each in walk(node) if isinstance(each, ast.FunctionDef)]
        digest.update(repr(shape(iter(statements), {*bound_names(tree), *inner_functions})).encode(errors="replace"))
    return digest.hexdigest()


def _split_imports(statement: ast.stmt) -> Iterator[ast.stmt]:
    """In `import scipy, math`, math should not be lost with scipy."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        for name in statement.names:
            single = copy.copy(statement)
            single.names = [name]
            yield single
    else:
        yield statement
