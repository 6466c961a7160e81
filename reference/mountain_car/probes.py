"""What diagnosis observes, by the prefix of the failed check. All right solutions must look alike here."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from autograder import Failure, Probe, Student, as_numbers, expect_items, fail
from checks import choosing, drivers, planning, updating
from checks.choosing import Approach
from checks.drivers import CONSTRAINED, LINEAR, MODEL_BASED, TABULAR, UNSEEN, Situation
from checks.planning import END, Model
from checks.updating import Rule

# Offers from -5,000 to 5,000, closest together near 0. None is a round number, which a value might equal.
LADDER = np.sinh(np.linspace(-9.213, 9.187, 90)).tolist()


def _with_ladders(model: Model, discount: float) -> Model:
    """Each rung chooses between state 0 and an offer, so the policy spells out V(0), right or wrong."""
    for rung, offer in enumerate(LADDER, 100):
        model[rung, 0], model[rung, 1] = [(0, 1.0, 0.0)], [(END, 1.0, discount * offer)]
    return model


def _reading(policy: Any, model: Model) -> list[int]:
    """Only -1s if the policy is empty."""
    return [policy[state] if policy else -1 for state in dict.fromkeys(state for state, _ in model)]


def _world(index: int, rng: Generator) -> Model:
    """Three states that mostly end the game. Later worlds pay more, less, and less still."""
    level = (3, 30, -20, -400, 8, -700)[index]
    return {
        (state, action): [
            (end, probability, round(level * rng.uniform(0.3, 1.7), 2))
            for end, probability in (((state + action) % 3, 0.25), ((state + action + 1) % 3, 0.25), (END, 0.5))
        ]
        for state in range(3)
        for action in ((0, 1) if state < 2 else (1,))
    }


def _late_loss(level: float, later_actions: tuple[int, ...]) -> Model:
    """A loss now and another four steps on, so that stopping early looks the same from the old V or the new."""
    model: Model = {(0, action): [(END, 0.5, level * (1 + action)), (1, 0.5, level / 2)] for action in (0, 1)}
    for state in range(1, 5):
        model |= {(state, action): [(state + 1, 1.0, 8 * level * (state == 4))] for action in later_actions}
    return model


def _values(student: Student, index: int, rng: Generator) -> list[int]:
    losses = {2: _late_loss(-20, (1,)), 3: _late_loss(-400, (0, 1)), 5: _late_loss(-700, (1,))}
    if index < 6:
        model, discount, epsilon = _with_ladders(losses.get(index) or _world(index, rng), 0.7), 0.7, 0.001
    elif index < 8:  # values far smaller than the default epsilon
        model, discount, epsilon = {(0, 0): [(1, 1.0, 0.0)], (0, 1): [(END, 1.0, 5e-5)]}, 0.9, 1e-8
        model[1, 0] = [(1, 1.0, 1e-5 * (index - 5))]
    elif index < 10:  # only the next reward counts
        model, discount, epsilon = {(0, 0): [(END, 1.0, float(index))], (0, 1): [(END, 1.0, 1.0)]}, 0.0, 0.001
    elif index > 11:  # every value keeps changing for many sweeps
        model = {
            (0, 0): [(1, 1.0, 0.0)],
            (0, 1): [(2, 1.0, index - 8.0)],
            (1, 0): [(1, 1.0, 1.0)],
            (2, 0): [(2, 1.0, 0.1)],
        }
        discount, epsilon = 0.9, 0.001
    else:  # a reward that is far away
        model, discount, epsilon = {(s, 0): [(s + 1, 1.0, float(s == 108 + index))] for s in range(120)}, 1.0, 0.001
        model[0, 1] = [(END + 100, 1.0, 0.5)]
    return _reading(drivers.iterate(student, model, discount, epsilon), model)


def _ties(student: Student, index: int, rng: Generator) -> list[int]:
    """Then a plain choice, which tells a wrong tie-break from a wrong maximum. A set has these in another order."""
    model = {(0, action): [(END, 1.0, 1.0)] for action in ([1, 2, 0], [9, 2, 16], [3, 8, 10], [1, 0, 2])[index]}
    model |= {(1, action): [(END, 1.0, float(action == index % 3))] for action in range(3)}
    return _reading(drivers.iterate(student, model, 0.5), model)


def _model(student: Student, index: int, rng: Generator) -> list[int]:
    model = _with_ladders(_world(index, rng), 0.7)
    return _reading(drivers.plan(student, [0, 1, 2], 0.7, planning.experience(model)), model)


def _shares(student: Student, situation: Situation, draws: int) -> list[float]:
    counts = choosing.count(student, situation, draws)
    return [counts[action] / draws for action in (*situation.values, None)]


def _choices(agent: str) -> Probe:
    def observe(student: Student, index: int, rng: Generator) -> list[float]:
        stage, variation = divmod(index, 2)
        actions = [4, 6, 9] if stage == 5 and agent in (MODEL_BASED, TABULAR) else [0, 1, 2]
        values = [[2.0, 3.0, 1.0], [2.0, 1.0, 3.0]][variation]
        settings = [(0.5, 50_000, True), (0.5, 0, True), (0.5, 0, False), *[(0.0, 50_000, True)] * 4][stage]
        values = [value - {3: 50, 4: 5000}.get(stage, 0) for value in values]
        values = [3.0, 1.0 + variation, 0.5] if stage == 6 else values
        situation = Situation(agent, dict(zip(actions, values, strict=True)), *settings, choosing.state_for(agent))
        unseen = stage == 4 and agent == MODEL_BASED
        return _shares(student, replace(situation, state=UNSEEN) if unseen else situation, 1200 if stage < 3 else 800)

    return Probe(observe, inputs=14, tolerance=0.1)


def _updates(agent: str, rule: Rule | None = None) -> Probe:
    def observe(student: Student, index: int, rng: Generator) -> Any:
        seed, discount = int(rng.integers(2**31)), 1.0 if rule is Rule.TERMINAL else rng.uniform(0.3, 0.9)
        case = updating.example_update(agent, rule, seed, 8, discount=discount)
        changes = updating.changes_made(student, replace(case.experience, numIters=int(rng.integers(9_000, 60_000))))
        if rule is not None and np.abs(changes).max() < 1e-8:
            fail("An agent that learns nothing matches any mistake that does nothing under this one rule.")
        return changes

    return Probe(observe, inputs=4, tolerance=1e-8)


def _q(student: Student, index: int, rng: Generator) -> Any:
    features, weights = rng.uniform(-1, 1, (1, 3)), rng.uniform(-1, 1, (3, 3))
    return as_numbers(drivers.q_value(student, features, weights, 0, index % 3), "Q")


def _features(student: Student, index: int, rng: Generator) -> list[float]:
    """Sorted, since any order is right, with whether they came sorted."""
    dimensions = (2, 2, 2, 2, 3, 3)[index]
    options = {"maxCoeff": 3, "scale": None if index in (2, 3) else rng.uniform(0.5, 3, dimensions).tolist()}
    [got] = expect_items(drivers.fourier_features(student, rng.uniform(-1, 1, (1, dimensions)), **options), 1, "")
    features = as_numbers(got, "The result")
    flat = features.ravel()
    return [features.ndim, bool((np.diff(flat) >= 0).all() or (np.diff(flat) <= 0).all()), *np.sort(flat)]


# Rightwards, where both readings of the limit agree, and in weak gravity, so that wrong physics leaves a safe action.
APPROACHES = [
    Approach(-0.52, 0.01, 0.065, [1.0, 2.0, 3.0]),
    *[
        Approach(position, 0.064 + overshoot / 10_000, 0.065, [-3.0, -2.0, -1.0], gravity=0.0003)
        for position in (0.0, -1.05)
        for overshoot in (-5, -4, -1, 1, 4, 5)
    ],
    *[Approach(-0.52, limit - 0.0005, limit, [1.0, 2.0, 3.0]) for limit in (0.03, 0.02)],
    *[Approach(-0.52, speed, None, [1.0, 2.0, 3.0]) for speed in (0.0655, 0.0645)],
    *[Approach(position, 0.063, 0.065, [1.0, 2.0, 3.0], 0.003, 0.0025) for position in (-0.52, -0.5)],
]

UNLIMITED = [APPROACHES[0], *(approach for approach in APPROACHES if approach.max_speed is None)]
NONE_SAFE, TWO_SAFE = (Approach(-0.52, speed, 0.065, [1.0, 2.0, 3.0]) for speed in (0.068, 0.0645))


def _answers(student: Student, approach: Approach) -> str:
    """Any answer will do."""
    try:
        choosing.count(student, approach.situation(True), 1)
    except Failure as failure:
        if not failure.message.startswith("self.actions was changed"):  # which has nothing to do with this case
            raise
    return "answers"


def _empty_choices(student: Student, index: int, rng: Generator) -> str:
    return _answers(student, (APPROACHES[0], TWO_SAFE, NONE_SAFE, NONE_SAFE)[index])


def _limits(approaches: list[Approach], student: Student, index: int, rng: Generator) -> Any:
    if index >= len(approaches) + 2:
        return _answers(student, NONE_SAFE)
    if index >= len(approaches):  # over the limit now, but the hill makes every action safe
        slowed = Approach(0.0, 0.0636 - 0.0001 * (index % 2), 0.065, [1.0, 2.0, 3.0])
        return "free" if len(choosing.count(student, slowed.situation(True), choosing.COVERING_DRAWS)) == 3 else "held"
    situations = [approaches[index].situation(explore) for explore in (False, True)]
    return np.greater([_shares(student, situation, choosing.COVERING_DRAWS) for situation in situations], 0)


PROBES = {
    "3a": Probe(_values, inputs=14),
    "3a-ties": Probe(_ties, inputs=4),
    "3b-model": Probe(_model),
    "3b-choice": _choices(MODEL_BASED),
    "4a-update": _updates(TABULAR),
    "4a-choice": _choices(TABULAR),
    "4b": Probe(_features),
    "4c-q": Probe(_q),
    "4c-update": _updates(LINEAR),
    "4c-choice": _choices(LINEAR),
    "5c-limit": Probe(partial(_limits, APPROACHES), inputs=len(APPROACHES) + 4),
    # Narrower probes, in which a second mistake is harmless.
    "5c-limit-none": Probe(partial(_limits, UNLIMITED), inputs=len(UNLIMITED)),
    "5c-limit-empty": Probe(_empty_choices, inputs=4),
    **{
        f"{part}-update-{rule.name.lower()}": _updates(agent, rule)
        for part, agent in (("4a", TABULAR), ("4c", LINEAR))
        for rule in Rule
    },
    "5c-choice": _choices(CONSTRAINED),
}


def _has_other_step_size(agent: str, student: Student, rng: Generator) -> bool:
    """Each update has the right direction, and one same multiple of the right size."""
    cases = [updating.example_update(agent, rule, int(rng.integers(2**31)), 1) for rule in [*Rule] * 3]
    got = np.ravel([updating.changes_made(student, case.experience) for case in cases])
    expected = np.ravel([case.changes for case in cases])
    multiple = got @ expected / (expected @ expected)
    return bool(multiple > 1e-6 and abs(multiple - 1) > 0.001 and np.allclose(got, multiple * expected, 1e-4, 1e-9))


def _has_floor_in_values(student: Student, rng: Generator) -> bool:
    """A choice that is right among large gains goes wrong among large losses. State 3 keeps the sweeps going."""

    def goes_on(offers: list[float], later: float) -> list[int]:
        """For each offer, whether the policy passes it up for a reward three steps away."""
        model: Model = {(3, 0): [(3, 0.5, 1.0), (END, 0.5, 1.0)]}
        model |= {(4, 0): [(5, 1.0, 0.0)], (5, 0): [(6, 1.0, 0.0)], (6, 0): [(END, 1.0, later)]}
        for state, offer in enumerate(offers, 10):
            model[state, 0], model[state, 1] = [(END, 1.0, offer)], [(4, 1.0, 0.0)]
        policy = drivers.iterate(student, model, 1.0)
        return [policy.get(state) for state in range(10, 10 + len(offers))]

    level = float(rng.uniform(2e7, 9e7))
    gains, losses = (goes_on([start - 1000, start + 1000, 1000], start) for start in (level, -level))
    # Code that takes a loss for a gain passes up the last offer, or has the first two the wrong way round.
    return gains == [1, 0, 1] and losses in ([1, 1, 0], [0, 0, 0])


def _has_floor_in_choice(agent: str, student: Student, rng: Generator) -> bool:
    """Among large losses the choice is not the best action, nor always the worst."""

    def ranks_chosen(level: float) -> set[int]:
        ranks = set()
        for order in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            values = {action: level - 1000 * rank for action, rank in enumerate(order)}
            situation = Situation(agent, values, 0.0, 50_000, False, choosing.state_for(agent))
            chosen = choosing.count(student, situation, choosing.GREEDY_DRAWS)
            ranks |= {-1 if action is None else order[action] for action in chosen}
        return ranks

    level = float(rng.integers(2 * 10**7, 9 * 10**7))
    return ranks_chosen(level) == {0} and ranks_chosen(-level) not in ({0}, {2})


def _rules_nothing_out(student: Student, rng: Generator) -> bool:
    """Not even where only pushing left is safe, which tells this from a limit that is merely too lax."""
    overshoots, positions = (-0.0005, 0.0009), (rng.uniform(-1.1, -1.0), rng.uniform(-0.1, 0.1))
    cases = [Approach(x, 0.05 + over, 0.05, [1.0, 2.0, 3.0]) for over in overshoots for x in positions]
    greedy = [list(choosing.count(student, case.situation(False), choosing.GREEDY_DRAWS)) for case in cases]
    drawn = [len(choosing.count(student, case.situation(True), choosing.COVERING_DRAWS)) for case in cases]
    return greedy == [[2]] * 4 and drawn == [3] * 4


# Mistakes that come in many sizes, and so are recognised by their kind.
SIGNS = {
    "constraint-missing": _rules_nothing_out,
    "tabular-own-step-size": partial(_has_other_step_size, TABULAR),
    "linear-own-step-size": partial(_has_other_step_size, LINEAR),
    "vi-maximum-from-minus-100": _has_floor_in_values,
    "tabular-maximum-from-minus-100": partial(_has_floor_in_choice, TABULAR),
    "linear-maximum-from-zero": partial(_has_floor_in_choice, LINEAR),
}
