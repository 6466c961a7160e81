"""Rewriting a program in ways that must not change its score."""

import ast
import re

from autograder.sandbox.worker.syntax import bound_names, functions_in

COMMENTS = ["  # a + b - c * d", "  # if x < 0 and not y or z", "  # this is in the total", "  # θ = (", ""]


def rewritten(source, chance):
    """With other names for its locals, prints, docstrings, comments and another layout."""
    tree = ast.parse(source)
    for _, _, function in functions_in(tree):
        parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        names = {
            name: f"{chance.choice('_xZ')}{chance.randrange(10**6)}"
            for name in bound_names(function)
            if name not in parameters
        }
        for node in ast.walk(function):
            if isinstance(node, ast.Name):
                node.id = names.get(node.id, node.id)
        for holder in [node for node in ast.walk(function) if isinstance(getattr(node, "body", None), list)]:
            if chance.random() < 0.5:
                shown = chance.choice(["'here'", "1 + 2", *(argument.arg for argument in function.args.args)])
                holder.body.insert(chance.randint(0, len(holder.body)), ast.parse(f"print({shown})").body[0])
        function.body.insert(0, ast.Expr(ast.Constant(f"Version {chance.random()}.")))
    lines = []
    for line in ast.unparse(ast.fix_missing_locations(tree)).splitlines():
        start, equals, value = line.partition(" = ")
        if equals and "'" not in line and not line.endswith(":") and chance.random() < 0.5:
            value = re.sub(r" [-+*/] ", lambda operator: f"{chance.choice(COMMENTS)}\n{operator[0]}", value)
            line = f"{start} = ({value})"
        lines += [line + chance.choice(COMMENTS) * ('"""' not in line), *[""] * chance.randrange(2)]
    return "\n".join(lines) + "\n"
