"""What a student wrote, in a form that renaming, comments, reformatting and reordering functions don't change."""

import ast
import builtins
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.solution import BEGIN, END
from autograder.repair.mismatches import spelling
from autograder.sandbox.worker.recovery import with_readable_comment
from autograder.sandbox.worker.syntax import own_nodes
from autograder.submission.upload import Source

WINDOW = 12  # syntax nodes in a row, which is about one short statement
MAX_BYTES = 200_000  # of one submission; a homework is far smaller
BUILTINS = frozenset(dir(builtins))
Assignment = ast.Assign | ast.AnnAssign | ast.AugAssign
Statement = tuple[ast.stmt, tuple[str, ...]]  # with its nodes, but without those of the statements inside it


@dataclass(frozen=True)
class Fingerprint:
    """A hash for each window of nodes, with its source, its first and last line, and its function's first line."""

    hashes: NDArray[np.int64]
    places: NDArray[np.int32]
    lines: frozenset[tuple[int, int]]  # the student's own
    verbatim: int  # a hash of the functions that hold those, with their names, but without comments or layout


class Fingerprinter:
    def __init__(self, assignment: LoadedAssignment) -> None:
        """Other editions' starters can be put in the reference folder's given/."""
        others = [path.read_bytes() for path in assignment.private_dir.glob("given/*.py")]
        trees = [ast.parse(starter) for starter in (assignment.blank.encode(), *others)]
        self._has_top_level_work = any(file.has_top_level_work for file in assignment.files)
        self._interface = {name for tree in trees for name in _defined_names(tree)}
        self._to_write = {spelling(name.rpartition(".")[2]) for file in assignment.files for name in file.functions}
        functions = [function for tree in trees for function in _functions(tree)]
        self._given_functions = {spelling(function.name) for function in functions} - self._to_write
        self._given = {
            nodes for function in (*functions, *map(_top_level, trees)) for _, nodes in _statements(function, set())
        }

    def of(self, sources: Iterable[Source]) -> Fingerprint:
        hashes: list[int] = []
        places: list[tuple[int, int, int, int]] = []
        own_lines, texts, size = set[tuple[int, int]](), [], 0
        for index, source in enumerate(sources):
            size += len(source.data)
            for function, statements in self._own_statements(source.data) if size <= MAX_BYTES else ():
                nodes = [node for _, own in statements for node in own]
                lines = [statement.lineno for statement, own in statements for _ in own]
                for start in range(len(nodes) - WINDOW + 1):
                    hashes.append(hash(tuple(nodes[start : start + WINDOW])))
                    places.append((index, lines[start], lines[start + WINDOW - 1], function.lineno))
                own_lines |= {(index, line) for statement, _ in statements for line in _lines_of(statement)}
                own_lines |= {(index, function.lineno)} if statements and function.name else set()
                whole = _statements(function, set()) if statements else ()
                texts += [(own, _names_in(statement)) for statement, own in whole]
        windows = np.array(hashes, np.int64), np.array(places, np.int32).reshape(-1, 4)
        return Fingerprint(*windows, frozenset(own_lines), hash(tuple(texts)))

    def _own_statements(self, data: bytes) -> Iterator[tuple[ast.FunctionDef, list[Statement]]]:
        """For each function that is the student's to write, or that one of those uses."""
        if (tree := _parsed(data)) is None:
            return
        own_names, marked = _defined_names(tree) - self._interface, _marked_lines(data)
        functions = [*_functions(tree), *([_top_level(tree)] if self._has_top_level_work else [])]
        for function in _used(functions, self._to_write):
            if spelling(function.name) in self._given_functions:
                continue
            try:
                padding = _unused_assignments(function) if function.name else set()
                statements = [
                    statement
                    for statement in _statements(function, own_names)
                    if statement[1] not in self._given and statement[0] not in padding
                ]
            except RecursionError:
                continue
            # Outside the markers is given code, whichever edition it is from.
            yield function, [statement for statement in statements if statement[0].lineno in marked] or statements


def _top_level(tree: ast.Module) -> Any:
    """Return a function without a name, whose body is what lies outside the others."""
    left_out = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom
    return SimpleNamespace(name="", lineno=0, body=[node for node in tree.body if not isinstance(node, left_out)])


def _used(functions: list[ast.FunctionDef], to_write: set[str]) -> list[ast.FunctionDef]:
    """The rest are another edition's given code, or padding. A helper module has none to write, and counts whole."""
    waiting = [function for function in functions if spelling(function.name) in to_write]
    if not waiting:
        return functions
    waiting += [function for function in functions if not function.name or function.name.startswith("__")]
    used = list(waiting)
    while waiting and len(used) < len(functions):
        nodes = [node for statement in waiting.pop().body for node in ast.walk(statement)]
        names = {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}
        more = [function for function in functions if function.name in names and function not in used]
        used += more
        waiting += more
    return [function for function in functions if function in used]


def _unused_assignments(function: ast.FunctionDef) -> set[ast.stmt]:
    """Return those whose values nothing else uses, since a copier can put any number of them between the real ones."""
    nodes = list(ast.walk(function))
    reads = Counter(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
    reads.update(name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names)
    targets = {
        node: node.targets[0] if isinstance(node, ast.Assign) else node.target
        for node in nodes
        if isinstance(node, Assignment)
    }
    waiting = {node: target.id for node, target in targets.items() if isinstance(target, ast.Name)}
    arguments, unused = {argument.arg for argument in function.args.args}, set[ast.stmt]()
    while more := [node for node, name in waiting.items() if not reads[name] and name not in arguments]:
        for node in more:
            del waiting[node]
            unused.add(node)
            reads.subtract(
                read.id for read in ast.walk(node) if isinstance(read, ast.Name) and isinstance(read.ctx, ast.Load)
            )
    return unused


def _lines_of(statement: Any) -> list[int]:
    """Return its first line, and that of its `else`."""
    otherwise = getattr(statement, "orelse", None)
    is_plain_else = otherwise and otherwise[0].col_offset > statement.col_offset
    return [statement.lineno, *([otherwise[0].lineno - 1] if is_plain_else and otherwise else [])]


def _names_in(statement: ast.stmt) -> tuple[str, ...]:
    return tuple(node.id for node in own_nodes(statement) if isinstance(node, ast.Name))


def _parsed(data: bytes) -> ast.Module | None:
    """A line that is not Python is passed over, so that one typo doesn't hide a copy."""
    lines = list(map(with_readable_comment, data.splitlines()))
    for _ in range(10):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(b"\n".join(lines))
        except SyntaxError as error:
            if not error.lineno or error.lineno > len(lines):
                break
            line = lines[error.lineno - 1]
            lines[error.lineno - 1] = line[: len(line) - len(line.lstrip())] + (
                b"if 0:" if line.rstrip().endswith(b":") else b"pass"
            )
        except ValueError, RecursionError, MemoryError:
            break
    return None


def _marked_lines(data: bytes) -> set[int]:
    marked, is_inside = set(), False
    for number, line in enumerate(data.splitlines(), 1):
        is_inside = BEGIN.encode() in line or (is_inside and END.encode() not in line)
        if is_inside:
            marked.add(number)
    return marked


def _functions(tree: ast.Module) -> list[ast.FunctionDef]:
    nodes = [member for node in tree.body for member in (node.body if isinstance(node, ast.ClassDef) else [node])]
    return [node for node in nodes if isinstance(node, ast.FunctionDef)]


def _defined_names(tree: ast.Module) -> set[str]:
    """Methods and attributes, which a copier can rename."""
    found = {function.name for function in _functions(tree)}
    return found | {node.attr for node in ast.walk(tree) if type(node) is ast.Attribute and type(node.ctx) is ast.Store}


def _statements(owner: ast.AST, own_names: set[str]) -> Iterator[Statement]:
    for field in ("body", "handlers", "orelse", "finalbody"):
        for statement in getattr(owner, field, ()):
            value = statement.value if isinstance(statement, ast.Expr) else None
            is_printing = isinstance(value, ast.Call) and getattr(value.func, "id", "") == "print"
            if not (
                is_printing or isinstance(value, ast.Constant | ast.Name) or isinstance(statement, ast.Pass | ast.Raise)
            ):
                nodes: list[str] = []
                _flatten(statement, own_names, {}, nodes)
                yield statement, tuple(nodes)
                yield from _statements(statement, own_names)


def _flatten(node: ast.AST, own_names: set[str], variables: dict[str, int], nodes: list[str]) -> None:
    """A variable is known only by how many others came before it in its statement."""
    match node:
        case ast.Name(id=name) | ast.arg(arg=name):
            nodes.append(name if name in BUILTINS else f"v{variables.setdefault(name, len(variables))}")
            return
        case ast.Constant(value=value):
            nodes.append(
                f"{value:g}"
                if type(value) is float or (type(value) is int and abs(value) < 1e18)
                else type(value).__name__
            )
            return
        case ast.Attribute(attr=name):
            nodes.append("." if name in own_names else f".{name}")
        case ast.BinOp(op=operator) | ast.BoolOp(op=operator) | ast.UnaryOp(op=operator):
            nodes.append(type(operator).__name__)
        case ast.AugAssign(op=operator):
            nodes.append(f"{type(operator).__name__}=")
        case ast.AnnAssign():
            nodes.append("Assign")
        case ast.expr_context() | ast.operator() | ast.boolop() | ast.unaryop():
            return
        case _:
            nodes.append(type(node).__name__)
    for field, value in ast.iter_fields(node):
        if field not in ("annotation", "returns"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and not isinstance(child, ast.stmt):
                    _flatten(child, own_names, variables, nodes)
