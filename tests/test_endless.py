"""An endless loop is waited out once, and code that is only slow is never taken for one."""

from accidents import in_totals
from helpers import TOY

from autograder.running.runner import Runner


def whole_limits_used(monkeypatch):
    """Returns a list that gains each check which runs out of a whole limit."""
    stuck, run = [], Runner.run

    def noting(runner, check, config, *more):
        outcome = run(runner, check, config, *more)
        if outcome.stuck_in and config.call_share == 1 and not config.program.trusted:
            stuck.append(check.id)
        return outcome

    monkeypatch.setattr(Runner, "run", noting)
    return stuck


def test_only_one_check_waits_for_a_function_that_never_returns(grade, monkeypatch):
    stuck = whole_limits_used(monkeypatch)
    result = grade(TOY, in_totals("while True:\n    decay += 1"), "totals")
    assert len(stuck) == 1 < sum(check.status == "failed" for check in result.checks)


def test_nor_for_one_that_returns_on_some_inputs(grade, monkeypatch):
    stuck = whole_limits_used(monkeypatch)
    result = grade(TOY, in_totals("while len(numbers) > 1:\n    decay += 1"), "totals")
    assert len(stuck) == 1 < sum(check.status == "failed" for check in result.checks)


def test_right_code_that_outlasts_the_first_short_limit_keeps_its_points(grade):
    slow = in_totals("for _ in range(10**6 if len(numbers) == 1 else 0):\n    pass")
    assert grade(TOY, slow, "totals").exit_status == 0
