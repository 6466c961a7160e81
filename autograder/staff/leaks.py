"""Searching a student kit for what only staff may see."""

import re
from collections.abc import Iterator
from itertools import pairwise

from autograder.assignment import Assignment
from autograder.judge.catalogue import load_mistakes, variant_paths
from autograder.rubric import Rubric
from autograder.staff.blank import REGION

DISTINCTIVE = 36  # characters. Shorter lines, such as `return random.choice(self.actions)`, occur innocently.
DISTINCTIVE_PAIR = 16  # for two lines in a row


def find_leak(assignment: Assignment, rubric: Rubric, kit: dict[str, bytes]) -> str | None:
    texts = {name: _squeezed(data.decode(errors="replace")) for name, data in kit.items()}
    for kind, secret in _secrets(assignment, rubric):
        needle = _squeezed(secret)
        for name in (name for name, text in texts.items() if needle in text):
            return f"the kit's {name} holds {kind}: {secret.strip()}"
    return None


def _secrets(assignment: Assignment, rubric: Rubric) -> Iterator[tuple[str, str]]:
    solution = assignment.solution.read_text(encoding="utf-8")
    given = _squeezed(REGION.sub("", solution))
    for _, region in REGION.findall(solution):
        code = [line.partition("  #")[0] for line in region.splitlines() if line.strip()]
        pairs = ["\n".join(pair) for pair in pairwise(code) if len(_squeezed("".join(pair))) >= DISTINCTIVE_PAIR]
        for secret in (*_distinctive(code), *pairs) if len(code) > 1 else code:
            if _squeezed(secret) not in given:
                yield "solution text", secret
    for path in variant_paths(assignment):
        yield "a right variant", path.read_text(encoding="utf-8").partition("\n")[0]
    for path in (*assignment.checks_dir.glob("hidden*.py"), *assignment.checks_dir.glob("probes.py")):
        source = path.read_text(encoding="utf-8")
        for secret in re.findall(r'def test_\w+\(|(?<=""").{20,}(?=""")', source):
            yield "a hidden check", secret
    for mistake in load_mistakes(assignment):
        yield "a known mistake", mistake.hint
        yield "a known mistake", f"[{mistake.id}]"
    for path in assignment.reference_dir.glob("answers.*"):
        for line in _distinctive(path.read_text(encoding="utf-8").splitlines(), 24):
            if not line.startswith("#"):
                yield "an answer", line
    if rubric.seed >= 100_000:  # a short seed occurs by chance; the kit's rubric never has the key
        yield "the hidden seed", str(rubric.seed)


def _distinctive(lines: list[str], length: int = DISTINCTIVE) -> list[str]:
    return [line for line in lines if len(_squeezed(line)) >= length]


def _squeezed(text: str) -> str:
    return "".join(text.split())
