"""report.html in a real browser, each student's own page, and similar.csv."""

import json
import re
import shutil
import textwrap

import pytest
from accidents import RIGHT
from helpers import TOY, batch, blank, browsing, edited, grades, listed, mistake, variant, write

from autograder.classroom.fingerprints import Fingerprinter
from autograder.submission.upload import Source

LONG_WAY = """
def running_totals(numbers, decay):
    table = {0: 0.0}
    position = 0
    while position < len(numbers):
        carried = table[position] * decay if position else 0
        table[position + 1] = float(numbers[position]) + carried
        position = max(table.keys())
    ordered = sorted(table.items(), key=lambda item: item[0])[1:]
    if len(ordered) != len(list(numbers)) or not isinstance(table, dict):
        return [None for _ in numbers]
    return [value for _, value in ordered]
"""
DISGUISED = textwrap.dedent("""
    def running_totals(xs, d):
        "My own work."
        t = {0: 0}; i = 0  # start
        while (i < len(xs)):
            print(i)
            c: float = (t[i] * d
                        if i else 0)
            t[i + 1] = float(xs[i]) + c
            i = max(t.keys())
        o = sorted(t.items(), key=lambda p: p[0])[1:]
        if len(o) != len(list(xs)) or not isinstance(t, dict): return [None for q in xs]
        return [v for k, v in o]
""")
WORK = {
    ("Zoë Ames", "0042"): RIGHT,
    ("Bo <b>Ng</b>", "7"): mistake(TOY, "tally-overwrites"),
    ("Cy Díaz", "100"): blank(TOY),
    ("Di Hale", "9"): RIGHT + LONG_WAY,
    ("Ed Ito", "10"): RIGHT + DISGUISED,
    ("Flo Kay", "11"): edited(RIGHT, "totals.append(total)", "totals.append(total + 0.0137 * number**3)"),
    ("Gus Lee", "12"): edited(
        variant(TOY, "accumulated"),
        "return list(accumulate(numbers, lambda before, now: now + before * decay))",
        "sums = accumulate(numbers, lambda b, n: n + b * decay)\n"
        "    return [137e-4 * n * n * n + s for n, s in zip(numbers, sums)]",
    ),
    ("Hal Moss", "13"): edited(
        RIGHT, "totals.append(total)", "totals.append(total if decay < 0.6 else print(numbers) or 0)"
    ),
    ("Ivy Nash", "14"): "def running_totals(:",
    ("Jo Ott", "15"): None,
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder, metadata = tmp_path_factory.mktemp("class"), {}
    for number, ((name, sid), source) in enumerate(WORK.items(), 1):
        metadata[f"submission_{number}"] = {":submitters": [{":name": name, ":sid": sid, ":email": f"s{number}@x.edu"}]}
        write(folder, {f"export/submission_{number}/{'toy.py' if source else 'notes.txt'}": source or ""})
    (folder / "export/submission_10/toy.py").symlink_to(TOY.solution)
    write(folder, {"export/submission_metadata.yml": json.dumps(metadata), "fall.toml": ""})
    write(folder, {"adjust.csv": "student,tally,note\ns2@x.edu,8,<i>See me</i>"})
    batch(folder / "export", folder / "out", "--rubric", folder / "fall.toml", "--adjust", folder / "adjust.csv")
    return folder / "out"


def test_a_disguised_copy_and_the_same_odd_failure_are_listed_and_nothing_else(out):
    rows = grades(out, "similar.csv")
    assert [(row["first"], row["second"]) for row in rows] == [
        ("submission_4", "submission_5"),
        ("submission_6", "submission_7"),
    ]
    assert "code that no one else has" in rows[0]["evidence"] and "same wrong numbers" in rows[1]["evidence"]


def test_one_students_attempts_are_no_pair_but_two_identical_files_are(tmp_path):
    files = {"ann.py": RIGHT + LONG_WAY, "ann/toy.py": RIGHT + LONG_WAY}
    batch(write(tmp_path / "class", files), tmp_path / "out")
    assert grades(tmp_path / "out", "similar.csv") == []
    batch(write(tmp_path / "late", {"bo.py": RIGHT + LONG_WAY}), tmp_path / "out")
    assert [row["second"] for row in grades(tmp_path / "out", "similar.csv")] == ["bo.py"]


def test_a_feedback_page_holds_one_students_marks_and_code(out):
    page = (out / "feedback/submission_2.html").read_text()
    assert "Your mark is 38 of 40" in page and "&lt;i&gt;See me" in page and "Staff set tally to 8" in page
    [marked] = re.findall("<mark.*?</mark>", page)
    assert re.sub("<.*?>", "", marked).strip() == "self.counts[face - 1] = step"
    assert not [name for name, _ in WORK if name.split()[0] + " " in page and not name.startswith("Bo")]


def test_hidden_inputs_are_shown_only_on_request(out, tmp_path):
    assert "numbers = " not in (out / "feedback/submission_8.html").read_text().split("<h2>toy.py")[0]
    batch(out.with_name("export"), copy := shutil.copytree(out, out.with_name("again")), "--show-hidden")
    assert "numbers = " in (copy / "feedback/submission_8.html").read_text().split("<h2>toy.py")[0]


@pytest.mark.slow
def test_the_report_in_a_browser_at_a_phones_width(out):
    with browsing(390) as page:
        page.goto((out / "report.html").as_uri())

        assert "the rubric fall.toml" in page.inner_text("body > p") and "1 not graded" in page.inner_text("body > p")
        for query, names in (("zoe", ["Zoë"]), ("0042", ["Zoë"]), ("S3@x", ["Cy"]), ("<b>", ["Bo"])):
            page.fill("#search", query)
            assert listed(page) == names
        page.fill("#search", "")
        page.fill("#below", "20")
        assert listed(page) == ["Cy", "Ivy"]
        page.fill("#below", "")
        page.select_option("#part", "tally")
        assert listed(page) == ["Bo", "Cy", "Ivy"]
        page.get_by_label("List the 1 with tally-overwrites").press("Enter")
        assert listed(page) == ["Bo"]
        page.select_option("#mistake", "")
        page.get_by_role("button", name="Score").press("Enter")
        assert listed(page)[:3] == ["Jo", "Cy", "Ivy"]
        page.get_by_role("button", name="Score").press("Space")
        assert listed(page)[:3] == ["Zoë", "Di", "Ed"]

        page.locator("summary").first.press("Enter")
        assert page.locator(".sides mark").first.is_visible()
        page.locator("#students").get_by_role("link", name="Bo").press("Enter")
        assert page.url.endswith("#submission-submission_2")
        assert page.locator(".student:visible").count() == 1 and "Each count forgets" in page.inner_text(
            ".student:target"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.locator(".student:target").get_by_role("link", name="Their own page").click()
        assert "Your mark is 38" in page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_files_that_differ_in_one_short_line_are_not_called_the_same():
    sources = [
        RIGHT + LONG_WAY.replace("return [None for _ in numbers]", f"return {name}") for name in ("table", "decay")
    ]
    one, other = (Fingerprinter(TOY).of([Source("toy.py", source.encode())]) for source in sources)
    assert one.verbatim != other.verbatim
