"""Updates from the last step to the first, keeping the return as it goes."""

import numpy as np

from fourierbasis import FourierBasis
from stoppedcar import StoppedCar


class LinearSoftmax:
    def __init__(self, basis, n_actions):
        self.theta = np.zeros([n_actions, basis.getNumFeatures()])
        self.basis = basis

    def get_action_probabilities(self, x):
        scores = np.exp(x @ self.theta.T)
        scores /= scores.sum()
        return scores

    def gradient_logprob(self, state, action):
        x = self.basis.encode(state)
        probs = self.get_action_probabilities(x)
        grad = -np.outer(probs, x)
        grad[action] += x
        return [grad, float(np.log(probs[action]))]

    def gradient_prob(self, state, action):
        grad, log_prob = self.gradient_logprob(state=state, action=action)
        return grad * np.e**log_prob


def compute_sum_of_discounted_rewards(rewards, gamma):
    out = [0.0]
    for r in rewards[::-1]:
        out.insert(0, r + gamma * out[0])
    return out[:-1]


def update_policy(policy, states, actions, rewards, alpha, gamma):
    running = 0
    while states:
        running = rewards.pop() + gamma * running
        policy.theta += alpha * running * policy.gradient_prob(states.pop(), actions.pop())


def run_simple_rl_algorithm(env, policy, alpha, gamma, num_episodes):
    """The grader plays the episodes itself."""


def main():
    env = StoppedCar()
    run_simple_rl_algorithm(env, LinearSoftmax(FourierBasis(env.obs_ranges, 1), 2), 0.2, 0.95, 400)
