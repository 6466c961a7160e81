"""Makes the manual's pictures in docs/pictures/, from a class of known mistakes that it grades. Needs Chromium."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from autograder.assignment.catalogue import load_mistakes, variant_paths
from autograder.assignment.course import Course
from autograder.files import ROOT, write_atomically

PICTURES = ROOT / "docs" / "pictures"
RUBRIC = "written_points = 20\n[late]\nper_day = 0.1\ndue = 2027-03-01T23:59:00Z\n"
ADJUSTMENTS = "student,written,extension_days,note\n101,18,,Good derivation.\n102,15,,\n103,20,2,\n104,12,,\n105,17,,\n"
STEPS = {
    "Load": "The upload is read, and its code goes to a confined worker.",
    "Run": "The judge runs each check, and calls the worker for the student's answers.",
    "Repair": "For each failure it looks for a known mistake, or a small edit that mends it.",
    "Score": "Three rules turn the faults into points.",
    "Explain": "Each fault gets its line, its smallest input and its cause.",
}
STEPS_STYLE = """<style>
body { font: 15px/1.4 sans-serif; color: #1c2330; margin: 0; }
main { display: flex; gap: 8px; padding: 12px; }
div { flex: 1; border: 1px solid #3567b0; border-radius: 6px; padding: 10px; background: #f3f7fd; }
b { display: block; } i { align-self: center; font-style: normal; font-size: 20px; }
</style>"""


def write_class(folder: Path) -> None:
    assignment = Course(ROOT).load("stopped-car")
    mistakes = {mistake.id: mistake.applied_to(assignment.solution) for mistake in load_mistakes(assignment)}
    wrong = [mistakes[name] for name in ("update-descends", "update-descends", *list(mistakes)[:40:20])]
    sources = [*wrong, *(path.read_bytes() for path in variant_paths(assignment)[:2])]
    files, metadata = {"rubric.toml": RUBRIC.encode(), "adjust.csv": ADJUSTMENTS.encode()}, {}
    for number, source in enumerate(sources, 1):
        files[f"export/submission_{number}/{assignment.upload}"] = source
        metadata[f"submission_{number}"] = {
            ":submitters": [{":name": f"Student {number}", ":sid": f"10{number}", ":email": f"s{number}@example.edu"}],
            ":created_at": f"2027-03-0{1 + number % 2} 12:00:00.0 Z",
        }
    files["export/submission_metadata.yml"] = json.dumps(metadata).encode()
    for name, data in files.items():
        write_atomically(folder / name, [data])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        write_class(folder := Path(scratch))
        options = ["--out", "out", "--rubric", "rubric.toml", "--adjust", "adjust.csv"]
        command = [str(Path(sys.executable).with_name("autograder")), "batch", "stopped-car", "export", *options]
        subprocess.run(command, cwd=folder, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        page = browser.new_page()
        for name, path, height in (("feedback", "feedback/submission_1.html", 985), ("report", "report.html", 860)):
            page.set_viewport_size({"width": 1000, "height": height})
            page.goto((folder / "out" / path).as_uri())
            page.screenshot(path=PICTURES / f"{name}.png")
        boxes = "<i>&rarr;</i>".join(f"<div><b>{step}</b>{text}</div>" for step, text in STEPS.items())
        page.set_content(f"{STEPS_STYLE}<main>{boxes}</main>")
        page.locator("main").screenshot(path=PICTURES / "submission.png")


if __name__ == "__main__":
    main()
