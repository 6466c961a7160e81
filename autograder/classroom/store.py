"""A batch's output folder. It keeps all that was ever received, and every other file there is derived from that."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import msgspec

from autograder.classroom.migration import migrate
from autograder.classroom.records import FORMAT, GRADES, MANIFEST, Manifest, Record, digest, record_name
from autograder.errors import CannotGrade
from autograder.files import write_atomically
from autograder.submission.senders import Person, Submission
from autograder.submission.upload import Upload

LOCK = ".autograder.lock"


@contextmanager
def open_store(out: Path) -> Iterator[Store]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(out / LOCK, blocking=False):
            yield Store(out)
    except filelock.Timeout:
        raise CannotGrade(f"Another batch is writing to {out}. Wait for it to end.") from None


class Store:
    """Its manifest changes on disk only when `commit` is called."""

    def __init__(self, out: Path) -> None:
        self.out = out
        try:
            self.manifest = msgspec.json.decode((out / MANIFEST).read_bytes(), type=Manifest)
        except FileNotFoundError:
            self.manifest = Manifest(FORMAT, [], [])
        except ValueError as error:
            raise CannotGrade(f"{out / MANIFEST} is damaged: {error}. Choose another --out.") from None
        if self.manifest.format > FORMAT:
            raise CannotGrade(f"{out} was written by a later release. Upgrade, or choose another --out.")
        if self.manifest.format < FORMAT:
            migrate(out, self.manifest)
        self.submissions = {submission.id: submission for submission in self.manifest.submissions or []}
        self._run = 1 + max((submission.run for submission in self.submissions.values()), default=0)
        self._expect_table_unedited()

    def expect_assignment(self, name: str) -> None:
        grades = (self.load(submission.upload).grade for submission in self.submissions.values())
        held = self.manifest.assignment or next((grade.assignment for grade in grades if grade), name)
        if held != name:
            raise CannotGrade(f"{self.out} holds the grades of {held}. Choose another --out.")
        self.manifest.assignment = name

    def remembered(self, option: str, given: Path | None) -> Path | None:
        """Return the file of --adjust or --rubric: the one that is given now, or else the one that last was."""
        if given:
            setattr(self.manifest, option, os.path.relpath(given.resolve(), self.out.resolve()))
        elif (last := getattr(self.manifest, option)) and not (given := (self.out / last).resolve()).is_file():
            raise CannotGrade(
                f"These grades were made with {given}, which is gone. Pass its new place with --{option}."
            )
        return given

    def receive(self, submission: Submission, upload: Upload, source: str) -> Submission:
        """Add a submission, or what a later download says of one that is known. Returns it as it is kept."""
        submission.upload = digest(msgspec.json.encode(upload))[:24]
        if not (self.out / record_name(submission.upload)).exists():
            self.save(submission.upload, Record(upload))
        # A number such as submission_1 may be used again in another course's export.
        sender = "" if submission.submitted else str(sorted(map(repr, submission.people)))
        identity = submission.name, submission.submitted, submission.file_id, submission.upload, sender
        submission.id, submission.run, submission.source = digest(msgspec.json.encode(identity))[:24], self._run, source
        if known := self.submissions.get(submission.id):
            submission.run, submission.source = known.run, known.source
            submission.people += [
                old for old in known.people if not any(_is_update(new, old) for new in submission.people)
            ]
            submission.history += [
                old for old in known.history if all(old.time != new.time for new in submission.history)
            ]
        self.submissions[submission.id] = submission
        return submission

    def save(self, upload: str, record: Record) -> None:
        write_atomically(self.out / record_name(upload), [msgspec.json.encode(record)])

    def load(self, upload: str) -> Record:
        try:
            return msgspec.json.decode((path := self.out / record_name(upload)).read_bytes(), type=Record)
        except FileNotFoundError, ValueError:
            raise CannotGrade(f"{path} is missing or damaged. Remove it, and give its download again.") from None

    def claim(self, names: Iterable[str]) -> None:
        """Call this before writing any of them, so that a killed run knows them for its own."""
        wanted = set(names)
        for name in sorted(wanted.difference(self.manifest.files)):
            if (path := self.out / name).exists() or path.is_symlink():
                raise CannotGrade(f"{path} exists, and batch did not write it. Move it, or choose another --out.")
        self.manifest.files = sorted(wanted.union(self.manifest.files))
        self.commit()

    def remove_pages_but(self, kept: set[str]) -> None:
        """Remove the pages and results that batch wrote for submissions that no longer count."""
        gone = {name for name in self.manifest.files if name.startswith(("feedback/", "results/")) and name not in kept}
        for name in gone:
            (self.out / name).unlink(missing_ok=True)
        self.manifest.files = sorted(set(self.manifest.files) - gone)

    def write_table(self, table: bytes) -> None:
        self.manifest.tables = [digest(table), *self._expect_table_unedited()]
        self.commit()
        write_atomically(self.out / GRADES, [table])

    def commit(self) -> None:
        self.manifest.submissions = list(self.submissions.values())
        write_atomically(self.out / MANIFEST, [msgspec.json.encode(self.manifest)])

    def _expect_table_unedited(self) -> list[str]:
        """Return its digest, if it is there."""
        if GRADES not in self.manifest.files or not (self.out / GRADES).exists():
            return []
        if (found := digest((self.out / GRADES).read_bytes())) not in self.manifest.tables:
            raise CannotGrade(
                f"{self.out / GRADES} was changed after batch wrote it, so it is left as it is. "
                "Put your changes in a file for --adjust. Then rename this one, and batch will write every row anew."
            )
        return [found]


def _is_update(new: Person, old: Person) -> bool:
    """Within one submission, whether a later download's sender is an earlier one's with a correction."""
    return new.name == old.name or bool(new.email and new.email == old.email)
