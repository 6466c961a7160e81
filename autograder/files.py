"""Writing a file so that a reader sees the old one or the new one, never half of either."""

from collections.abc import Iterable
from pathlib import Path


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    if path.exists() and not path.is_file():  # /dev/stdout, say, must not be replaced
        path.write_bytes(b"".join(chunks))
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.writelines(chunks)
    partial.replace(path)
