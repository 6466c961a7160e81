"""`autograder new`: a copy of the starter assignment, under another name and with a seed of its own."""

import re
import secrets
from pathlib import Path

from autograder.assignment.course import PRIVATE, PUBLIC, Course
from autograder.assignment.handing_in import blank_files
from autograder.errors import CannotGrade
from autograder.files import files_under, write_atomically

STARTER = Path(__file__).with_name("starter")


def free_folder(course: Path, name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII):
        raise CannotGrade(f"'{name}' can't name an assignment. Use letters, digits and hyphens.")
    folder = name.replace("-", "_")
    for taken in (
        course / side / spelling for side in (PUBLIC, PRIVATE) for spelling in (folder, name.replace("_", "-"))
    ):
        if taken.exists():
            raise CannotGrade(f"{taken} exists already.")
    return folder


def new_seed() -> int:
    return 10**12 + secrets.randbits(48)


def write_starter(course: Path, name: str) -> list[Path]:
    folder = free_folder(course, name)
    files = {}
    for side in (PUBLIC, PRIVATE):
        for path, data in files_under(STARTER / side / "starter").items():
            data = data.replace(b"seed = 0", b"seed = %d" % new_seed())
            files[course / side / folder / path] = data.replace(b"NAME", name.encode())
    for file, data in files.items():
        write_atomically(file, [data])
    assignment = Course.at(course).load(name)
    write_atomically(
        blank := course / PUBLIC / folder / assignment.upload, blank_files(assignment, assignment.defaults).values()
    )
    return sorted([*files, blank])
