"""Stopped car: a linear softmax policy, trained by Algorithm 1 of the handout.

Write your code between the BEGIN_YOUR_CODE and END_YOUR_CODE lines. The docstrings say all that is graded.
`python grader.py` checks your work, and `python my_hw6.py` draws the learning curve for your write-up.
"""

import sys

if sys.version_info < (3, 15):
    sys.exit("Please use Python 3.15, as Gradescope does.")

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike, NDArray
from tqdm import trange

from fourierbasis import FourierBasis
from stoppedcar import StoppedCar

Array = NDArray[np.float64]
PASS_LINE = 7.5


class LinearSoftmax:
    """A policy with one row of weights for each action. It must work for any number of actions, not only two."""

    def __init__(self, basis: FourierBasis, n_actions: int) -> None:
        self.basis = basis
        self.n_actions = n_actions
        self.n_inputs = basis.getNumFeatures()
        self.num_params = n_actions * self.n_inputs
        self.theta = np.zeros((n_actions, self.n_inputs))

    def get_action(self, state: Array) -> int:
        x = self.basis.encode(state)
        return int(np.random.choice(self.n_actions, p=self.get_action_probabilities(x)))

    def get_params(self) -> Array:
        return self.theta

    def add_to_params(self, x: Array) -> None:
        self.theta += x

    def get_action_probabilities(self, x: Array) -> Array:
        """Return the probability of each action, as a 1-D array of length n_actions.

        `x` is a state's features, already encoded. Leave theta unchanged.
        Not graded, but good practice: very large outputs should not overflow.
        """
        # BEGIN_YOUR_CODE
        outputs = self.theta.dot(x)
        weights = np.exp(outputs - max(outputs))  # the shift cancels, and prevents overflow
        return weights / sum(weights)
        # END_YOUR_CODE

    def gradient_logprob(self, state: Array, action: int) -> tuple[Array, float]:
        """Return (dtheta, logp), where logp is the natural logarithm of pi(state, action).

        dtheta has the shape of theta, and holds the derivative of logp with respect to every weight.
        `state` is not encoded yet. Leave theta unchanged.
        """
        # BEGIN_YOUR_CODE
        features = self.basis.encode(state)
        probabilities = self.get_action_probabilities(features)
        slopes = -probabilities  # of ln pi, with respect to each action's output
        slopes[action] += 1
        return slopes[:, None] * features, np.log(probabilities[action])
        # END_YOUR_CODE

    def gradient_prob(self, state: Array, action: int) -> Array:
        """Return the derivative of pi(state, action) with respect to every weight, in the shape of theta.

        `state` is not encoded yet. Leave theta unchanged.
        """
        # BEGIN_YOUR_CODE
        dtheta, logp = self.gradient_logprob(state, action)
        return np.exp(logp) * dtheta
        # END_YOUR_CODE


def compute_sum_of_discounted_rewards(rewards: list[float] | Array, gamma: float) -> list[float]:
    """Return [G_0, G_1, ..., G_{T-1}] for the T rewards of one episode, as a list or an array.

    `rewards` is a list or an array of one or more floats. Any of them may be positive, negative or zero.
    gamma is anywhere from 0 to 1, both included.
    """
    # BEGIN_YOUR_CODE
    returns = []
    later = 0.0
    for reward in reversed(rewards):
        later = reward + gamma * later
        returns.append(later)
    return returns[::-1]
    # END_YOUR_CODE


def update_policy(
    policy: LinearSoftmax, states: list[Array], actions: list[int], rewards: list[float], alpha: float, gamma: float
) -> None:
    """Change the policy's weights as the last loop of Algorithm 1 does, for one episode.

    The three lists have one entry for each step. Follow the algorithm's formula exactly (8 points). As there, apply
    each step's change before you compute the next; you may go through the episode forwards or backwards (2 points).
    """
    # BEGIN_YOUR_CODE
    returns = compute_sum_of_discounted_rewards(rewards, gamma)
    for state, action, G in zip(states, actions, returns, strict=True):
        policy.add_to_params(alpha * G * policy.gradient_prob(state, action))
    # END_YOUR_CODE


def sample_episode(env: StoppedCar, policy: LinearSoftmax) -> tuple[float, list[Array], list[int], list[float]]:
    """Play one episode, and return (undiscounted return, states, actions, rewards)."""
    states, actions, rewards = [], [], []
    state, done = env.reset(), False
    while not done:
        states.append(state)
        actions.append(policy.get_action(state))
        state, reward, done = env.step(actions[-1])
        rewards.append(reward)
    return sum(rewards), states, actions, rewards


def run_simple_rl_algorithm(
    env: StoppedCar, policy: LinearSoftmax, alpha: float, gamma: float, num_episodes: int
) -> list[float]:
    """Learn for one lifetime, and return each episode's undiscounted return."""
    episode_returns = []
    for _ in range(num_episodes):
        G, states, actions, rewards = sample_episode(env, policy)
        update_policy(policy, states, actions, rewards, alpha, gamma)
        episode_returns.append(G)
    return episode_returns


def learning_curve(all_returns: ArrayLike) -> None:
    """Save the handout's figure 2 as learning_curve.png, given one row of returns for each lifetime."""
    table = np.asarray(all_returns)
    episodes = np.arange(1, table.shape[1] + 1)
    mean, deviation = table.mean(axis=0), table.std(axis=0)
    figure, axes = plt.subplots(layout="constrained")
    axes.scatter(np.tile(episodes, len(table)), table.ravel(), s=12, color="tab:blue", alpha=0.01)
    axes.plot(episodes, mean, color="tab:red", label=f"Mean of {len(table)} lifetimes")
    axes.fill_between(episodes, mean - deviation, mean + deviation, color="tab:red", alpha=0.2, label="Std. deviation")
    axes.axhline(PASS_LINE, color="black", linestyle="--", label="Full marks")
    axes.set(xlabel="Episode", ylabel="Return", title="Stopped car")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.08))
    figure.savefig(Path(__file__).with_name("learning_curve.png"), dpi=120)
    plt.close(figure)


def main() -> None:
    """Choose `order` (of the Fourier basis), `alpha` and `gamma`.

    The grader rehearses this script with no arguments, to read the values that it uses for its learning curve.
    Then it runs lifetimes of 400 episodes with your code, from a theta of zeros and with either action as the brake.
    It scores each by its mean return over the last 50.
    A mean score of 7.5 earns full marks, and credit falls linearly to 0 at 5.
    """
    # BEGIN_YOUR_CODE
    order = 5
    alpha = 0.03
    gamma = 0.97
    # END_YOUR_CODE
    num_lifetimes, num_episodes = 100, 400  # fewer lifetimes make tuning quicker

    env = StoppedCar()
    all_returns = []
    for _ in trange(num_lifetimes, unit="lifetime"):
        policy = LinearSoftmax(FourierBasis(env.obs_ranges, order), env.num_actions)
        all_returns.append(run_simple_rl_algorithm(env, policy, alpha, gamma, num_episodes))
    learning_curve(all_returns)
    score = np.array(all_returns)[:, -50:].mean()
    print(f"Mean return over the last 50 episodes: {score:.2f}. Saved learning_curve.png.")


if __name__ == "__main__":
    main()
