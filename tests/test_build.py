"""What `build` refuses to ship."""

import zipfile

import pytest
from helpers import STOPPED, autograder, copy_project, edited, mistake, write

from autograder.judge.catalogue import load_mistakes

HINT = load_mistakes(STOPPED)[0].hint


def refusal(project):
    done = autograder("build", "stopped-car", cwd=project)
    assert done.returncode == 2
    assert not (project / "dist").exists()
    return done.stderr


@pytest.mark.parametrize(
    ("planted", "kind"),
    [
        ("  policy.add_to_params( alpha*G*policy.gradient_prob(state,action) )", "solution text"),
        ("order = 5\nalpha = 0.03\n", "solution text"),
        ((STOPPED.checks_dir / "hidden.py").read_text(), "a hidden check"),
        (HINT, "a known mistake"),
        ((STOPPED.reference_dir / "answers.md").read_text(), "an answer"),
        ((STOPPED.reference_dir / "variants" / "einsum.py").read_text(), "a right variant"),
        (f"# {STOPPED.rubric().seed}", "the hidden seed"),
    ],
    ids=lambda value: value if value.startswith(("a ", "an ", "the ", "solution")) else "",
)
def test_a_planted_secret_stops_the_build(planted, kind, tmp_path):
    write(copy_project(tmp_path), {"student_template/stopped_car/notes.txt": planted})
    assert f"notes.txt holds {kind}" in refusal(tmp_path)


def test_the_reference_must_get_full_marks(tmp_path):
    write(copy_project(tmp_path), {"reference/stopped_car/my_hw6.py": mistake(STOPPED, "logprob-base-ten")})
    assert "the reference scores" in refusal(tmp_path)


def test_the_blank_file_must_get_nothing(tmp_path):
    path = copy_project(tmp_path) / "autograder/checks/stopped_car/public.py"
    path.write_text(edited(path.read_text(), "    x = np.ones(1)\n", "    return\n"))
    assert "the blank file scores 1" in refusal(tmp_path)


def test_a_kit_is_one_folder_with_no_staff_files(dist):
    with zipfile.ZipFile(dist / "mountain-car-student.zip") as kit:
        names = kit.namelist()
        assert b"\nseed" not in b"\n" + kit.read("mountain-car/autograder/checks/mountain_car/rubric.toml")
        assert b"| `3b` | Model-based Monte Carlo | 10 | 4 |" in kit.read("mountain-car/README.md")
    assert all(name.startswith("mountain-car/") for name in names)
    assert not [name for name in names for word in ("hidden.py", "probes", "reference", "stopped") if word in name]
