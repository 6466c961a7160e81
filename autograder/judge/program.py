"""A file as the judge holds it: its source, and what the first load learned about running it."""

from dataclasses import dataclass, field
from functools import cached_property

from autograder.worker.server import Load


@dataclass(eq=False)
class Program:
    filename: str
    source: bytes
    trusted: bool = False  # the reference, or a known mistake
    code: bytes = b""
    digest: str = ""  # of its code, whatever its comments and layout
    names: list[str] = field(default_factory=list)
    skipped: set[int] = field(default_factory=set)  # top-level statements that hung or crashed
    notes: list[str] = field(default_factory=list)

    def load(self, seed: int, *, first: bool = False) -> Load:
        return Load(self.filename, self.code, frozenset(self.skipped), seed, first)

    def line(self, number: int) -> str:
        text = self._lines[number - 1] if 0 < number <= len(self._lines) else b""
        return text.decode("utf-8-sig", errors="replace").strip()[:160]

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.source.splitlines()
