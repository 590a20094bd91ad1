"""A real PostgreSQL: Debian's if it is installed, or else conda-forge's.

Import the fixtures `postgres` and `database_url` where they are needed. Nothing starts before then.
"""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from onrecord.settings import cache_folder
from onrecord.workers.stack.launch import Launch
from onrecord.workers.stack.ports import choose_ports
from onrecord.workers.stack.programs import Program, _download
from onrecord.workers.stack.waiting import complete
from tests.support.servers import Server

POSTGRESQL = Program("postgresql", "17.6", "postgres")
PASSWORD = "fictional-Passw0rd"

_AS_USER = (
    "import os, sys; os.setgroups([]); os.setgid(int(sys.argv[2])); os.setuid(int(sys.argv[1])); "
    "os.execv(sys.argv[3], sys.argv[3:])"
)


class Postgres(Server):
    def __init__(self, folder, durable):
        self.port = choose_ports(["postgres"])["postgres"]
        programs, data, password = _programs(folder), folder / "data", folder / "password"
        password.write_text(PASSWORD)
        runner = []
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            user = pwd.getpwnam("nobody")
            for path in (folder, password):
                os.chown(path, user.pw_uid, user.pw_gid)
            runner = [sys.executable, "-IS", "-c", _AS_USER, str(user.pw_uid), str(user.pw_gid)]
        options = ["-U", "onrecord", "-A", "password", "-E", "UTF8", "--no-locale", "--no-sync"]
        initdb = [*runner, programs / "initdb", "-D", data, f"--pwfile={password}", *options]
        subprocess.run(initdb, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        command = [*runner, str(programs / "postgres"), "-D", str(data), "-p", str(self.port)]
        command += ["-h", "127.0.0.1", "-k", "", *([] if durable else ["-F"])]
        super().__init__(Launch(command=command, folder=folder, environment={}), self._answers)

    def url(self, database="postgres"):
        return f"postgresql://onrecord:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def kill(self):
        if self.process is not None:  # As abrupt as SIGKILL, but shared memory is given back.
            self.process.send_signal(signal.SIGQUIT)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
        super().kill()

    def _answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url(), connect_timeout=2):
            return True
        return False


def _programs(folder):
    if debian := sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return debian[-1].parent
    # `install` moves what it installs, and this build has its own path compiled in. Root gets a
    # copy for each run, because the user that runs the server cannot reach root's cache.
    home = (cache_folder() / "tests" if os.geteuid() else folder) / f"pg-{POSTGRESQL.version}"
    if not (home / "installed").exists():
        shutil.rmtree(home, ignore_errors=True)
        complete(_download(POSTGRESQL, home))
        (home / "installed").touch()
    return home / "prefix" / "bin"


@contextmanager
def postgres_server(*, durable=False):
    # Not under pytest's folder, which another user could not enter.
    with (
        tempfile.TemporaryDirectory(prefix="onrecord-postgres-") as folder,
        Postgres(Path(folder), durable) as server,
    ):
        yield server


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture
def database_url(postgres):
    return postgres.new_database()
