"""The kinds of slip whose line the search finds."""

import pytest
from helpers import MOUNTAIN, STOPPED, edited, result_of, solution, variant

pytestmark = pytest.mark.slow

HILL = solution(MOUNTAIN)
STARTER, TEMPLATE = variant(MOUNTAIN, "course_starter"), variant(STOPPED, "course_template")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(target - self.Q[state, action])", "target"),
        ("target = reward + self.discount * nextValue", "target = self.discount * (reward + nextValue)"),
        ("target = reward + self.discount * nextValue", "target = (nextValue + reward) * self.discount"),
    ],
    ids=["forgotten start", "factor first", "factor last"],
)
def test_a_usual_slip_of_an_update_gets_its_line(old, new, grade):
    result = grade(MOUNTAIN, edited(HILL, old, new), "4a")
    assert any(place.text.endswith(new) for check in result.checks for place in check.places)


@pytest.mark.parametrize(
    ("source", "old", "new", "part"),
    [
        (STARTER, "newV[state] = max(", "newV[state] = sum(", "3a"),
        (STARTER, "(s, n / total, self.rTotal[key][s] / n)", "(s, self.rTotal[key][s] / n, n / total)", "3b"),
        (
            STARTER,
            "max(self.Q[(nextState, a)] for a in self.actions)",
            "self.Q[nextState, self.getAction(nextState)]",
            "4a",
        ),
        (STARTER, "np.arange(maxCoeff + 1)", "np.arange(6)", "4b"),
        (
            STARTER,
            "self.force - math.cos(3 * state[0]) * self.gravity",
            "self.gravity - math.cos(3 * state[0]) * self.force",
            "5c",
        ),
        (STARTER, "r + discount * V[s])", "r + discount * dict(V)[s])", "3a"),
        (STARTER, "np.cos(np.pi * features)", "np.pi * np.cos(features)", "4b"),
        (STARTER, "np.cos(np.pi * features)", "np.cos(3.14 * features)", "4b"),
        (TEMPLATE, "x = self.basis.encode(state)\n        p", "x = state\n        p", "logprob"),
        (TEMPLATE, "self.theta += x", "self.theta + x", "update"),
        (TEMPLATE, "range(self.n_actions):", "range(2):", "logprob"),
        (TEMPLATE, "alpha * G[t]", "alpha * G[-1]", "update"),
        (TEMPLATE, "alpha * G[t]", "alpha * sum(rewards)", "update"),
        (TEMPLATE, "policy.gradient_prob(", "policy.gradient_logprob(", "update"),
    ],
    ids=[
        "a hang in a closure",
        "order",
        "flag",
        "constant",
        "exchanged",
        "no default",
        "bracket",
        "rounded",
        "not encoded",
        "not stored",
        "size",
        "index",
        "unread",
        "method",
    ],
)
def test_a_slip_in_a_courses_own_layout_gets_its_line(source, old, new, part, grade):
    result = grade(MOUNTAIN if source is STARTER else STOPPED, edited(source, old, new), part)
    assert any(new.splitlines()[0] in place.text for check in result.checks for place in check.places)


def test_a_best_so_far_that_is_never_updated_gets_its_line(grade):
    result = grade(MOUNTAIN, edited(variant(MOUNTAIN, "plain_loops"), "                bestQ = q\n", ""), "4a")
    assert [place.text.strip() for place in result_of(result, "4a-choice-greedy").places] == ["bestAction = action"]


@pytest.mark.parametrize(
    ("source", "changes", "part", "line"),
    [
        (HILL, [("        V = newV\n", "")], "3a", "converged = all("),
        (STARTER, [("math.cos(3 * state[0])", "math.cos(state[0])")], "5c", "math.cos(state[0])"),
        (HILL, [("V = newV", "newV = V"), ("(computeQ(V, s, a), a)", "(computeQ(V, s, a), -a)")], "3a", "newV = V"),
    ],
    ids=["no update of V", "no factor", "the wrong way round, and a tie"],
)
def test_a_slip_that_needs_a_new_statement_or_a_second_edit_gets_its_line(source, changes, part, line, grade):
    for old, new in changes:
        source = edited(source, old, new)
    result = grade(MOUNTAIN, source, part)
    assert any(line in place.text for check in result.checks for place in check.places)
    assert any(credit.part == part for credit in result.credits)


def test_two_slips_that_hide_each_other_get_their_lines(grade):
    source = edited(
        edited(STARTER, "(a - 1) * self.force", "a * self.force"), "for a in valid)[1]", "for a in self.actions)[1]"
    )
    result = grade(MOUNTAIN, source, "5c")
    assert len(result_of(result, "5c-limit").places) == 2 and result.credits[0].slips == 2


def test_beside_a_deep_bug_a_slip_still_gets_its_line_and_no_credit(grade):
    source = edited(TEMPLATE, "np.log(p[action])", "p[0] * 7 - 2")
    result = grade(STOPPED, edited(source, "(1 - p[a]) * x if", "(1 + p[a]) * x if"), "logprob")
    [place] = result_of(result, "logprob-differences-chosen").places
    assert "(1 + p[a])" in place.text and not result.credits
