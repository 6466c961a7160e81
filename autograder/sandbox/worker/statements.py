"""Compiling an upload, with the solution cut into its top-level statements so that a bad one can be abandoned."""

import __future__

import ast
import copy
import hashlib
import marshal
import re
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

from autograder.assignment.solution import outline
from autograder.errors import Misuse
from autograder.submission.upload import Source

# An annotation that names something missing should not cost the function that it annotates.
FLAGS = __future__.annotations.compiler_flag
MOST_REPAIRS = 200
INDENT = rb"((?:\xef\xbb\xbf)?\s*)"
TIMED = re.compile(INDENT + rb"%time +(.*)")
FOR_IPYTHON = re.compile(INDENT + rb"(?:[!%?].*|\w+ *= *[!%].*|[\w.]+\?\??\s*|(?:pip3?|conda) +install .*)")


class Compiled(NamedTuple):
    """It is marshalled as a tuple, and the judge passes it on to later workers without looking inside."""

    filename: str
    statements: list[tuple[CodeType, bool]]  # and whether each is an import
    helpers: dict[str, CodeType | str]  # by file name; a string says why one can't be compiled
    texts: dict[str, bytes]  # by file name, as they were compiled


def compile_upload(sources: tuple[Source, ...]) -> tuple[Any, ...]:
    """The code and its digest; the solution's names and its statements' lines; notes for the student; an outline."""
    solution, notes = sources[0], list[str]()
    text, tree = _parsed(solution, notes)
    statements = _statements(tree, solution.name)
    compiled = Compiled(solution.name, [(code, _imports(node)) for node, code in statements], {}, {solution.name: text})
    digest, defined = hashlib.sha256(_fingerprint(tree)), outline(tree)
    for helper in sources[1:]:
        try:
            compiled.texts[helper.name], tree = _parsed(helper, notes)
            compiled.helpers[helper.name] = compile_tree(tree, helper.name)
            digest.update(_fingerprint(tree))
        except Misuse as error:
            compiled.helpers[helper.name] = f"{helper.name}: {error}"
    names = [name for _, code in statements for name in code.co_names]
    if any(isinstance(node, ast.ImportFrom) and node.names[0].name == "*" for node, _ in statements):
        names += [name for code in compiled.helpers.values() if isinstance(code, CodeType) for name in code.co_names]
    lines = [node.lineno for node, _ in statements]
    return marshal.dumps(tuple(compiled)), digest.hexdigest(), list(dict.fromkeys(names)), lines, notes, defined


def compile_tree(tree: ast.Module, filename: str) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        return compile(tree, filename, "exec", FLAGS, dont_inherit=True)


def parse(text: bytes | str, filename: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text, filename, feature_version=(3, 12))
    # In a notebook these can come after other code. Nothing is lost: FLAGS has the only one that matters.
    tree.body = [node for node in tree.body if not (isinstance(node, ast.ImportFrom) and node.module == "__future__")]
    return tree


def _fingerprint(tree: ast.Module) -> bytes:
    try:
        return "".join(ast.dump(node) for node in tree.body if not isinstance(node, ast.Pass)).encode()
    except (RecursionError, ValueError):  # too deep or too large to print, and yet it compiles
        return marshal.dumps(compile_tree(tree, ""))


def _statements(tree: ast.Module, filename: str) -> list[tuple[ast.stmt, CodeType]]:
    nodes = [piece for statement in tree.body for piece in _split_imports(statement)]
    return [(node, compile_tree(ast.Module([node], []), filename)) for node in nodes]


def _parsed(source: Source, notes: list[str]) -> tuple[bytes, ast.Module]:
    """Lines for IPython are taken out only where Python stumbles on them, so none is ever mistaken for one."""
    lines, repairs = source.data.splitlines(), 0
    while True:
        text = b"\n".join([*lines, b""])
        try:
            compile_tree(tree := parse(text, source.name), source.name)
            return text, tree
        except (SyntaxError, ValueError, RecursionError) as error:
            number, repairs = getattr(error, "lineno", None) or 0, repairs + 1
            if (
                repairs > MOST_REPAIRS
                or not 0 < number <= len(lines)
                or not _repair(lines, number, source, notes, error)
            ):
                raise Misuse(_describe(error, source)) from None


def _repair(lines: list[bytes], number: int, source: Source, notes: list[str], error: Exception) -> bool:
    index = number - 1
    if timed := TIMED.fullmatch(lines[index]):
        lines[index] = timed[1] + timed[2]
    elif magic := FOR_IPYTHON.fullmatch(lines[index]):
        last = next((each for each in range(index, len(lines)) if not lines[each].endswith(b"\\")), index)
        lines[index : last + 1] = [magic[1] + b"pass"] + [b""] * (last - index)
    elif len(source.cells) > 1:  # as in Jupyter, only that cell is lost
        firsts = [first for first, _ in source.cells] + [len(lines) + 1]
        start, end = max(each for each in firsts if each <= number), min(each for each in firsts if each > number)
        lines[start - 1 : end - 1] = [b""] * (end - start)
        notes.append(f"One cell was left out. {_describe(error, source)}")
    else:
        return False
    return True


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


def _describe(error: Exception, source: Source) -> str:
    lines = ["Python 3.12 can't read it."]
    if not isinstance(error, SyntaxError) or not error.lineno:
        lines.append(f"{type(error).__name__}: {error}")
    else:
        lines.append(f"{type(error).__name__} on {source.place(error.lineno)}: {error.msg}")
        shown = b"".join(source.data.splitlines()[error.lineno - 1 : error.lineno]).decode(errors="replace")
        column = min(max((error.offset or 1) - 1, 0), len(shown))
        start = max(column - 80, 0)
        lines += [
            "    " + shown.rstrip().replace("\t", " ")[start : start + 160],
            "    " + " " * (column - start) + "^",
        ]
    if "null bytes" in str(error) or "codec" in str(error):
        lines.append("Save it as plain text with the encoding UTF-8.")
    return "\n".join(lines)
