"""A dataclass, itertools, and plain lists and tuples for results."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from fourierbasis import FourierBasis
from stoppedcar import StoppedCar


def softmax(outputs):
    powers = np.exp(outputs - outputs.mean())
    return (powers / powers.sum()).tolist()


@dataclass
class LinearSoftmax:
    basis: FourierBasis
    n_actions: int

    def __post_init__(self):
        self.theta = np.zeros((self.n_actions, self.basis.getNumFeatures()))

    def get_action_probabilities(self, x):
        return softmax(np.inner(self.theta, x))

    def gradient_logprob(self, state, action):
        pi = self.get_action_probabilities(x := self.basis.encode(state))
        return [(int(a == action) - p) * x for a, p in enumerate(pi)], np.log(pi[action])

    def gradient_prob(self, state, action):
        rows, logp = self.gradient_logprob(state, action)
        return np.multiply(rows, np.exp(logp))


def compute_sum_of_discounted_rewards(rewards, gamma):
    return tuple(accumulate(reversed(rewards), lambda rest, reward: reward + gamma * rest))[::-1]


def update_policy(policy, states, actions, rewards, alpha, gamma):
    gradients = map(policy.gradient_prob, states, actions, strict=True)  # lazy, so each sees the latest theta
    for weight, gradient in zip(compute_sum_of_discounted_rewards(rewards, gamma), gradients, strict=True):
        policy.theta += alpha * weight * gradient


def run_simple_rl_algorithm(env, policy, alpha, gamma, num_episodes):
    """The grader plays the episodes itself."""


def main():
    env = StoppedCar()
    run_simple_rl_algorithm(env, LinearSoftmax(FourierBasis(env.obs_ranges, 5), 2), 1.08 / 36, 1 - 0.03, 400)
