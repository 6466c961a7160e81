"""Running a failed long check again with the slips under it mended, so that it doesn't charge them again in full."""

from dataclasses import replace

from autograder.assignment.rubric import Rubric
from autograder.repair.findings import Findings
from autograder.repair.mending import with_mends
from autograder.running.schedule import Outcomes, Schedule
from autograder.sandbox.sessions import RunConfig
from autograder.scoring.slips import kept_share, slip_shares


def second_runs(
    schedule: Schedule, rubric: Rubric, outcomes: Outcomes, phases: list[Findings], config: RunConfig
) -> Outcomes:
    runs: Outcomes = {}
    for check in (outcome.check for outcome in outcomes.values() if outcome.miss and outcome.check.is_long):
        under = {part: [each[part] for each in phases if part in each] for part in schedule.parts_under(check)}
        slipped = [findings for findings in under.values() if any(finding.failed for finding in findings)]
        is_shared = any(finding.shared for findings in under.values() for finding in findings)
        if not rubric.slip_credit or not (slipped or is_shared):
            continue
        if not all(kept_share(slip_shares(findings, rubric), rubric) for findings in slipped):
            continue
        latest = {part: finding for each in phases for part, finding in each.items() if finding.mends}
        mended = with_mends(config, [mend for finding in latest.values() for mend in finding.mends])
        if not all(finding.is_mended for findings in slipped for finding in findings if finding.failed):
            # A named mistake that no edit mends: the solution does the running. What the student chose for this part
            # is then read only through the `student` fixture.
            has_own_work = schedule.assignment.parts[check.part].functions and "student" not in check.fixtures
            if config.reference is None or has_own_work:
                continue
            mended = replace(mended, long_runs_program=config.reference)
        runs |= schedule.run([check], mended)
    return runs
