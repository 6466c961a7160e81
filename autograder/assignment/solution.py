"""The marked regions of a solution, and the blank file that is left when they are cut."""

import ast
import re
import symtable
from collections.abc import Collection
from typing import NamedTuple

BEGIN, END, BLANK = "# BEGIN_YOUR_CODE", "# END_YOUR_CODE", "raise NotImplementedError"
NOT_GRADED = "  # this part is worth no points"
# Ours and CS221's, which may have a remark after them, and Otter's and nbgrader's.
OPENING, CLOSING = (rf"#+ *{word}(?:_YOUR_CODE| SOLUTION)\b" for word in ("BEGIN", "END"))
REGION = re.compile(
    rf"^(?P<indent>[ \t]*)(?:(?P<begin>{OPENING}.*)\n(?P<body>(?:.*\n)*?)[ \t]*(?P<end>{CLOSING}.*)"
    r"|(?P<line>[^#\s].*?)[ \t]*(?P<mark># *SOLUTION(?: NO PROMPT)?)[ \t]*)$",
    re.MULTILINE,
)
OTTER_PROMPT = re.compile(r"""^[ \t]*(?:\"{3}|'{3});? *# *(?:BEGIN|END) PROMPT.*\n?""", re.MULTILINE)
HIDDEN_TESTS = re.compile(r"^[ \t]*#+ *BEGIN HIDDEN TESTS(?:.*\n)*?.*END HIDDEN TESTS.*\n?", re.MULTILINE)
ASSIGNED = re.compile(r"[\w.]+(?:\[.*?\])?(?:, *[\w.]+)* *=(?!=)")


class Heading(NamedTuple):
    """Of a class, a function or a method."""

    file: str
    line: int
    required: int = 0  # how many arguments
    parameters: str = ""
    is_empty: bool = False  # it has only `pass`, `...` or a bare `return`


def module_name(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def top_level_name(file: str) -> str:
    """A file's top level goes by this where a function's name is due."""
    return f"<{file}>"


def written_in(region: re.Match[str]) -> str:
    return region["line"] or region["body"]


def has_stray_marker(solution: str) -> bool:
    regions = [region for region in REGION.finditer(solution) if region["begin"]]
    return not len(regions) == len(re.findall(OPENING, solution)) == len(re.findall(CLOSING, solution))


def marked_functions(solution: str) -> dict[int, str]:
    """By where each region starts, the function or method that holds it, as a Part names it. The top level is ""."""
    top, found = ast.parse(solution).body, {}
    for region in REGION.finditer(solution):
        line, names, body = solution.count("\n", 0, region.start()) + 1, [], top
        code = [text for text in written_in(region).splitlines() if text.strip() and not text.lstrip().startswith("#")]
        indent = len(code[0]) - len(code[0].lstrip()) if code and region["begin"] else len(region["indent"])
        while (above := [node for node in body if node.lineno < line]) and above[-1].col_offset < indent:
            if not isinstance(holder := above[-1], ast.FunctionDef | ast.ClassDef):
                break
            names.append(holder.name)
            body = holder.body if isinstance(holder, ast.ClassDef) else []
        found[region.start()] = ".".join(names)
    return found


def with_regions_cut(solution: str, not_graded: Collection[str] = ()) -> str:
    functions = marked_functions(solution) if not_graded else {}

    def cut(region: re.Match[str]) -> str:
        blank = BLANK + NOT_GRADED if functions.get(region.start()) in not_graded else BLANK
        if "NO PROMPT" in (region["begin"] or region["mark"]):
            lines = [BEGIN, END]
        elif region["begin"]:
            lines = [region["begin"], blank, region["end"]]
        else:
            target = ASSIGNED.match(region["line"])
            lines = [f"{target[0]} ...  # SOLUTION" if target else f"{blank}  # SOLUTION"]
        return "\n".join(region["indent"] + line for line in lines)

    return HIDDEN_TESTS.sub("", OTTER_PROMPT.sub("", REGION.sub(cut, solution)))


def with_body(solution: str, function: str, body: str) -> str:
    """One line in place of that function's regions."""
    functions = marked_functions(solution)
    return REGION.sub(
        lambda region: region["indent"] + body if functions[region.start()] == function else region[0], solution
    )


def top_level_names(code: str) -> tuple[str, ...]:
    """Return all that running it would bind."""
    table = symtable.symtable(code, "", "exec")
    return tuple(symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned() or symbol.is_imported())


def _does_nothing(node: ast.stmt) -> bool:
    is_remark = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_remark or isinstance(node, ast.Pass) or (isinstance(node, ast.Return) and node.value is None)


def outline(tree: ast.Module, file: str = "") -> dict[str, Heading]:
    nodes = [("", node) for node in tree.body]
    nodes += [(f"{node.name}.", inner) for node in tree.body if isinstance(node, ast.ClassDef) for inner in node.body]
    found = {}
    for owner, node in nodes[:5000]:
        if isinstance(node, ast.ClassDef):
            found[owner + node.name] = Heading(file, node.lineno)
        elif isinstance(node, ast.FunctionDef):
            names = [argument.arg for argument in node.args.posonlyargs + node.args.args]
            required = len(names) - len(node.args.defaults)
            found[owner + node.name] = Heading(
                file, node.lineno, required, ", ".join(names)[:500], all(map(_does_nothing, node.body))
            )
    return found
