"""The stopped car's learning check: its stopping rule, its credit and its time limit."""

import textwrap

import numpy as np
import pytest
from helpers import STOPPED, autograder, edited, module_of, read_results, solution, write

from autograder import Failure

is_clear, replay = module_of(STOPPED, "checks.learning").is_clear, module_of(STOPPED, "checks.lifetimes").replay


@pytest.mark.parametrize(
    ("score", "count", "clear"),
    [(10, 4, False), (8.2, 6, True), (8.1, 6, False), (0, 8, False), (6.5, 10, True), (6.6, 10, False)],
)
def test_stopping_rule(score, count, clear):
    assert is_clear(np.full(count, score), 7.5) == clear


def test_returns_come_from_the_replay():
    assert replay([[0.0, 10.0], [9.9, 9.0]], bytes(20) + b"\1", False)[1] == [-10, -10]
    assert replay([[8.0, 0.11]], b"\0", True)[1] == [10]
    for actions in (bytes(19), bytes(21), [10.0]):
        with pytest.raises(Failure):
            replay([[0.0, 10.0]], actions, False)


def learning_result(tmp_path, source, rubric):
    write(tmp_path, {"my_hw6.py": source, "rubric.toml": rubric})
    options = ["--only", "learning", "--rubric", tmp_path / "rubric.toml", "--json", tmp_path / "out"]
    autograder("grade", "stopped-car", tmp_path, *options)
    return read_results(tmp_path / "out")


@pytest.mark.slow
def test_credit_falls_linearly(tmp_path):
    results = learning_result(tmp_path, edited(solution(STOPPED), "= 0.03", "= 0.0"), "zero_line = -2.5")
    mean = results["leaderboard"][0]["value"]
    assert 2 < mean < 3.6  # a random policy
    assert results["score"] == pytest.approx(30 * (mean + 2.5) / 10, abs=0.01)


def with_each_episode(lines):
    return edited(solution(STOPPED), "    returns = []\n", f"{textwrap.indent(lines, '    ')}\n    returns = []\n")


BUSY = "import time\nuntil = time.process_time() + 0.005\nwhile time.process_time() < until:\n    sum(range(999))"


@pytest.mark.slow
def test_what_has_finished_is_graded_at_the_time_limit(tmp_path):
    # Each lifetime burns 2 s of CPU, and the clock allows four times the limit. So a second pair can't fit.
    results = learning_result(tmp_path, with_each_episode(BUSY), "limits.learning_seconds = 2")
    assert "time limit was reached" in results["tests"][-1]["output"]
    assert "Mean return of 2 lifetimes" in results["tests"][-1]["output"]
    assert results["score"] == 30


@pytest.mark.slow
def test_what_has_finished_is_graded_when_the_whole_run_is_out_of_time(tmp_path):
    # Each lifetime takes over 8 s, and the visible checks get 22.5.
    source = with_each_episode("if len(rewards) > 8:\n    __import__('time').sleep(0.02)")
    results = learning_result(tmp_path, source, "limits.total_seconds = 30")
    assert "time limit was reached" in results["tests"][-1]["output"]
    assert results["score"] == 30


@pytest.mark.slow
def test_a_log_that_fills_a_worker_in_two_lifetimes_changes_nothing(tmp_path):
    source = with_each_episode("globals().setdefault('log', []).append(b'x' * 220_000)")
    usual, logging = (learning_result(tmp_path, code, "") for code in (solution(STOPPED), source))
    assert logging["score"] == 30
    assert logging["leaderboard"] == usual["leaderboard"]
