"""The code of an upload: the solution, and the student's own modules that it imports."""

from bisect import bisect_right

import msgspec


class Source(msgspec.Struct, frozen=True):
    name: str  # as Python knows it, such as "mine/tools.py"
    data: bytes
    notebook: str = ""  # the one that it came from
    cells: tuple[tuple[int, int], ...] = ()  # each code cell's first line here, and its place in the notebook

    @property
    def shown_name(self) -> str:
        return self.notebook or self.name

    def line(self, number: int) -> str:
        lines = self.data.splitlines()
        text = lines[number - 1] if 0 < number <= len(lines) else b""
        return text.decode("utf-8-sig", errors="replace").strip()[:160]

    def place(self, number: int) -> str:
        """Such as "line 12", or "cell 3, line 2"."""
        if not self.cells:
            return f"line {number}"
        first, cell = self.cells[max(bisect_right(self.cells, number, key=lambda start: start[0]) - 1, 0)]
        return f"cell {cell}, line {number - first + 1}"


class Upload(msgspec.Struct, frozen=True, omit_defaults=True):
    """The sources to grade, the solution first, or why there are none."""

    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()
    refusal: str = ""
    has_link: bool = False  # which may be why it was refused
    extras: tuple[Source, ...] = ()  # the files that are no code, and that a check names

    def with_solution(self, data: bytes) -> Upload:
        return self.with_files({self.sources[0].name: data})

    def with_files(self, files: dict[str, bytes]) -> Upload:
        sources = [
            Source(source.name, files[source.name]) if source.name in files else source for source in self.sources
        ]
        return Upload(tuple(sources), extras=self.extras)
