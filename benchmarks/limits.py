"""Whether 5c-helper's two agents differ as the answer key says, for every right solution and under many seeds."""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from types import ModuleType

import click

from autograder.assignment.catalogue import variant_paths
from autograder.assignment.importing import FOLDERS
from benchmarks.measuring import MOUNTAIN

UNSAFE, TOP = "    and the agent took one that does not", "Top speed to the right"


def agents_differ(path: Path, seed: int) -> bool:
    FOLDERS.enter(MOUNTAIN.template_dir, None)
    code = sys.modules.setdefault("submission", ModuleType("submission"))
    exec(path.read_bytes(), vars(code))
    helper = FOLDERS.load("compare_limits")
    (limited, limited_greedy), (free, _) = (map(helper.measures, helper.study(limit, seed)) for limit in helper.LIMITS)
    return limited[UNSAFE] == limited_greedy[UNSAFE] == 0 < free[UNSAFE] and limited[TOP] <= free[TOP]


@click.command(help=__doc__)
@click.option("--seeds", default=20, show_default=True, help="For the reference.")
@click.option("--variant-seeds", default=20, show_default=True, help="For each other right solution.")
def main(seeds: int, variant_seeds: int) -> None:
    runs = [*product([MOUNTAIN.solution], range(seeds)), *product(variant_paths(MOUNTAIN), range(variant_seeds))]
    with ProcessPoolExecutor() as pool:
        alike = [
            run
            for run, differs in zip(runs, pool.map(agents_differ, *zip(*runs, strict=True)), strict=True)
            if not differs
        ]
    click.echo(f"The agents differ as the key says in {len(runs) - len(alike)} of {len(runs)} runs.")
    sys.exit("\n".join(f"{path.name}, seed {seed}" for path, seed in alike) or 0)


if __name__ == "__main__":
    main()
