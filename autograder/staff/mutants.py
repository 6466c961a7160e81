"""Small wrong edits of the solution, which show what the checks catch where no mistake is known."""

import ast
import random
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from autograder.assignment.definition import HandIn, LoadedAssignment
from autograder.assignment.solution import top_level_name
from autograder.sandbox.worker.operators import OPERATORS, changes
from autograder.sandbox.worker.scope import Scope, own_statements
from autograder.sandbox.worker.syntax import as_function, editables_in, functions_in, own_nodes, parse, walk
from autograder.submission.upload import Upload

# Those of the search's edits that seldom leave the code doing what it did.
TELLING = ("other_operator", "negated", "other_constant", "other_assignment", "other_name", "deleted")
MUTANTS = 60


class Mutant(NamedTuple):
    file: str
    line: int
    change: str
    code: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.change}"


def mutants_of(assignment: LoadedAssignment, solution: Upload, count: int) -> list[Mutant]:
    """The lines take turns, so that every one is tried before any is tried twice."""
    chance, texts = random.Random(0), {source.name: source.data for source in solution.sources}
    by_line = [line for file in assignment.files for line in _by_statement(file, texts[file.file], chance)]
    chance.shuffle(by_line)
    return sorted(islice(filter(None, chain.from_iterable(zip_longest(*by_line))), count))


def _by_statement(file: HandIn, text: bytes, chance: random.Random) -> Iterator[Iterator[Mutant]]:
    tree, blank = parse(text), parse(file.blank)
    given = {name: function for name, _, function in functions_in(blank)} | {
        top_level_name(file.file): as_function(blank)
    }
    defined = {node for _, owner, function in functions_in(tree) for node in (owner, *walk(function))}
    for name, owner, function in editables_in(tree, file.file):
        is_top = name == top_level_name(file.file)
        if file.has_top_level_work if is_top else name in file.functions:
            scope = Scope(tree, owner, function)
            for statement in own_statements(function, given.get(name)):
                if not (is_top and statement in defined) and not isinstance(statement, ast.Import | ast.ImportFrom):
                    yield _edits_of(statement, scope, tree, file.file, chance)


def _edits_of(
    statement: ast.stmt, scope: Scope, tree: ast.Module, file: str, chance: random.Random
) -> Iterator[Mutant]:
    nodes = [node for node in own_nodes(statement) if isinstance(node, ast.stmt | ast.expr)]
    by_operator = [
        [(node, change) for node in nodes for change in changes(OPERATORS[name], node, scope)] for name in TELLING
    ]
    shuffled = [chance.sample(edits, len(edits)) for edits in by_operator]
    for node, change in filter(None, chain.from_iterable(zip_longest(*shuffled))):
        old, undo = ast.unparse(node).partition("\n")[0], change.swap()
        code = ast.unparse(tree)
        undo.swap()
        try:
            compile(code, file, "exec")
        except SyntaxError:
            continue
        yield Mutant(file, change.line, f"`{old:.60}` as `{ast.unparse(change.new):.60}`", code)
