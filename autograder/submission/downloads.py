"""Canvas's, Moodle's and Blackboard's downloads of submissions, which are told by their files' names."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.results import printable
from autograder.submission.entries import Entry
from autograder.submission.senders import Person, Received, Submission

CANVAS_FILE = r"_(?:(?P<number>\d{1,18})_(?P<name>.+)|(?P<typed>(?:text|link)\.html))"
CANVAS = re.compile(r"(?P<sender>.*?)(?P<late>_LATE|_late)?_(?P<user>\d{1,18})" + CANVAS_FILE, re.DOTALL)
CANVAS_GROUP = re.compile(r"(?P<sender>.*?_\d\d?)(?P<late>_LATE|_late)?_(?P<user>\d{1,18})" + CANVAS_FILE, re.DOTALL)
CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_|late_)?(?P<sender>anon_[A-Za-z0-9]{5})(?P<user>)" + CANVAS_FILE, re.DOTALL
)
MOODLE = re.compile(r"(.+?)(?:_(\d{1,18}))?_assignsubmission_(?:file|onlinetext)(?:_(.*))?", re.DOTALL)
BLACKBOARD = re.compile(r"(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)", re.DOTALL)
SENT_AGAIN = re.compile(r"-\d+(?=\.[^.]*$)")


class Named(NamedTuple):
    """What a file's name says."""

    key: str  # the same for all of one student's files
    submission: Submission
    file: Entry | None  # under the student's own name for it; a receipt has none


def from_download(files: list[Entry]) -> tuple[list[Received], list[Entry]]:
    """One submission for each student, and the files that are not named as most are."""
    readers: tuple[Callable[[list[Entry]], list[Named | None]], ...] = (_moodle, _blackboard, _canvas)
    for read in readers:
        named = read(files)
        others = [file for file, parsed in zip(files, named, strict=True) if parsed is None]
        tops = {file.path.parts[0] for file in files}
        if 2 * len({file.path.parts[0] for file in others}) <= len(tops) and len(others) < len(files):
            return _latest_attempts([parsed for parsed in named if parsed]), others
    return [], files


def _latest_attempts(named: list[Named]) -> list[Received]:
    by_student = defaultdict(list)
    for parsed in named:
        by_student[parsed.key].append(parsed)
    received = []
    for own in by_student.values():
        own.sort(key=lambda sent: (sent.submission.submitted or datetime.min, sent.submission.file_id))
        latest = own[-1].submission
        files = [sent.file for sent in own if sent.file and sent.submission.submitted == latest.submitted]
        received.append((latest, _without_copy_numbers(files) if latest.file_id else files))
    return received


def _without_copy_numbers(files: list[Entry]) -> list[Entry]:
    """Canvas makes hw-1.py of a name that was sent before. But hw-1.py beside hw-2.py are two files."""
    plain = [PurePosixPath(SENT_AGAIN.sub("", str(file.path))) for file in files]
    own = [file.path for file in files]
    names = [new if plain.count(new) == 1 or new in own else old for new, old in zip(plain, own, strict=True)]
    return list({name: replace(file, path=name) for name, file in zip(names, files, strict=True)}.values())


def _canvas_name(name: str) -> re.Match[str] | None:
    """A group's name may end in a small number. What follows it is then a user's id, and a larger one of a file."""
    group = CANVAS_GROUP.fullmatch(name)
    is_group = group and (group["late"] or int(group["number"] or 0) > int(group["user"]))
    return CANVAS_ANONYMOUS.fullmatch(name) or (group if is_group else CANVAS.fullmatch(name))


def _canvas(files: list[Entry]) -> list[Named | None]:
    found: list[Named | None] = []
    for file in files:
        if len(file.path.parts) > 1 or not (match := _canvas_name(file.path.name)):
            found.append(None)
            continue
        sender, user = printable(match["sender"]), match["user"]
        person = Person(sender, canvas_id=user) if user else Person(sender, login=sender)
        name, number = f"{sender}_{user}" if user else sender, int(match["number"] or 0)
        submission = Submission(name, [person], is_marked_late=bool(match["late"]), file_id=number)
        found.append(Named(user or sender, submission, _renamed(file, match["name"] or match["typed"])))
    # Names such as ann_2027_01_hw.py fit too. In Canvas's, a user has one name, and a file's id is its own.
    named = [parsed for parsed in found if parsed]
    numbers = [parsed.submission.file_id for parsed in named if parsed.submission.file_id]
    is_canvas = len({parsed.submission.name for parsed in named}) == len({parsed.key for parsed in named})
    return found if is_canvas and len(set(numbers)) == len(numbers) else [None] * len(files)


def _moodle(files: list[Entry]) -> list[Named | None]:
    def read(file: Entry) -> Named | None:
        if not (match := MOODLE.fullmatch(file.path.parts[0])):
            return None
        name, participant, own_name = match.groups()
        person = Person(printable(name), moodle_id=participant or "0")  # the default group has no number
        submission = Submission(printable(f"{name}_{participant}" if participant else name), [person])
        return Named(submission.name, submission, _renamed(file, *file.path.parts[1:] or [own_name or ""]))

    return list(map(read, files))


def _blackboard(files: list[Entry]) -> list[Named | None]:
    matches = [BLACKBOARD.fullmatch(file.path.name) if len(file.path.parts) == 1 else None for file in files]
    # Both the title and a username may have underscores, but the title is what all the names share.
    starts = [match[1].split("_") for match in matches if match]
    shared = 0
    while starts and all(len(words) > shared + 1 and words[shared] == starts[0][shared] for words in starts):
        shared += 1

    def read(file: Entry, match: re.Match[str]) -> Named | None:
        try:
            sent = datetime.strptime(match[2], "%Y-%m-%d-%H-%M-%S")
        except ValueError:
            return None
        username = printable("_".join(match[1].split("_")[shared:]))
        submission = Submission(username, [Person(username, login=username)], submitted=sent)
        return Named(username, submission, _renamed(file, match[3] or "")) if username else None

    return [match and read(file, match) for file, match in zip(files, matches, strict=True)]


def _renamed(file: Entry, *parts: str) -> Entry | None:
    return replace(file, path=path) if (path := PurePosixPath(*parts)).parts else None
