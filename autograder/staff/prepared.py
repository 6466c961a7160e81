"""What is the same for every submission, which `setup.sh` works out once and keeps in the image."""

import hashlib

import msgspec

from autograder.assignment.definition import LoadedAssignment
from autograder.files import ROOT, files_under
from autograder.memory import Memory


def memory_in_image(assignment: LoadedAssignment) -> Memory:
    """Its name changes with the assignment's files, so that a check edited while debugging over SSH gets new inputs."""
    files = [files_under(assignment.template_dir), files_under(assignment.private_dir)]
    return Memory(ROOT / f"prepared-{hashlib.sha256(msgspec.msgpack.encode(files, order='sorted')).hexdigest()[:16]}")
