import os
import subprocess
import sys
import traceback
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from onrecord.catalog import migrating, tables
from onrecord.catalog.catalog import Catalog
from onrecord.errors import DamagedError, SettingsError, UnavailableError
from onrecord.settings import Settings
from tests.support.postgres import PASSWORD

OPEN = """
import sys
from onrecord.catalog.catalog import Catalog
from onrecord.settings import Settings
print(flush=True)
sys.stdin.read()
Catalog.open(Settings()).access_log.append("ada", "open")
print("alembic" in sys.modules)
"""


def open_at_once(settings, processes):
    """Whether each process imported Alembic."""
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    env = os.environ | {"ONRECORD_HOME": str(settings.home), "ONRECORD_DATABASE_URL": url}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    running = [
        subprocess.Popen([sys.executable, "-c", OPEN], env=env, **pipes) for _ in range(processes)
    ]
    for process in running:
        process.stdout.readline()
    for process in running:
        process.stdin.close()
    assert [process.wait() for process in running] == [0] * processes
    return sorted(process.stdout.read().strip() for process in running)


def test_the_migrations_make_the_tables_that_the_code_uses(catalog):
    assert ScriptDirectory(str(migrating.SCRIPTS)).get_heads() == [migrating.HEAD]
    with catalog._database.reading() as connection:
        options = {"version_table": migrating.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, tables.metadata) == []
        for name, table in tables.metadata.tables.items():  # Alembic does not compare these.
            key = inspect(connection).get_pk_constraint(name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()


def test_of_processes_that_open_at_once_one_migrates_and_the_rest_skip_alembic(unopened):
    assert open_at_once(unopened, 3) == ["False", "False", "True"]
    with closing(Catalog.open(unopened)) as catalog:
        assert len(catalog.access_log.page().items) == 3


def test_a_newer_schema_is_refused(unopened):
    with closing(Catalog.open(unopened)) as catalog, catalog._database.writing() as connection:
        connection.exec_driver_sql("UPDATE catalog_version SET version_num = '0999'")
    with pytest.raises(SettingsError, match=r"schema 0999.*Upgrade onrecord"):
        Catalog.open(unopened)


def test_the_embedded_database_is_private_and_in_wal_mode(tmp_path):
    with closing(Catalog.open(Settings(home=tmp_path))) as catalog:
        with catalog._database.reading() as connection:
            assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("catalog.db*")} == {0o600}


def test_a_damaged_file_says_how_to_recover(tmp_path):
    (tmp_path / "catalog.db").write_bytes(b"not a database" * 100)
    with pytest.raises(DamagedError, match="onrecord reindex"):
        Catalog.open(Settings(home=tmp_path))


@pytest.mark.parametrize(
    "url", ["hunter2", "mysql://a:hunter2@127.0.0.1/b", "postgresql://a:x@hunter2@127.0.0.1/b"]
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(SettingsError, match="must look like") as caught:
        Catalog.open(Settings(database_url=url))
    assert "hunter2" not in str(caught.value)


def test_a_wrong_password_is_not_shown(postgres):
    settings = Settings(database_url=postgres.url().replace(PASSWORD, "hunter2"))
    with pytest.raises(UnavailableError, match="authentication failed") as caught:
        Catalog.open(settings)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value, limit=0))


def test_an_outage_is_unavailable_and_the_catalog_recovers_by_itself(postgres):
    with closing(Catalog.open(Settings(database_url=postgres.new_database()))) as catalog:
        catalog.streams.pin("agent", "refund")
        postgres.kill()
        try:
            with pytest.raises(UnavailableError, match="Trying again is safe") as caught:
                catalog.ping()
        finally:
            postgres.start()
        assert PASSWORD not in str(caught.value)
        assert catalog.streams.get("agent").rubric == "refund"


def test_a_catalog_whose_tables_were_dropped_fails_its_ping(unopened):
    with closing(Catalog.open(unopened)) as catalog:
        catalog.ping()
        with catalog._database.writing() as connection:
            connection.exec_driver_sql("DROP TABLE catalog_version")
        with pytest.raises(UnavailableError, match="lost its tables"):
            catalog.ping()
