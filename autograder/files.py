"""Where our own files are, which files never matter, and writing a file safely."""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel bundles the homeworks and the zip's scripts inside the package. In a checkout or a zip they lie beside it.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
CLUTTER = {"__MACOSX", "__pycache__", "site-packages"}


def is_clutter(name: str) -> bool:
    return name in CLUTTER or (name.startswith(".") and name != "..")


def write_atomically(path: Path, chunks: Iterable[bytes], *, shared: bool = False) -> None:
    """A reader sees the old file or the new one, never half of either. If `shared`, others may be writing it too."""
    if path.exists() and not path.is_file():  # /dev/stdout, say, must not be replaced
        path.write_bytes(b"".join(chunks))
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial" if shared else f".{path.name}.partial")
    with partial.open("wb") as file:
        file.writelines(chunks)
    partial.replace(path)


def paths_under(folder: Path, leaving_out: Collection[str] = ()) -> dict[str, Path]:
    """By their names inside it. `leaving_out` names folders at its top."""
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    wanted = [path for path in paths if path.parts[0] not in leaving_out and not any(map(is_clutter, path.parts))]
    return {path.as_posix(): folder / path for path in wanted}


def files_under(folder: Path, leaving_out: Collection[str] = ()) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in paths_under(folder, leaving_out).items()}


def put_file(content: Path | bytes, path: Path) -> None:
    """Put a copy where a worker of any uid can change it. Its time is 0, so that a later write always shows."""
    for folder in (folder for folder in reversed(path.parents) if not folder.exists()):
        folder.mkdir()
        folder.chmod(0o777)
    if isinstance(content, Path):
        shutil.copyfile(content, path)
    else:
        path.write_bytes(content)
    path.chmod(0o666)
    os.utime(path, (0, 0))


def empty_folder(folder: Path) -> None:
    for entry in list(os.scandir(folder)):
        with contextlib.suppress(OSError, RecursionError):
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
