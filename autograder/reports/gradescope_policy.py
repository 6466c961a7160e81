"""The course's policy, applied to Gradescope's results.json."""

from datetime import timedelta
from typing import Any

import msgspec

from autograder.assignment.rubric import Rubric
from autograder.scoring import policy
from autograder.submission.metadata import Ledger, Metadata, ledger_in

Results = dict[str, Any]
TEST_KEYS = (
    "name",
    "number",
    "score",
    "max_score",
    "status",
    "output",
    "output_format",
    "tags",
    "visibility",
    "extra_data",
)
UNREADABLE = "The course's rules on late work and attempts could not be applied. Please tell the course staff."


def past_the_limit(metadata: Metadata, rubric: Rubric, unfinished: Results) -> Results | None:
    """The previous results again, if this attempt is one too many. Without them the student would lose that score."""
    graded = policy.counted(metadata.earlier, metadata.submitted, rubric.attempts)
    if (back := policy.comes_back_at(metadata.submitted, graded, rubric.attempts)) is None:
        return None
    not_run = {"output": "Not run: this upload is past the limit."}
    last = metadata.last_results or {}
    tests = last.get("tests") or [test | not_run for test in unfinished["tests"]]
    first_output = ledger_in(last).output or last.get("output") or ""
    rounded_up = policy.as_shown(back, rubric.late) + timedelta(minutes=1, microseconds=-1)  # only its minute is shown
    notice = (
        f"This upload was not graded: the limit is {rubric.attempts.per_day} in any 24 hours. Your previous results "
        f"stand. You can upload again at {rounded_up:%Y-%m-%d %H:%M} ({rounded_up:%Z})."
    )
    ledger = _ledger(metadata)
    ledger.uncounted.append(metadata.submitted)
    ledger.output = first_output
    return unfinished | {
        "score": policy.standing_score(graded, rubric),
        "output": f"{notice}\n\n{first_output}".strip(),
        "tests": [{key: test[key] for key in TEST_KEYS if test.get(key) is not None} for test in tests],
        "leaderboard": [
            {key: value for key, value in entry.items() if value is not None} for entry in last.get("leaderboard") or []
        ],
        "extra_data": msgspec.to_builtins(ledger),
    }


def with_policy(results: Results, metadata: Metadata, rubric: Rubric, *, stopped: bool) -> Results:
    """Its words depend on no score, so they tell nothing of the hidden checks."""
    score, notices = results["score"], []
    if rubric.late.per_day and metadata.due:
        if days := policy.days_late(metadata.submitted, metadata.due, rubric.late):
            score = policy.with_penalty(score, days, rubric.late)
            due = policy.as_shown(metadata.due, rubric.late)
            notices.append(f"{policy.penalty_note(days, rubric.late)} It was due at {due:%Y-%m-%d %H:%M (%Z)}.")
        elif metadata.submitted > metadata.due:
            notices.append(
                f"This came within the grace period of {rubric.late.grace_minutes:g} minutes, so it is on time."
            )
    graded = policy.counted(metadata.earlier, metadata.submitted, rubric.attempts)
    if rubric.attempts.keep == "best":
        score = max(score, policy.standing_score(graded, rubric))
        notices.append("Your best attempt counts, after any late penalty. The checks below are for this one.")
    if rubric.attempts.per_day and stopped:
        notices.append("This upload does not count towards your limit.")
    elif rubric.attempts.per_day:
        used = 1 + sum(metadata.submitted - attempt.time < policy.DAY for attempt in graded)
        notices.append(f"This is upload {used} of the {rubric.attempts.per_day} that are graded in any 24 hours.")
    ledger = msgspec.to_builtins(_ledger(metadata, stopped=stopped))
    return results | {"score": score, "output": "\n\n".join([results["output"], *notices]), "extra_data": ledger}


def without_policy(results: Results, cause: str) -> Results:
    """No penalty is guessed."""
    return results | {"output": f"{UNREADABLE}\n\n{results['output']}", "extra_data": {"policy_fault": cause}}


def _ledger(metadata: Metadata, *, stopped: bool = False) -> Ledger:
    return Ledger(
        uncounted=[attempt.time for attempt in metadata.earlier if not attempt.counts],
        stopped=stopped,
        maxima=[(attempt.time, attempt.out_of) for attempt in metadata.earlier if attempt.out_of],
        foreign=[attempt.time for attempt in metadata.earlier if attempt.is_foreign],
    )
