"""`validate` runs on a mutant only the checks that can still tell it something."""

from accidents import RIGHT
from helpers import TOY, edited

from autograder.grader import Grader
from autograder.sandbox.hosts import open_host
from autograder.submission.upload import Source, Upload


def test_spare_checks_run_only_until_one_has_failed():
    with open_host(TOY, confined=True) as host:
        grader = Grader(TOY, TOY.defaults, host)
        quick = [check.id for check in grader.checks if not check.is_long]

        def passes(source, spare):
            grade = grader.screen(Upload((Source("toy.py", source.encode()),)), quick, spare)
            return {check.id: check.status == "passed" for check in grade.checks}

        wrong = edited(RIGHT, "number + decay", "number - decay")
        first, *_, last = (name for name, passed in passes(wrong, ()).items() if not passed)
        assert passes(RIGHT, quick) == dict.fromkeys(quick, True)
        assert list(passes(wrong, quick)) == quick[: quick.index(first) + 1]
        assert passes(wrong, set(quick) - {last}) == {last: False}
