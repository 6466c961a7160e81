"""The learning check: lifetimes until the answer is clear, and their curve."""

import io
import math
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from autograder import Failure, Floats, OutOfTime, Report, Student, Workers
from checks import StoppedCarRubric
from checks.lifetimes import SCORED_EPISODES, run_pairs
from checks.script import EPISODES
from checks.setting import Hyperparameters, read_setting

FEWEST_LIFETIMES, MOST_LIFETIMES = 6, 100


def run_lifetimes(
    student: Student, workers: Workers, rubric: StoppedCarRubric, report: Report, rng: np.random.Generator
) -> Floats:
    """Each lifetime's returns, one row a lifetime."""

    def try_out(candidate: Hyperparameters) -> float:
        report.progress(f"trying {candidate}")
        try:
            pair = run_pairs(workers, candidate, rng.integers(2**31, size=2).tolist())
            return float(scores(pair).mean()) + 1e-6 * rng.random()  # so that none tie
        except Failure:
            return -10.0

    setting, note = read_setting(student, try_out)
    report.notes.append(note)
    seeds = rng.integers(2**31, size=MOST_LIFETIMES).tolist()
    curves: list[list[float]] = []
    while len(curves) < MOST_LIFETIMES and not is_clear(scores(curves), rubric.pass_line):
        next_look = len(curves) + 2 if curves else FEWEST_LIFETIMES
        try:
            curves += run_pairs(workers, setting, seeds[len(curves) : next_look])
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
    if (count := len(lifetime_scores)) < FEWEST_LIFETIMES:
        return False
    mean, error = lifetime_scores.mean(), max(lifetime_scores.std(ddof=1), 1.0) / math.sqrt(count)
    return bool(mean - 1.5 * error >= pass_line or (count >= 10 and mean + 3 * error < pass_line))


def draw(means: Floats, pass_line: float) -> bytes:
    """With Pillow, because importing matplotlib would take longer than a lifetime."""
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
