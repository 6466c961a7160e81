"""`python grader.py 5c-helper`: your ConstrainedQLearning with a limit of 0.065, beside one with next to none."""

import autograder  # noqa: F401  (first, because it says so if Python is too old)

# isort: split
import math
import random
from typing import Any, NamedTuple

import click
import numpy as np

import agents
import custom_mountain_car as car
import util

LIMITS = (agents.SAFE_SPEED, 10_000.0)
TRAINING_EPISODES, EVALUATION_EPISODES, STEPS = 500, 50, 60
# From rest in the valley the car never gets up to 0.065. These starts are already rolling down the left slope.
POSITIONS, VELOCITIES = (-0.95, -0.85), (0.052, 0.056)


class Step(NamedTuple):
    velocity: float
    action: int
    too_fast: list[int]  # the actions that would take the car to 0.065 to the right, by the environment's own physics


Episodes = list[list[Step]]


def too_fast_at(position: float, velocity: float, sign: int = 1) -> list[int]:
    return [a for a in car.ACTIONS if sign * car.move(position, velocity, a, math.inf)[1] >= agents.SAFE_SPEED]


def drive(mdp: util.GymMDP, agent: Any, start: list[float], train: bool) -> list[Step]:
    state, steps = mdp.startFrom(*start), []
    for _ in range(STEPS):
        action = agent.getAction(state, explore=train)
        if action is None:
            break
        steps.append(Step(state[1], int(action), too_fast_at(*state.tolist())))
        nextState, reward, terminal = mdp.transition(action)
        # Where nothing is safe an agent may answer None, and so may have no value for that state.
        position, velocity = mdp.env.state
        is_cornered = any(len(too_fast_at(position, velocity, sign)) == len(car.ACTIONS) for sign in (1, -1))
        if train and not is_cornered:
            agent.incorporateFeedback(state, action, reward, nextState, terminal)
        if terminal:
            break
        state = nextState
    return steps


def study(limit: float, seed: int) -> tuple[Episodes, Episodes]:
    """The training episodes, and then the greedy ones."""
    random.seed(seed)
    np.random.seed(seed)
    low, high = np.transpose([POSITIONS, VELOCITIES])
    starts = np.random.uniform(low, high, (TRAINING_EPISODES + EVALUATION_EPISODES, 2)).tolist()
    _, agent = agents.build("constrained", limit)
    mdp = util.ContinuousGymMDP(util.CAR_ID, discount=agents.DISCOUNT)
    episodes = [drive(mdp, agent, start, index < TRAINING_EPISODES) for index, start in enumerate(starts)]
    return episodes[:TRAINING_EPISODES], episodes[TRAINING_EPISODES:]


def measures(episodes: Episodes) -> dict[str, float]:
    steps = [step for episode in episodes for step in episode]
    choices = [step for step in steps if 0 < len(step.too_fast) < len(car.ACTIONS)]
    return {
        "Steps": len(steps),
        "Steps pushing right": sum(step.action == car.RIGHT for step in steps),
        "Steps where only some actions stay below 0.065": len(choices),
        "    and the agent took one that does not": sum(step.action in step.too_fast for step in choices),
        "Top speed to the right": round(max((step.velocity for step in steps), default=0), 4),
    }


def plot(studies: list[tuple[Episodes, Episodes]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    training, greedy = figure.subplots(1, 2, sharey=True, width_ratios=(3, 1))
    for limit, phases in zip(LIMITS, studies, strict=True):
        for axes, episodes in zip((training, greedy), phases, strict=True):
            tops = [max((step.velocity for step in episode), default=0) for episode in episodes]
            axes.plot(tops, ".", markersize=3, label=f"max_speed = {limit:g}")
    for axes, title in ((training, "Training"), (greedy, "Greedy")):
        axes.axhline(agents.SAFE_SPEED, color="black", linestyle="--", label="The limit, 0.065")
        axes.set(title=title, xlabel="Episode")
    training.set_ylabel("Top speed to the right")
    training.legend(loc="lower right")
    agents.OUTPUT.mkdir(exist_ok=True)
    figure.savefig(agents.OUTPUT / "limits.png", dpi=120)


@click.command(help=__doc__)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@agents.needs_submission
def main(seed: int) -> None:
    print("Both agents start from the same seed, rolling down the left slope.")
    studies = [study(limit, seed) for limit in LIMITS]
    for phase, title in enumerate((f"{TRAINING_EPISODES} training episodes", f"{EVALUATION_EPISODES} greedy episodes")):
        limited, free = (measures(study[phase]) for study in studies)
        print(f"\n{title + ', with max_speed':<50}{LIMITS[0]:>8g}{LIMITS[1]:>8g}")
        for measure in limited:
            print(f"  {measure:<48}{limited[measure]:>8g}{free[measure]:>8g}")
    plot(studies)
    print(f"\nSaved {agents.OUTPUT / 'limits.png'}.")


if __name__ == "__main__":
    main()
