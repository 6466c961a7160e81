"""Mountain car: value iteration, Q-learning, Fourier features and a speed constraint."""

from typing import Literal

from autograder import Assignment, Part, Rubric, in_points

FEATURE_ORDERS = {
    "stable": "The features may come in any order, but it must be the same order for every state.",
    "outer-sum": "The order must be that of the handout's table, row by row: the first coordinate runs fastest.",
}


class MountainCarRubric(Rubric, frozen=True, kw_only=True):
    feature_order: Literal["stable", "outer-sum"]

    def statements(self) -> list[str]:
        graded = [all(self.points[part] for part in parts) for parts in (["3b"], ["4a"], ["4c"], ["4c", "5c"])]
        agents = "four agents" if all(graded) else "graded agents"
        worth = in_points(self.points["learning"] / (sum(graded) or 4))
        return [FEATURE_ORDERS[self.feature_order], f"your {agents} must", f"({worth} each)"]


def _methods(agent: str, *others: str) -> tuple[str, ...]:
    return tuple(f"{agent}.{method}" for method in ("getAction", "incorporateFeedback", *others))


ASSIGNMENT = Assignment(
    upload="submission.py",
    rubric_type=MountainCarRubric,
    support=("util", "custom_mountain_car"),
    libraries=("gymnasium", "matplotlib", "pillow", "pygame-ce", "tqdm"),
    preload=("matplotlib.pyplot",),
    editions={
        "This looks like another year's homework (2025), whose names are in snake_case. "
        "Start again from this year's submission.py.": (r"def value_iteration\(", r"def get_action\("),
        "This looks like an older year's homework, whose feature extractor took an action too. "
        "This year's takes only a state.": (r"featureExtractor\(\w+, *\w+\)",),
        "This looks like another course's copy of the homework, which lacks parts 4b, 4c and 5c. "
        "Start again from this course's submission.py.": (r"from utils import", r"(?s)\A(?!.*def fourierFeature)"),
    },
    helpers={"5c-helper": "compare_limits.py"},
    concurrent=True,
    parts={
        "3a": Part("Value iteration", ("valueIteration",)),
        "3b": Part("Model-based Monte Carlo", _methods("ModelBasedMonteCarlo"), ("3a",)),
        "4a": Part("Tabular Q-learning", _methods("TabularQLearning")),
        "4b": Part("Fourier features", ("fourierFeatureExtractor",)),
        "4c": Part("Q-learning with function approximation", _methods("FunctionApproxQLearning", "getQ")),
        "5c": Part("Constrained Q-learning", ("ConstrainedQLearning.getAction",), ("4c",)),
        "learning": Part("All four agents learn", (), own_code_only=True),
    },
)
