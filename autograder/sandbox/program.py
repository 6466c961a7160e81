"""An upload as the judge holds it: its sources, and what the first load learned about running them."""

from dataclasses import dataclass, field

from autograder.sandbox.requests import Load
from autograder.submission.upload import Source


@dataclass(frozen=True, eq=False)
class Program:
    sources: tuple[Source, ...]
    trusted: bool = False  # the reference, or a known mistake
    code: bytes = b""  # only workers look inside
    digest: str = ""  # of its code, whatever its comments and layout
    names: tuple[str, ...] = ()  # that its top level mentions
    skipped: frozenset[int] = frozenset()  # top-level statements that hung or crashed
    outline: dict[str, tuple[int, int, str]] = field(default_factory=dict)  # see `assignment.solution.outline`
    notes: tuple[str, ...] = ()

    def load(self, seed: int, *, first: bool = False) -> Load:
        return Load(self.code, self.skipped, seed, first)

    def source(self, name: str) -> Source:
        """A worker may name any file, so this never fails."""
        return next((source for source in self.sources if source.name == name), Source("your code", b""))

    def mentions(self, word: str) -> bool:
        return any(word.encode() in source.data for source in self.sources)
