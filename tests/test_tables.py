"""pandas' values cross whole, so that its own assertions work on them."""

import numpy as np
import pandas as pd
import pytest
from helpers import edited, open_course

from autograder.sandbox import wire
from autograder.sandbox.packing import ExactPacker
from autograder.sandbox.sharing import Shared
from autograder.sandbox.values import Values

TABLE = pd.DataFrame(
    {
        "whole": np.array([1, 2, 3], np.int32),
        "real": [0.5, np.nan, np.inf],
        "text": ["a", None, "\u00e9"],
        "mixed": [1, "b", (2,)],
        "maybe": pd.array([1, None, 3], "Int64"),
        "kind": pd.Categorical(["x", "y", "x"], ["y", "x"], ordered=True),
        "day": pd.date_range("2027-01-01", periods=3),
        "zoned": pd.date_range("2027-03-13", periods=3, tz="America/New_York"),
        "span": pd.to_timedelta([1, 2, 3], "h"),
    }
)
VALUES = {
    "every type": TABLE,
    "empty": TABLE[:0],
    "no columns": TABLE[[]],
    "grouped": TABLE.groupby(["kind", "whole"], observed=True).agg({"real": ["min", "max"]}),
    "by day": TABLE.set_index("day").asfreq("D")["real"],
    "by month": TABLE.set_index(TABLE["day"].dt.to_period("M"))["whole"],
    "binned": pd.cut(TABLE["whole"], 2).value_counts(),
    "a row": TABLE.iloc[1],
}


@pytest.mark.parametrize("name", VALUES)
def test_a_table_arrives_whole(name):
    packed = ExactPacker(lambda value: pytest.fail(repr(value)), Shared(+1)).pack(VALUES[name])
    arrived = Values(None).of(wire.decode(wire.encode(wire.Returned(packed, "", 0))).value)
    same = pd.testing.assert_series_equal if isinstance(arrived, pd.Series) else pd.testing.assert_frame_equal
    same(arrived, VALUES[name])


SOLUTION = """\
import pandas as pd
def priced(table):
    # BEGIN_YOUR_CODE
    table = table.copy()
    table["cost"] = table["count"] * 2
    return table
    # END_YOUR_CODE
"""
CHECK = """\
import pandas as pd
def test_all(student):
    table = pd.DataFrame({"count": range(30_000), "name": [f"item {n}" for n in range(30_000)], "shop": "a"})
    before = table.copy()
    pd.testing.assert_frame_equal(student.priced(table), before.assign(cost=before["count"] * 2))
    pd.testing.assert_frame_equal(table, before)
"""


@pytest.mark.slow
def test_thirty_thousand_rows_and_a_change_to_them(tmp_path):
    files = {"reference/hw/hw.py": SOLUTION, "student_template/hw/checks/public.py": CHECK}
    files["student_template/hw/checks/__init__.py"] = (
        "from autograder import *\nASSIGNMENT = Assignment(libraries=('pandas',))"
    )
    with open_course(tmp_path, files) as grade:
        sources = (SOLUTION, edited(SOLUTION, "* 2", "* 3"), edited(SOLUTION, "table.copy()", "table"))
        assert [grade({"hw.py": source}, explaining=False).score for source in sources] == [1, 0, 0]
