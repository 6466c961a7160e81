"""Single-edit bugs made by cosmic-ray, a tool that knows nothing of our search.

Needs `pip install cosmic-ray==8.9.0`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names


class Mutation(NamedTuple):
    operator: str
    occurrence: int
    line: int

    def applied_to(self, source: str) -> str:
        return mutate_code(source, get_operator(self.operator)(), self.occurrence)


def mutations(source: str) -> Iterator[Mutation]:
    nodes = list(ast_nodes(get_ast(source)))
    for name in sorted(operator_names()):
        if not (
            kind := get_operator(name)
        ).arguments():  # those need variable names, and cosmic-ray leaves them out too
            lines = [start[0] for node in nodes for start, _ in kind().mutation_positions(node)]
            yield from (Mutation(name, occurrence, line) for occurrence, line in enumerate(lines))
