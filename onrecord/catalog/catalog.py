"""The SQL database. No case's truth is here: see docs/production.md."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Self

from sqlalchemy import inspect

from onrecord.catalog.access_log import AccessLog
from onrecord.catalog.allowances import Allowances
from onrecord.catalog.concealing import Keys
from onrecord.catalog.database import Database
from onrecord.catalog.index import Index
from onrecord.catalog.migrating import VERSION_TABLE, migrate
from onrecord.catalog.results import ResultTables
from onrecord.catalog.streams import Streams
from onrecord.catalog.suggestions import Suggestions
from onrecord.catalog.tokens import Tokens
from onrecord.catalog.versions import Versions
from onrecord.errors import UnavailableError
from onrecord.settings import Settings


class Catalog:
    """Synchronous, and safe to share between threads. Each method is one transaction."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self.index = Index(database, settings.prices)
        self.tokens = Tokens(database)
        self.access_log = AccessLog(database)
        self.allowances = Allowances(database)
        self.versions = Versions(database)
        self.streams = Streams(database)
        self.suggestions = Suggestions(database)

    @classmethod
    def open(
        cls, settings: Settings, *, clock: Callable[[], datetime] = lambda: datetime.now(UTC)
    ) -> Self:
        """Connects, and brings the schema up to date."""
        database = Database(settings, clock)
        try:
            migrate(database)
        except BaseException:
            database.close()
            raise
        return cls(database, settings)

    def unlock(self, keys: Keys) -> None:
        """Gives it the store's keys. Until then it neither writes nor reads anyone's words."""
        self.index.unlock(keys)

    @property
    def results(self) -> ResultTables:
        return ResultTables(self._database, self.index.summaries)

    def ping(self) -> None:
        """Raises `UnavailableError` unless the database has its tables, and takes a write."""
        with self._database.writing(rebuildable=True) as connection:
            if not inspect(connection).has_table(VERSION_TABLE):
                raise UnavailableError(
                    f"The catalog ({self._database.name}) has lost its tables. Restore a backup."
                )
            connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = version_num")

    def close(self) -> None:
        self._database.close()
