"""Searching a student kit for what only staff may see."""

import keyword
import re
from collections.abc import Iterator
from itertools import pairwise

from autograder.assignment.catalogue import load_mistakes, variant_paths
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.handing_in import solution_code
from autograder.assignment.rubric import Rubric
from autograder.assignment.solution import REGION, written_in

DISTINCTIVE = 36  # characters. Shorter lines, such as `return random.choice(self.actions)`, occur innocently.
DISTINCTIVE_PAIR = 16  # for two lines in a row


def find_leak(assignment: LoadedAssignment, rubric: Rubric, kit: dict[str, bytes]) -> str | None:
    # The engine is the same for every course, so it can hold a secret only by coincidence.
    kit = {name: data for name, data in kit.items() if not name.startswith("autograder/")}
    texts = {name: _squeezed(data.decode(errors="replace")) for name, data in kit.items()}
    for kind, secret in _secrets(assignment, rubric):
        needle = _squeezed(secret)
        for name in (name for name, text in texts.items() if needle in text):
            return f"The kit's {name} holds {kind}: {secret.strip()}"
    return None


def _secrets(assignment: LoadedAssignment, rubric: Rubric) -> Iterator[tuple[str, str]]:
    texts = {file: solution_code(assignment.private_dir / file.path) for file in assignment.files}
    solution, given = "\n".join(texts.values()), _squeezed(assignment.blank)
    unmarked = [text for file, text in texts.items() if not file.is_marked]
    for region in (*map(written_in, REGION.finditer(solution)), *unmarked):
        code = [line.partition("  #")[0] for line in region.splitlines() if line.strip()]
        pairs = ["\n".join(pair) for pair in pairwise(code) if len(_squeezed("".join(pair))) >= DISTINCTIVE_PAIR]
        for secret in (*_distinctive(code), *pairs) if len(code) > 1 else code:
            if _squeezed(secret) not in given and not _is_commonplace(secret):
                yield "solution text", secret
    for path in variant_paths(assignment):
        if (
            len(heading := path.read_text(encoding="utf-8").partition("\n")[0]) >= DISTINCTIVE
            and heading not in solution
        ):
            yield "a right variant", heading
    has_causes = rubric.hints == "everywhere"  # the kit is then meant to have the probes and the hints
    names = ["hidden.py"] if has_causes else ["hidden.py", "probes.py"]
    for path in (path for name in names for path in assignment.private_dir.glob(name)):
        source = path.read_text(encoding="utf-8")
        for secret in re.findall(r'def test_\w+\(|(?<=""").{20,}(?=""")', source):
            if secret not in solution:
                yield "a hidden check", secret
    for mistake in [] if has_causes else load_mistakes(assignment):
        for hint in _distinctive([mistake.hint], DISTINCTIVE_PAIR):
            yield "a known mistake", hint
        yield "a known mistake", f"[{mistake.id}]"
    for path in assignment.private_dir.glob("answers.*"):
        for line in _distinctive(path.read_text(encoding="utf-8").splitlines(), 24):
            if not line.startswith("#"):
                yield "an answer", line
    if rubric.seed >= 100_000:  # a short seed occurs by chance; the kit's rubric never has the key
        yield "the hidden seed", str(rubric.seed)


def _is_commonplace(code: str) -> bool:
    """Whether it has at most one name of its own, as `return True` has, or does no more than import or define."""
    lines = [
        line for line in code.splitlines() if not re.match(r"\s*(lazy |import|from|def|class|if __name__|#)", line)
    ]
    names = [word for word in re.findall(r"\w+", " ".join(lines)) if not keyword.iskeyword(word)]
    return len(names) <= 1


def _distinctive(lines: list[str], length: int = DISTINCTIVE) -> list[str]:
    return [line for line in lines if len(_squeezed(line)) >= length]


def _squeezed(text: str) -> str:
    return "".join(text.split())
