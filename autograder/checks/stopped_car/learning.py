"""The learning check's lifetimes: run until the answer is clear, and replayed here so that no return is believed."""

import io
import math
from typing import Any

import numpy as np

import stoppedcar
from autograder.checks.stopped_car import StoppedCarRubric, drivers
from autograder.checks.toolkit import Floats, Report, expect_array, expect_items, fail, show
from autograder.errors import OutOfTime

EPISODES, SCORED_EPISODES, MOST_LIFETIMES = 400, 50, 100
NAMES = ("order", "alpha", "gamma")


def read_hyperparameters(student: Any) -> tuple[int, float, float]:
    values = zip(expect_items(drivers.hyperparameters(student), 3, "order, alpha, gamma"), NAMES, strict=True)
    order, alpha, gamma = (float(expect_array(value, (), name)) for value, name in values)
    if order < 0 or not order.is_integer():
        fail(f"order should be a whole number, 0 or more, but is {show(order)}.")
    return int(order), alpha, gamma


def run_lifetimes(workers: Any, rubric: StoppedCarRubric, report: Report, rng: np.random.Generator) -> Floats:
    """Each lifetime's returns, one row a lifetime."""
    [(order, alpha, gamma)] = workers.map(lambda student, _: read_hyperparameters(student), [None])
    report.notes.append(f"Read from main(): order = {order}, alpha = {show(alpha)}, gamma = {show(gamma)}.")

    def lifetime(student: Any, seed: int) -> list[float]:
        low, high = np.transpose([stoppedcar.START_POSITIONS, stoppedcar.START_VELOCITIES])
        starts = np.random.default_rng(seed).uniform(low, high, (EPISODES, 2)).tolist()
        return replay(starts, drivers.lifetime(student, order, alpha, gamma, starts, seed))

    curves: list[list[float]] = []
    while len(curves) < MOST_LIFETIMES and not is_clear(scores(curves), rubric.pass_line):
        try:
            curves += workers.map(lifetime, rng.integers(2**31, size=2).tolist())
        except OutOfTime:
            if not curves:
                raise
            report.notes.append("The time limit was reached, so the lifetimes that had finished were graded.")
            break
        report.progress(f"{len(curves)} lifetimes, mean return {scores(curves).mean():.2f}")
    table = np.array(curves)
    stages = " ".join(f"{mean:.1f}" for mean in table.reshape(len(table), -1, SCORED_EPISODES).mean(axis=(0, 2)))
    report.notes.append(f"Mean return of {len(table)} lifetimes, {SCORED_EPISODES} episodes at a time: {stages}")
    report.image = draw(table.mean(axis=0), rubric.pass_line)
    return table


def scores(curves: Any) -> Floats:
    return np.reshape(curves, (-1, EPISODES))[:, -SCORED_EPISODES:].mean(axis=1)


def is_clear(lifetime_scores: Floats, pass_line: float) -> bool:
    """Quick to pass, and slow to fail."""
    if (count := len(lifetime_scores)) < 6:
        return False
    mean, error = lifetime_scores.mean(), max(lifetime_scores.std(ddof=1), 1.0) / math.sqrt(count)
    return bool(mean - 1.5 * error >= pass_line or (count >= 10 and mean + 3 * error < pass_line))


def replay(starts: list[list[float]], actions: Any) -> list[float]:
    remaining, returns = iter(actions if isinstance(actions, bytes) else b""), []
    for position, velocity in starts:
        for action in remaining:
            position, velocity, reward, done = stoppedcar.advance(position, velocity, action)
            if done:
                returns.append(reward)  # the only reward that isn't 0
                break
    if len(returns) < len(starts) or next(remaining, None) is not None:
        fail("The actions that your code reported do not add up to the episodes that were set.")
    return returns


def draw(means: Floats, pass_line: float) -> bytes:
    """With Pillow, because importing matplotlib would take longer than a lifetime."""
    from PIL import Image, ImageDraw

    image = Image.new("RGB", (640, 340), "white")
    pen = ImageDraw.Draw(image)

    def at(episode: float, value: float) -> tuple[float, float]:
        return 50 + 570 * episode / EPISODES, 165 - 13 * value

    for value in range(-10, 11, 5):
        pen.line([at(0, value), at(EPISODES, value)], "gainsboro")
        pen.text(at(-6, value), str(value), "black", anchor="rm", font_size=13)
    for episode in range(0, EPISODES + 1, 100):
        pen.text(at(episode, -11), str(episode), "black", anchor="mm", font_size=13)
    for episode in range(0, EPISODES, 10):
        pen.line([at(episode, pass_line), at(episode + 5, pass_line)], "black", 2)
    pen.line([at(episode, mean) for episode, mean in enumerate(means.tolist())], "firebrick")
    pen.text((335, 14), "Your mean return (dashed: full marks)", "black", anchor="mm", font_size=15)
    pen.text((335, 328), "Episode", "black", anchor="mm", font_size=13)
    image.save(png := io.BytesIO(), "PNG")
    return png.getvalue()
