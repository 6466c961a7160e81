"""The student's functions as the search holds them: a change to the tree is swapped into the loaded module."""

import ast
import gc
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType

from autograder.sandbox.worker.operators import Operator, changes
from autograder.sandbox.worker.patching import position
from autograder.sandbox.worker.scope import Change, Scope, own_statements
from autograder.sandbox.worker.syntax import FLAGS, Function, own_nodes


class Editable:
    def __init__(
        self,
        file: str,
        name: str,
        tree: ast.Module,
        owner: ast.ClassDef | None,
        function: Function,
        live: list[FunctionType],
    ) -> None:
        self.file, self.name, self.function = file, name, function
        self._tree, self._owner = tree, owner
        span = range(
            min([function.lineno, *(each.lineno for each in function.decorator_list)]), (function.end_lineno or 0) + 1
        )
        inside = [each for each in live if each.__code__.co_filename == file and each.__code__.co_firstlineno in span]
        self._live = [(each, each.__code__) for each in inside if not each.__code__.co_name.startswith("<")]
        # Inside its class, so that `super()` and private names mean what they did.
        holder = ast.ClassDef(owner.name, [], [], [function], [], []) if owner else function
        self._module = ast.Module([ast.copy_location(holder, owner or function)], [])
        self._scope: Scope | None = None
        self._nodes: list[ast.AST] = []

    def select(self, executed: Collection[tuple[int, int]], given: Function | None) -> bool:
        """Take the student's own statements that ran as those to edit. Returns whether there are any."""
        statements = [
            each
            for each in own_statements(self.function, given)
            if any(position(node) in executed for node in own_nodes(each))
        ]
        if not statements:
            return False
        self._scope = Scope(self._tree, self._owner, self.function)
        self._nodes = [node for each in statements for node in own_nodes(each) if self._can_edit(node)]
        return True

    def changes_by(self, operator: Operator) -> Iterator[tuple[ast.AST, Change]]:
        assert self._scope
        for node in self._nodes:
            yield from ((node, change) for change in changes(operator, node, self._scope))

    def run_with(self, change: Change) -> bool:
        """Swap in the code of the changed function, leaving the tree as it was. False if it is not Python."""
        undo = change.swap()
        try:
            codes = _named_code(compile(self._module, self.file, "exec", FLAGS, dont_inherit=True))
            for function, original in self._live:
                function.__code__ = codes.get(original.co_qualname, original)
        except (SyntaxError, ValueError, TypeError, SystemError):  # the last is for a target such as a tuple
            return False
        finally:
            undo.swap()
        return True

    def restore(self) -> None:
        for function, original in self._live:
            function.__code__ = original

    def _can_edit(self, node: ast.AST) -> bool:
        """Text is left alone, and a slice is edited with what it is taken of."""
        assert self._scope
        if not isinstance(node, ast.stmt | ast.expr) or isinstance(node, ast.Slice | ast.Starred):
            return False
        while not isinstance(node, ast.stmt | ast.JoinedStr):
            node = self._scope.parents[node]
        return isinstance(node, ast.stmt)


def live_functions(files: Collection[str]) -> list[FunctionType]:
    gc.collect()  # a failed call leaves inner functions behind, whose closures most edits would not fit
    return [each for each in gc.get_objects() if type(each) is FunctionType and each.__code__.co_filename in files]


def _named_code(code: CodeType) -> dict[str, CodeType]:
    found = {code.co_qualname: code}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            found |= _named_code(constant)
    return found
