"""The ways that a check runs a student's file as a program. Each ends in the confined worker."""

import io
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn, Self

from autograder.authoring.fixtures import ScriptResult

RunFile = Callable[[str, str, Sequence[Any]], ScriptResult]  # takes the file, its input and its arguments
PYTHON = re.compile(r"(python[\d.]*|py)(\.exe)?")


class ConfinedPopen:
    """Takes the place of `subprocess.Popen`. The file runs when its output is first wanted, and again if it has since
    been given more input. With the same seed, that gives what a conversation with one process would."""

    def __init__(self, run: RunFile, refuse: Callable[[str], NoReturn], args: Any, **options: Any) -> None:
        self.args, self.pid, self._run_file, self._options = args, 0, run, options
        self.returncode: int | None = None
        self._is_text = any(options.get(name) for name in ("text", "universal_newlines", "encoding", "errors"))
        self._input, self._ran_on = _Pipe(), -1
        self._file, self._arguments = self._parse(args, refuse)
        if hasattr(given := options.get("stdin", 0), "read"):
            self._input.write(data.encode() if isinstance(data := given.read(), str) else data)
        self._outputs = _Output(self._run), _Output(self._run)
        streams = {"stdin": self._input, "stdout": self._outputs[0], "stderr": self._outputs[1]}
        self.stdin, self.stdout, self.stderr = (self._stream(name, stream) for name, stream in streams.items())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *error: object) -> None:
        if kind is None:
            self.wait()

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if input:
            self._input.write(input.encode() if isinstance(input, str) else input)
        self.wait()
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def wait(self, timeout: float | None = None) -> int:
        """The grader's own limits stand in for the timeout, so that the machine's speed decides nothing."""
        if self.returncode is None:
            self.returncode = self._run()
            for name, output in zip(("stdout", "stderr"), self._outputs, strict=True):
                if hasattr(target := self._options.get(name, 0), "write"):
                    getattr(target, "buffer", target).write(output.data)
                    target.flush()
        return self.returncode

    poll = wait

    def kill(self) -> None:
        """Nothing is running between two reads."""

    terminate = kill

    def _run(self) -> int:
        if self._ran_on != len(self._input.data):
            self._ran_on = len(self._input.data)
            self._result = result = self._run_file(
                self._file, self._input.data.decode(errors="surrogateescape"), self._arguments
            )
            is_merged = self._options.get("stderr") == subprocess.STDOUT
            self._outputs[0].data = (result.stdout + result.stderr * is_merged).encode()
            self._outputs[1].data = result.stderr.encode()
        return self._result.returncode

    def _stream(self, name: str, raw: Any) -> Any:
        if self._options.get(name) != subprocess.PIPE:
            return None
        return io.TextIOWrapper(raw, "utf-8", "replace", write_through=True) if self._is_text else raw

    def _parse(self, args: Any, refuse: Callable[[str], NoReturn]) -> tuple[str, list[Any]]:
        words = shlex.split(args) if isinstance(args, str) else [os.fspath(word) for word in args]
        if self._options.get("shell") and "<" in words[:-1]:
            _, source = words[(place := words.index("<")) : place + 2]
            self._input.write(Path(source).read_bytes())
            del words[place : place + 2]
        rest = [*words[1:]] if words and PYTHON.fullmatch(os.path.basename(words[0])) else words
        while rest and re.fullmatch(r"-[uBEIOsSqb]+|-W.+", rest[0]):
            del rest[0]
        if rest[:1] == ["-m"] and rest[1:]:
            rest = [rest[1].replace(".", "/") + ".py", *rest[2:]]
        if (
            not rest
            or not rest[0].endswith(".py")
            or (self._options.get("shell") and {"|", ">", "&&", ";"} & set(rest))
        ):
            refuse(f"start `{shlex.join(words)}`, but only `python FILE` for one of the student's files")
        return rest[0], rest[1:]


class _Pipe(io.RawIOBase):
    data = b""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.data += bytes(data)
        return len(data)


class _Output(io.RawIOBase):
    def __init__(self, run: Callable[[], object]) -> None:
        self.data, self._position, self._run = b"", 0, run

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """A line at a time, since the later ones may change with more input."""
        self._run()
        end = self.data.find(b"\n", self._position) + 1 or len(self.data)
        piece = self.data[self._position : end][: len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)
