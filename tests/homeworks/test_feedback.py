"""What a student is told, and charged, for wrong code."""

import re

import pytest
from helpers import MOUNTAIN, STOPPED, edited, lost, mistake, result_of, solution, variant

from autograder.assignment.checks import load_checks

pytestmark = pytest.mark.slow

QUICK = {STOPPED.name: list(STOPPED.parts)[:-1], MOUNTAIN.name: list(MOUNTAIN.parts)[:-1]}


def quick(grade, assignment, source):
    return grade(assignment, source, *QUICK[assignment.name])


def hints(grade):
    return {result.hint.mistake for result in grade.checks if result.hint}


def test_a_wrong_gradient_gets_the_smallest_input(grade):
    message = result_of(
        grade(STOPPED, mistake(STOPPED, "gradient-of-log"), "gradient"), "gradient-differences-chosen"
    ).message
    assert "expected 0.25, got 0.5" in message
    assert "2 actions and a Fourier basis of order 0\n  theta = [[0], [0]]" in message


def test_a_misspelt_function_is_named_and_is_a_slip(grade):
    result = grade(MOUNTAIN, edited(solution(MOUNTAIN), "def valueIteration", "def value_iteration"))
    assert "has value_iteration, but the grader calls valueIteration" in result_of(result, "3a-chain").message
    assert result.part_scores == {"3a": 3.5, "3b": 10, "4a": 10, "4b": 5, "4c": 10, "5c": 6, "learning": 3.81}


@pytest.mark.parametrize(
    ("assignment", "name", "part", "saved"),
    [
        (STOPPED, "softmax-negated", "softmax", "logprob-differences-chosen"),
        (STOPPED, "returns-undiscounted", "returns", "update-returns"),
        (MOUNTAIN, "vi-unweighted-reward", "3a", "3b-model"),
        (MOUNTAIN, "linear-q-not-summed", "4c", "5c-limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bug_costs_once(assignment, name, part, saved, grade):
    result = quick(grade, assignment, mistake(assignment, name))
    assert lost(result) == {part}
    assert "so one bug costs once" in result_of(result, saved).feedback()


def test_a_selection_scores_as_in_a_whole_run(grade):
    result = grade(STOPPED, mistake(STOPPED, "softmax-negated"), "update")
    assert (result.score, result.max_score, result.exit_status) == (10, 80, 0)


def test_two_bugs_cost_twice_and_get_two_hints(grade):
    source = edited(mistake(STOPPED, "softmax-negated"), "return np.exp(logp) * dtheta", "return dtheta")
    result = quick(grade, STOPPED, source)
    assert (lost(result), hints(result)) == ({"softmax", "gradient"}, {"softmax-negated", "gradient-of-log"})


def test_gradients_defined_by_each_other_do_not_both_score(grade):
    circular = "p = self.get_action_probabilities(self.basis.encode(state))[action]\n        "
    circular += "return self.gradient_prob(state, action) / p, np.log(p)"
    result = quick(grade, STOPPED, edited(solution(STOPPED), "features = self.basis.encode(state)", circular))
    assert lost(result) == {"gradient"}


@pytest.mark.parametrize(
    ("assignment", "style", "old", "new", "name"),
    [
        (STOPPED, "pure_python", "gamma**k * reward", "reward", "returns-undiscounted"),
        (
            STOPPED,
            "backwards",
            "_prob(states.pop(), actions.pop())",
            "_logprob(states.pop(), actions.pop())[0]",
            "update-log-gradient",
        ),
        (STOPPED, "einsum", "np.log(pi)", "np.log10(pi)", "logprob-base-ten"),
        (MOUNTAIN, "plain_loops", "abs(newV[state] - V.get(state, 0))", "newV[state] - V.get(state, 0)", "vi-no-abs"),
        (MOUNTAIN, "random_ties", "(r + discount * V[s])", "(r + V[s])", "vi-no-discount"),
        (MOUNTAIN, "numpy_arrays", " * (not terminal)", "", "tabular-ignores-terminal"),
        (MOUNTAIN, "numpy_arrays", "- np.cos(3 * state[0])", "+ np.cos(3 * state[0])", "constraint-gravity-sign"),
        (MOUNTAIN, "q_iteration", "numpy.pi * sum", "sum", "fourier-no-pi"),
        (MOUNTAIN, "course_starter", "self.rTotal[key][s] / n", "self.rTotal[key][s]", "model-summed-rewards"),
        (
            MOUNTAIN,
            "course_starter",
            "explore and random.random() < explorationProb:\n            return random.choice(valid)",
            "random.random() < explorationProb:\n            return random.choice(valid)",
            "constraint-always-explores",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and re.fullmatch(r"[\w-]+", value) else "",
)
def test_a_mistake_typed_into_a_variant_gets_the_same_hint(assignment, style, old, new, name, grade):
    assert hints(quick(grade, assignment, edited(variant(assignment, style), old, new))) == {name}


@pytest.mark.parametrize(
    ("assignment", "old", "new"),
    [
        (STOPPED, "reward + gamma * later", "reward + gamma**2 * later"),
        (STOPPED, "alpha * G *", "2 * alpha * G *"),
        (STOPPED, "outputs = self.theta.dot(x)", "outputs = self.thta.dot(x)"),
        (STOPPED, "add_to_params(alpha", "add_to_params(policy.theta + alpha"),
        (MOUNTAIN, "np.cos(np.pi * sums)", "np.sin(np.pi * sums)"),
        (MOUNTAIN, "target = reward +", "target = -reward +"),
        (MOUNTAIN, "(reward + discount * V", "(reward - discount * V"),
    ],
    ids=lambda value: "",
)
def test_an_unknown_mistake_gets_no_hint(assignment, old, new, grade):
    result = quick(grade, assignment, edited(solution(assignment), old, new))
    assert lost(result) and not hints(result)


def test_overflow_is_advice_and_costs_nothing(grade):
    [result] = grade(STOPPED, variant(STOPPED, "course_template"), "softmax-example").selected
    assert result.status == "passed" and "overflow" in result.feedback()
    assert grade(STOPPED, solution(STOPPED), "softmax-example").selected[0].feedback() == ""


def test_the_courses_own_blanks_score_nothing(grade):
    bodies = iter(
        [
            "return np.zeros(self.n_actions)",
            "return np.zeros_like(self.theta), 0.0",
            "return np.zeros_like(self.theta)",
            "return []",
            "pass",
            "order, alpha, gamma = 1, 0.1, 1.0",
        ]
    )
    text = (STOPPED.template_dir / STOPPED.upload).read_text()
    assert grade(STOPPED, re.sub("raise NotImplementedError", lambda _: next(bodies), text)).score == 0
    text = (MOUNTAIN.template_dir / MOUNTAIN.upload).read_text()
    for body in ("pass", 'raise Exception("Not implemented yet")'):
        assert grade(MOUNTAIN, text.replace("raise NotImplementedError", body)).score == 0


def test_a_summed_update_is_told_before_it_tunes(grade):
    result = grade(STOPPED, mistake(STOPPED, "update-summed"), "update")
    assert result.score == 8
    assert "before you tune" in result_of(result, "update-order").message


def test_a_limit_read_two_ways_loses_points(grade):
    source = edited(
        solution(MOUNTAIN),
        "if coasting + (a - 1) * self.force < limit",
        "if size(coasting + (a - 1) * self.force) < limit",
    )
    source = edited(source, "        safe = [", "        size = abs if explore else float\n        safe = [")
    assert "limits signed speed" in result_of(grade(MOUNTAIN, source, "5c-limit"), "5c-limit-exploring").message


@pytest.mark.parametrize("assignment", [STOPPED, MOUNTAIN], ids=["stopped", "mountain"])
def test_every_part_but_learning_has_public_and_hidden_checks(assignment):
    kinds = {(check.part, check.hidden) for check in load_checks(assignment, assignment.rubric())}
    assert kinds == {(part, hidden) for part in assignment.parts for hidden in (False, True)} - {("learning", True)}


def test_mountain_car_runs_two_thousand_cases(grade):
    assert sum(result.cases for result in grade(MOUNTAIN, solution(MOUNTAIN)).checks) >= 2000


HILL = solution(MOUNTAIN)
NO_TERMINAL = edited(HILL, "0.0 if terminal else max([self.Q[", "max([self.Q[")


SWEEP = "newV = {s: max([computeQ(V, s, a) for a in stateActions[s]]) for s in stateActions}"
POLICY = "return {s: max(stateActions[s], key=lambda a: (computeQ(V, s, a), a)) for s in stateActions}"


@pytest.mark.parametrize(
    ("source", "part", "named"),
    [
        (edited(HILL, SWEEP, f"newV = V\n        newV.update({SWEEP[7:]})"), "3a", {"vi-one-sweep"}),
        (
            edited(HILL, "(computeQ(V, s, a), a))", "(max(-700, computeQ(V, s, a)), a))"),
            "3a",
            {"vi-maximum-from-minus-100"},
        ),
        (edited(HILL, "self.getStepSize() * (target", "0.37 * (target"), "4a", {"tabular-own-step-size"}),
        (
            edited(NO_TERMINAL, "self.discount * nextValue", "nextValue"),
            "4a",
            {"tabular-ignores-terminal", "tabular-no-discount"},
        ),
        (
            edited(mistake(MOUNTAIN, "constraint-empty-crash"), "math.inf if self.max_speed is None else ", ""),
            "5c",
            {"constraint-empty-crash", "constraint-none-crash"},
        ),
        (
            edited(variant(MOUNTAIN, "course_starter"), "abs(velocity) < self.max_speed", "velocity < 1"),
            "5c",
            {"constraint-missing"},
        ),
        (edited(variant(MOUNTAIN, "numpy_arrays"), "(1 - terminal)", "(2 - terminal)"), "4c", set()),
        (edited(variant(MOUNTAIN, "plain_loops"), "self.numIters / 500", "self.numIters + 500"), "4c", set()),
        (edited(HILL, "self.numIters / 500", "self.numIters % 500"), "4c", {"linear-own-step-size"}),
        (edited(HILL, "action: self.Q[state, action])", "action: abs(self.Q[state, action]))"), "4a", set()),
        (edited(HILL, "V.get(nextState, 0.0)", "abs(V.get(nextState, 0.0))"), "3a-values-extremes", set()),
        (edited(HILL, "if not safe:", "if len(safe) < 3 and 1 / 0:"), "5c", set()),
        (edited(HILL, "(a - 1) * self.force", "(a - 2) * self.force"), "5c", set()),
    ],
    ids=[
        "aliased",
        "any floor",
        "any step",
        "two in an update",
        "two in a limit",
        "no limit",
        "doubled",
        "no change",
        "resets",
        "size of Q",
        "size of V",
        "any unsafe",
        "lax",
    ],
)
def test_a_mistake_is_named_by_its_kind_and_never_as_its_neighbour(source, part, named, grade):
    assert hints(grade(MOUNTAIN, source, part)) == named


@pytest.mark.parametrize(
    ("assignment", "source", "part", "says"),
    [
        (MOUNTAIN, edited(HILL, POLICY, "return V"), "3a", "These look like values, not actions."),
        (MOUNTAIN, mistake(MOUNTAIN, "vi-no-discount"), "3a-values-discount", "Your choices put it at about"),
        (MOUNTAIN, mistake(MOUNTAIN, "model-summed-rewards"), "3b", "What you gave valueIteration differs"),
        (MOUNTAIN, NO_TERMINAL, "4a", "doesn't change when `terminal` does"),
        (MOUNTAIN, NO_TERMINAL, "4a", "terminal=True)"),
        (MOUNTAIN, HILL.replace("Extractor(state).dot", "Extractor(state, action).dot"), "4c", "takes only a state"),
        (
            MOUNTAIN,
            HILL.replace("getAction", "get_action").replace("valueIteration", "value_iteration"),
            "3a",
            "another year's",
        ),
        (STOPPED, mistake(STOPPED, "softmax-two-actions"), "softmax", "only with more than two actions"),
        (STOPPED, mistake(STOPPED, "returns-undiscounted"), "returns", "doesn't change when gamma does"),
        (STOPPED, mistake(STOPPED, "update-descends"), "update-direction", "the negative of the expected one"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_failure_says_what_is_wrong_in_the_students_terms(assignment, source, part, says, grade):
    result = grade(assignment, source, part)
    text = "\n".join([*result.notes, *(check.feedback() for check in result.selected)])
    assert says in text and "<locals>" not in text


def test_a_search_through_costly_checks_ends_by_its_counts(grade, capfd):
    result = grade(MOUNTAIN, mistake(MOUNTAIN, "linear-never-explores"), "4c-choice")
    assert hints(result) == {"linear-never-explores"} and "Trouble" not in capfd.readouterr().err


def test_learning_that_is_not_run_points_at_a_check_that_failed(grade):
    result = grade(STOPPED, mistake(STOPPED, "logprob-swapped"))
    assert result_of(result, "update-ascends").status == "passed"
    assert result_of(result, result_of(result, "learning-curve").same_as).hint.mistake == "logprob-swapped"


def test_an_edit_that_suits_only_one_part_is_not_blamed_on_the_student(grade):
    source = edited(variant(MOUNTAIN, "probability_vectors"), "top == -np.inf", "top == ~np.inf")
    result = quick(grade, MOUNTAIN, source)
    assert {place.text.strip() for check in result.checks for place in check.places} == {"if top == ~np.inf:"}
    assert (lost(result), hints(result)) == ({"3b"}, set())


def test_the_same_words_about_the_same_input_are_printed_once(grade):
    result = grade(
        STOPPED, mistake(STOPPED, "softmax-ignores-features").replace("sum(axis=1)", "std(1) ** 3"), "softmax"
    )
    assert result_of(result, "softmax-actions").same_as == "softmax-ratios"
