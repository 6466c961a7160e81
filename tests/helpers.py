"""Ways to run the product as its users do."""

import ast
import contextlib
import csv
import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
import tomllib
import zipfile
from functools import partial
from pathlib import Path, PurePosixPath

import jsonschema
import tomli_w
from playwright.sync_api import sync_playwright

from autograder.assignment.catalogue import load_mistakes
from autograder.assignment.course import Course
from autograder.assignment.importing import FOLDERS
from autograder.classroom.reading import open_class
from autograder.files import ROOT
from autograder.grader import Grader
from autograder.sandbox.hosts import open_host
from autograder.submission.entries import Entry
from autograder.submission.intake import receive

TOY = Course(Path(__file__).with_name("toy_course")).load("toy")
STOPPED, MOUNTAIN = Course(ROOT).load("stopped-car"), Course(ROOT).load("mountain-car")
FIRST_RELEASE = Path(__file__).with_name("first_release")
# Every Python that starts with this on its path lacks what Windows lacks.
LIKE_WINDOWS = """
import os, signal, sys, psutil
del os.fork, os.setsid, os.killpg, os.sched_getaffinity, signal.setitimer, signal.alarm, signal.SIGPROF
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pyseccomp"]))
"""
ONE_CORE = ("taskset", "-c", min(os.sched_getaffinity(0)))
SCHEMA = json.loads(Path(__file__).with_name("results.schema.json").read_text())


def like_windows(folder):
    """Returns the environment for that."""
    return {"PYTHONPATH": str(write(folder / "site", {"sitecustomize.py": LIKE_WINDOWS}))}


def rubric_from(assignment, folder, text):
    return assignment.rubric(write(folder, {"rubric.toml": text}) / "rubric.toml")


def solution(assignment):
    return assignment.solution.read_text()


def blank(assignment):
    return assignment.blank


def module_of(assignment, name):
    FOLDERS.enter(assignment.template_dir, assignment.reference_dir)
    return FOLDERS.load(name)


def variant(assignment, name):
    return (assignment.reference_dir / "variants" / f"{name}.py").read_text()


def mistake(assignment, name):
    [found] = [known for known in load_mistakes(assignment) if known.id == name]
    return found.applied_to(assignment.solution).decode()


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def notebook(*cells, outputs=()):
    text = {"cell_type": "markdown", "metadata": {}, "source": "# My homework"}
    code = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": list(outputs)}
    cells = [text, *(code | {"source": cell.splitlines(keepends=True)} for cell in cells)]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def unzip(archive, folder):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
    return folder


def run(*command, env=None, **options):
    options = {"capture_output": True, "encoding": "utf-8", "errors": "replace", "timeout": 400} | options
    return subprocess.run(list(map(str, command)), env=os.environ | (env or {}), **options)


def autograder(*arguments, **options):
    return run(sys.executable, "-m", "autograder", *arguments, **options)


def toy(command, *arguments, **options):
    return autograder(command, "toy", *arguments, "--course", TOY.course_dir, **options)


def python(folder, *arguments, **options):
    return run(sys.executable, *arguments, cwd=folder, **options)


def in_function(source, first_line, code):
    """Runs the code before that line of a function."""
    imports = "import ctypes, os, sys, time, warnings\n"
    return edited(source, f"    {first_line}", textwrap.indent(code, "    ") + f"\n    {first_line}") + imports


def with_body_of(source, function, body):
    tree = ast.parse(source)
    [found] = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name == function]
    found.body = ast.parse(body).body
    return ast.unparse(tree)


@contextlib.contextmanager
def open_course(folder, files):
    """Gives a way to grade an upload's files, confined, on the course's assignment `hw`."""
    assignment = Course(write(folder, files)).load("hw")
    with open_host(assignment, confined=True) as host:
        grader = Grader(assignment, assignment.defaults, host)

        def grade(upload, *only, **options):
            contents = {name: text.encode() if isinstance(text, str) else text for name, text in upload.items()}
            entries = [
                Entry(PurePosixPath(name), len(data), partial(io.BytesIO, data)) for name, data in contents.items()
            ]
            return grader.grade(receive(assignment, entries), *only, **options)

        yield grade


@contextlib.contextmanager
def small_course(folder, function, checks):
    """Gives a way to grade source text on a homework of one function and ten points."""
    heading, _, body = function.partition("\n")
    files = {
        "reference/hw/hw.py": f"{heading}\n    # BEGIN_YOUR_CODE\n{body}\n    # END_YOUR_CODE\n",
        "reference/hw/rubric.toml": "points.all = 10",
        "student_template/hw/checks/public.py": checks,
    }
    with open_course(folder, files) as grade:
        yield lambda source, *only, **options: grade({"hw.py": source}, *only, **options)


def copy_course(folder):
    return shutil.copytree(TOY.course_dir, folder, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)


def copy_project(folder):
    """`autograder(..., cwd=folder)` then runs a copy of the engine, on a copy of the toy course."""
    shutil.copytree(ROOT / "autograder", folder / "autograder")
    return copy_course(folder)


def read_results(path, *, adds_up=True):
    results = json.loads(path.read_text())
    jsonschema.validate(results, SCHEMA)
    checks = [test for test in results["tests"] if "extra" not in test["name"] and "credit" not in test["tags"]]
    assert all(0 <= test["score"] <= test["max_score"] for test in checks)
    assert all(round(test["score"], 2) == test["score"] for test in results["tests"])
    assert not adds_up or abs(results["score"] - sum(test["score"] for test in results["tests"])) < 1e-6
    return results


def lay_out_gradescope(archive, root, files):
    """As Gradescope would after setup.sh, with this Python standing in for the one that it installs."""
    unzip(archive, root / "source")
    shutil.copy(root / "source" / "run_autograder", root)
    (root / "submission").mkdir()
    write(root / "submission", files)
    write(root, {"submission_metadata.json": '{"previous_submissions": []}'})
    (root / "runtime").mkdir()
    (root / "runtime" / "venv").symlink_to(sys.prefix)
    import matplotlib

    (root / "runtime" / "matplotlib").symlink_to(matplotlib.get_cachedir())
    return root


def run_autograder(root, *prefix, adds_up=True, **env):
    done = run(*prefix, "bash", root / "run_autograder", env={"AUTOGRADER_ROOT": str(root)} | env, cwd=root)
    assert done.returncode == 0, done.stderr
    return read_results(root / "results" / "results.json", adds_up=adds_up)


def with_rubric(root, **changes):
    """As if the zip had been built with these settings."""
    [path] = root.glob("source/reference/*/rubric.toml")
    path.write_text(tomli_w.dumps(tomllib.loads(path.read_text()) | changes))
    return root


def all_text(results):
    return "\n".join([results["output"], *(test["output"] for test in results["tests"])])


def result_of(grade, check):
    [found] = [result for result in grade.checks if result.id == check]
    return found


def lost(grade):
    return {result.part for result in grade.selected if result.status != "passed"}


def batch(path, out, *options):
    return toy("batch", path, "--out", out, *options)


def grades(out, name="grades.csv"):
    with (out / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def roster(path):
    with open_class(TOY, path, []) as received:
        return [(submission, len(files)) for submission, files in received]


def listed(page):
    """Returns the first names in the report's table."""
    return [name.split()[0] for name in page.locator("#students td:first-child").all_inner_texts()]


@contextlib.contextmanager
def browsing(width):
    """Yields a page of a real browser, which must log no error."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        page, problems = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        yield page
        assert problems == []
