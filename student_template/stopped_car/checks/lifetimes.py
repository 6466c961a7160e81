"""Lifetimes that are run in workers and checked here, so that no return is believed and none comes without learning.

The weights start at 0, and every second lifetime has the two actions' labels swapped. The worker reports its actions
and weights. The actions must be those that the weights give, and the weights those that update_policy gives.
"""

import math
import random
import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from typing import Any

import numpy as np

import stoppedcar
from autograder import Failure, Floats, Student, Workers, as_numbers, expect_items, fail
from checks import drivers
from checks.script import EPISODES
from checks.setting import Hyperparameters

SCORED_EPISODES = 50
MOST_WEIGHTS = 100_000  # in one report; a large basis reports them less often
AUDITS = 2  # of the largest changes, and as many again at random
AUDITS_SHARE = 0.1  # of the time, which lifetimes must leave
SLACK = 1e-3  # in a probability


@dataclass
class Lifetime:
    seed: int
    swapped: bool
    starts: list[list[float]]
    labels: list[bytes]  # of each episode's actions
    returns: list[float]
    thetas: Floats  # before every `stride` episodes, and at the end
    stride: int

    @cached_property
    def audited(self) -> list[int]:
        """Which stretches are looked at depends on all the weights."""
        jumps = np.nan_to_num(np.abs(np.diff(self.thetas, axis=0)).max(axis=(1, 2)), nan=np.inf)
        rng = np.random.default_rng(zlib.crc32(self.thetas.tobytes()))
        return [*np.argsort(jumps)[-AUDITS:].tolist(), *rng.integers(len(jumps), size=AUDITS).tolist()]

    def steps(self, episode: int) -> tuple[list[Floats], list[int], list[float]]:
        (position, velocity), states, rewards = self.starts[episode], [], []
        for label in self.labels[episode]:
            states.append(stoppedcar.observe(position, velocity))
            position, velocity, reward, _ = stoppedcar.advance(position, velocity, label ^ self.swapped)
            rewards.append(reward)
        return states, list(self.labels[episode]), rewards


def run_pairs(workers: Workers, setting: Hyperparameters, seeds: list[int]) -> list[list[float]]:
    """The returns of the seeds' lifetimes: of the first pair, and of as many more as its two workers could run."""

    def run_in_turn(student: Student, swapped: bool) -> list[Lifetime]:
        lifetimes: list[Lifetime] = []
        try:
            for seed in seeds[swapped::2]:
                lifetime = run_one(setting, student, (seed, swapped))
                _audit_actions(lifetime)
                lifetimes.append(lifetime)
        except Failure:
            if not lifetimes:  # a failure counts only in a fresh worker
                raise
        return lifetimes

    def audit_updates(student: Student, lifetimes: list[Lifetime]) -> None:
        for lifetime in lifetimes:
            _audit_updates(setting, student, lifetime)

    by_worker = workers.map(run_in_turn, (False, True), share=1 - AUDITS_SHARE)
    workers.map(audit_updates, by_worker)
    return [lifetime.returns for pair in zip(*by_worker, strict=False) for lifetime in pair]


def run_one(setting: Hyperparameters, student: Student, plan: tuple[int, bool]) -> Lifetime:
    seed, swapped = plan
    low, high = np.transpose([stoppedcar.START_POSITIONS, stoppedcar.START_VELOCITIES])
    starts = np.random.default_rng(seed).uniform(low, high, (EPISODES, 2)).tolist()
    features = (setting.order + 1) ** 2
    stride = math.ceil(2 * features * EPISODES / MOST_WEIGHTS)
    got = drivers.lifetime(student, *setting, starts, seed, swapped, stride)
    taken, reported = expect_items(got, 2, "The lifetime")
    labels, returns = replay(starts, taken, swapped)
    thetas = as_numbers(reported, "theta")
    if thetas.shape != (math.ceil(EPISODES / stride) + 1, 2, features) or thetas[0].any():
        fail("theta should start as the zeros that it was set to, and keep its shape.")
    return Lifetime(seed, swapped, starts, labels, returns, thetas, stride)


def replay(starts: list[list[float]], taken: Any, swapped: bool) -> tuple[list[bytes], list[float]]:
    """Each episode's actions, and its return."""
    taken = taken if isinstance(taken, bytes) and set(taken) <= {0, 1} else b""
    labels, returns, first, advance = [], [], 0, stoppedcar.advance
    for position, velocity in starts:
        for step in range(first, len(taken)):
            position, velocity, reward, done = advance(position, velocity, taken[step] ^ swapped)
            if done:
                labels.append(taken[first : step + 1])
                returns.append(reward)  # the only reward that isn't 0
                first = step + 1
                break
    if len(returns) < len(starts) or first < len(taken):
        fail("The actions that your code reported do not add up to the episodes that were set.")
    return labels, returns


def _audit_updates(setting: Hyperparameters, student: Student, lifetime: Lifetime) -> None:
    """In a worker that has seen nothing of the lifetime."""
    thetas, stride = lifetime.thetas, lifetime.stride
    for index in lifetime.audited:
        episodes = [lifetime.steps(episode) for episode in range(EPISODES)[index * stride : (index + 1) * stride]]
        reply = drivers.thetas_after(student, thetas[index], [episodes], setting.alpha, setting.gamma)
        got = as_numbers(expect_items(reply, 1, "The updates")[0], "theta")
        if got.shape != thetas[0].shape or not np.allclose(got, thetas[index + 1], 1e-4, 1e-6, equal_nan=True):
            fail(
                f"After episode {index * stride + 1}, theta is not what your update_policy makes of that episode alone."
            )


def _audit_actions(lifetime: Lifetime) -> None:
    scored = range(math.ceil((EPISODES - SCORED_EPISODES) / lifetime.stride), len(lifetime.thetas) - 1)
    firsts = [0, *accumulate(map(len, lifetime.labels))]
    draws = np.fromiter(islice(iter(random.Random(lifetime.seed).random, None), firsts[-1]), float)
    basis = drivers.basis_for(lifetime.thetas[0])
    for index in (*lifetime.audited, *scored):
        episode = index * lifetime.stride
        states, labels, _ = lifetime.steps(episode)
        gaps = basis.encode_all(states) @ (lifetime.thetas[index, 1] - lifetime.thetas[index, 0])
        # Action 1 was taken if the draw reached the probability of action 0. The log-ratio tells whether it did.
        signs = 2 * np.array(labels) - 1
        edges = (draws[firsts[episode] : firsts[episode + 1]] + SLACK * signs).clip(0, 1)
        if (signs * gaps < signs * (np.log(1 - edges) - np.log(edges))).any():
            fail(f"In episode {episode + 1}, the actions were not drawn with the probabilities that theta gives.")
