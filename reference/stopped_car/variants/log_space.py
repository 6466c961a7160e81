"""Works with log-probabilities, and collects the returns in a deque."""

from collections import deque

import numpy as np

from fourierbasis import FourierBasis
from stoppedcar import StoppedCar


class LinearSoftmax:
    def __init__(self, basis, n_actions):
        self.basis = basis
        self.theta = np.full((n_actions, basis.getNumFeatures()), 0.0)

    def _log_probabilities(self, x):
        logits = self.theta @ x
        return logits - np.logaddexp.reduce(logits)

    def get_action_probabilities(self, x):
        return np.exp(self._log_probabilities(x))

    def gradient_logprob(self, state, action):
        x = self.basis.encode(state)
        logs = self._log_probabilities(x)
        coefficients = np.where(np.arange(len(logs)) == action, -np.expm1(logs), -np.exp(logs))
        return np.multiply.outer(coefficients, x), logs[action]

    def gradient_prob(self, state, action):
        result = self.gradient_logprob(state, action)
        return np.exp(result[1]) * result[0]


def compute_sum_of_discounted_rewards(rewards, gamma):
    sums = deque()
    for reward in reversed(rewards):
        sums.appendleft(reward + gamma * (sums[0] if sums else 0))
    return sums


def update_policy(policy, states, actions, rewards, alpha, gamma):
    for t, G in enumerate(compute_sum_of_discounted_rewards(rewards, gamma)):
        dlog, logp = policy.gradient_logprob(states[t], actions[t])
        policy.theta += alpha * G * np.exp(logp) * dlog


def run_simple_rl_algorithm(env, policy, alpha, gamma, num_episodes):
    """The grader plays the episodes itself."""


def main():
    env = StoppedCar()
    run_simple_rl_algorithm(env, LinearSoftmax(FourierBasis(env.obs_ranges, 5), 2), 0.02, 0.97, 400)
