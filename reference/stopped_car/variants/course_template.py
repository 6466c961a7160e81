"""Laid out like the course's own template: `obs_rangs`, its get_action, a computed alpha, no overflow guard."""

import matplotlib.pyplot as plt
import numpy as np

from fourierbasis import FourierBasis
from stoppedcar import StoppedCar


class LinearSoftmax:
    def __init__(self, basis, n_actions):
        self.basis = basis
        self.n_actions = n_actions
        self.n_inputs = basis.getNumFeatures()
        self.num_params = self.n_inputs * n_actions
        self.theta = np.zeros((n_actions, self.n_inputs))

    def get_action(self, state):
        p = self.get_action_probabilities(self.basis.encode(state))
        return int(np.random.choice(range(self.n_actions), 1, p=p))  # a TypeError on current NumPy

    def get_action_probabilities(self, x):
        e = np.exp(np.dot(self.theta, x))
        return e / e.sum()

    def gradient_logprob(self, state, action):
        x = self.basis.encode(state)
        p = self.get_action_probabilities(x)
        dtheta = np.zeros_like(self.theta)
        for a in range(self.n_actions):
            dtheta[a] = (1 - p[a]) * x if a == action else -p[a] * x
        return dtheta, np.log(p[action])

    def gradient_prob(self, state, action):
        dtheta, logp = self.gradient_logprob(state, action)
        dtheta *= np.exp(logp)
        return dtheta

    def get_params(self):
        return np.copy(self.theta)

    def add_to_params(self, x):
        assert x.shape == self.theta.shape
        self.theta += x


def compute_sum_of_discounted_rewards(rewards, gamma):
    G = list(rewards)
    for t in range(len(G) - 2, -1, -1):
        G[t] += gamma * G[t + 1]
    return G


def update_policy(policy, states, actions, rewards, alpha, gamma):
    G = compute_sum_of_discounted_rewards(rewards, gamma)
    for t in range(len(states)):
        policy.add_to_params(alpha * G[t] * policy.gradient_prob(states[t], actions[t]))


def sample_episode(env, policy):
    history, s, done = [], env.reset(), False
    while not done:
        a = policy.get_action(s)
        after, r, done = env.step(a)
        history.append((s, a, r))
        s = after
    states, actions, rewards = map(list, zip(*history, strict=True))
    return sum(rewards), states, actions, rewards


def run_simple_rl_algorithm(env, policy, alpha, gamma, num_episodes):
    Gs = np.zeros(num_episodes)
    for i in range(num_episodes):
        Gs[i], *episode = sample_episode(env, policy)
        update_policy(policy, *episode, alpha, gamma)
    return Gs


def learning_curve(all_returns):
    plt.plot(np.mean(all_returns, axis=0))
    plt.savefig("learning_curve.png")


def main():
    env = StoppedCar()
    order = 4
    basis = FourierBasis(env.obs_rangs, order)
    alpha = 0.75 / basis.getNumFeatures()
    gamma = 0.97
    all_returns = []
    for lifetime in range(100):
        print("lifetime", lifetime)
        all_returns.append(run_simple_rl_algorithm(env, LinearSoftmax(basis, env.num_actions), alpha, gamma, 400))
    learning_curve(all_returns)


if __name__ == "__main__":
    main()
