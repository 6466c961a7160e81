"""A worker's half of the search for a patch: it makes each edit, and passes over those whose verdict is already known.

The judge's verdict on an edit depends only on the replies to its requests. So the requests are kept in a tree that
branches on the replies, and an edit that follows a known path to its end needs no judge.
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from types import CodeType
from typing import Any

import msgspec

from autograder.assignment.solution import top_level_name
from autograder.faults import Edit
from autograder.sandbox import requests as ask
from autograder.sandbox import wire
from autograder.sandbox.orders import STEPS_PER_SECOND
from autograder.sandbox.worker.editable import Editable, live_functions
from autograder.sandbox.worker.operators import TIERS
from autograder.sandbox.worker.patching import change_named, checksum, patched_tree, position
from autograder.sandbox.worker.scope import Change
from autograder.sandbox.worker.server import Server, seed_everything
from autograder.sandbox.worker.steps import PORTION, OutOfSteps
from autograder.sandbox.worker.stubs import is_bare
from autograder.sandbox.worker.syntax import as_function, editables_in, functions_in, parse

# Steps for one request. Most wrong edits that never end are cut short by the first of these.
SPARE_STEPS, FURTHER_STEPS, FIRST_STEPS = 4 * PORTION, 10_000_000, 40_000_000
FULL_MEMORY_STEPS = 10_000 * PORTION  # filling the memory takes about as long as these
METERED_REQUESTS = 12  # an edit that gets further is most likely a patch, and has the usual limit
RANKING_REQUESTS = 200  # more than a sample of inputs makes
TOOL, INSTRUCTION = 3, sys.monitoring.events.INSTRUCTION


@dataclass
class Branch:
    request: bytes = b""
    by_reply: dict[bytes, Branch] = field(default_factory=dict)
    passes: bool | None = None  # set where a path ends


@dataclass(frozen=True)
class Candidate:
    tier: int
    function: Editable
    operator: str
    node: Any
    change: Change
    checksum: int

    @property
    def key(self) -> object:
        return self.node, self.checksum


class Search:
    """It answers every request of its worker from the moment that it is made."""

    def __init__(self, opening: ask.OpenSearch, server: Server, reached: Callable[[int], None]) -> None:
        self._server, self._meter, self._reached = server, server.meter, reached
        self._trees = {file: patched_tree(text, file, opening.edits) for file, text in server.texts.items()}
        self._least_steps = opening.least_steps
        self._first_steps = 8 * opening.least_steps if opening.is_endless else FIRST_STEPS
        self._edits_in_force = len(opening.edits)
        self._given = {name: function for name, _, function in functions_in(parse(opening.blank))}
        for file in server.homework.files:
            self._given[top_level_name(file)] = as_function(parse(opening.blank))
        live = live_functions(server.texts)
        functions = [
            Editable(file, name, tree, owner, function, live, server.modules)
            for file, tree in self._trees.items()
            for name, owner, function in editables_in(tree, file)
        ]
        bare = [function.name for function in functions if is_bare(function.function, self._given.get(function.name))]
        self._functions = [function for function in functions if function.name not in (*opening.left_alone, *bare)]
        self._first: tuple[Editable, Change] | None = None  # of two edits
        self._undo: Change | None = None
        self._current: Candidate | None = None
        self._broken: set[object] = set()  # edits that made the code crash or hang, which later rounds leave out
        self._path: list[tuple[bytes, bytes]] = []
        self._allowances: list[int] = []  # for each of the first requests, from what the unedited code used
        self._passed = 0  # how many of those were for an input that passed
        self._candidates: Iterator[tuple[int, Candidate]] | None = None
        self._executed: dict[str, set[tuple[int, int]]] = defaultdict(set)
        self._positions: dict[CodeType, list[Any]] = {}
        warnings.simplefilter("ignore")
        if sys.monitoring.get_tool(TOOL) is None:
            sys.monitoring.use_tool_id(TOOL, "autograder")
        sys.monitoring.register_callback(TOOL, INSTRUCTION, self._on_instruction)

    def answer(self, request: ask.Request, data: bytes) -> wire.Value:
        match request:
            case ask.StartRound(first):
                self._start_round(first)
            case ask.HasPassed():  # so what has run till now is not what an edit must change
                self._passed = len(self._path)
                self._executed.clear()
                sys.monitoring.restart_events()
            case ask.TryEdits():
                self._start_edits(request)
            case ask.NextEdit(passed):
                return self._server.keeper.plainly(self._next_edit(passed))
            case ask.UseEdit(edit):
                self._path, self._passed, self._allowances = [], 0, [self._least_steps] * RANKING_REQUESTS
                self._restore()
                self._function_of(edit).run_with(change_named(edit, self._trees[edit.file]))
                self._start_afresh()
            case _:
                return self._answer_and_record(request, data)
        return None

    def _start_round(self, first: Edit | None) -> None:
        """Make the first of two edits, if there is one, and watch which statements the next requests run."""
        self._restore()
        if self._undo:
            self._undo.swap()
        self._undo, self._first = None, None
        if first:
            self._first = self._function_of(first), change_named(first, self._trees[first.file])
            self._first[0].run_with(self._first[1])
            self._undo = self._first[1].swap()
        self._path, self._allowances, self._passed, self._candidates = [], [], 0, None
        self._current = None
        self._executed.clear()
        self._start_afresh()
        sys.monitoring.restart_events()
        sys.monitoring.set_events(TOOL, INSTRUCTION)

    def _start_edits(self, request: ask.TryEdits) -> None:
        sys.monitoring.set_events(TOOL, 0)
        self._verdicts: dict[str, Branch] = defaultdict(Branch)  # by the function, since the checks depend on that
        self._unedited, self._path = self._path, []
        self._current = None
        self._patched_lines: set[tuple[str, int]] = set()
        self._first_steps = min(self._first_steps, max(self._allowances, default=0) + 40 * self._least_steps)
        self._last_tier = request.tiers - 1
        self._last_step = self._meter.used + request.steps
        self._candidates = islice(enumerate(self._all_candidates()), request.start, request.end)

    def _all_candidates(self) -> Iterator[Candidate]:
        functions = [
            function
            for function in self._functions
            if function.select(self._executed[function.file], self._given.get(function.name))
        ]
        for function in functions:
            self._remember(function, self._unedited, passes=False)
        for tier, operators in enumerate(TIERS):
            for operator in operators:
                for function in functions:
                    for node, change in function.changes_by(operator):
                        candidate = Candidate(tier, function, operator.__name__, node, change, checksum(change))
                        if candidate.key not in self._broken:
                            yield candidate

    def _next_edit(self, passed: bool) -> Any:
        """Take the verdict on the last edit. Return the next that needs one, or that behaves as one that passed."""
        assert self._candidates
        if last := self._current:
            self._remember(last.function, self._path, passes=passed)
            if passed:
                self._last_tier = last.tier
                self._patched_lines.add((last.function.file, last.change.line))
        self._path = []
        for index, candidate in self._candidates:
            function, change = candidate.function, candidate.change
            if candidate.tier > self._last_tier or self._meter.used > self._last_step:
                break
            if self._current and self._current.function is not function:
                self._restore(keeping_first=True)
            self._current = candidate
            if (function.file, change.line) in self._patched_lines or not function.run_with(change):
                continue
            self._reached(index)
            if (passes := self._known_verdict(candidate)) is not False:
                self._start_afresh()
                after = self._edits_in_force + bool(self._first)
                node = position(candidate.node)
                edit = Edit(function.file, function.name, candidate.operator, node, candidate.checksum, after)
                return msgspec.to_builtins(ask.Offer(edit, change.line, bool(passes)))
        return None

    def _answer_and_record(self, request: ask.Request, data: bytes) -> wire.Value:
        if isinstance(request, ask.Forget) and not self._path:
            return None
        before, reply = self._meter.used, b""
        try:
            value = self._answer_in_time(request, len(self._path))
            if not _is_function(value):  # which the judge asks for by name only once
                reply = wire.encode(value)
            return value
        except BaseException as error:
            reply = _failure(error)
            raise
        finally:
            if reply:
                self._path.append((data, reply))
            if reply and self._candidates is None:
                used = self._meter.used - before
                self._allowances.append(10 * used if used < self._first_steps else 0)

    def _answer_in_time(self, request: ask.Request, depth: int) -> wire.Value:
        """Where it passed, the unedited code took about as many steps as right code does. Elsewhere it may not have."""
        if self._candidates is None:
            steps: float = self._first_steps
        elif depth < len(self._allowances):
            steps = self._allowances[depth] + (SPARE_STEPS if depth < self._passed else self._least_steps)
        elif depth < len(self._allowances) + METERED_REQUESTS:
            steps = max(self._allowances, default=0) + (40 * self._least_steps if self._first else FURTHER_STEPS)
        else:
            steps = float("inf")
        self._meter.total_limit = self._meter.used + steps
        try:
            return self._server.answer(request)
        except OutOfSteps:
            raise TimeoutError from None  # an ordinary failure, which the worker outlives
        except MemoryError:
            self._meter.used += FULL_MEMORY_STEPS
            if self._current:
                self._broken.add(self._current.key)
            raise TimeoutError from None
        finally:
            self._meter.allow(self._meter.call_limit / STEPS_PER_SECOND)

    def _known_verdict(self, candidate: Candidate) -> bool | None:
        self._start_afresh()
        branch: Branch | None = self._verdicts[candidate.function.name]
        depth = 0
        while branch and branch.passes is None and branch.request:
            try:
                reply = wire.encode(self._answer_in_time(self._server.keeper.unpickle(branch.request), depth))
            except BaseException as error:
                reply = _failure(error)
                if not self._first and (branch.request, reply) not in self._unedited:
                    self._broken.add(candidate.key)
            branch, depth = branch.by_reply.get(reply), depth + 1
        return branch.passes if branch else None

    def _remember(self, function: Editable, path: list[tuple[bytes, bytes]], *, passes: bool) -> None:
        if self._server.has_borrowed:  # only the judge can answer for what a check lends
            return
        branch = self._verdicts[function.name]
        for request, reply in path:
            if branch.passes is not None or branch.request not in (b"", request):
                return  # the code or the check is not repeatable
            branch.request = request
            branch = branch.by_reply.setdefault(reply, Branch())
        if path and not branch.request:
            branch.passes = passes

    def _function_of(self, edit: Edit) -> Editable:
        by_name = {(function.file, function.name): function for function in self._functions}
        return by_name[edit.file, edit.function]

    def _restore(self, *, keeping_first: bool = False) -> None:
        for function in self._functions:
            function.restore()
        if keeping_first and self._first:
            self._first[0].run_with(self._first[1])

    def _start_afresh(self) -> None:
        self._server.keeper.forget()
        self._server.modules.start_afresh()
        seed_everything(self._server.seed)

    def _on_instruction(self, code: CodeType, offset: int) -> object:
        """Positions and not lines, so that the layout of the code doesn't change what is tried."""
        if code.co_filename in self._trees:
            if code not in self._positions:
                self._positions[code] = list(code.co_positions())
            line, _, column, _ = self._positions[code][offset // 2]
            self._executed[code.co_filename].add((line, column))
        return sys.monitoring.DISABLE


def _is_function(reply: wire.Value) -> bool:
    value = reply.value if isinstance(reply, wire.Exchanged) else reply
    return isinstance(value, wire.Handle) and value.kept is None and not value.is_exception_class


def _failure(error: BaseException) -> bytes:
    """Errors on different lines are told apart, since one that has moved on may be the first of two edits."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return f"{type(error).__name__} {last.tb_lineno if last else 0}".encode()
