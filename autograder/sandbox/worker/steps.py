"""Counting the steps of student code, so that its time limit is the same on every machine.

Each function, loop and comprehension gets a line that charges for the operations written in it. The charge is taken
from an iterator written in C, so that Python code runs only once in a few thousand steps.
"""

import ast
import builtins
import sys
import traceback
from collections.abc import Container, Iterable, Iterator
from functools import partial
from itertools import chain, repeat, takewhile
from operator import length_hint
from types import FrameType
from typing import Any

from autograder.sandbox.orders import STEPS_PER_SECOND
from autograder.sandbox.wire import Frames
from autograder.sandbox.worker.syntax import STEP, Function, functions_in, is_incidental, own_nodes, parse
from autograder.sandbox.worker.watchdog import student_frames

CALLED = "__called__"
CHARGES = [2**power for power in range(1, 11)]
PORTION = 4096  # steps that an iterator hands out at a time
LOOK_EVERY = 32 * PORTION
TRACED_TURNS, MOST_FRAMES = 1_000, 20
CALL_STEPS, NUMPY_CALL_STEPS, FRAME_STEPS = 8, 128, 16  # any other operation is one step
ARRAY_METHODS = ("max", "min", "sum", "mean", "all", "any")


class OutOfSteps(BaseException):
    """It is raised again at every later step, so a bare `except` can't outlast it."""


def add_counting(tree: ast.Module) -> ast.Module:
    """Insert the charges into the tree. A function also notes that it was called."""
    names = {node: name for name, _, node in functions_in(tree)}
    for node in list(ast.walk(tree)):
        if isinstance(node, Function):
            first = int(ast.get_docstring(node) is not None)
            charge = _charge(node.body, FRAME_STEPS)
            note = ast.Subscript(ast.Name(CALLED, ast.Load()), ast.Constant(names.get(node)), ast.Store())
            line = ast.Assign([note], charge, lineno=0) if node in names else ast.Expr(charge)
            node.body.insert(first, _at(line, node.body[min(first, len(node.body) - 1)]))
        elif isinstance(node, ast.For | ast.While):
            test = [node.test] if isinstance(node, ast.While) else []
            node.body.insert(0, _at(ast.Expr(_charge([*test, *node.body])), node.body[0]))
        elif isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp):
            results = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
            for loop in node.generators:
                is_certain = loop is node.generators[-1] and not loop.ifs
                loop.ifs.insert(0, _at(_charge(results if is_certain else loop.ifs), loop.iter))
    return tree


def _charge(body: Iterable[ast.AST], steps: int = 2) -> ast.Call:
    """Only what runs on every turn is charged for, so nothing under an `if` is."""
    for node in (node for statement in body if not is_incidental(statement) for node in own_nodes(statement)):
        if isinstance(node, ast.Call):
            steps += NUMPY_CALL_STEPS if _is_numpys(node.func) else CALL_STEPS
        elif isinstance(node, ast.MatMult):
            steps += NUMPY_CALL_STEPS // 2
        elif isinstance(node, ast.expr):
            steps += 1
    rounded = max(charge for charge in CHARGES if charge <= steps)
    return ast.Call(ast.Name(STEP, ast.Load()), [ast.Name(f"__{rounded}_steps__", ast.Load())], [])


def _is_numpys(function: ast.expr) -> bool:
    if getattr(function, "attr", "") in ARRAY_METHODS:
        return True
    while isinstance(function, ast.Attribute):
        function = function.value
        if getattr(function, "id", "") in ("np", "numpy"):
            return True
    return False


def _at[Node: ast.AST](new: Node, neighbour: Any) -> Node:
    """On its neighbour's line, so that a debugger sees no extra one, and with no width."""
    for node in ast.walk(new):
        vars(node).update(lineno=neighbour.lineno, end_lineno=neighbour.lineno, col_offset=0, end_col_offset=0)
    return new


class Meter:
    def __init__(self) -> None:
        self.filenames: Container[str] = ()
        self.used = 0
        self.called: dict[str, bool] = {}
        self.call_limit = self.total_limit = float("inf")
        self.exceeded: Any = None  # "busy" for the limit of one call, and "slow" for the total
        self._call: FrameType | None = None
        self._call_start = 0
        self._traced: list[list[tuple[FrameType, int]]] = []  # the stack at each turn since the limit was passed
        self.open_accounts()

    def open_accounts(self) -> None:
        """An iterator is spent once Python has failed to call its source, as at the limit of recursion."""
        accounts = {
            f"__{charge}_steps__": chain.from_iterable(iter(partial(self._portion, charge), None)) for charge in CHARGES
        }
        vars(builtins).update(accounts | {STEP: next, CALLED: self.called})
        self._portions: dict[int, Iterator[bool]] = {}  # the latest of each charge

    @property
    def taken(self) -> int:
        """Exactly, whereas `used` counts a portion as soon as it is begun."""
        return self.used - sum(charge * length_hint(portion) for charge, portion in self._portions.items())

    def allow(self, call_seconds: float) -> None:
        self.call_limit, self.exceeded, self._traced = call_seconds * STEPS_PER_SECOND, None, []

    def endless_loop(self, texts: dict[str, bytes]) -> Frames:
        """Return the stack down to the loop that the last few thousand turns never left."""
        if not self._traced or not all(self._traced):
            return []
        depth = sum(1 for _ in takewhile(_is_one_call, zip(*self._traced, strict=False)))
        frame, line = self._traced[-1][max(depth, 1) - 1]
        lines = {stack[depth - 1][1] for stack in self._traced} if depth else {line}
        loops = [
            node for node in ast.walk(parse(texts[frame.f_code.co_filename])) if isinstance(node, ast.For | ast.While)
        ]
        around = [loop for loop in loops if loop.lineno <= min(lines) and max(lines) <= (loop.end_lineno or 0)]
        around = [loop for loop in around if isinstance(loop, ast.While)] or around
        stack = [*self._traced[-1][: max(depth, 1) - 1], (frame, max((loop.lineno for loop in around), default=line))]
        return student_frames(stack, texts)

    def _portion(self, charge: int) -> Iterator[bool]:
        if 0 < len(self._traced) < TRACED_TURNS:
            self._traced.append(self._stack())
            return repeat(True, 1)
        self.used += PORTION
        if self.used > self.total_limit:
            self.exceeded = self.exceeded or "slow"
        elif not self.exceeded and self.used % LOOK_EVERY == 0 and self._steps_of_this_call() > self.call_limit:
            # It goes on a little, one turn at a time, to show which loop it is in.
            self.exceeded, self._traced = "busy", [self._stack()]
            self.open_accounts()
            return repeat(True, 1)
        self._portions[charge] = map(_stop, [None]) if self.exceeded else repeat(True, PORTION // charge)
        return self._portions[charge]

    def _stack(self) -> list[tuple[FrameType, int]]:
        frames = traceback.walk_stack(sys._getframe())
        return [(frame, line) for frame, line in frames if frame.f_code.co_filename in self.filenames][:-MOST_FRAMES:-1]

    def _steps_of_this_call(self) -> int:
        """A driver makes many calls in one request, and each has its own limit."""
        outermost = next((frame for frame, _ in self._stack()), None)
        if outermost is not self._call:
            self._call, self._call_start = outermost, self.used
        return self.used - self._call_start


def _is_one_call(samples: tuple[tuple[FrameType, int], ...]) -> bool:
    return all(frame is samples[0][0] for frame, _ in samples)


def _stop(_: None) -> bool:
    raise OutOfSteps
