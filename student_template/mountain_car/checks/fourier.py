"""Reading off which coefficients each of a student's features has, so that any fixed order can be accepted."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st

from autograder import Floats, Student, as_numbers, expect_array, expect_items, fail, pick, picks, show
from checks import drivers

COORDINATES = (0.25, 0.0, 0.1, -0.4, 1.0, -1.2, 0.03, 0.7)
SCALES = (1.0, 2.0, 0.5, 15.0, -1.0, 3.0)


@dataclass
class Point:
    state: Floats
    maxCoeff: int | None  # None is left to the default, 5
    scale: list[float] | None

    @property
    def highest(self) -> int:
        return 5 if self.maxCoeff is None else self.maxCoeff

    @property
    def axes(self) -> Floats:
        """A state on each axis, so close to 0 that a cosine gives away its frequency."""
        return np.diag(1 / (self.highest + 1) / np.array(self.scale or [1.0] * len(self.state)))

    def __str__(self) -> str:
        options = "".join(f", {name}={show(value)}" for name, value in _options(self.maxCoeff, self.scale).items())
        return f"fourierFeatureExtractor(np.array({show(self.state)}){options})"


@st.composite
def points(draw: st.DrawFn, scaled: bool) -> Point:
    dimensions = pick(draw, range(1, 5))
    maxCoeff = pick(draw, (1, 2, 3, 0) if dimensions > 2 else (1, 2, 3, 0, None, 7))
    scale = picks(draw, SCALES, dimensions) if scaled else None
    return Point(np.array(picks(draw, COORDINATES, dimensions)), maxCoeff, scale)


def _options(maxCoeff: int | None, scale: list[float] | None) -> dict[str, Any]:
    return {name: value for name, value in (("maxCoeff", maxCoeff), ("scale", scale)) if value is not None}


def features_at(student: Student, states: Floats, case: Point) -> Floats:
    got = drivers.fourier_features(student, states, **_options(case.maxCoeff, case.scale))
    shape = ((case.highest + 1) ** len(case.state),)
    rows = expect_items(got, len(states), "The results")
    if len(case.state) > 1 and (row := as_numbers(rows[0], "The result")).ndim == 1 and len(row) < shape[0]:
        fail(
            f"There should be {shape[0]} features, one for each combination of {case.highest + 1} coefficients for "
            f"{len(case.state)} coordinates. There are only {len(row)}. Terms that mix the coordinates count too.",
            cause="combinations",
        )
    return np.array([expect_array(row, shape, "The result") for row in rows])


def coefficients(student: Student, case: Point) -> Floats:
    """A row for each feature."""
    return _coefficients_in(features_at(student, case.axes, case), case)


def _coefficients_in(features: Floats, case: Point) -> Floats:
    reach, states = 1 / (case.highest + 1), case.axes
    read = np.arccos(features.clip(-1, 1)).T / (math.pi * reach)
    table = read.round()
    for feature, axis in np.argwhere((abs(read - table) > 0.01) | (table > case.highest) | (abs(features.T) > 1.001)):
        allowed = [math.cos(math.pi * reach * c) for c in range(case.highest + 1)]
        fail(
            f"At the state {show(states[axis])} every feature should be one of {show(np.round(allowed, 9))},\n"
            f"but feature {feature} is {show(features[axis, feature])}."
        )
    [(repeated, times)] = Counter(map(tuple, table.tolist())).most_common(1)
    if times > 1:
        found = set(map(tuple, table.tolist()))
        missing = next(
            combination
            for combination in itertools.product(range(case.highest + 1), repeat=len(states))
            if combination not in found
        )
        advice = " Terms that mix the coordinates count too." if np.count_nonzero(missing) > 1 else ""
        fail(
            f"No feature has the coefficients {show(missing)}, and {times} have {show(repeated)}. Each combination "
            f"should have one feature, in a fixed place.{advice}",
            cause="combinations",
        )
    return table


def places(table: Floats, case: Point) -> Any:
    """Where the handout's table has each of these features."""
    return np.ravel_multi_index(tuple(table.T.astype(int)), [case.highest + 1] * len(case.state), order="F")


def expect_features(student: Student, case: Point, feature_order: str) -> None:
    features = features_at(student, np.vstack([case.state, case.axes]), case)
    got, table = features[0], _coefficients_in(features[1:], case)
    if feature_order == "outer-sum":
        for feature in np.flatnonzero(places(table, case) != np.arange(len(table))):
            place = places(table, case)[feature]
            fail(f"The feature with the coefficients {show(table[feature])} should be at {place}, but is at {feature}.")
    angles = math.pi * (table * (case.scale or 1) * case.state).sum(axis=1)
    for feature in np.flatnonzero(abs(got - np.cos(angles)) > 1e-4):
        fail(
            f"At other states, feature {feature} has the coefficients {show(table[feature])}.\n"
            f"So here it should be {show(round(math.cos(angles[feature]), 9))}, but it is {show(got[feature])}."
        )
