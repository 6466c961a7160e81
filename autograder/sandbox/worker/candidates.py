"""Turning the edits of an upload's functions into code that can be swapped into the loaded module."""

import ast
import contextlib
import gc
import importlib.util
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from autograder.sandbox.requests import StartSearch, kept
from autograder.sandbox.worker.edits import Change, Function, Surroundings
from autograder.sandbox.worker.statements import FLAGS, parse


@dataclass
class Editable:
    """A function or method, with the live function objects that its code and its inner functions' code run in."""

    file: str
    owner: str  # its class, if it has one
    node: ast.FunctionDef
    text: bytes  # of its file
    edits: Function
    live: list[tuple[FunctionType, CodeType]]

    def __post_init__(self) -> None:
        lines = self.text.splitlines(keepends=True)
        self._start, self._end = (
            len(b"".join(lines[:count])) for count in (self.node.lineno - 1, self.node.end_lineno)
        )

    @property
    def name(self) -> str:
        return f"{self.owner}.{self.node.name}" if self.owner else self.node.name

    def line_of(self, change: Change) -> int:
        return self.text.count(b"\n", 0, change.start) + 1

    def changed_lines(self, change: Change) -> list[bytes]:
        """The whole lines that the change touches, as they become."""
        first, last = self.text.rfind(b"\n", 0, change.start) + 1, self.text.find(b"\n", change.end)
        return (self.text[first : change.start] + change.text.encode() + self.text[change.end : last]).split(b"\n")

    def apply(self, change: Change) -> bool:
        """False if the result is not Python."""
        source = self.text[self._start : change.start] + change.text.encode() + self.text[change.end : self._end]
        heading = f"class {self.owner}:\n".encode() if self.owner else b""
        try:
            codes = _named_code(compile(heading + source, self.file, "exec", FLAGS, dont_inherit=True))
            for function, original in self.live:
                function.__code__ = codes.get(original.co_qualname, original)
        except (SyntaxError, ValueError):
            return False
        return True

    def restore(self) -> None:
        for function, original in self.live:
            function.__code__ = original


def editables(texts: dict[str, bytes], executed: set[tuple[str, int]], search: StartSearch) -> list[Editable]:
    """The student's own statements that ran, outside the functions that belong only to other parts."""
    gc.collect()  # a failed call leaves inner functions behind, whose closures most edits would not fit
    live = [each for each in gc.get_objects() if type(each) is FunctionType and each.__code__.co_filename in texts]
    left_alone = _code_of(search.left_alone) - _code_of(search.functions)
    found = []
    for file, data in texts.items():
        text = importlib.util.decode_source(data).encode()
        tree = parse(text.decode(), file)
        own = enumerate((b"".join(line.split()) for line in text.splitlines()), 1)
        lines = {number for number, line in own if (file, number) in executed and line not in search.given}
        methods = [node.name for owner, node in _functions(tree) if owner]
        for owner, node in _functions(tree):
            span = range(min([node.lineno, *(each.lineno for each in node.decorator_list)]), (node.end_lineno or 0) + 1)
            inside = [(each, each.__code__) for each in live if _is_named_in(each.__code__, file, span)]
            if lines.isdisjoint(span) or _is_stub(node, lines) or any(code in left_alone for _, code in inside):
                continue
            edits = Function(text, node, Surroundings(_members(tree, owner), _own_calls(owner), methods), lines)
            found.append(Editable(file, owner.name if owner else "", node, text, edits, inside))
    return found


def _functions(tree: ast.Module) -> Iterator[tuple[ast.ClassDef | None, ast.FunctionDef]]:
    for node in tree.body:
        if isinstance(node, ast.FunctionDef):
            yield None, node
        elif isinstance(node, ast.ClassDef):
            yield from ((node, method) for method in node.body if isinstance(method, ast.FunctionDef))


def _members(tree: ast.Module, owner: ast.ClassDef | None) -> list[str]:
    """What `self` offers in this class and in the file's classes that it inherits from."""
    if owner is None:
        return []
    bases = [node for node in tree.body if isinstance(node, ast.ClassDef) and node.lineno < owner.lineno]
    bases = [base for base in bases if base.name in map(ast.unparse, owner.bases)]
    found = [member for base in bases for member in _members(tree, base)]
    called = {node.func for node in ast.walk(owner) if isinstance(node, ast.Call)}
    for node in ast.walk(owner):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self" and node not in called:
            found.append(f"self.{node.attr}")
        elif isinstance(node, ast.FunctionDef) and len(node.args.args) == 1 and not node.name.startswith("__"):
            found.append(f"self.{node.name}()")
    return found


def _own_calls(owner: ast.ClassDef | None) -> list[str]:
    calls = [node for node in ast.walk(owner) if isinstance(node, ast.Call) and len(node.args) == 1] if owner else []
    return list(dict.fromkeys(name for call in calls if (name := ast.unparse(call.func)).startswith("self.")))


def _is_stub(function: ast.FunctionDef, lines: set[int]) -> bool:
    """It only passes, or returns a name or a constant. One edit of that would be the answer, not a mend."""
    statements = [node for node in function.body if node.lineno in lines]
    plain = ast.Name | ast.Constant | None
    is_plain = [isinstance(getattr(node, "value", ...), plain) or isinstance(node, ast.Pass) for node in statements]
    return (
        bool(statements)
        and all(is_plain)
        and not any(isinstance(node, ast.Assign | ast.AugAssign) for node in statements)
    )


def _is_named_in(code: CodeType, file: str, span: range) -> bool:
    return code.co_filename == file and code.co_firstlineno in span and not code.co_name.startswith("<")


def _code_of(names: tuple[str, ...]) -> set[Any]:
    found = set()
    for name in names:
        with contextlib.suppress(AttributeError):
            found.add(inspect.unwrap(kept((0, tuple(name.split("."))))).__code__)
    return found


def _named_code(code: CodeType) -> dict[str, CodeType]:
    found = {code.co_qualname: code}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            found |= _named_code(constant)
    return found
