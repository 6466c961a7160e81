"""The baseline for train.py: the same run through gym.make, np.digitize and an uncached extractor. Run it in a kit."""

import os
import sys
from typing import Any

import gymnasium as gym
import numpy as np

sys.path.insert(0, os.getcwd())

import custom_mountain_car as car
import train
import util

wrapped: Any = gym.make("MountainCar-v0", max_episode_steps=1000)
wrapped.reset()
inner = wrapped.unwrapped


def move(position: float, velocity: float, action: int, *limits: float) -> tuple[float, float, bool]:
    """The state is read in double precision, so that both runs take the very same steps."""
    inner.state = position, velocity
    terminated = wrapped.step(action)[2]
    return inner.state[0], inner.state[1], terminated


def discretize(x: Any, bins: Any) -> tuple[int, ...]:
    return tuple(int(np.digitize(value, edges)) for value, edges in zip(x, bins, strict=True))


if __name__ == "__main__":
    plain_bins = util.create_bins
    vars(car).update(move=move)
    vars(util).update(
        discretize=discretize,
        create_bins=lambda *args: list(map(np.array, plain_bins(*args))),
        remembered=lambda extractor: extractor,
    )
    train.main()
