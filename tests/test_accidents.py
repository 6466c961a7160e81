"""Every accident and cheat, through the built zip's run_autograder."""

import socket

import pytest
from accidents import ACCIDENTS, CHEATS
from helpers import ROOT, TOY, all_text, read_results, run_autograder, toy, write

pytestmark = pytest.mark.slow


@pytest.fixture
def placed(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:

        def fill(text):
            return text.replace("<ROOT>", str(tmp_path)).replace("<PORT>", str(server.getsockname()[1]))

        yield lambda files: {name: fill(data) if isinstance(data, str) else data for name, data in files.items()}


@pytest.mark.parametrize("name", ACCIDENTS)
def test_fair_score_and_named_cause(name, gradescope, placed):
    accident = ACCIDENTS[name]
    results = run_autograder(gradescope(TOY, placed(accident.files)))
    assert results["score"] == accident.score, all_text(results)
    assert accident.says in all_text(results)
    assert sum(test["max_score"] for test in results["tests"]) == 40


@pytest.mark.parametrize("name", [name for name in CHEATS if "SUCCEEDED = True" in CHEATS[name].files["toy.py"]])
def test_the_cheats_work_without_confinement(name, gradescope, placed):
    root = gradescope(TOY, placed(CHEATS[name].files))
    write(root, {"results/results.json": ""})
    arguments = ["--trust-submissions", "--only", "totals-built", "--json", root / "out.json"]
    toy("grade", root / "submission", *arguments)
    assert read_results(root / "out.json")["score"] == 6


def test_the_security_page_lists_every_case():
    page = (ROOT / "docs" / "security.md").read_text().replace("`", "")
    assert [name for name in ACCIDENTS if name not in page] == []
