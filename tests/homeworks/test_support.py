"""The support modules, against Gymnasium and their own specifications."""

import itertools
import math

import numpy as np
import pytest
from gymnasium.envs.classic_control.mountain_car import MountainCarEnv
from helpers import MOUNTAIN, STOPPED, module_of
from hypothesis import example, given, settings
from hypothesis import strategies as st

from autograder import is_plausible

util, approaches = module_of(MOUNTAIN, "util"), module_of(MOUNTAIN, "checks.choosing").approaches
CustomMountainCarEnv = module_of(MOUNTAIN, "custom_mountain_car").CustomMountainCarEnv
FourierBasis = module_of(STOPPED, "fourierbasis").FourierBasis
StoppedCar, advance = module_of(STOPPED, "stoppedcar").StoppedCar, module_of(STOPPED, "stoppedcar").advance
repeatable = settings(derandomize=True, deadline=None, database=None, max_examples=500)


@repeatable
@given(st.floats(-1.2, 0.6), st.floats(-0.1, 0.1), st.sampled_from([0.07, 0.03, 1e5]), st.lists(st.integers(0, 2)))
@example(-1.19, -0.05, 0.07, [0, 2])
@example(0.55, 0.07, 0.07, [2, 0])
@example(0.52, -0.01, 0.07, [1])
def test_the_physics_is_gymnasiums(position, velocity, max_speed, actions):
    theirs, ours, mdp = MountainCarEnv(), CustomMountainCarEnv(max_speed), util.GymMDP(util.CAR_ID, max_speed)
    theirs.max_speed = max_speed
    theirs.state = ours.state = mdp.startFrom(position, velocity)
    for action in actions:
        (expected, *rest), (got, *our_rest) = theirs.step(action), ours.step(action)
        state, _, terminal = mdp.transition(action)
        assert (got.tolist(), our_rest) == (expected.tolist(), rest)
        assert (state.tolist(), terminal) == (list(theirs.state), rest[1])


def test_the_reward_does_not_depend_on_the_cap():
    mdp = util.ContinuousGymMDP("MountainCar-v0", max_speed=100_000)
    mdp.startFrom(-0.5, -0.02)
    (position, velocity), reward, _ = mdp.transition(1)
    assert reward == pytest.approx(-(0.6 - position) - (0.07 - abs(velocity)))
    assert (mdp.env.force, mdp.env.gravity) == (0.001, 0.0025)


@repeatable
@given(st.floats(-2, 2), st.floats(-0.1, 0.1))
@example(-1.2, 0.07)
def test_bins_are_numbered_as_by_digitize(position, velocity):
    bins = util.create_bins([-1.2, -0.07], [0.6, 0.07], 20)
    assert util.discretize((position, velocity), bins) == (
        np.digitize(position, bins[0]),
        np.digitize(velocity, bins[1]),
    )


def test_simulate_discounts_and_stops():
    class Agent(util.RLAlgorithm):
        def __init__(self):
            self.seen = []

        def getAction(self, state, explore=True):
            self.seen.append(explore)
            return None if len(self.seen) % 3 == 0 else 1

    mdp, agent = util.NumberLineMDP(n=50), Agent()
    mdp._discount = 0.5
    assert util.simulate(mdp, agent, numTrials=2, train=False) == [-7.5, -7.5]
    assert util.sample_RL_trajectory(mdp, agent) == [1, 1]
    assert agent.seen == [False] * 6 + [True] * 3
    assert len(util.sample_RL_trajectory(util.GymMDP(util.CAR_ID, timeLimit=7), util.RandomAgent([0, 1, 2]))) == 7


def test_fixed_policy_and_polynomial_features():
    agent = util.FixedRLAlgorithm({0: 2}, [1, 2], explorationProb=1)
    assert {agent.getAction(0, explore=False) for _ in range(60)} == {2}
    assert {agent.getAction(0) for _ in range(60)} == {agent.getAction(5, explore=False) for _ in range(60)} == {1, 2}
    assert util.polynomialFeatureExtractor([2, 3], 1, [1, 10]).tolist() == [1, 30, 2, 60]


def test_the_stopped_car():
    assert advance(1.0, 8.0, 0) == (1.4, 8.0, 0.0, False)
    assert advance(1.0, 8.0, 1) == (1.4, 7.0, 0.0, False)
    assert [advance(position, 0.11, 1)[2] for position in (7.4, 7.5, 9.49, 9.5, 9.999)] == [-1, 10, 10, -1, -10]
    distance, velocity = StoppedCar().reset()
    assert 9 <= distance <= 10 and 8 <= velocity <= 10


def test_the_fourier_basis():
    basis = FourierBasis([[-1, 10], [-0.5, 11]], 2)
    x, y = 4 / 11, 5.5 / 11.5
    expected = [math.cos(math.pi * (i * x + j * y)) for i, j in itertools.product(range(3), repeat=2)]
    assert (basis.getNumFeatures(), basis.encode([3, 5])) == (9, pytest.approx(expected))


@pytest.mark.parametrize("probability", [0.02, 1 / 3, 0.6, 0.95])
def test_the_stated_false_failure_rate_holds_exactly(probability):
    rejected = [count for count in range(1001) if not is_plausible(count, 1000, probability, 1e-9)]
    assert 0 < sum(math.comb(1000, k) * probability**k * (1 - probability) ** (1000 - k) for k in rejected) <= 1e-9


@repeatable
@given(approaches((0.065, 0.03, 0.02, 0.047, 0.06)) | approaches((0.012, 0.04), force=0.003, gravity=0.004))
def test_no_next_velocity_is_on_the_limit(case):
    assert all(abs(abs(velocity) - case.max_speed) > 1e-6 for velocity in case.next_velocities)
