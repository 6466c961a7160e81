"""Hiding a copy as students do: other names, other comments, another layout and another order."""

import ast
import random

Block = ast.FunctionDef | ast.For | ast.While | ast.If


def disguised(source: str, blank: str, chance: random.Random) -> str:
    """It behaves as the source does. Names that the blank file has are kept, since the grader calls them."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    kept = {getattr(node, key, None) for node in ast.walk(ast.parse(blank)) for key in ("id", "name", "arg", "attr")}
    kept |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    kept |= {node.arg for node in nodes if isinstance(node, ast.keyword)}
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef) and not node.name.startswith("__")}
    new = {name: f"x{index}_{chance.randrange(999)}" for index, name in enumerate(sorted(own - kept))}
    for node in nodes:
        for key in ("id", "arg", "name"):
            if isinstance(node, ast.Name | ast.arg | ast.FunctionDef) and getattr(node, key, None) in new:
                setattr(node, key, new[getattr(node, key)])
        if isinstance(node, ast.FunctionDef):
            statements = node.body[1:] if ast.get_docstring(node) else node.body
            node.body = [ast.Expr(ast.Constant(f"My own words, {chance.random()}.")), *statements]
        if isinstance(node, ast.ClassDef) and all(isinstance(statement, ast.FunctionDef) for statement in node.body):
            chance.shuffle(node.body)
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef) and not node.decorator_list]
    chance.shuffle(functions)
    tree.body = [*imports, *functions, *(node for node in tree.body if node not in imports + functions)]
    return "".join(f"{line}{'  # note' if chance.random() < 0.2 else ''}\n" for line in ast.unparse(tree).splitlines())


def with_function_of(source: str, other: str, name: str) -> str:
    """The source with one function's body taken from the other."""
    tree = ast.parse(source)
    mine, theirs = (
        next(node for node in ast.walk(parsed) if isinstance(node, ast.FunctionDef) and node.name == name)
        for parsed in (tree, ast.parse(other))
    )
    mine.body = theirs.body
    return ast.unparse(tree)


def padded(source: str, chance: random.Random) -> str:
    """With an unused assignment before most statements of each function, and a function that nothing calls."""
    tree = ast.parse(source)
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    blocks = dict.fromkeys(node for function in functions for node in ast.walk(function) if isinstance(node, Block))
    for block in blocks:
        first = int(block in functions)  # which may be a docstring
        for index in reversed(range(first, len(block.body))):
            if chance.random() < 0.8:
                value = chance.choice(["0", "[]", f"{chance.randrange(99)} * 2", "len('abc') + 1"])
                block.body[index:index] = ast.parse(f"spare_{chance.randrange(10**6)} = {value}").body
    extra = f"def unused_{chance.randrange(99)}(a):\n    return sorted(b % {chance.randrange(2, 999)} for b in a)\n"
    return f"{ast.unparse(tree)}\n{extra}"
