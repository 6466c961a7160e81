"""The Fourier basis (Konidaris et al., 2011)."""

import itertools

import numpy as np
from numpy.typing import ArrayLike, NDArray


class FourierBasis:
    """Features cos(pi c.x), for the state x rescaled to [0, 1] and every c in {0, ..., order}^d.

    `ranges` has one row [low, high] for each of the d coordinates. The last coordinate of c runs fastest.
    """

    def __init__(self, ranges: ArrayLike, order: int) -> None:
        self.ranges = np.array(ranges, dtype=float)
        self.order = order
        low, high = self.ranges.T
        coefficients = np.array(list(itertools.product(range(order + 1), repeat=len(low))))
        # The rescaling is folded in here, because `encode` runs millions of times.
        self._frequencies = np.pi * coefficients / (high - low)
        self._phases = self._frequencies @ low

    def getNumFeatures(self) -> int:
        return len(self._phases)

    def encode(self, state: ArrayLike) -> NDArray[np.float64]:
        return np.cos(self._frequencies.dot(state) - self._phases)

    def encode_all(self, states: ArrayLike) -> NDArray[np.float64]:
        """One row of features for each state."""
        return np.cos(np.dot(states, self._frequencies.T) - self._phases)
