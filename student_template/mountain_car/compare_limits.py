"""`python grader.py 5c-helper`: your ConstrainedQLearning with a limit of 0.065, beside one with next to none."""

import autograder  # noqa: F401  (first, because it says so if Python is too old)

# isort: split
import random
from typing import Any

import click
import numpy as np

import agents
import custom_mountain_car as car
import util

LIMITS = (agents.SAFE_SPEED, 10_000.0)
TRAINING_EPISODES, EVALUATION_EPISODES, STEPS = 1000, 50, 60
# From rest in the valley the car never gets up to 0.065. These starts are already rolling down the left slope.
POSITIONS, VELOCITIES = (-0.95, -0.85), (0.052, 0.056)


def removes_an_action(agent: Any, state: Any) -> bool:
    """Asks the agent itself: does it turn down some action even when that has the highest Q?"""
    agent_q, refused = agent.getQ, False
    for favourite in agent.actions:
        agent.getQ = lambda state, action, favourite=favourite: float(action == favourite)
        refused |= agent.getAction(state, explore=False) != favourite
    agent.getQ = agent_q
    return refused


def study(limit: float) -> dict[str, str]:
    random.seed(0)
    np.random.seed(0)
    low, high = np.transpose([POSITIONS, VELOCITIES])
    starts = np.random.uniform(low, high, (TRAINING_EPISODES + EVALUATION_EPISODES, 2))
    _, agent = agents.build("constrained", limit)
    mdp = util.ContinuousGymMDP(util.CAR_ID, discount=agents.DISCOUNT, timeLimit=STEPS)
    for start in starts[:TRAINING_EPISODES].tolist():
        list(util.play(mdp, agent, True, mdp.startFrom(*start)))
    states, actions, solved = [], [], 0
    for start in starts[TRAINING_EPISODES:].tolist():
        state = mdp.startFrom(*start)
        for action, _, terminal in util.play(mdp, agent, False, state):
            actions.append(action)
            states.append(state)
            state = np.array(mdp.env.state)
            solved += terminal
    return {
        "Steps pushing left": str(actions.count(car.LEFT)),
        "Steps coasting": str(actions.count(car.COAST)),
        "Steps pushing right": str(actions.count(car.RIGHT)),
        "Top speed to the right": f"{max((state[1] for state in states), default=0):.4f}",
        "Steps where the limit removed an action": str(sum(removes_an_action(agent, state) for state in states)),
        "Episodes that reached the goal": str(solved),
    }


@click.command(help=__doc__)
@agents.needs_submission
def main() -> None:
    print(f"Training both agents from the same seed, then totalling {EVALUATION_EPISODES} greedy episodes of each.\n")
    limited, free = map(study, LIMITS)
    print(f"{'max_speed':<42}{LIMITS[0]:>8g}{LIMITS[1]:>8g}")
    for measure in limited:
        print(f"{measure:<42}{limited[measure]:>8}{free[measure]:>8}")


if __name__ == "__main__":
    main()
