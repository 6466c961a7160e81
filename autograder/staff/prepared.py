"""What is the same for every submission, which `setup.sh` works out once and keeps in the image."""

import hashlib

import msgspec

from autograder.assignment.definition import LoadedAssignment
from autograder.files import ROOT, files_under, write_atomically
from autograder.grader import Grader
from autograder.repair.diagnosis import Knowledge


class Prepared(msgspec.Struct):
    inputs: dict[str, list[bytes] | None]
    knowledge: Knowledge


def save_prepared(grader: Grader) -> None:
    knowledge = grader.diagnosis.learn_all(grader.checks)
    prepared = Prepared(grader.runner.inputs.generated, knowledge)
    write_atomically(ROOT / _name(grader.assignment), [msgspec.msgpack.encode(prepared)])


def use_prepared(grader: Grader) -> None:
    if (path := ROOT / _name(grader.assignment)).exists():
        prepared = msgspec.msgpack.decode(path.read_bytes(), type=Prepared)
        grader.runner.inputs.generated, grader.diagnosis.knowledge = prepared.inputs, prepared.knowledge


def _name(assignment: LoadedAssignment) -> str:
    """It changes with the assignment's files, so that a check edited while debugging over SSH gets new inputs."""
    files = [files_under(assignment.template_dir), files_under(assignment.private_dir)]
    return f"prepared-{hashlib.sha256(msgspec.msgpack.encode(files, order='sorted')).hexdigest()[:16]}"
