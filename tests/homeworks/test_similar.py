"""What makes two mountain cars a pair, in a small class."""

import ast

import pytest
from helpers import MOUNTAIN, variant, with_body_of

from autograder.classroom.fingerprints import Fingerprinter
from autograder.classroom.similarity import Ordinary, Work, similar_groups
from autograder.submission.upload import Source

STARTERS_OWN = """
def report_on(agents, world):
    for name, agent in sorted(agents.items(), key=lambda pair: len(pair[0])):
        pushes = [util.sample_RL_trajectory(world, agent, train=False) for _ in range(25)]
        longest = max(map(len, pushes)) if pushes and world.timeLimit else None
        shares = {push: sum(run.count(push) for run in pushes) / (longest or 1) for push in world.actions}
        yield name.title().ljust(12), [round(100 * share, 1) for share in shares.values() if share > 0.01]
"""
SHORT_AND_RARE = {
    "getQ": "return float(np.einsum('i,i', np.asarray(self.featureExtractor(state)), self.W.T[int(action)].copy()))",
    "valueIteration": "assert all(0 <= p <= 1 for to in succAndRewardProb.values() for _, p, _ in to)\n"
    "return dict(zip(*map(np.ravel, solve(list(succAndRewardProb.items()), float(discount), 1e-9))))",
    "fourierFeatureExtractor": "return np.array([math.cos(3.1 * c @ state) for c in np.ndindex(*[6] * len(state))])",
    "incorporateFeedback": "self.seen.setdefault((tuple(state), int(action)), []).extend([(nextState, float(reward))])",
    "getAction": "return sorted(list(self.actions), key=lambda a: (-self.score(tuple(state), a), random.random()))[0]",
}


def with_first_lines(source, lines):
    tree = ast.parse(source)
    for function in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name in lines]:
        function.body[:0] = ast.parse(lines[function.name]).body
    return ast.unparse(tree)


def is_pair(first, second):
    fingerprinter = Fingerprinter(MOUNTAIN)
    works = [
        Work(name, frozenset(name), fingerprinter.of([Source("submission.py", text.encode())]))
        for name, text in (("a", first), ("b", second))
    ]
    return bool(similar_groups(works, Ordinary.of(MOUNTAIN, fingerprinter)))


@pytest.mark.parametrize("is_called", [False, True])
def test_a_shared_function_counts_only_if_an_answer_uses_it(is_called):
    body = "return report_on(state, scale)" if is_called else "return state"
    files = [
        with_body_of(variant(MOUNTAIN, name), "fourierFeatureExtractor", body) for name in ("plain_loops", "one_agent")
    ]
    assert is_pair(*(text + STARTERS_OWN for text in files)) == is_called


def test_a_line_in_common_here_and_there_does_not_add_up():
    styles = ("plain_loops", "course_starter")
    assert not is_pair(*(with_first_lines(variant(MOUNTAIN, name), SHORT_AND_RARE) for name in styles))
