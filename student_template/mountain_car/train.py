"""Train one of your agents on the mountain car, and save its weights and a plot of its rewards."""

import autograder  # noqa: F401  (first, because it says so if Python is too old)

# isort: split
import random
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import trange

import agents
import util


def run(mdp: util.GymMDP, agent: Any, episodes: int, train: bool) -> tuple[list[float], int, float]:
    """Each episode's discounted return, how many episodes reached the goal, and the top speed."""
    returns, solved, top_speed = [], 0, 0.0
    for _ in (bar := trange(episodes, desc="Training" if train else "Evaluating", unit="episode")):
        steps = [(reward, terminal, mdp.env.state[1]) for _, reward, terminal in util.play(mdp, agent, train)]
        rewards, terminals, velocities = zip(*steps, strict=True) if steps else ((), (), (0.0,))
        returns.append(util.discounted_sum(rewards, mdp.discount))
        solved, top_speed = solved + any(terminals), max(top_speed, max(velocities), -min(velocities))
        bar.set_postfix_str(f"return {returns[-1]:.0f}", refresh=False)
    return returns, solved, top_speed


def smoothed(returns: Any) -> tuple[range, Any, int]:
    """The episodes, their running mean, and its window."""
    window = max(1, len(returns) // 35)
    return range(window - 1, len(returns)), np.convolve(returns, np.ones(window) / window, "valid"), window


def plot_together(path: Path) -> None:
    """Every run in the output folder, on the same axes."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    axes = figure.subplots()
    for saved in sorted(agents.OUTPUT.glob("*.returns.txt")):
        axes.plot(*smoothed(np.loadtxt(saved, ndmin=1))[:2], label=saved.name.removesuffix(".returns.txt"))
    axes.set(title="Training", xlabel="Episode", ylabel="Discounted return, as a running mean")
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=120)


def plot(path: Path, title: str, training: list[float], evaluation: list[float]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True, width_ratios=(3, 1))
    for axes, name, returns in zip(panels, ("Training", "Evaluation"), (training, evaluation), strict=True):
        episodes, smooth, window = smoothed(returns)
        axes.plot(returns, ".", markersize=2, alpha=0.4)
        axes.plot(episodes, smooth, label=f"Mean of {window}")
        axes.set(title=name, xlabel="Episode")
        axes.legend(loc="lower right")
    panels[0].set_ylabel("Discounted return")
    figure.suptitle(title)
    figure.savefig(path, dpi=120)


@click.command(help=__doc__)
@click.option("--agent", "name", type=click.Choice(agents.AGENTS), required=True)
@agents.max_speed_option
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=11, help="Try another if right code doesn't learn.")
@click.option("--episodes", type=click.IntRange(min=1), default=3500, show_default=True, help="Of training.")
@agents.needs_submission
def main(name: str, max_speed: float | None, seed: int, episodes: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    mdp, agent = agents.build(name, max_speed)
    training, _, top_in_training = run(mdp, agent, episodes, train=True)
    weights, picture = (agents.output_path(name, max_speed, suffix) for suffix in (".npz", ".png"))
    agents.OUTPUT.mkdir(exist_ok=True)
    agents.save_weights(weights, agent)
    evaluation, solved, top_speed = run(mdp, agent, max(1, episodes // 7), train=False)
    plot(picture, f"{weights.stem}, seed {seed}", training, evaluation)
    np.savetxt(agents.output_path(name, max_speed, ".returns.txt"), training, "%.4f")
    plot_together(together := agents.OUTPUT / "comparison.png")
    print(f"Reached the goal in {solved} of {len(evaluation)} evaluation episodes.")
    print(f"Mean return {np.mean(evaluation):.1f}. Top speed {top_speed:.4f}, and {top_in_training:.4f} in training.")
    print(f"Saved {weights.name}, {picture.name} and {together.name} in {agents.OUTPUT}.")


if __name__ == "__main__":
    main()
