"""An upload as the judge holds it: its sources, and what the first load learned about running them."""

from dataclasses import dataclass, field

from autograder.faults import Edit, Rename
from autograder.sandbox.requests import Compilation, Load
from autograder.submission.upload import Source


@dataclass(frozen=True, eq=False)
class Program:
    sources: tuple[Source, ...]
    trusted: bool = False  # the reference, or a known mistake
    answers: tuple[str, ...] = ()  # the top-level names that the checks use
    compiled: Compilation = field(default_factory=Compilation)
    skipped: frozenset[int] = frozenset()  # top-level statements that hung or crashed
    notes: tuple[str, ...] = ()
    edits: tuple[Edit | Rename, ...] = ()
    is_edited: bool = False  # it has edits, or the search will try some

    def load(self, seed: int, *, first: bool = False) -> Load:
        return Load(self.compiled.code, self.skipped, seed, first)

    def source(self, name: str) -> Source:
        """A worker may name any file, so this never fails."""
        return next((source for source in self.sources if source.name == name), Source("your code", b""))

    def mentions(self, word: str) -> bool:
        return any(word.encode() in source.data for source in self.sources)
