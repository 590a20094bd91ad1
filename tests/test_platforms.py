"""`make` picks a Python that onrecord installs on, or says at once why there is none."""

import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCRIPT = runpy.run_path(str(ROOT / "scripts/check_python.py"))

# Runs the script that it is given as that version would, and only notes any other command.
STAND_IN = """#!{python}
import runpy, sys
if sys.argv[1].endswith(".py"):
    sys.version_info = {version}
    runpy.run_path(sys.argv[1], run_name="__main__")
print("ran on", {version}, *sys.argv[1:3])
sys.exit(1)
"""


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (((3, 11), "linux", "x86_64", "2.28"), None),
        (((3, 14), "darwin", "arm64", "26.1"), None),
        (((3, 15), "linux", "aarch64", "2.41"), "3.11 to 3.14, and found 3.15"),
        (((3, 9), "darwin", "arm64", "14.0"), "found 3.9"),
        (((3, 13), "darwin", "x86_64", "15.2"), "Intel"),
        (((3, 13), "darwin", "arm64", "13.7.1"), "macOS 14"),
        (((3, 13), "linux", "x86_64", "2.17"), "glibc"),
        (((3, 13), "linux", "x86_64", ""), "musl"),
    ],
)
def test_a_platform_without_builds_is_named(where, words):
    found = SCRIPT["problem"](*where)
    assert found is None if words is None else words in found


def test_pip_and_make_take_the_same_pythons():
    (_, oldest), (_, newest) = SCRIPT["OLDEST"], SCRIPT["NEWEST"]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">=3.{oldest},<3.{newest + 1}"


@pytest.mark.parametrize(
    ("pythons", "words"),
    [
        ({"python3": (3, 15), "python3.13": (3, 13)}, "ran on (3, 13) -m venv"),
        ({"python3": (3, 12), "python3.13": (3, 13)}, "ran on (3, 12) -m venv"),
        ({"python3": (3, 15)}, "found 3.15"),
        ({".venv/bin/python": (3, 15), ".venv/bin/pip": (3, 15)}, "Delete .venv"),
    ],
)
def test_make_passes_over_a_python_that_is_too_new(tmp_path, pythons, words):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    for name, version in pythons.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(STAND_IN.format(python=sys.executable, version=version))
        (tmp_path / name).chmod(0o755)
    command, only_these = [shutil.which("make"), "install"], {"PATH": str(tmp_path)}
    made = subprocess.run(command, cwd=tmp_path, env=only_these, capture_output=True, text=True)
    assert words in made.stdout + made.stderr
    assert "-m pip" not in made.stdout
