"""Inputs for the checks. Numbers come from short lists, simplest first, so that failures are easy to work by hand."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st

from autograder import Floats, pick, picks, show
from checks.drivers import basis_for

WEIGHTS = (0.0, 1.0, -1.0, 0.5, -0.5, 0.25, -0.25, 0.75)
STATES = [(distance, velocity) for distance in (10.0, 1.0, 4.0, 6.5) for velocity in (0.0, 9.0, 2.5, 6.0)]
RETURNS = (1.0, 2.0, -1.0, 0.0, 10.0, -10.0, 0.5, -3.0)
GAMMAS = (1.0, 0.5, 0.0, 0.9, 0.25)


def describe_policy(theta: Floats) -> str:
    order = math.isqrt(theta.shape[1]) - 1
    return f"a policy with {len(theta)} actions and a Fourier basis of order {order}\ntheta = {show(theta)}"


@dataclass
class Decision:
    theta: Floats
    state: Floats
    action: int

    @property
    def x(self) -> Floats:
        return basis_for(self.theta).encode(self.state)

    def __str__(self) -> str:
        state = f"state = {show(self.state)}, whose features are x = {show(self.x.round(9))}"
        return f"{describe_policy(self.theta)}\n{state}\naction = {self.action}"


WIDE = Decision(np.sin(np.arange(288.0)).reshape(2, 144).round(1) / 4, np.array([4.0, 2.5]), 1)  # a basis of order 11


@dataclass
class Rewards:
    """Built backwards: the returns are chosen, and the rewards are those that give them."""

    returns: list[float]
    gamma: float
    as_array: bool = False

    @property
    def rewards(self) -> list[float]:
        return [round(now - self.gamma * then, 9) for now, then in pairwise([*self.returns, 0.0])]

    def __str__(self) -> str:
        return f"rewards = {show(self.rewards)}{' as an array' * self.as_array}, gamma = {show(self.gamma)}"


@dataclass
class Episode:
    theta: Floats
    states: list[tuple[float, float]]
    actions: list[int]
    payoff: Rewards
    alpha: float

    @property
    def steps(self) -> tuple[list[tuple[float, float]], list[int], list[float]]:
        return self.states, self.actions, self.payoff.rewards

    def __str__(self) -> str:
        steps = f"{len(self.states)} steps, with\n" if len(self.states) > 12 else ""
        steps += f"states = {show([list(state) for state in self.states])}\nactions = {show(self.actions)}"
        return f"{describe_policy(self.theta)}\n{steps}\n{self.payoff}, alpha = {show(self.alpha)}"


def _theta(draw: st.DrawFn, most_actions: int, highest_order: int) -> Floats:
    actions, features = pick(draw, range(2, most_actions + 1)), (pick(draw, range(highest_order + 1)) + 1) ** 2
    return np.reshape(picks(draw, WEIGHTS, actions * features), (actions, features))


@st.composite
def decisions(draw: st.DrawFn, highest_order: int = 2, most_actions: int = 6) -> Decision:
    theta = _theta(draw, most_actions, highest_order)
    return Decision(theta, np.array(pick(draw, STATES)), pick(draw, range(len(theta))))


@st.composite
def reward_lists(draw: st.DrawFn, gammas: tuple[float, ...]) -> Rewards:
    return Rewards(picks(draw, RETURNS, pick(draw, range(1, 9))), pick(draw, gammas), pick(draw, (False, True)))


@st.composite
def episodes(
    draw: st.DrawFn, alphas: tuple[float, ...], steps: range, gammas: tuple[float, ...], most_actions: int = 3
) -> Episode:
    length = pick(draw, steps)
    theta = _theta(draw, most_actions, 1)
    states, actions = picks(draw, STATES, length), picks(draw, range(len(theta)), length)
    payoff = Rewards(picks(draw, RETURNS, length), pick(draw, gammas))
    return Episode(theta, states, actions, payoff, pick(draw, alphas))
