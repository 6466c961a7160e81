"""What makes two mountain cars a pair, in a small class."""

import re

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
    "__init__": "vars(self).update({name: getattr(type(self), name, None) for name in ('Q', 'W') if len(name) < 2})",
    "getQ": "return float(np.einsum('i,i', np.asarray(self.featureExtractor(state)), self.W.T[int(action)].copy()))",
    "valueIteration": "return dict(zip(*map(np.ravel, solve(list(succAndRewardProb.items()), float(discount), 1e-9))))",
    "fourierFeatureExtractor": "return np.array([math.cos(3.1 * c @ state) for c in np.ndindex(*[6] * len(state))])",
    "incorporateFeedback": "self.seen.setdefault((tuple(state), int(action)), []).extend([(nextState, float(reward))])",
    "getAction": "return sorted(list(self.actions), key=lambda a: (-self.score(tuple(state), a), random.random()))[0]",
}


def with_bodies(source, function, body):
    return re.sub(rf"(?m)^( *)def {function}\(.*\n", lambda heading: f"{heading[0]}{heading[1]}    {body}\n", source)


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
    files = [variant(MOUNTAIN, name) for name in ("plain_loops", "course_starter")]
    for function, body in SHORT_AND_RARE.items():
        files = [with_bodies(text, function, body) for text in files]
    assert not is_pair(*files)
