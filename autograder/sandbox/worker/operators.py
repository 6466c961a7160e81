"""The table of the small edits that the search tries, likeliest first. Nothing here knows any assignment.

An operator is given one node of a function. It yields nodes to put in its place, or whole changes.
"""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from autograder.sandbox.worker import expression_edits as expression
from autograder.sandbox.worker import statement_edits as statement
from autograder.sandbox.worker.scope import Change, Edits, Scope, is_target
from autograder.sandbox.worker.syntax import walk

Operator = Callable[[Any, Scope], Edits]

# The search tries a tier only if no earlier one has a patch.
TIERS: list[list[Operator]] = [
    [
        statement.unknown_name,
        statement.printed_for_returned,
        statement.other_assignment,
        expression.emptiness,
        expression.other_operator,
        expression.operator_retyped,
        expression.unread_variable,
        expression.negated,
        expression.other_constant,
        expression.other_name,
        expression.other_attribute,
    ],
    [
        statement.last_return,
        statement.deleted,
        statement.returned,
        statement.dedented,
        statement.block_dedented,
        statement.indented,
        statement.variables_exchanged,
        statement.numbers_exchanged,
        statement.result_of_a_change,
        expression.both_sides_indexed,
        expression.as_collection,
        expression.index_for_item,
        expression.other_brackets,
        expression.one_piece,
        expression.variable_for_constant,
        expression.reordered,
        expression.with_default,
        expression.one_fewer,
        expression.with_flag_off,
        expression.brackets_moved,
        expression.wrapped,
    ],
    [
        expression.small_factor,
        statement.guard_for_empty,
        statement.forgotten_update,
        expression.forgotten_flag,
        expression.forgotten_start,
        expression.forgotten_factor,
    ],
    [expression.further_term],
]
OPERATORS = {operator.__name__: operator for tier in TIERS for operator in tier}


def changes(operator: Operator, node: ast.AST, scope: Scope) -> Iterator[Change]:
    for edit in operator(node, scope):
        yield (
            edit
            if isinstance(edit, Change)
            else scope.replacing(node, edit, line=_line_of_its_value(node, edit, scope))
        )


def _line_of_its_value(node: ast.AST, new: ast.AST, scope: Scope) -> int:
    """An edit that drops a variable's only use shows that the line which sets it is wrong. Otherwise this is 0."""
    if not isinstance(node, ast.Name) or is_target(node) or any(inner is node for inner in walk(new)):
        return 0
    others = [use for use in scope.parents if isinstance(use, ast.Name) and use.id == node.id and use is not node]
    is_set_once = len(others) == 1 and is_target(others[0]) and isinstance(scope.parents[others[0]], ast.Assign)
    return others[0].lineno if is_set_once and node.id not in scope.parameters else 0
