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
    loaded: tuple[str, ...] = ()  # the files that the checks use as modules, and don't run themselves
    extras: tuple[Source, ...] = ()
    compiled: Compilation = field(default_factory=Compilation)
    skipped: frozenset[tuple[str, int]] = frozenset()  # top-level statements that hung or crashed
    notes: tuple[str, ...] = ()
    edits: tuple[Edit | Rename, ...] = ()
    is_edited: bool = False  # it has edits, or the search will try some

    def load(self, seed: int, *, first: bool = False) -> Load:
        return Load(self.compiled.code, self.skipped, seed, first, self.loaded)

    def source(self, name: str) -> Source:
        """A worker may name any file, so this never fails."""
        return next((source for source in self.sources if source.name == name), Source("your code", b""))

    def mentions(self, word: str) -> bool:
        return any(word.encode() in source.data for source in self.sources)

    def place(self, file: str, line: int) -> str:
        """Such as "line 12", or "line 4 of mine.py" where that could be another file's."""
        source = self.source(file)
        is_main = source is self.sources[0] and len(self.loaded) <= 1 and (self.loaded or len(self.sources) == 1)
        return source.place(line) if is_main else f"{source.place(line)} of {source.shown_name}"
