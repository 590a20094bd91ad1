"""Brings a database's schema up to date."""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from onrecord.catalog.database import Database
from onrecord.errors import SettingsError

HEAD = "0007"
"""The newest revision. Naming it here spares every ordinary start the import of Alembic."""
VERSION_TABLE = "catalog_version"
SCRIPTS = Path(__file__).parent / "migrations"

_alembic = threading.Lock()  # Alembic keeps the running migration in module globals.


def migrate(database: Database) -> None:
    with database.reading() as connection:
        if _is_current(connection, database.name):
            return
    with _alembic, database.writing("migration") as connection:
        if not _is_current(connection, database.name):
            from alembic import command, config

            configuration = config.Config(attributes={"connection": connection})
            configuration.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
            command.upgrade(configuration, HEAD)


def _is_current(connection: Connection, name: str) -> bool:
    if not inspect(connection).has_table(VERSION_TABLE):
        return False
    found: str = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) or ""
    if found > HEAD:
        raise SettingsError(
            f"The catalog ({name}) has schema {found}, from a newer onrecord; this one knows "
            f"schemas up to {HEAD}. Upgrade onrecord."
        )
    return found == HEAD
