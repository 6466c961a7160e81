"""Late work and attempts, through the built zip."""

import json

import pytest
from accidents import RIGHT
from classes import HALF
from helpers import TOY, all_text, blank, read_results, run, run_autograder, with_rubric, write

LATE = {"per_day": 0.1, "grace_minutes": 15}
DUE = "2027-03-13T23:59:00.000000-08:00"  # the clocks go forward that night


def metadata(created_at, *own_due_dates, previous=()):
    users = [
        {"name": "Ann", "sid": None} | ({"assignment": {"due_date": due}} if due else {})
        for due in own_due_dates or [None]
    ]
    assignment = {"due_date": DUE, "late_due_date": None}
    return {"created_at": created_at, "assignment": assignment, "users": users, "previous_submissions": list(previous)}


def submit(root, data, source=RIGHT):
    write(root, {"submission_metadata.json": json.dumps(data), "submission/toy.py": source})
    return run_autograder(root, adds_up=False)


def earlier(time, score, results=None, error=False):
    """As Gradescope gives it back: the score is a string, and the results have nulls filled in."""
    entry = {"submission_time": time, "score": str(float(score)), "autograder_error": error}
    if results:
        tests = [{"name_format": None, "leaderboard": None} | test for test in results["tests"]]
        entry["results"] = {"execution_time": None, "visibility": None} | results | {"tests": tests}
    return entry


@pytest.mark.parametrize(
    ("created_at", "own_due_dates", "score", "says"),
    [
        ("2027-03-13T23:59:00-08:00", (), 40, ""),
        ("2027-03-14T00:14:00-08:00", (), 40, "within the grace period"),
        ("2027-03-14T00:14:01-08:00", (), 36, "1 day late, so it loses 10%"),
        ("2027-03-15T00:30:00-07:00", (), 36, "1 day late"),  # 23.5 hours, though the clock shows 24.5
        ("2027-03-15T01:00:00-07:00", (), 32, "2 days late, so it loses 20%"),
        ("2027-03-15T01:00:00-07:00", ["2027-03-16T23:59:00-07:00"], 40, ""),
        ("2027-03-17T01:00:00-07:00", [None, "2027-03-16T23:59:00-07:00"], 36, "due at 2027-03-16 23:59"),
        ("2027-04-30T01:00:00-07:00", (), 0, "loses 100%"),
    ],
    ids=["on time", "grace", "just late", "clocks", "two days", "extended", "group", "very late"],
)
def test_late_work(created_at, own_due_dates, score, says, gradescope):
    results = submit(with_rubric(gradescope(TOY, {}), late=LATE), metadata(created_at, *own_due_dates))
    assert results["score"] == score and says in results["output"]
    assert ("late" in results["output"]) == (score < 40)


def at(hour, day=10):
    return f"2027-03-{day}T{hour:02}:00:00-08:00"


def test_past_the_limit_twice_running_and_then_again_in_time(gradescope):
    root = with_rubric(gradescope(TOY, {}), attempts={"per_day": 2})
    history = [earlier(at(8), 0)]
    second = submit(root, metadata(at(9), previous=history), HALF)
    assert second["score"] == 20 and "upload 2 of the 2" in second["output"]

    third = submit(root, metadata(at(10), previous=[earlier(at(9), 20, second), *history]))
    history.append(earlier(at(9), 20))
    fourth = submit(root, metadata(at(11), previous=[*history, earlier(at(10), 20, third)]))
    for refused in (third, fourth):
        assert (refused["score"], refused["tests"]) == (20, second["tests"])
        assert refused["output"].count("upload again at 2027-03-11 08:00") == 1

    history += [earlier(at(10), 20), earlier(at(11), 20, fourth)]
    assert submit(root, metadata(at(8, day=11), previous=history))["score"] == 40


def test_errors_and_our_own_stops_do_not_count(gradescope):
    root = with_rubric(gradescope(TOY, {}), attempts={"per_day": 1})
    (venv := root / "runtime" / "venv").rename(root / "away")
    run("bash", root / "run_autograder", env={"AUTOGRADER_ROOT": str(root)})
    stopped = read_results(root / "results" / "results.json")
    (root / "away").rename(venv)
    history = [earlier(at(7), 0, error=True), earlier(at(8), 0, stopped)]
    graded = submit(root, metadata(at(9), previous=history), HALF)
    assert graded["score"] == 20
    history = [earlier(at(7), 0, error=True), earlier(at(8), 0), earlier(at(9), 20, graded)]
    assert "upload again at 2027-03-11 09:00" in submit(root, metadata(at(10), previous=history))["output"]
    history = [earlier(at(9), 20), earlier(at(10), 0, error=True)]
    assert submit(root, metadata(at(11), previous=history))["score"] == 20


def test_the_best_is_kept_without_saying_which_it_was(gradescope):
    root = with_rubric(gradescope(TOY, {}), late=LATE, attempts={"keep": "best"})
    late = "2027-03-15T01:00:00-07:00"
    better, worse = (
        submit(root, metadata(late, previous=[earlier(at(8), score), earlier(at(9), 5)])) for score in (35, 20)
    )
    assert (better["score"], worse["score"]) == (35, 32)
    assert all_text(better) == all_text(worse)


def test_a_regrade_a_month_later_ignores_what_came_after(gradescope):
    root = with_rubric(gradescope(TOY, {}), late=LATE, attempts={"per_day": 1, "keep": "best"})
    later = [earlier(at(9), 20), earlier(at(10), 40), earlier("2027-04-12T10:00:00-07:00", 40)]
    assert submit(root, metadata(at(9), previous=later), HALF)["score"] == 20


@pytest.mark.parametrize(
    "text", ["{", "{}", '{"created_at": "2027-03-20T10:00:00-07:00"}', '{"created_at": "2027-03-20T10:00:00"}']
)
def test_no_penalty_is_guessed(text, gradescope):
    root = write(with_rubric(gradescope(TOY, {"toy.py": RIGHT}), late=LATE), {"submission_metadata.json": text})
    results = run_autograder(root)
    assert results["score"] == 40 and "tell the course staff" in results["output"]
    assert "submission_metadata.json can't be used" in results["extra_data"]["policy_fault"]


def test_all_is_off_by_default(gradescope):
    history = [earlier(at(hour), 40) for hour in range(20)]
    results = submit(gradescope(TOY, {}), metadata("2027-04-30T01:00:00-07:00", previous=history), blank(TOY))
    assert results["score"] == 0 and "extra_data" not in results


def test_an_earlier_score_is_out_of_todays_maximum_and_a_null_one_is_no_attempt(gradescope):
    root = with_rubric(gradescope(TOY, {}), attempts={"keep": "best", "per_day": 3})
    first = submit(root, metadata(at(8)), HALF)
    other = earlier(at(7), 100, {"tests": [{"score": 100, "max_score": 100}]})
    history = [other, {"submission_time": at(9), "score": None, "results": None}, earlier(at(8), 20, first)]
    second = submit(
        with_rubric(root, points=TOY.defaults.points | {"tally": 0}), metadata(at(10), previous=history), blank(TOY)
    )
    assert second["score"] == 15 and "upload 3 of the 3" in second["output"]
    history = [earlier(at(7), 100), earlier(at(8), 20), earlier(at(10), 15, second)]
    assert submit(root, metadata(at(11, day=12), previous=history), blank(TOY))["score"] == 15
