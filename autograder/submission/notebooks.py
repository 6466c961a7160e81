"""A notebook's code cells, as one file."""

import re
import warnings

from autograder.errors import Refusal
from autograder.submission.upload import Source

RUN_AS_PYTHON = ("time", "timeit", "capture", "prun", "python", "python3")  # cell magics
WRITES_FILE = re.compile(r"\s*%%(?:writefile|file) +(?:-a +)?(?:\S*/)?(\w+\.py)\s")


def read_notebook(path: str, data: bytes, name: str) -> list[Source]:
    """Its code under the given name, and then the modules that its cells write."""
    import nbformat  # slow to import, and seldom needed

    try:
        with warnings.catch_warnings(action="ignore"):
            cells = nbformat.reads(data.decode("utf-8-sig"), as_version=4).cells  # type: ignore[no-untyped-call]
        code = {number: cell.source.encode() for number, cell in enumerate(cells, 1) if cell.cell_type == "code"}
    except Exception as error:  # nbformat meets a damaged file with errors of many kinds
        raise Refusal(f"{path} is not a notebook that can be opened: {error!s:.200}") from None
    lines: list[bytes] = []
    starts, written = [], {}
    for number, text in code.items():
        body, start = text.splitlines(), text[:200].decode(errors="replace")
        if magic := re.match(r"\s*%%(\w+)", start):
            header = magic[0].count("\n") + 1
            body = [b""] * header + body[header:]
            file = WRITES_FILE.match(start)
            if file and file[1] != name:
                written[file[1]] = Source(file[1], b"\n".join(body), path, ((1, number),))
            if not (file[1] == name if file else magic[1] in RUN_AS_PYTHON):
                continue
        if body:
            starts.append((len(lines) + 1, number))
            lines += body
    return [Source(name, b"\n".join([*lines, b""]), path, tuple(starts)), *written.values()]
