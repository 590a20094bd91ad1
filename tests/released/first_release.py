"""Installs the first release from git history, and runs scripts under it.

    python -m tests.released.first_release make_logs.py FILE

The scripts in `bb0a377/` are written against that commit's code and its `tests.support`, and
today's code never runs them.
"""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
from dataclasses import dataclass
from pathlib import Path

COMMIT = "bb0a377d3070f396838948c201874d869bfb1b8d"
SCRIPTS = Path(__file__).with_name("bb0a377")


@dataclass(frozen=True)
class Release:
    source: Path
    python: Path

    def run(self, script, *arguments, **variables):
        """What the script printed."""
        environment = os.environ | variables | {"PYTHONPATH": str(self.source)}
        return _output(self.python, SCRIPTS / script, *arguments, env=environment).decode()


def install(folder):
    """The release gets an environment of its own, with every library at the version it pinned.

    That environment can see today's libraries, so pip fetches only those that today's code has
    dropped or moved to another version.
    """
    source, python = folder / "source", folder / "venv/bin/python"
    archive = _output("git", "archive", COMMIT, cwd=Path(__file__).parents[2])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(source, filter="data")
    venv.create(folder / "venv", symlinks=True)
    (own,) = folder.glob("venv/lib/*/site-packages")
    borrowed = [each for each in sys.path if Path(each).name == "site-packages"]
    (own / "borrowed.pth").write_text("\n".join(borrowed) + "\n")
    _output(python, "-m", "pip", "install", "-c", source / "constraints.txt", source, cwd=folder)
    shutil.rmtree(source / "onrecord")  # Scripts get the installed copy, and only tests from here.
    return Release(source, python)


def _output(*command, **options):
    result = subprocess.run(command, capture_output=True, **options)
    if result.returncode:
        raise RuntimeError(f"{command} failed:\n{result.stdout.decode()}{result.stderr.decode()}")
    return result.stdout


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(install(Path(scratch)).run(*sys.argv[1:]), end="")
