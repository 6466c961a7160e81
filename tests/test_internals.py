"""The private parts of other libraries."""

import random
import re

import pytest
from helpers import ROOT
from hypothesis import strategies as st

from autograder import internals
from autograder.errors import CannotGrade


def test_only_one_module_uses_them():
    private = re.compile(r"\b_pytest\b|hypothesis\.(internal|control)|_hypothesis_|_given_kwargs|bit_generator")
    users = [path.name for path in ROOT.glob("autograder/**/*.py") if private.search(path.read_text())]
    assert users == ["internals.py"]


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("numpy.random.bit_generator.randbits", internals._entropy.__wrapped__),
        ("_pytest.assertion.util._reprcompare", lambda: internals.compile_with_assertions(b"", "f.py")),
        ("hypothesis.internal.conjecture.providers._get_local_constants", internals.ignore_local_constants),
        ("hypothesis.control.BuildContext", lambda: internals.draw_several({"n": st.integers()}, random.Random(), 1)),
    ],
)
def test_one_that_has_gone_stops_the_grading_and_is_named(name, use, monkeypatch):
    monkeypatch.delattr(name)
    with pytest.raises(CannotGrade, match=name.rpartition(".")[2]):
        use()
