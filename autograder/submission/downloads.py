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

CANVAS = re.compile(r"(anon_[^_]+|.*?)(_LATE|_late)?_(\d{1,18})_(?:(\d{1,18})_(.+)|((?:text|link)\.html))", re.DOTALL)
MOODLE = re.compile(r"(.+)_(\d{1,18})_assignsubmission_(?:file|onlinetext)(?:_(.*))?", re.DOTALL)
BLACKBOARD = re.compile(r"(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)", re.DOTALL)
SENT_AGAIN = re.compile(r"-\d+(?=\.[^.]*$)")


class Named(NamedTuple):
    """What a file's name says."""

    key: str  # the same for all of one student's files
    submission: Submission
    file: Entry | None  # under the student's own name for it; a receipt has none
    number: int = 0  # a later version of a file has a higher one


def from_download(files: list[Entry]) -> tuple[list[Received], list[Entry]]:
    """One submission for each student, and the files that are not named as most are."""
    readers: tuple[Callable[[list[Entry]], list[Named | None]], ...] = (_moodle, _blackboard, _canvas)
    for read in readers:
        named = read(files)
        others = [file for file, each in zip(files, named, strict=True) if each is None]
        tops = {file.path.parts[0] for file in files}
        if 2 * len({file.path.parts[0] for file in others}) <= len(tops) and len(others) < len(files):
            return _latest_attempts([each for each in named if each]), others
    return [], files


def _latest_attempts(named: list[Named]) -> list[Received]:
    by_student = defaultdict(list)
    for each in named:
        by_student[each.key].append(each)
    received = []
    for own in by_student.values():
        own.sort(key=lambda each: (each.submission.submitted or datetime.min, each.number))
        latest = own[-1].submission
        files = {
            each.file.path: each.file for each in own if each.file and each.submission.submitted == latest.submitted
        }
        received.append((latest, list(files.values())))
    return received


def _canvas(files: list[Entry]) -> list[Named | None]:
    found: list[Named | None] = []
    for file in files:
        if len(file.path.parts) > 1 or not (match := CANVAS.fullmatch(file.path.name)):
            found.append(None)
            continue
        name, late, user, number, own_name, typed = match.groups()
        person = Person(printable(name), canvas_id=user)
        submission = Submission(printable(f"{name}_{user}"), [person], is_marked_late=bool(late))
        found.append(Named(user, submission, _renamed(file, SENT_AGAIN.sub("", own_name or typed)), int(number or 0)))
    # Names such as ann_2027_01_hw.py fit too. In Canvas's, a user has one name, and a file's id is its own.
    named = [each for each in found if each]
    numbers = [each.number for each in named if each.number]
    is_canvas = len({each.submission.name for each in named}) == len({each.key for each in named})
    return found if is_canvas and len(set(numbers)) == len(numbers) else [None] * len(files)


def _moodle(files: list[Entry]) -> list[Named | None]:
    def read(file: Entry) -> Named | None:
        if not (match := MOODLE.fullmatch(file.path.parts[0])):
            return None
        name, participant, own_name = match.groups()
        submission = Submission(printable(f"{name}_{participant}"), [Person(printable(name), moodle_id=participant)])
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
