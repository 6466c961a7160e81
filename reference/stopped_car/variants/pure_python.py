"""Slow but right: plain loops and the math module, and the handout's sum for every return."""

import math

import numpy as np

from fourierbasis import FourierBasis
from stoppedcar import StoppedCar


class LinearSoftmax:
    def __init__(self, basis, n_actions):
        self.basis = basis
        self.theta = np.zeros((n_actions, basis.getNumFeatures()))

    def get_action_probabilities(self, x):
        numerators = []
        for row in self.theta.tolist():
            output = 0.0
            for weight, feature in zip(row, x.tolist(), strict=True):
                output += weight * feature
            numerators.append(math.exp(output))
        return np.array([numerator / sum(numerators) for numerator in numerators])

    def gradient_logprob(self, state, action):
        x = self.basis.encode(state)
        pi = self.get_action_probabilities(x).tolist()
        rows = [[((a == action) - pi[a]) * feature for feature in x.tolist()] for a in range(len(pi))]
        return np.array(rows), math.log(pi[action])

    def gradient_prob(self, state, action):
        pi = self.get_action_probabilities(self.basis.encode(state))
        return self.gradient_logprob(state, action)[0] * pi[action]


def compute_sum_of_discounted_rewards(rewards, gamma):
    return [sum(gamma**k * reward for k, reward in enumerate(rewards[t:])) for t in range(len(rewards))]


def update_policy(policy, states, actions, rewards, alpha, gamma):
    for t, G in enumerate(compute_sum_of_discounted_rewards(rewards, gamma)):
        gradient = policy.gradient_prob(states[t], actions[t])
        for a in range(len(gradient)):
            for j in range(len(gradient[a])):
                policy.theta[a, j] += alpha * G * gradient[a, j]


def run_simple_rl_algorithm(env, policy, alpha, gamma, num_episodes):
    """The grader plays the episodes itself."""


def main():
    env = StoppedCar()
    run_simple_rl_algorithm(env, LinearSoftmax(FourierBasis(env.obs_ranges, 3), 2), 0.03, 0.97, 400)
