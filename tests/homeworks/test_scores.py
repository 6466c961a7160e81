"""Fair totals for wrong homeworks in other styles than the reference's."""

import pytest
from helpers import MOUNTAIN, STOPPED, edited, mistake, result_of, solution, variant, with_body_of

pytestmark = pytest.mark.slow

CAR, HILL, STARTER = solution(STOPPED), solution(MOUNTAIN), variant(MOUNTAIN, "course_starter")
STEP = "policy.add_to_params(alpha * G * policy.gradient_prob(state, action))"
SOFTMAX, UPDATE = "get_action_probabilities", "update_policy"
LOOP = "for t, G in enumerate(compute_sum_of_discounted_rewards(rewards, gamma)):\n    "
RUNNING_MEAN = "p = [0.5]\nfor row in self.theta[1:]:\n    p.append((p[-1] + np.tanh(row @ x) ** 2) / 2)\nreturn p"
OWN_LOG = "np.log(self.get_action_probabilities(self.basis.encode(state))[action])"


def car(style, **bodies):
    source = variant(STOPPED, style)
    for function, body in bodies.items():
        source = with_body_of(source, function, body)
    return source


def without_calculus(style, dtheta):
    return car(
        style,
        gradient_logprob=f"return {dtheta}, {OWN_LOG}",
        gradient_prob="return self.gradient_logprob(state, action)[0]",
    )


@pytest.mark.parametrize(
    ("source", "least", "most"),
    [
        pytest.param(
            car(
                "course_template", **{SOFTMAX: "e = np.exp(self.theta @ x)\nreturn e / np.maximum.accumulate(e[::-1])"}
            ),
            69.09,
            69.09,
            id="running maxima, which are two slips",
        ),
        pytest.param(car("course_template", **{SOFTMAX: RUNNING_MEAN}), 58, 68, id="a running mean"),
        pytest.param(
            car("einsum", **{SOFTMAX: "return 1 / (1 + np.tanh(self.theta @ x) ** 2)"}), 58, 68, id="not a softmax"
        ),
        pytest.param(
            car("log_space", **{SOFTMAX: "return np.eye(self.n_actions)[np.argmax(np.abs(self.theta) @ x)]"}),
            58,
            68,
            id="always the best",
        ),
        pytest.param(
            car(
                "course_template",
                **{
                    UPDATE: LOOP
                    + "a = actions[t]\n    policy.theta += alpha*G*policy.gradient_prob(states[actions.index(a)], a)"
                },
            ),
            62,
            80,
            id="first states",
        ),
        pytest.param(
            car(
                "einsum",
                **{UPDATE: "for a, G in dict(zip(actions, rewards)).items():\n    policy.theta[a] -= np.sign(G)"},
            ),
            58,
            70,
            id="each action once",
        ),
        pytest.param(edited(variant(STOPPED, "course_template"), "alpha * G[t]", "-alpha * G[t]"), 68, 75, id="sign"),
        pytest.param(
            without_calculus("einsum", "np.outer(np.eye(self.n_actions)[action], self.basis.encode(state))"),
            35,
            50,
            id="one-hot",
        ),
        pytest.param(
            without_calculus("course_template", "self.theta * self.basis.encode(state)"),
            35,
            50,
            id="weights times features",
        ),
        pytest.param(without_calculus("jacobian", "np.zeros_like(self.theta)"), 35, 50, id="no derivative"),
        pytest.param(car("einsum", **{UPDATE: "pass"}), 40, 40, id="a stub under learning"),
    ],
)
def test_an_honest_bug_has_no_cliff_and_skipped_work_no_credit(source, least, most, grade):
    assert least <= grade(STOPPED, source).score < max(most, least + 0.01)


def test_learning_does_not_blame_a_part_that_it_never_calls(grade):
    own_gradient = "x = self.basis.encode(state)\np = self.get_action_probabilities(x)\n"
    own_gradient += "return p[action] * np.outer(np.eye(len(p))[action] - p, x)"
    source = with_body_of(
        with_body_of(CAR, "gradient_prob", own_gradient), "gradient_logprob", "raise NotImplementedError"
    )
    poor = grade(STOPPED, edited(source, "alpha = 0.03", "alpha = 0.00001"))
    assert "logprob" not in result_of(poor, "learning-curve").feedback()
    assert result_of(poor, "learning-curve").hint.mistake == "learning-tiny-step"
    assert grade(STOPPED, edited(source, "alpha * G", "-alpha * G")).part_scores["learning"] == 25.67  # 22.2 of 24


def test_learning_has_no_cliff_when_a_function_never_returns(grade):
    source = with_body_of(CAR, "compute_sum_of_discounted_rewards", "while True:\n    pass")
    assert grade(STOPPED, source).part_scores["learning"] == 19.2  # 24 of 30, squared


def test_what_a_rehearsal_printed_is_not_shown(grade):
    source = edited(CAR, STEP, f"assert len(states) < 9 or alpha != 0.03\n        {STEP}")
    [result] = grade(STOPPED, source, "learning").selected
    assert "AssertionError" in result.message and "Mean return over" not in result.feedback()


@pytest.mark.parametrize(
    ("style", "old", "new", "score"),
    [
        ("course_starter", "return random.choice(valid)", "return random.choice(valid", 43),
        ("q_iteration", "numpy.pi * sum", "numpy.pi * * sum", 45),
        ("plain_loops", "abs(newV[state] - V.get(state, 0))", "abs(newV[state] - ", 44),
    ],
)
def test_a_half_written_function_costs_its_part(style, old, new, score, grade):
    assert grade(MOUNTAIN, edited(variant(MOUNTAIN, style), old, new)).score == score


def test_a_patch_of_another_parts_patch_is_applied_after_it(grade):
    source = edited(variant(MOUNTAIN, "slow_copies"), "shuffle(shuffled)", "shuffle(among[:])")
    assert grade(MOUNTAIN, source, "3b", "4a", "5c").part_scores["4a"] == 10


@pytest.mark.parametrize(
    ("assignment", "source", "score"),
    [
        (STOPPED, mistake(STOPPED, "logprob-swapped").replace("dtheta, logp = self", "logp, dtheta = self"), 77),
        (STOPPED, edited(CAR, "weights / sum(weights)", "(weights / sum(weights)).reshape(1, -1)"), 73.51),
        (STOPPED, mistake(STOPPED, "update-descends"), 73.51),
        (STOPPED, mistake(STOPPED, "learning-tiny-step"), 50),
        (MOUNTAIN, mistake(MOUNTAIN, "fourier-no-pi"), 48.5),
        (MOUNTAIN, mistake(MOUNTAIN, "tabular-ignores-terminal"), 48),
        (
            MOUNTAIN,
            edited(
                mistake(MOUNTAIN, "tabular-ignores-terminal"),
                "reward + self.discount * nextValue",
                "reward + nextValue",
            ),
            46,
        ),
        (MOUNTAIN, mistake(MOUNTAIN, "constraint-missing"), 46.6),
    ],
    ids=[
        "pair swapped",
        "softmax in a row",
        "sign",
        "poor choice",
        "no pi",
        "terminal",
        "and the discount",
        "no limit",
    ],
)
def test_a_slip_costs_what_a_ta_would_take(assignment, source, score, grade):
    assert grade(assignment, source).score == score


def test_ignoring_explore_costs_the_same_share_in_each_part(grade):
    tabular, constrained = (mistake(MOUNTAIN, f"{name}-always-explores") for name in ("tabular", "constraint"))
    assert (grade(MOUNTAIN, tabular, "4a").score / 10, grade(MOUNTAIN, constrained, "5c").score / 6) == pytest.approx(
        (0.8, 0.8)
    )
