"""How often one try of a mountain-car learning check fails the reference, and passes an agent that never learns."""

import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from types import ModuleType

import click
import numpy as np

from autograder.assignment.importing import FOLDERS
from benchmarks.measuring import MOUNTAIN

FOLDERS.enter(MOUNTAIN.template_dir, MOUNTAIN.reference_dir)
learning = FOLDERS.load("checks.learning")


def passes(agent: str, learns: bool, seed: int) -> bool:
    module = ModuleType("submission")
    exec(MOUNTAIN.solution.read_bytes(), vars(module))
    if not learns:
        getattr(module, agent).incorporateFeedback = lambda *transition: None
    random.seed(10**6 + seed)  # apart from the driver's own stream
    np.random.seed(seed)
    return learning.one_try(agent, module, seed) >= learning.NEEDED


@click.command(help=__doc__)
@click.option("--tries", default=1000, show_default=True)
def main(tries: int) -> None:
    with ProcessPoolExecutor() as pool:
        for agent in learning.drivers.RECIPES:
            right, idle = (sum(pool.map(partial(passes, agent, learns), range(tries))) for learns in (True, False))
            click.echo(
                f"{agent}: of {tries} tries, the reference fails {tries - right} and a non-learner passes {idle}"
            )


if __name__ == "__main__":
    main()
