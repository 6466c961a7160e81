"""The judge survives whatever a worker says."""

import io
import json
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from helpers import MOUNTAIN, STOPPED
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from autograder.assignment.checks import load_checks
from autograder.assignment.importing import FOLDERS
from autograder.assignment.rubric import Limits
from autograder.errors import Failure, Misuse, Refusal
from autograder.running.runner import Runner
from autograder.sandbox import wire
from autograder.sandbox.connection import Connection
from autograder.sandbox.hosts import Host, Process
from autograder.sandbox.loading import prepare
from autograder.sandbox.orders import Ending
from autograder.sandbox.packing import Packer
from autograder.sandbox.program import Program
from autograder.sandbox.requests import Read
from autograder.sandbox.sessions import RunConfig
from autograder.sandbox.values import Values
from autograder.submission.upload import Source

SOURCES = (Source("f.py", b"x = 1"),)


class Scripted(Host):
    """Each worker says the same bytes, and then dies."""

    def __init__(self, said):
        super().__init__(None)
        self.said = said

    def start(self, owner, limits, reusing=False):
        return Process(0, io.BytesIO(), io.BytesIO(self.said), io.BytesIO(self.said))

    def kill(self, process, fell_silent=False):
        process.ending = Ending(-11)

    def close(self):
        pass


def returned(value):
    return wire.encode(wire.Returned(Packer(lambda other: wire.Handle(1, ("f.Thing",))).pack(value), "", 0.0)) + b"\n"


tags = st.sampled_from([kind.__name__ for kind in wire.Message.__subclasses__()])
atoms = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from(["<f8", "DataFrame", "range", "busy", "", "set", "int", "Fraction", "1/0"])
)
near_misses = st.recursive(atoms, lambda inner: st.builds(lambda tag, rest: [tag, *rest], tags, st.lists(inner)))
keys = st.none() | st.integers(-1, 3) | st.tuples(st.integers(0, 3), st.integers(0, 3))
values = st.recursive(
    atoms | st.binary() | st.lists(st.floats(), max_size=4).map(np.array) | st.just(object()),
    lambda inner: st.lists(inner, max_size=4) | st.tuples(inner, inner) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=10,
)
lines = st.binary() | near_misses.map(lambda message: json.dumps(message).encode() + b"\n") | values.map(returned)


@seed(1)
@settings(max_examples=1500, deadline=None, database=None)
@given(st.lists(lines, max_size=3).map(b"".join))
@example(b'["Returned",' + b'["Items","list",[' * 50_000 + b"]]" * 50_000 + b',"",0]\n')
@example(b'["Returned",["Array","<f8",[999999,999999,999999,0],""],"",0]\n')
@example(b'["Returned",["Pairs",["Items","list",[["Items","list",[]]]],["Items","list",[1]]],"",0]\n')
@example(b'["Raised","blank","",[["f.py",-5,"f"],["f.py",99999999999999999999,"\\u0000"]],""]\n')
@example(b'["Raised","exception","",[],"",["builtins.UnicodeDecodeError"]]\n')
@example(b'["Raised","exception","",[],"",["numpy._core._exceptions._ArrayMemoryError","builtins.ExceptionGroup"]]\n')
@example(b"x" * (wire.MAX_LINE + 1))
def test_any_bytes_give_a_value_or_a_failure(said):
    with Connection(Scripted(said), Program(SOURCES), Limits(), float("inf")) as worker:
        try:
            worker.request(Read((0, ())))
        except Failure as failure:
            assert failure.message or b"Raised" in said
        else:
            assert b"Returned" in said


RUNNER = Runner(STOPPED.defaults, 1)
PUBLIC = [
    (homework, check)
    for homework in (STOPPED, MOUNTAIN)
    for check in load_checks(homework, homework.rubric())
    if not check.hidden
]


@seed(2)
@settings(max_examples=600, deadline=None, database=None, suppress_health_check=["nested_given"])
@given(st.sampled_from(PUBLIC), values)
def test_no_well_formed_reply_breaks_a_check(chosen, value):
    assignment, check = chosen
    FOLDERS.enter(assignment.template_dir, assignment.reference_dir)
    host = Scripted(returned([]) + returned(value) * 3)
    assert not RUNNER.run(check, RunConfig(host, Program(SOURCES), Limits()), print).is_grader_error


def test_a_forged_first_load_cannot_break_the_judge():
    compiled = returned({"code": b"x", "statements": [("f.py", 1)]})
    program = prepare(
        Scripted(compiled + returned([("f.py", 7, "a"), 3, ("f.py", 1, "b")])), Program(SOURCES), Limits(), 1e18
    )
    assert len(program.notes) == 1
    with pytest.raises(Refusal):
        prepare(Scripted(compiled + b'["Reached",-4]\n'), Program(SOURCES), Limits(), 1e18)


def crossed(value):
    return Values(None).of(wire.decode(returned(value)).value)


@pytest.mark.parametrize(
    "value",
    [
        {(1, 2): [None, True, 3, -0.5, float("inf"), "\u03b8", (b"\0",)]},
        *(10**30, -(2**63), 2**14_000 - 1, Fraction(1, 3), Decimal("-1E+400"), 1 - 2j),
        *("x" * 100_000 + "y", "\ud800", {frozenset({1}): {2, (3, 4)}}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_arrives_whole(value):
    assert (crossed(value), type(crossed(value))) == (value, type(value))


def test_arrays_arrive_whole():
    assert crossed(np.eye(2, dtype=np.float32).T).tolist() == [[1, 0], [0, 1]]
    assert crossed(np.array([2**64 - 1], np.uint64)).tolist() == [2**64 - 1]
    assert crossed(np.ma.array([1, 2], mask=[False, True])) == [1, None]


def test_what_cannot_arrive_whole_is_refused_or_stays_in_the_worker():
    with pytest.raises(Misuse, match="too large"):
        returned(2**14_001)
    assert crossed(object()) is not crossed(object())
