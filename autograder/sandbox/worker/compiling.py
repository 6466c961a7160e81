"""Compiling an upload, with each file cut into its top-level statements so that a bad one can be abandoned."""

import ast
import copy
import hashlib
import marshal
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import CodeType
from typing import NamedTuple

from autograder.assignment.solution import outline
from autograder.errors import Misuse
from autograder.sandbox.requests import Compilation, Compile
from autograder.sandbox.worker.patching import patched_tree
from autograder.sandbox.worker.recovery import recover
from autograder.sandbox.worker.syntax import bound_names, compile_tree, shape, walk
from autograder.sandbox.worker.top_level import Definition, needed_statements
from autograder.submission.upload import Source

Needs = Callable[[list[ast.stmt]], list[bool]]
Statement = tuple[CodeType, int, bool]  # with its line, and whether an answer may depend on it


class Compiled(NamedTuple):
    """It is marshalled as a tuple, and the judge passes it on to later workers without looking inside."""

    statements: dict[str, list[Statement] | str]  # by file name; a string says why one can't be compiled
    texts: dict[str, bytes]  # by file name, as they were compiled
    places: list[tuple[str, int]]  # of the statements that can be abandoned
    with_syntax_errors: list[str]  # of the files


def compile_upload(request: Compile, handed_in: Sequence[str]) -> Compilation:
    compiled, trees, syntax_errors = Compiled({}, {}, [], []), dict[str, ast.Module](), list[str]()
    own_modules = [source.name.partition("/")[0].removesuffix(".py") for source in request.sources]
    for source in request.sources:
        try:
            compiled.texts[source.name], errors = recover(source)
        except Misuse as error:
            if [source.name] == handed_in:
                raise
            compiled.statements[source.name] = f"{source.name}: {error}"
            continue
        syntax_errors += errors
        compiled.with_syntax_errors.extend(source.name for _ in errors[:1])
        tree = trees[source.name] = patched_tree(compiled.texts[source.name], source.name, request.edits)
        others = [name for name in own_modules if f"{name}.py" != source.name]
        needs = partial(needed_statements, answers=request.answers, own_modules=others)
        statements = statements_of(tree, source.name, needs if request.is_first else None)
        compiled.statements[source.name] = statements
        compiled.places.extend((source.name, line) for _, line, _ in statements if source.name in handed_in)
    own = {file: tree for file, tree in trees.items() if file in handed_in}
    has_star = any(
        isinstance(node, ast.ImportFrom) and node.names[0].name == "*" for tree in own.values() for node in tree.body
    )
    listed = [compiled.statements[file] for file in (trees if has_star else own)]
    return Compilation(
        code=marshal.dumps(tuple(compiled)),
        digest=_digest(list(trees.values())) if request.is_first else "",
        names=tuple(
            dict.fromkeys(
                name
                for in_file in listed
                if isinstance(in_file, list)
                for code, _, _ in in_file
                for name in code.co_names
            )
        ),
        statements=tuple(compiled.places),
        syntax_errors=tuple(syntax_errors),
        rebindings=tuple(
            note
            for source in request.sources
            if source.name in own
            for note in _rebindings(source, own[source.name], request.answers)
        ),
        outline={name: heading for file, tree in own.items() for name, heading in outline(tree, file).items()},
    )


def statements_of(tree: ast.Module, file: str, needs: Needs | None = None) -> list[Statement]:
    nodes = [piece for statement in tree.body for piece in _split_imports(statement)]
    return [
        (compile_tree(ast.Module([node], []), file), node.lineno, is_needed)
        for node, is_needed in zip(nodes, needs(nodes) if needs else [True] * len(nodes), strict=True)
    ]


def _rebindings(source: Source, tree: ast.Module, answers: Sequence[str]) -> Iterator[str]:
    lines: dict[str, list[int]] = {}
    for node in tree.body if source.cells else ():
        if isinstance(node, Definition):
            lines.setdefault(node.name, []).append(node.lineno)
            continue
        for name in (name for name in bound_names(node) if name in lines):
            lines[name].append(node.lineno)
    for name, (first, *_, last) in ((name, found) for name, found in lines.items() if name in answers and found[1:]):
        where = f"{name} is defined in {source.place(first)}, but {source.place(last)} gives that name a new meaning"
        yield f"{where}, and the last one is graded:\n    {source.line(last)}"


def _digest(trees: list[ast.Module]) -> str:
    """Comments, layout, imports, the names of variables and debugging output don't change it."""
    digest = hashlib.sha256()
    for tree in trees:
        statements = [
            node for node in walk(tree) if not isinstance(node, ast.Pass | ast.Import | ast.ImportFrom | ast.alias)
        ]
        inner_functions = [
            inner.name for node in tree.body for inner in walk(node) if isinstance(inner, ast.FunctionDef)
        ]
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
