"""Where our own files are, which files never matter, and writing a file safely."""

from collections.abc import Collection, Iterable
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel bundles the homeworks and the zip's scripts inside the package. In a checkout or a zip they lie beside it.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
CLUTTER = {"__MACOSX", "__pycache__", "site-packages"}


def is_clutter(name: str) -> bool:
    return name in CLUTTER or (name.startswith(".") and name != "..")


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    """A reader sees the old file or the new one, never half of either."""
    if path.exists() and not path.is_file():  # /dev/stdout, say, must not be replaced
        path.write_bytes(b"".join(chunks))
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.writelines(chunks)
    partial.replace(path)


def files_under(folder: Path, leaving_out: Collection[str] = ()) -> dict[str, bytes]:
    """By their paths inside it. `leaving_out` names folders at its top."""
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    wanted = [path for path in paths if path.parts[0] not in leaving_out and not any(map(is_clutter, path.parts))]
    return {path.as_posix(): (folder / path).read_bytes() for path in wanted}
