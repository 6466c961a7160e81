"""What lies around a check while it runs on one input: its imports, streams, patches and files."""

import contextlib
import functools
import importlib
import importlib.util
import inspect
import io
import os
import random
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, cast

import msgspec
import numpy as np
from gradescope_utils.autograder_utils import files as submitted_files

from autograder.assignment.checks import Check
from autograder.assignment.definition import LoadedAssignment
from autograder.assignment.importing import FOLDERS
from autograder.assignment.solution import module_name
from autograder.assignment.student_modules import StudentModules
from autograder.authoring.fixtures import ScriptResult
from autograder.errors import Failure, Halted
from autograder.running.guard import Guard
from autograder.running.narration import Narration
from autograder.running.patches import Watch, seeds_noted, watched_names
from autograder.running.programs import ConfinedPopen
from autograder.running.work_folder import TEMPORARY, WorkFolder
from autograder.sandbox.operations import OPTIONAL
from autograder.sandbox.remote import Student, StudentModule, operate, proxy_class
from autograder.sandbox.requests import Call, Import, Patches, Read, Request, RunScript
from autograder.sandbox.sessions import Session
from autograder.sandbox.worker.scripts import replaced

# A check runs in the folder that holds the upload. Its module may have imported this function by name already.
submitted_files.check_submitted_files.__defaults__ = (os.curdir,)


class Stage:
    """What is the same for every input of an assignment's checks."""

    def __init__(self, assignment: LoadedAssignment, secrets: Sequence[Path]) -> None:
        self.files, self.hidden_data = assignment.files, assignment.hidden_data
        self.folder = WorkFolder(assignment)
        self.copies = {str(path): str(self.folder.path / name) for name, path in self.folder.authors.items()}
        solutions = [assignment.reference_dir / file.file for file in self.files] if assignment.reference_dir else []
        self.closed = [f"{path}{os.sep}" for path in (*secrets, *solutions)]  # whose code no check may run
        self.watched = watched_names(assignment.checks_text, [module_name(file.file) for file in self.files])
        self.uses_files = assignment.checks_mention(r"open\(|Path|os\.|read|load|glob|tmp|temp")
        self.uses_environment = assignment.checks_mention("environ|setenv")
        self.uses_chance = assignment.checks_mention("random|seed")

    def file_at(self, path: Any) -> str | None:
        """Return which of the student's files a check means, wherever it takes them to be."""
        text = "/" + Path(os.fspath(path)).as_posix()
        exact = [file.file for file in self.files if text.endswith(f"/{file.file}")]
        return next(iter(exact or [file.file for file in self.files if Path(file.file).name == Path(text).name]), None)


class Surroundings:
    def __init__(self, stage: Stage, check: Check, student: Session, seed: int) -> None:
        self.narration = Narration()
        self._stage, self._check, self._student, self._seed = stage, check, student, seed
        self._guard = Guard(stage.folder, stage.closed)
        self._seeds: list[tuple[str, tuple[Any, ...]]] = []
        self._seeds_sent: dict[Session, int] = {}
        self._missing: dict[str, Failure] | None = None  # while the test's module is imported, the names that it lacks
        self._proxies: list[StudentModule] = []
        self._modules = StudentModules(
            stage.files, self._create_module, self._run_module, drops_all=check.file.is_suite
        )

    @contextlib.contextmanager
    def entered(self) -> Iterator[list[ModuleType]]:
        """Yields the check's conftests and its module."""
        stage, folder = self._stage, self._stage.folder
        folder.hold(self._student.config.program)
        if stage.uses_chance:
            random.seed(self._seed)
            np.random.seed(self._seed)
        with contextlib.ExitStack() as stack:
            stack.callback(folder.put_back)
            for manager in (
                contextlib.chdir(folder.path),
                FOLDERS.searching(private=self._check.file.is_private),
                self._modules,
                replaced(self._replacements()),
                seeds_noted(self._seeds),
            ):
                stack.enter_context(cast(Any, manager))
            self._watch = Watch(stage.watched, with_environment=stage.uses_environment)
            stack.callback(self._undo_patches)
            stack.enter_context(replaced([(Guard, "active", self._guard)]))
            yield self._import_check()
            if self._guard.refusal:
                raise self._guard.refusal
            if self._student.connection and self._student.connection.fatal:
                raise self._student.connection.fatal

    def request(self, session: Session, request: Request) -> Any:
        changes = self._watch.changes()
        now = [(owner, attribute, vars(owner)[attribute]) for _, owner, attribute, _ in changes]
        folder, usual = self._stage.folder, [(owner, attribute, value) for _, owner, attribute, value in changes]
        with replaced([*usual, (Guard, "active", None), (tempfile, "tempdir", self._usual_temporary)]):
            connection = session.connect()
            connection.around_loans = lambda: replaced([*now, (Guard, "active", self._guard)])
            names = [(name, attribute, value) for (name, *_), (_, attribute, value) in zip(changes, now, strict=True)]
            seeds, self._seeds_sent[session] = self._seeds[self._seeds_sent.get(session, 0) :], len(self._seeds)
            patches = Patches(names, seeds, self._watch.environment(), folder.name_of(os.getcwd()) or "")
            scratch = connection.process.folder
            if isinstance(request, Call | RunScript):
                request = self._with_files(request, scratch)
            if session is self._student:
                self.narration.note(request)
            folder.send(scratch)
            try:
                return connection.request(request, patches if any(msgspec.structs.astuple(patches)) else None)
            except Failure as failure:
                if self._missing is None or not isinstance(request, Read) or isinstance(failure, Halted):
                    raise
                # A name that the file lacks costs only the checks that use it, and not all of their module's.
                self._missing[request.address[1][-1]], connection.fatal = failure, None
                return proxy_class("object", OPTIONAL)(session, request.address, request.address[1][-1])
            finally:
                if self._stage.uses_files:
                    folder.receive(scratch)

    def script(self, name: str | None = None, *, stdin: str = "", args: Sequence[Any] = ()) -> ScriptResult:
        if not (file := self._stage.file_at(name) if name else self._stage.files[0].file):
            self._guard.refuse(f"run {name}, which is not one of the files that students hand in")
        reply = self._student.request(RunScript(file, stdin, tuple(map(str, args))))
        try:
            stdout, stderr, status, crash = msgspec.convert(reply, tuple[str, str, int, tuple[str, int] | None])
        except msgspec.ValidationError:
            raise Failure("Your program's output could not be read.") from None
        self.narration.crash = (crash, stderr) if crash else None
        return ScriptResult(stdout, stderr, status)

    def _with_files(self, request: Call | RunScript, scratch: Path) -> Request:
        give = functools.partial(self._stage.folder.handed_over, scratch=scratch)
        request = msgspec.structs.replace(request, args=tuple(map(give, request.args)))
        if isinstance(request, Call):
            return msgspec.structs.replace(
                request, kwargs={name: give(argument) for name, argument in request.kwargs.items()}
            )
        return request

    def _import_check(self) -> list[ModuleType]:
        file, self._missing = self._check.file, {}
        try:
            modules = [importlib.import_module(name) for name in (*file.conftests, file.module)]
        finally:
            missing, self._missing = self._missing, None
        if missing:
            for proxy in self._proxies:
                proxy.__named__.clear()
            test = getattr(getattr(modules[-1], self._check.owner or self._check.name), self._check.name, None)
            for name in inspect.unwrap(test or getattr(modules[-1], self._check.name)).__code__.co_names:
                if name in missing and isinstance(vars(modules[-1]).get(name), Student):
                    raise missing[name]
        return modules

    def _create_module(self, name: str) -> StudentModule:
        self._proxies.append(StudentModule(self._student, name))
        return self._proxies[-1]

    def _run_module(self, name: str, is_reload: bool) -> None:
        """At the top of a check's file it is loaded already. Anywhere else it runs now, as in Python."""
        if self._missing is None or is_reload or self._watch.changes():
            for proxy in self._proxies:
                proxy.__named__.clear()
            self._student.request(Import(name, is_reload=is_reload))

    def _undo_patches(self) -> None:
        """Some checks assign to `sys.stdout` or `builtins.input`, and never put them back."""
        for _, owner, attribute, usual in self._watch.changes():
            setattr(owner, attribute, usual)

    def _replacements(self) -> list[tuple[Any, str, Any]]:
        def popen(args: Any, **options: Any) -> ConfinedPopen:
            return ConfinedPopen(
                lambda file, stdin, more: self.script(file, stdin=stdin, args=more), self._guard.refuse, args, **options
            )

        def run_path(path: Any, init_globals: object = None, run_name: str = "<run_path>") -> Any:
            file = self._stage.file_at(path) or self._guard.refuse(f"run {path}, which students don't hand in")
            module = self._student.request(Import(module_name(file), run_name))
            names = next(wanted.names for wanted in self._stage.files if wanted.file == file)
            return {name: getattr(module, name) for name in names if hasattr(module, name)}

        def spec_at(name: str, location: Any = None, **options: Any) -> ModuleSpec | None:
            if not location or not (file := self._stage.file_at(location)):
                return usual_spec(name, location, **options)
            own = module_name(file)
            loader = SimpleNamespace(create_module=lambda spec: self._create_module(own))
            loader.exec_module = lambda module: self._modules.stand_for(module, own)
            return ModuleSpec(name, cast(Any, loader))

        def source_of(value: Any) -> str:
            return operate(value, "source", value) if isinstance(value, Student) else usual_source(value)

        usual_spec, usual_source, root = (
            importlib.util.spec_from_file_location,
            inspect.getsource,
            self._stage.folder.path,
        )
        self._usual_temporary = tempfile.gettempdir()
        return [
            (sys, "stdout", self.narration.printed),
            (sys, "stderr", self.narration.printed),
            (sys, "stdin", io.StringIO()),
            (sys, "dont_write_bytecode", True),
            (FOLDERS, "copies", self._stage.copies),
            (tempfile, "tempdir", str(root / TEMPORARY)),
            (subprocess, "Popen", popen),
            (runpy, "run_path", run_path),
            (runpy, "run_module", lambda name, run_name=None, **_: run_path(f"{name}.py", None, run_name or name)),
            (importlib.util, "spec_from_file_location", spec_at),
            (inspect, "getsource", source_of),
            (submitted_files, "SUBMISSION_BASE", str(root)),
        ]
