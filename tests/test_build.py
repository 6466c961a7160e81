"""What `build` refuses to ship."""

import zipfile

import pytest
from helpers import TOY, autograder, copy_course, edited, mistake, toy, write

from autograder.assignment.catalogue import load_mistakes

HINT = load_mistakes(TOY)[0].hint


def refusal(project):
    done = autograder("build", "toy", cwd=project)
    assert done.returncode == 2
    assert not (project / "dist").exists()
    return done.stderr


@pytest.mark.parametrize(
    ("planted", "kind"),
    [
        ("  return np.max( running_totals(numbers,decay) )", "solution text"),
        ("totals.append(total)\nreturn totals\n", "solution text"),
        ((TOY.reference_dir / "hidden.py").read_text(), "a hidden check"),
        (HINT, "a known mistake"),
        ((TOY.reference_dir / "answers.md").read_text(), "an answer"),
        ((TOY.reference_dir / "variants" / "accumulated.py").read_text(), "a right variant"),
        (f"# {TOY.rubric().seed}", "the hidden seed"),
    ],
    ids=lambda value: value if value.startswith(("a ", "an ", "the ", "solution")) else "",
)
def test_a_planted_secret_stops_the_build(planted, kind, tmp_path):
    write(copy_course(tmp_path), {"student_template/toy/notes.txt": planted})
    assert f"notes.txt holds {kind}" in refusal(tmp_path)


def test_the_reference_must_get_full_marks(tmp_path):
    write(copy_course(tmp_path), {"reference/toy/toy.py": mistake(TOY, "tally-overwrites")})
    assert "the reference scores" in refusal(tmp_path)


def test_the_blank_file_must_get_nothing(tmp_path):
    path = copy_course(tmp_path) / "student_template/toy/checks/public.py"
    path.write_text(edited(path.read_text(), "    tally = student.Tally(start)\n", "    return\n"))
    assert "the blank file scores 10" in refusal(tmp_path)


def test_the_folder_decides_what_ships(tmp_path):
    course = write(
        copy_course(tmp_path), {"reference/toy/secret.py": "x = 1", "student_template/toy/data/hidden.txt": ""}
    )
    hidden = course / "reference/toy/hidden.py"
    hidden.write_text("import secret\n" + hidden.read_text())
    assert autograder("build", cwd=course).returncode == 0
    with zipfile.ZipFile(course / "dist/toy-student.zip") as kit:
        names = [name.removeprefix("toy/") for name in kit.namelist()]
        assert b"\nseed" not in kit.read("toy/checks/kit.toml")
        assert b"| `totals` | Running totals | 10 | 4 |" in kit.read("toy/README.md")
    assert sorted(name for name in names if not name.startswith("autograder/")) == [
        *("README.md", "checks/__init__.py", "checks/drivers.py", "checks/kit.toml", "checks/public.py"),
        *("data/hidden.txt", "dice.py", "grader.py", "pytest.ini", "requirements.txt", "test_homework.py", "toy.py"),
    ]
    assert not [name for name in names if name.startswith(("autograder/staff", "autograder/classroom"))]


def test_a_visible_check_cannot_depend_on_a_private_module(tmp_path):
    public = write(copy_course(tmp_path), {"reference/toy/secret.py": ""}) / "student_template/toy/checks/public.py"
    public.write_text("import secret\n" + public.read_text())
    assert "public.py, line 1: ModuleNotFoundError" in refusal(tmp_path)


def test_the_scripts_are_executable_with_unix_line_ends(dist):
    with zipfile.ZipFile(dist(TOY)[0]) as archive:
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o777 == 0o755
            assert b"\r" not in archive.read(script)


def test_a_second_build_is_byte_identical(dist, tmp_path):
    assert toy("build", "--out", tmp_path).returncode == 0
    assert [(tmp_path / path.name).read_bytes() for path in dist(TOY)] == [path.read_bytes() for path in dist(TOY)]
