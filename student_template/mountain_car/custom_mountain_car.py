"""Gymnasium's mountain car, with a settable speed cap and its physics on plain floats."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.classic_control.mountain_car import MountainCarEnv
from numpy.typing import NDArray

FORCE, GRAVITY = 0.001, 0.0025
MIN_POSITION, MAX_POSITION, GOAL_POSITION = -1.2, 0.6, 0.5
MAX_SPEED = 0.07
START_POSITIONS = (-0.6, -0.4)
LEFT, COAST, RIGHT = ACTIONS = (0, 1, 2)


def move(
    position: float, velocity: float, action: int, max_speed: float = MAX_SPEED, goal_velocity: float = 0
) -> tuple[float, float, bool]:
    """One step of the physics: (position, velocity, whether the goal is reached)."""
    velocity += (action - 1) * FORCE - math.cos(3 * position) * GRAVITY
    if abs(velocity) > max_speed:
        velocity = math.copysign(max_speed, velocity)
    position += velocity
    if position <= MIN_POSITION:
        position, velocity = MIN_POSITION, max(velocity, 0.0)
    elif position > MAX_POSITION:
        position = MAX_POSITION
    return position, velocity, position >= GOAL_POSITION and velocity >= goal_velocity


class CustomMountainCarEnv(MountainCarEnv):  # type: ignore[misc]
    """A car too weak to climb straight out of a valley must swing to and fro to reach a flag.

    State:    [position, velocity]. An episode starts at rest, with the position uniform on (-0.6, -0.4).
    Actions:  0 pushes left, 1 coasts, 2 pushes right.
    Dynamics: see `move`. The speed is clipped to `max_speed`, and the left wall stops the car.
    Reward:   -1 a step. The MDPs in util.py use a reward of their own.
    End:      position >= 0.5 and velocity >= `goal_velocity`.
    """

    state: NDArray[np.float64]

    def __init__(self, max_speed: float = MAX_SPEED, render_mode: str | None = None, goal_velocity: float = 0) -> None:
        super().__init__(render_mode, goal_velocity)
        self.max_speed = max_speed
        self.low[1], self.high[1] = -max_speed, max_speed
        self.observation_space = spaces.Box(self.low, self.high, dtype=np.float32)

    def step(self, action: int) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if action not in ACTIONS:
            raise ValueError(f"The action must be 0, 1 or 2, not {action!r}.")
        position, velocity, done = move(self.state[0], self.state[1], action, self.max_speed, self.goal_velocity)
        self.state = np.array((position, velocity))
        if self.render_mode == "human":
            self.render()
        return np.array(self.state, np.float32), -1.0, bool(done), False, {}
