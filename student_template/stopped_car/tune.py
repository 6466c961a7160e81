"""Try every combination of the given hyperparameters with your code, and plot the learning curves together.

For example: python tune.py --order 0,1 --alpha 1e-6,1e-5 --gamma 0.5
"""

import autograder  # noqa: F401  (first, because it says so if Python is too old)

# isort: split
import itertools
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import tqdm

from autograder import Floats, Misuse, import_own
from checks import lifetimes
from checks.learning import scores
from checks.setting import Hyperparameters

PLOT = Path(__file__).with_name("tuning.png")
SMOOTHING, MOST_CURVES = 20, 10


def one_lifetime(setting: Hyperparameters, seed: int) -> list[float] | str:
    """Its returns, as the grader would get them, or what went wrong."""
    code: Any = import_own("my_hw6")
    try:
        with np.errstate(all="ignore"):
            return lifetimes.run_one(setting, code, (seed, False)).returns
    except NotImplementedError as error:
        blank = traceback.extract_tb(error.__traceback__)[-1]
        return f"{blank.name} is not written yet (my_hw6.py, line {blank.lineno})."
    except (Misuse, OverflowError) as error:
        return str(error)


def plot(curves: dict[Hyperparameters, Floats]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 5), layout="constrained")
    axes = figure.subplots()
    for setting, table in curves.items():
        smooth = np.convolve(table.mean(axis=0), np.ones(SMOOTHING) / SMOOTHING, "valid")
        axes.plot(range(SMOOTHING, table.shape[1] + 1), smooth, label=str(setting))
    axes.axhline(import_own("my_hw6").PASS_LINE, color="black", linestyle="--", label="Full marks")
    axes.set(xlabel="Episode", ylabel=f"Return, as a mean of {SMOOTHING} episodes", title="Stopped car")
    figure.legend(loc="outside right upper")
    figure.savefig(PLOT, dpi=120)


def values_option(name: str, kind: "click.ParamType[Any]", default: str) -> Any:
    def parse(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[Any]:
        return [kind.convert(value, option, context) for value in " ".join(texts).replace(",", " ").split()]

    return click.option(name, multiple=True, default=[default], show_default=True, callback=parse, metavar="A,B,...")


@click.command(help=__doc__)
@values_option("--order", click.IntRange(0, 30), "1,3")
@values_option("--alpha", click.FloatRange(min=0), "0.001,0.01,0.1")
@values_option("--gamma", click.FloatRange(0, 1), "1")
@click.option(
    "--lifetimes", "count", type=click.IntRange(min=2), default=10, show_default=True, help="For each setting."
)
def main(order: list[int], alpha: list[float], gamma: list[float], count: int) -> None:
    settings = list(dict.fromkeys(itertools.starmap(Hyperparameters, itertools.product(order, alpha, gamma))))
    with ProcessPoolExecutor() as pool:
        runs = pool.map(
            one_lifetime, [setting for setting in settings for _ in range(count)], itertools.cycle(range(count))
        )
        results = list(tqdm(runs, total=len(settings) * count, unit="lifetime"))
    curves = {}
    for setting, own in zip(settings, itertools.batched(results, count, strict=True), strict=True):
        if problems := [result for result in own if isinstance(result, str)]:
            print(f"{setting}: {problems[0]}")
        else:
            curves[setting] = np.array(own)
    if not curves:
        raise click.ClickException("No setting finished its lifetimes.")
    best_first = sorted(curves, key=lambda setting: -scores(curves[setting]).mean())
    print("Mean return over the last 50 episodes, and its standard error:")
    for setting in best_first:
        own_scores = scores(curves[setting])
        print(f"{own_scores.mean():6.2f} +- {own_scores.std(ddof=1) / np.sqrt(count):.2f}  {setting}")
    plot({setting: curves[setting] for setting in best_first[:MOST_CURVES]})
    print(f"Saved {PLOT}.")


if __name__ == "__main__":
    main()
