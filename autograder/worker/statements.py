"""Compiling a file one top-level statement at a time, so that a bad one can be abandoned."""

import __future__

import ast
import copy
import hashlib
import marshal
import warnings
from collections.abc import Iterator
from typing import Any

from autograder.worker.wire import Misuse

# An annotation that names something missing should not cost the function that it annotates.
FLAGS = __future__.annotations.compiler_flag


def compile_statements(source: bytes, filename: str) -> dict[str, Any]:
    """The judge passes `code` on to later workers without looking inside it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, filename, feature_version=(3, 12))
            names = compile(tree, filename, "exec", FLAGS, dont_inherit=True).co_names
            digest = hashlib.sha256(ast.dump(tree).encode()).hexdigest()
            statements = [piece for statement in tree.body for piece in _split_imports(statement)]
            code = [
                (compile(ast.Module([statement], []), filename, "exec", FLAGS, dont_inherit=True), _imports(statement))
                for statement in statements
            ]
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Misuse(_describe(error, source)) from None
    return {
        "code": marshal.dumps(code),
        "lines": [statement.lineno for statement in statements],
        "names": list(names),
        "digest": digest,
    }


def _split_imports(statement: ast.stmt) -> Iterator[ast.stmt]:
    """In `import scipy, math`, math should not be lost with scipy."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        for name in statement.names:
            single = copy.copy(statement)
            single.names = [name]
            yield single
    else:
        yield statement


def _imports(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Try):
        return all(map(_imports, statement.body))
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _describe(error: Exception, source: bytes) -> str:
    lines = ["Python 3.12 can't read the file."]
    if not isinstance(error, SyntaxError) or not error.lineno:
        lines.append(f"{type(error).__name__}: {error}")
    else:
        lines.append(f"{type(error).__name__} on line {error.lineno}: {error.msg}")
        shown = error.text or b"".join(source.splitlines()[error.lineno - 1 : error.lineno]).decode(errors="replace")
        column = max((error.offset or 1) - 1, 0)
        start = max(column - 80, 0)
        lines += [
            "    " + shown.rstrip().replace("\t", " ")[start : start + 160],
            "    " + " " * (column - start) + "^",
        ]
    if "null bytes" in str(error) or "codec" in str(error):
        lines.append("Save it as plain text with the encoding UTF-8.")
    return "\n".join(lines)
