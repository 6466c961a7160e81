"""The stopped-car environment."""

import numpy as np
from numpy.typing import NDArray

TIME_STEP = 0.05
BRAKING_RATE = 2.5  # kappa
STOPPING_SPEED = 0.1  # c
STOPPED_CAR = 10.0  # x_c
GOAL, GOAL_RADIUS = 8.5, 1.0
START_POSITIONS, START_VELOCITIES = (0.0, 1.0), (8.0, 10.0)
COAST, BRAKE = 0, 1


def advance(position: float, velocity: float, action: int) -> tuple[float, float, float, bool]:
    """One step of the physics: (position, velocity, reward, done)."""
    position += TIME_STEP * velocity
    if action == BRAKE:
        velocity -= TIME_STEP * BRAKING_RATE * velocity
    if velocity < STOPPING_SPEED:
        velocity = 0.0
    if position >= STOPPED_CAR:
        return position, velocity, -10.0, True
    if velocity == 0.0:
        return position, velocity, 10.0 if abs(position - GOAL) <= GOAL_RADIUS else -1.0, True
    return position, velocity, 0.0, False


def observe(position: float, velocity: float) -> NDArray[np.float64]:
    return np.array((STOPPED_CAR - position, velocity))


class StoppedCar:
    """A car drives towards another that is stopped at x_c = 10, and should halt within 1 of x = 8.5.

    State:    [x_c - x, v]. An episode starts with x uniform on (0, 1) and v uniform on (8, 10).
    Actions:  0 does nothing. 1 brakes, which takes away dt * kappa of the velocity.
    Dynamics: x moves by dt times the old velocity. A velocity below c becomes 0.
    Rewards:  0 until the last step. Then +10 for stopping in the goal, -10 for a collision, -1 for stopping elsewhere.
    """

    def __init__(self) -> None:
        self.num_actions = 2
        self.obs_ranges = np.array([[-1.0, 10.0], [-0.5, 11.0]])
        self.obs_rangs = self.obs_ranges  # as the course's own template spells it
        self.reset()

    def reset(self) -> NDArray[np.float64]:
        self.position = np.random.uniform(*START_POSITIONS)
        self.velocity = np.random.uniform(*START_VELOCITIES)
        return observe(self.position, self.velocity)

    def step(self, action: int) -> tuple[NDArray[np.float64], float, bool]:
        if action not in (COAST, BRAKE):
            raise ValueError(f"The action must be 0 or 1, not {action!r}.")
        self.position, self.velocity, reward, done = advance(self.position, self.velocity, action)
        return observe(self.position, self.velocity), reward, done
