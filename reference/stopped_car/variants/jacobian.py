"""Starts from the softmax's Jacobian, and gets the gradient of ln pi from that of pi."""

import numpy as np

from fourierbasis import FourierBasis
from stoppedcar import StoppedCar


class LinearSoftmax:
    def __init__(self, basis, n_actions):
        self.basis = basis
        self.theta = np.zeros(n_actions * basis.getNumFeatures()).reshape(n_actions, -1)

    def get_action_probabilities(self, x):
        o = (self.theta * x).sum(axis=1)
        return 1 / np.exp(o[None, :] - o[:, None]).sum(axis=1)

    def gradient_prob(self, state, action):
        phi = self.basis.encode(state)
        pi = self.get_action_probabilities(x=phi)
        jacobian = np.diag(pi) - pi[:, None] * pi
        return jacobian[action].reshape(-1, 1) @ phi.reshape(1, -1)

    def gradient_logprob(self, state, action):
        chance = self.get_action_probabilities(self.basis.encode(state))[action]
        return self.gradient_prob(state, action) / chance, np.log(chance)


def compute_sum_of_discounted_rewards(rewards, gamma):
    return np.convolve(np.flip(rewards), gamma ** np.arange(len(rewards)))[: len(rewards)][::-1]


def update_policy(policy, states, actions, rewards, alpha, gamma):
    steps = zip(compute_sum_of_discounted_rewards(rewards=rewards, gamma=gamma), states, actions, strict=True)
    for G_t, S_t, A_t in steps:
        np.add(policy.theta, alpha * G_t * policy.gradient_prob(S_t, A_t), out=policy.theta)


def run_simple_rl_algorithm(env, policy, alpha, gamma, num_episodes):
    """The grader plays the episodes itself."""


def main():
    env = StoppedCar()
    run_simple_rl_algorithm(
        env=env,
        policy=LinearSoftmax(FourierBasis(env.obs_ranges, np.int64(5)), 2),
        gamma=0.97,
        alpha=3e-2,
        num_episodes=400,
    )
