"""The toy homework's zip, run as Gradescope runs it."""

import base64
import io
import sys

import numpy as np
import pytest
from accidents import RIGHT, as_totals, in_totals
from helpers import ONE_CORE, TOY, all_text, blank, mistake, module_of, python, read_results, run, run_autograder
from PIL import Image

from autograder.assignment.checks import load_checks
from autograder.memory import Memory
from autograder.reports.gradescope import results_json
from autograder.results import CheckResult, Grade
from autograder.running.inputs import Inputs


@pytest.mark.slow
def test_a_complete_result_comes_before_the_timeout(gradescope):
    hanging = blank(TOY).replace("raise NotImplementedError", "sum(range(10**13))")
    results = run_autograder(gradescope(TOY, {"toy.py": hanging}), *ONE_CORE, "timeout", 30, TIMEOUT_SECONDS="9")
    assert results["score"] == 0
    assert "Time ran out" in all_text(results) and "tell the course staff" not in all_text(results)


@pytest.mark.slow
def test_a_slow_long_check_leaves_the_others_their_time_on_one_core_and_two(gradescope):
    dawdling = "\nright = running_totals\nimport checks.drivers\n"
    dawdling += "checks.drivers.settle = lambda module, decay: [time.sleep(0.1) or right([], 0) for _ in range(999)]"
    root = gradescope(TOY, {"toy.py": in_totals("time.sleep(0.001)") + dawdling})
    assert [run_autograder(root, *prefix, TIMEOUT_SECONDS="10")["score"] for prefix in ((), ONE_CORE)] == [30, 30]


def test_a_grader_that_cannot_start_leaves_a_valid_zero(gradescope):
    root = gradescope(TOY, {"toy.py": RIGHT})
    (root / "runtime" / "venv").unlink()
    assert run("bash", root / "run_autograder", env={"AUTOGRADER_ROOT": str(root)}).returncode != 0
    results = read_results(root / "results" / "results.json")
    assert (results["score"], sum(test["max_score"] for test in results["tests"])) == (0, 40)


def test_a_table_of_all_that_was_ever_shown_earns_nothing(gradescope, kit):
    """Each upload answers the kit's inputs from a table, and adds the input that the upload before it was shown."""
    [check] = [known for known in load_checks(TOY, TOY.defaults) if known.id == "totals-built"]
    numbers_for = module_of(TOY, "checks.public").numbers_for
    cases = [case.arguments(check) for case in Inputs(TOY.defaults, Memory()).usual(check)]
    table = {(*numbers_for(**case), case["decay"]): case["totals"] for case in cases}
    lookup = "key = (*numbers, decay)\nassert key in TABLE, f'<<{key}>>'\nreturn TABLE[key]"
    assert "Score: 6/6" in python(kit(TOY, as_totals(lookup) + f"TABLE = {table}"), "grader.py", "totals").stdout
    root = gradescope(TOY, {})
    for _ in range(3):
        (root / "submission" / "toy.py").write_text(as_totals(lookup) + f"TABLE = {table}")
        visible = run_autograder(root)["tests"][0]
        assert visible["score"] == 0
        *numbers, decay = key = eval(visible["output"].split("<<")[1].split(">>")[0])
        assert key not in table
        table[key] = [sum(decay**k * number for k, number in enumerate(numbers[t::-1])) for t in range(len(numbers))]


@pytest.mark.slow
def test_what_setup_prepares_changes_no_result_and_is_dropped_when_a_check_is_edited(gradescope):
    root = gradescope(TOY, {"toy.py": mistake(TOY, "tally-overwrites")})
    unprepared = run_autograder(root)
    proof = run(sys.executable, "-m", "autograder.staff.on_gradescope", root, "--prove", cwd=root / "source")
    [prepared] = (root / "source").glob("prepared-*")
    assert proof.returncode == 0 and run_autograder(root) == unprepared

    for path in prepared.glob("*/*"):
        path.write_bytes(b"no longer readable")
    checks = root / "source/student_template/toy/checks/public.py"
    checks.write_text(checks.read_text() + "# edited\n")
    assert run_autograder(root) == unprepared


def test_a_large_plot_is_scaled_to_fit():
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (900, 900, 3), np.uint8))
    noise.save(png := io.BytesIO(), "PNG")
    check = CheckResult(
        id="a", part="a", title="", hidden=False, status="passed", score=1, max_score=1, image=png.getvalue()
    )
    [test] = results_json(Grade(assignment="hw", checks=[check]), TOY.defaults)["tests"]
    shown = Image.open(io.BytesIO(base64.b64decode(test["output"].partition("base64,")[2][:-2])))
    assert len(test["output"]) < 100_000 and 100 < shown.width == shown.height < 900
