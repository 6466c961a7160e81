"""The learning checks: a short training run in the worker, whose greedy actions are replayed here."""

from functools import partial
from typing import Any

import numpy as np

import custom_mountain_car as car
from autograder import Report, Student, Workers, expect_items, fail
from checks import drivers

# A right agent fails well under one try in a hundred, and so all three less than once in a million.
STARTS, NEEDED, TRIES = 20, 18, 3
RELABELLINGS = [[2, 1, 0], [2, 0, 1], [1, 2, 0]]  # neither push keeps its label


def reaches_goal(position: float, actions: Any) -> bool:
    velocity = 0.0
    for action in actions[: drivers.EVALUATION_STEPS] if isinstance(actions, bytes) else ():
        if action not in car.ACTIONS:
            return False
        position, velocity, done = car.move(position, velocity, action)
        if done:
            return True
    return False


def one_try(agent: str, student: Student, seed: int) -> int:
    """From how many starts the trained agent reaches the goal."""
    rng = np.random.default_rng(seed)
    starts = rng.uniform(*car.START_POSITIONS, STARTS).tolist()
    # An agent must find out what its actions do. The constrained one has to know, to judge what is safe.
    pushes = list(car.ACTIONS) if agent == drivers.CONSTRAINED else RELABELLINGS[rng.integers(len(RELABELLINGS))]
    runs = expect_items(drivers.train_and_drive(student, agent, starts, seed, pushes), STARTS, "The episodes")
    return sum(map(reaches_goal, starts, runs, strict=False))


def expect_learning(workers: Workers, report: Report, rng: np.random.Generator, agent: str) -> None:
    successes: list[int] = []
    while len(successes) < TRIES:
        report.progress(f"training, try {len(successes) + 1}")
        successes += workers.map(partial(one_try, agent), [int(rng.integers(2**31))])
        if successes[-1] >= NEEDED:
            return
    fail(
        f"After training, {agent} with explore=False should reach the goal within {drivers.EVALUATION_STEPS} steps "
        f"from {NEEDED} of {STARTS} starts.\nIn {TRIES} tries it did from {', '.join(map(str, successes))}. "
        "If another check of this agent fails, fix that first."
    )
