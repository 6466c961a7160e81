"""The student's functions as the search holds them: a change to the tree is swapped into the loaded module."""

import ast
import gc
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType

from autograder.assignment.solution import top_level_name
from autograder.sandbox.worker.compiling import statements_of
from autograder.sandbox.worker.modules import Modules
from autograder.sandbox.worker.operators import Operator, changes
from autograder.sandbox.worker.patching import position
from autograder.sandbox.worker.scope import Change, Scope, own_statements
from autograder.sandbox.worker.syntax import FLAGS, Function, functions_in, own_nodes, walk


class Editable:
    def __init__(
        self,
        file: str,
        name: str,
        tree: ast.Module,
        owner: ast.ClassDef | None,
        function: Function,
        live: list[FunctionType],
        modules: Modules,
    ) -> None:
        self.file, self.name, self.function = file, name, function
        self._tree, self._owner, self._modules = tree, owner, modules
        self._unedited = modules.statements[file]
        span = range(
            min([function.lineno, *(decorator.lineno for decorator in function.decorator_list)]),
            (function.end_lineno or 0) + 1,
        )
        inside = [
            candidate
            for candidate in live
            if candidate.__code__.co_filename == file and candidate.__code__.co_firstlineno in span
        ]
        self._live = [(own, own.__code__) for own in inside if not own.__code__.co_name.startswith("<")]
        # Inside its class, so that `super()` and private names mean what they did.
        holder = ast.copy_location(ast.ClassDef(owner.name, [], [], [function], [], []), owner) if owner else function
        self._module = ast.Module([holder], []) if self._live else None
        self._scope: Scope | None = None
        self._nodes: list[ast.AST] = []

    def select(self, executed: Collection[tuple[int, int]], given: Function | None) -> bool:
        """Take the student's own statements that ran as those to edit. Returns whether there are any."""
        statements = own_statements(self.function, given)
        ran = [
            statement for statement in statements if any(position(node) in executed for node in own_nodes(statement))
        ]
        if self.name != top_level_name(self.file):
            statements = ran
        else:  # which may have been loaded before anyone was watching
            defined = {node for _, owner, function in functions_in(self._tree) for node in (owner, *walk(function))}
            statements = [
                statement
                for statement in ran or statements
                if statement not in defined and self.file in self._modules.run_again
            ]
        if not statements:
            return False
        self._scope = Scope(self._tree, self._owner, self.function)
        self._nodes = [node for statement in statements for node in own_nodes(statement) if self._can_edit(node)]
        return True

    def changes_by(self, operator: Operator) -> Iterator[tuple[ast.AST, Change]]:
        assert self._scope
        for node in self._nodes:
            yield from ((node, change) for change in changes(operator, node, self._scope))

    def run_with(self, change: Change) -> bool:
        """Swap in the code of the changed function, leaving the tree as it was. False if it is not Python."""
        undo = change.swap()
        try:
            codes = (
                _named_code(compile(self._module, self.file, "exec", FLAGS, dont_inherit=True)) if self._module else {}
            )
            if self.file in self._modules.run_again:
                self._modules.statements[self.file] = statements_of(self._tree, self.file)
            for function, original in self._live:
                function.__code__ = codes.get(original.co_qualname, original)
        except SyntaxError, ValueError, TypeError, SystemError:  # the last is for a target such as a tuple
            return False
        finally:
            undo.swap()
        return True

    def restore(self) -> None:
        self._modules.statements[self.file] = self._unedited
        for function, original in self._live:
            function.__code__ = original

    def _can_edit(self, node: ast.AST) -> bool:
        """Text is left alone, and a slice is edited with what it is taken of."""
        assert self._scope
        if not isinstance(node, ast.stmt | ast.expr) or isinstance(node, ast.Slice | ast.Starred):
            return False
        while not isinstance(node, ast.stmt | ast.JoinedStr | ast.TemplateStr):
            node = self._scope.parents[node]
        return isinstance(node, ast.stmt)


def live_functions(files: Collection[str]) -> list[FunctionType]:
    gc.collect()  # a failed call leaves inner functions behind, whose closures most edits would not fit
    return [value for value in gc.get_objects() if type(value) is FunctionType and value.__code__.co_filename in files]


def _named_code(code: CodeType) -> dict[str, CodeType]:
    found = {code.co_qualname: code}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            found |= _named_code(constant)
    return found
