"""Naming an edit so that another worker can make it again, and making it there.

A name holds no code. So a worker that lies about its search can name nothing but a real, small edit.
"""

import ast
import contextlib
import zlib
from collections.abc import Iterable
from typing import Any

from autograder.errors import Misuse
from autograder.faults import Edit, Rename
from autograder.sandbox.worker.operators import OPERATORS, changes
from autograder.sandbox.worker.scope import Change, Scope
from autograder.sandbox.worker.steps import add_counting
from autograder.sandbox.worker.syntax import editables_in, parse


def patched_tree(text: bytes, file: str, edits: Iterable[Edit | Rename]) -> ast.Module:
    """Return the file's tree as it is run, with its count of steps. An edit of what is not there is passed over."""
    tree, own = parse(text, file), [edit for edit in edits if edit.file == file]
    for rename in (edit for edit in own if isinstance(edit, Rename)):
        for node in ast.walk(tree):
            vars(node).update({key: rename.new for key in ("id", "attr", "name") if vars(node).get(key) == rename.old})
    add_counting(tree)
    for edit in sorted((edit for edit in own if isinstance(edit, Edit)), key=lambda edit: edit.after):
        with contextlib.suppress(Misuse):
            change_named(edit, tree).swap()
    return tree


def position(node: Any) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def checksum(change: Change) -> int:
    """It tells a change from the others that its operator makes at that position."""
    return zlib.crc32(repr((position(change.holder), change.field, change.line, _dump(change.value))).encode())


def _dump(value: Any) -> object:
    """Unlike `ast.dump`, this is quick, and doesn't look inside the blocks of a statement."""
    if isinstance(value, list):
        return [_dump(item) for item in value]
    if not isinstance(value, ast.AST):
        return hex(value) if isinstance(value, int) else value
    fields = ast.iter_fields(value)
    return type(value).__name__, [
        len(item) if name == "body" and isinstance(item, list) else _dump(item) for name, item in fields
    ]


def change_named(edit: Edit, tree: ast.Module) -> Change:
    for name, owner, function in editables_in(tree, edit.file):
        if name == edit.function and edit.operator in OPERATORS:
            scope = Scope(tree, owner, function)
            for node in (node for node in scope.parents if position(node) == edit.position):
                for change in changes(OPERATORS[edit.operator], node, scope):
                    if checksum(change) == edit.checksum:
                        return change
    raise Misuse("There is no such edit.")
