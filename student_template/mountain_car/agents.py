"""The four agents as the scripts set them up, and their saved weights."""

import functools
import io
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import click
import numpy as np
from numpy.typing import NDArray

import custom_mountain_car as car
import util
from autograder import import_own

submission = import_own("submission")

AGENTS = ("value-iteration", "tabular", "function-approximation", "constrained")
DISCOUNT, TIME_LIMIT, BINS, SAFE_SPEED = 0.999, 1000, 20, 0.065
WEIGHTS_FORMAT = 1
OUTPUT = Path(__file__).resolve().with_name("output")
Extractor = Callable[[NDArray[np.float64]], NDArray[np.float64]]

max_speed_option = click.option(
    "--max_speed",
    type=click.FloatRange(min=0, min_open=True),
    help="The car's speed cap (0.07), or for the constrained agent its own limit (0.065).",
)


def fourier_features(state: NDArray[np.float64]) -> NDArray[np.float64]:
    return submission.fourierFeatureExtractor(state, maxCoeff=5, scale=[1, 15])


def build(name: str, max_speed: float | None = None, extractor: Extractor | None = None) -> tuple[util.GymMDP, Any]:
    """The MDP and the untrained agent."""
    cap = None if name == "constrained" else max_speed
    options: dict[str, Any] = {"max_speed": cap, "discount": DISCOUNT, "timeLimit": TIME_LIMIT}
    discrete = name in ("value-iteration", "tabular")
    mdp = util.DiscreteGymMDP(util.CAR_ID, BINS, **options) if discrete else util.GymMDP(util.CAR_ID, **options)
    linear = (36, extractor or util.remembered(fourier_features), mdp.actions, DISCOUNT)
    match name:
        case "value-iteration":
            return mdp, submission.ModelBasedMonteCarlo(mdp.actions, DISCOUNT, 100_000, 0.5)
        case "tabular":
            return mdp, submission.TabularQLearning(mdp.actions, DISCOUNT, 0.15)
        case "function-approximation":
            return mdp, submission.FunctionApproxQLearning(*linear, 0.2)
        case "constrained":
            return mdp, submission.ConstrainedQLearning(*linear, car.FORCE, car.GRAVITY, max_speed or SAFE_SPEED, 0.2)
    return mdp, util.RandomAgent(mdp.actions)


def output_path(name: str, max_speed: float | None, suffix: str) -> Path:
    """A run with another speed has files of its own, so that the two can be compared."""
    return OUTPUT / (name + (f"-max_speed-{max_speed:g}" if max_speed else "") + suffix)


def save_weights(path: Path, agent: Any) -> None:
    """Plain arrays, which can be opened without running code, unlike a pickle."""
    if hasattr(agent, "W"):
        arrays = {"W": agent.W}
    elif hasattr(agent, "Q"):
        arrays = {"Q": np.array([(*state, action, value) for (state, action), value in agent.Q.items()])}
    else:
        arrays = {"pi": np.array([(*state, action) for state, action in agent.pi.items() if action is not None])}
    np.savez(packed := io.BytesIO(), allow_pickle=False, format=WEIGHTS_FORMAT, **arrays)
    path.with_suffix(".partial").write_bytes(packed.getvalue())
    path.with_suffix(".partial").replace(path)


def load_weights(name: str, max_speed: float | None, agent: Any) -> None:
    path = output_path(name, max_speed, ".npz")
    command = f"python train.py --agent {name}" + (f" --max_speed {max_speed:g}" if max_speed else "")
    try:
        with np.load(io.BytesIO(path.read_bytes())) as saved:
            if saved["format"] != WEIGHTS_FORMAT:
                raise ValueError("a newer kit wrote them")
            if hasattr(agent, "W"):
                agent.W = saved["W"]
            elif hasattr(agent, "Q"):
                agent.Q.update({((int(x), int(v)), int(action)): value for x, v, action, value in saved["Q"].tolist()})
            else:
                agent.pi = {(x, v): action for x, v, action in saved["pi"].tolist()}
    except FileNotFoundError:
        raise click.ClickException(f"There are no weights at {path}. Train the agent first: {command}") from None
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise click.ClickException(f"The weights at {path} can't be read ({error}). Train again: {command}") from None


def needs_submission(script: Callable[..., None]) -> Callable[..., None]:
    """A function that is still blank gets one line, not a traceback."""

    @functools.wraps(script)
    def run(**options: Any) -> None:
        try:
            script(**options)
        except NotImplementedError as error:
            blank = traceback.extract_tb(error.__traceback__)[-1]
            raise click.ClickException(
                f"{blank.name} is not written yet (submission.py, line {blank.lineno})."
            ) from None

    return run
