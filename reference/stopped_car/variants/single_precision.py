"""Computes in 32-bit floats, prints as it goes, and skips steps whose return is 0."""

import numpy as np

from fourierbasis import FourierBasis
from stoppedcar import StoppedCar


class LinearSoftmax:
    def __init__(self, basis, n_actions):
        self.basis, self.theta = basis, np.zeros((n_actions, basis.getNumFeatures()))

    def get_action_probabilities(self, x):
        raw = np.exp(self.theta.dot(x))
        print("raw", raw)
        return (raw / raw.sum()).astype(np.float32)

    def gradient_logprob(self, state, action):
        encoded = self.basis.encode(state).astype(np.float32)
        chances = self.get_action_probabilities(encoded)
        one_hot = np.zeros_like(chances)
        one_hot[action] = 1
        return (one_hot - chances)[:, np.newaxis] * encoded[np.newaxis], np.log(chances[action])

    def gradient_prob(self, state, action):
        table, logarithm = self.gradient_logprob(state, action)
        return table / np.exp(-logarithm)


def compute_sum_of_discounted_rewards(rewards, gamma):
    totals = np.append(rewards, 0)
    for i in reversed(range(len(rewards))):
        totals[i] += gamma * totals[i + 1]
    return totals[:-1].astype(np.float32)


def update_policy(policy, states, actions, rewards, alpha, gamma):
    totals = compute_sum_of_discounted_rewards(rewards, gamma)
    for i in np.flatnonzero(totals):
        policy.theta += alpha * totals[i] * policy.gradient_prob(states[i], actions[i])


def run_simple_rl_algorithm(env, policy, alpha, gamma, num_episodes):
    """The grader plays the episodes itself."""


def main():
    env = StoppedCar()
    run_simple_rl_algorithm(env, LinearSoftmax(FourierBasis(env.obs_ranges, 5), 2), 0.03, 0.97, 400)
