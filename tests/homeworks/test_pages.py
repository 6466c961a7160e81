"""Both pages in a real browser, for a class with a group, a regrade, ungraded work, a plot and a notebook."""

import json

import pytest
from helpers import STOPPED, autograder, blank, browsing, listed, notebook, solution, write

pytestmark = pytest.mark.slow

RUBRIC = "written_points = 20\n[late]\nper_day = 0.1\ndue = 2027-03-01T23:59:00Z\n"
ADJUSTMENTS = "student,written,softmax,extension_days,note\n11,18,,,\n12,18,,,\n21,5,4,1,See me\n"
SENDERS = [["Ann O\u2019Cedar", "Chloe Elm"], ["Dev Fir"], ["Eli Gum"]]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    metadata = {
        f"submission_{number}": {
            ":submitters": [{":name": name, ":sid": f"{number}{place}"} for place, name in enumerate(names, 1)],
            ":created_at": f"2027-03-0{2 * number - 1} 12:00:00.0 Z",
            ":score": 80.0,
        }
        for number, names in enumerate(SENDERS, 1)
    }
    files = {
        "in/submission_1/my_hw6.ipynb": notebook(solution(STOPPED)),
        "in/submission_2/my_hw6.py": blank(STOPPED),
        "in/submission_3/notes.txt": "",
        "in/submission_metadata.yml": json.dumps(metadata),
    }
    folder = write(tmp_path_factory.mktemp("class"), files | {"rubric.toml": RUBRIC, "adjust.csv": ADJUSTMENTS})
    (folder / "in/submission_3/my_hw6.py").symlink_to(STOPPED.solution)
    options = "--out", "out", "--rubric", "rubric.toml", "--adjust", "adjust.csv"
    autograder("batch", STOPPED.name, "in", *options, cwd=folder)
    return folder / "out"


@pytest.mark.parametrize("width", [390, 1200])
def test_the_pages_explain_every_point_and_fit(out, width):
    with browsing(width) as page:
        texts = {}
        for path in [out / "report.html", *sorted(out.glob("feedback/*.html"))]:
            page.goto(path.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            texts[path.stem] = " ".join(page.inner_text("body").split())
            if path.stem == "submission_1":
                assert page.locator("img").evaluate("image => image.naturalWidth") > 0
                assert "def update_policy" in page.inner_text("pre.code")
    assert "1 mark is incomplete" in texts["report"] and "Changed from Gradescope (1)" in texts["report"]
    assert "Your mark is 8.6 of 100" in texts["submission_2"]
    for words in ("Regrade", "Late penalty", "-0.4", "an extension of 1 day", "Note from staff: See me"):
        assert words in texts["submission_2"]


def test_search_filters_and_back(out):
    with browsing(390) as page:
        page.goto((out / "report.html").as_uri())
        for query, name in (("O'Cedar", "Ann"), ("O\u2019Cedar", "Ann"), ("Elm, Chloe", "Chloe")):
            page.fill("#search", query)
            assert listed(page) == [name]
        page.press("#search", "Enter")
        page.locator(".student:target").get_by_role("link", name="Their own page").click()
        page.go_back()
        page.wait_for_timeout(200)
        assert (page.input_value("#search"), listed(page)) == ("Elm, Chloe", ["Chloe"])
        page.click("#clear")
        assert len(listed(page)) == 4
        page.get_by_role("button", name="1 mark is incomplete").click()
        assert listed(page) == ["Eli"]
        page.locator(".wide").evaluate("table => table.scrollTo(2000, 0)")
        assert page.locator("#students td").first.bounding_box()["x"] >= 0
