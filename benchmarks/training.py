"""Times train.py beside the same episodes through Gymnasium. Both runs must print the same result."""

import sys
import tempfile
from pathlib import Path

import click

from benchmarks.measuring import MOUNTAIN, hardware, timed
from benchmarks.speed import faster, kit


@click.command(help=__doc__)
@click.option("--episodes", default=3500, show_default=True)
def main(episodes: int) -> None:
    click.echo(hardware())
    with tempfile.TemporaryDirectory() as scratch:
        folder = kit(MOUNTAIN, Path(scratch))
        for agent in ("value-iteration", "tabular", "function-approximation", "constrained"):
            options = ["--agent", agent, "--episodes", str(episodes)]
            seconds, result = timed([sys.executable, "train.py", *options], folder)
            plain, plain_result = timed(
                [sys.executable, Path(__file__).with_name("plain_training.py"), *options], folder
            )
            assert result == plain_result, "the baseline took other steps"
            click.echo(faster(agent, seconds, "through Gymnasium", plain))


if __name__ == "__main__":
    main()
