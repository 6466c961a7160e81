"""The answer keys, read as they are written."""

import re

import numpy as np
import pytest
from helpers import MOUNTAIN, STOPPED


def rows(assignment):
    lines = (assignment.reference_dir / "answers.md").read_text(encoding="utf-8").splitlines()
    cells = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines if re.match(r"\| ", line)]
    return {row[0]: row[1:] for row in cells}


@pytest.mark.parametrize("seed", range(5))
def test_the_five_derivatives(seed):
    rng = np.random.default_rng(seed)
    theta, phi, (a, b, k) = rng.normal(size=(4, 3)), rng.normal(size=3), (2, 0, 1)

    def pi(output_nudge=0.0, weight_nudge=0.0):
        weights = theta.copy()
        weights[a, k] += weight_nudge
        powers = np.exp(weights @ phi + output_nudge * np.eye(4)[a])
        return powers / powers.sum()

    quantities = {
        "1": lambda h: pi(h)[a],
        "2": lambda h: pi(h)[b],
        "3": lambda h: pi(0, h)[a],
        "4": lambda h: pi(0, h)[b],
        "5": lambda h: np.log(pi(0, h)[a]),
    }
    for question, quantity in quantities.items():
        answer = eval(rows(STOPPED)[question][1], {"pi_a": pi()[a], "pi_b": pi()[b], "phi_k": phi[k]})
        assert answer == pytest.approx((quantity(1e-6) - quantity(-1e-6)) / 2e-6, abs=1e-8)


def test_the_return_recursion():
    rewards, gamma = np.random.default_rng(0).normal(size=9), 0.8
    G = [sum(gamma**k * reward for k, reward in enumerate(rewards[t:])) for t in range(10)]
    for t in range(9):
        assert eval(rows(STOPPED)["6"][1], {"R_t": rewards[t], "gamma": gamma, "G_next": G[t + 1]}) == pytest.approx(
            G[t]
        )


def test_the_chain():
    key, values = rows(MOUNTAIN), np.zeros(5)

    def q(forward):
        arriving = np.array([10, -5, -5, -5, 50]) + values
        return (1 - forward) * arriving[:3] + forward * arriving[2:]

    for name in ("V_1", "V_2"):
        values = np.pad(np.maximum(q(0.2), q(0.3)), 1)
        assert list(map(float, key[name])) == pytest.approx(values)
    assert list(map(float, key["Q(s, a1) from V_2"][1:4])) == pytest.approx(q(0.2))
    assert list(map(float, key["Q(s, a2) from V_2"][1:4])) == pytest.approx(q(0.3))
    assert key["Policy"][1:4] == np.where(q(0.2) > q(0.3), "a1", "a2").tolist()


@pytest.mark.parametrize("gamma", [0.3, 0.9])
def test_discounting_reduces_to_termination(gamma):
    rng = np.random.default_rng(0)
    T, R = rng.dirichlet(np.ones(4), (4, 3)), rng.normal(size=(4, 3, 4))

    def optimal(moves, rewards, discount, at_the_end=0.0):
        values = np.zeros(4)
        for _ in range(500):
            values = ((moves * (rewards + discount * values)).sum(axis=2) + at_the_end).max(axis=1)
        return values

    names, key = {"T": T, "R": R, "gamma": gamma}, rows(MOUNTAIN)
    (moves, rewards), (ending, last_reward) = (
        [eval(cell, names) for cell in key[row]] for row in ("s' in States", "o")
    )
    original = optimal(T, R, gamma)
    assert moves.sum(axis=2) + ending == pytest.approx(1)
    assert optimal(moves, rewards, 1, ending * last_reward) == pytest.approx(original)
    assert optimal(moves, R, 1, ending * (T * R).sum(axis=2)) == pytest.approx(original)
    assert optimal(moves, R, 1) == pytest.approx(gamma * original)
