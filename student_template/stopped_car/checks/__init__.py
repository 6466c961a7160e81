"""Stopped car: a linear softmax policy and its gradient."""

import math

from autograder import Assignment, Part, Rubric, in_points


class StoppedCarRubric(Rubric, frozen=True, kw_only=True):
    pass_line: float
    zero_line: float

    def __post_init__(self) -> None:
        if not -math.inf < self.zero_line < self.pass_line <= 10:
            raise ValueError("zero_line must be below pass_line, which can be at most 10, the best return")

    def statements(self) -> list[str]:
        credit = f"{self.pass_line:g} earns full marks, and credit falls linearly to 0 at {self.zero_line:g}"
        formula, order = (in_points(self.points["update"] * share) for share in (0.8, 0.2))
        return [f"PASS_LINE = {self.pass_line:g}", credit, f"exactly ({formula})", f"or backwards ({order})"]


ASSIGNMENT = Assignment(
    upload="my_hw6.py",
    rubric_type=StoppedCarRubric,
    support=("stoppedcar", "fourierbasis"),
    libraries=("matplotlib", "pillow", "tqdm"),
    preload=("matplotlib.pyplot", "tqdm"),
    concurrent=True,
    parts={
        "softmax": Part("Action probabilities", ("LinearSoftmax.get_action_probabilities",)),
        # Either gradient may be written in terms of the other.
        "logprob": Part("Gradient of ln pi", ("LinearSoftmax.gradient_logprob",), ("softmax", "gradient")),
        "gradient": Part("Gradient of pi", ("LinearSoftmax.gradient_prob",), ("softmax", "logprob")),
        "returns": Part("Discounted returns", ("compute_sum_of_discounted_rewards",)),
        "update": Part("The policy update", ("update_policy",), ("softmax", "logprob", "gradient", "returns")),
        "learning": Part("Hyperparameters that learn", ("main",), ("softmax", "update"), own_code_only=True),
    },
)
