"""Whole terms of downloads, adjustments, rubrics and interruptions, played against a small model."""

import json
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import msgspec
import pytest
from accidents import RIGHT
from classes import HALF, as_csv
from helpers import TOY, blank, grades, mistake, write
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from autograder.classroom import batch, publishing, regrading, store

NAMES = {"ann": "Ann Ash", "bo": "Bo Birch", "cy": "Cy Cole", "di": "Ann Ash"}
SOURCES = {"right": RIGHT, "half": HALF, "slip": mistake(TOY, "tally-overwrites"), "blank": blank(TOY)}
LOGINS = st.sampled_from(list(NAMES))
WRITERS = [batch, publishing, store]


def points(work, tally, slip_credit):
    return {"right": 30 + tally, "half": 10 + tally, "slip": 30 + slip_credit * tally, "blank": 0}[work]


class Term(RuleBasedStateMachine):
    """Work is due at the end of 2 February. Each attempt comes a day after the one before."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.attempts, self.downloads, self.seen = [], [], set()
        self.rubric, self.rubric_is_new = {"tally": 10, "slip_credit": 0.7, "per_day": 0.0}, False
        self.adjustments, self.adjust_is_new = {}, False
        rows = [[name, 100 + n, 1000 + n, login, "A", ""] for n, (login, name) in enumerate(NAMES.items())]
        write(
            self.folder,
            {"book.csv": as_csv([["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Toy (1)"], *rows])},
        )

    def teardown(self):
        shutil.rmtree(self.folder)

    @precondition(lambda self: len(self.attempts) < 8)
    @rule(group=st.sets(LOGINS, min_size=1, max_size=2), work=st.sampled_from(list(SOURCES)))
    def submit_and_download(self, group, work):
        self.attempts.append((sorted(group), work))
        active = {login: day for day, (members, _) in enumerate(self.attempts, 1) for login in members}
        files, metadata = {}, {}
        for day in set(active.values()):
            members, work = self.attempts[day - 1]
            people = [
                {":name": NAMES[member], ":sid": str(1000 + list(NAMES).index(member)), ":email": f"{member}@home"}
                for member in members
            ]
            metadata[f"submission_{day}"] = {":submitters": people, ":created_at": f"2027-02-0{day} 10:00:00.0 Z"}
            files[f"submission_{day}/toy.py"] = SOURCES[work]
        files["submission_metadata.yml"] = json.dumps(metadata)
        self.downloads.append((write(self.folder / f"export{len(self.downloads)}", files), set(active.values())))

    @rule(login=LOGINS, extension=st.integers(0, 3), written=st.integers(0, 5))
    def adjust(self, login, extension, written):
        self.adjustments[login], self.adjust_is_new = (extension, written), True
        rows = [[login, *numbers] for login, numbers in self.adjustments.items()]
        write(self.folder, {"adjust.csv": as_csv([["student", "extension_days", "written"], *rows])})

    @rule(
        tally=st.sampled_from([0, 10, 30]),
        slip_credit=st.sampled_from([0, 0.5, 0.7]),
        per_day=st.sampled_from([0.0, 0.1]),
    )
    def change_rubric(self, **rubric):
        self.rubric, self.rubric_is_new = rubric, True

    @precondition(lambda self: self.downloads)
    @rule(choice=st.integers(0, 99), stop_after=st.none() | st.integers(0, 12))
    def run_batch(self, choice, stop_after):
        path, days = self.downloads[choice % len(self.downloads)]
        text = "written_points = 5\nslip_credit = {slip_credit}\npoints.tally = {tally}\n"
        text += "late = {{ per_day = {per_day}, due = 2027-02-02T23:59:00Z }}"
        write(self.folder, {"rubric.toml": text.format(**self.rubric)})
        options = batch.Options(
            self.folder / "out",
            rubric=self.folder / "rubric.toml" if self.rubric_is_new or not self.seen else None,
            adjust=self.folder / "adjust.csv" if self.adjust_is_new else None,
            gradebook=self.folder / "book.csv",
        )
        if stop_after is not None:
            self.interrupted(path, options, stop_after)
        batch.grade_class(TOY, path, options)
        self.seen |= days
        self.rubric_is_new = self.adjust_is_new = False
        self.expect_the_models_marks()

    def interrupted(self, path, options, writes):
        left, usual = iter(range(writes)), store.write_atomically

        def write_or_stop(*arguments):
            if next(left, None) is None:
                raise KeyboardInterrupt
            usual(*arguments)

        with pytest.MonkeyPatch.context() as patch:
            for module in WRITERS:
                patch.setattr(module, "write_atomically", write_or_stop)
            try:
                batch.grade_class(TOY, path, options)
            except KeyboardInterrupt:
                return

    def expect_the_models_marks(self):
        due = {}
        for login in NAMES:
            written = self.adjustments.get(login, (0, 0))[1]
            if days := [day for day in self.seen if login in self.attempts[day - 1][0]]:
                members, work = self.attempts[max(days) - 1]
                late = max(0, max(days) - 2 - max(self.adjustments.get(member, (0, 0))[0] for member in members))
                code = points(work, self.rubric["tally"], self.rubric["slip_credit"])
                due[login] = round(code * (1 - late * self.rubric["per_day"]) + written, 2)
            elif login in self.adjustments:
                due[login] = written
        out = self.folder / "out"
        assert {
            row["SIS Login ID"]: float(row["Toy (1)"]) for row in grades(out, "gradebook.csv") if row["Toy (1)"]
        } == due
        assert sorted((list(NAMES)[int(row["sid"]) - 1000], float(row["score"])) for row in grades(out)) == sorted(
            due.items()
        )
        assert {path.stem for path in out.glob("feedback/*.html")} == {row["submission"] for row in grades(out)}


@pytest.mark.slow
def test_no_mark_differs_from_the_models(grade):
    """The four programs are really graded, once each."""
    known = {source.encode(): msgspec.json.encode(grade(TOY, source)) for source in SOURCES.values()}

    def grade_all(job, tasks, count, jobs):
        return (
            (key, msgspec.json.decode(known[task.upload.sources[0].data], type=regrading.Grade)) for key, task in tasks
        )

    with (
        mock.patch.object(regrading, "grade_all", grade_all),
        mock.patch.object(regrading, "_fingerprint", lambda *_: "same"),
    ):
        run_state_machine_as_test(
            seed(8)(Term), settings=settings(max_examples=30, stateful_step_count=25, deadline=None, database=None)
        )
