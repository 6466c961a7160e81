"""A plugin for plain pytest, which records each test's verdict. It imports nothing else of the grader."""

import json
import os
from pathlib import Path
from typing import Any

from gradescope_utils.autograder_utils import files

_failures: dict[str, str] = {}  # by the test's file, class and name; empty for one that passed

files.check_submitted_files.__defaults__ = (os.getcwd(),)  # the solution is here, and not where Gradescope puts it


def pytest_runtest_logreport(report: Any) -> None:
    test = report.nodeid.partition("[")[0]
    reason = getattr(getattr(report.longrepr, "reprcrash", None), "message", "it was skipped")
    _failures[test] = _failures.get(test) or ("" if report.passed else reason)


def pytest_sessionfinish(session: Any) -> None:
    Path(session.config.rootpath, "verdicts.json").write_text(json.dumps(_failures), encoding="utf-8")
