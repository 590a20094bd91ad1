"""The SQL database. No case's truth is here: see docs/catalog.md."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Self

from onrecord.catalog.database import Database
from onrecord.catalog.index import Index
from onrecord.catalog.migrating import migrate
from onrecord.settings import Settings


class Catalog:
    """Synchronous, and safe to share between threads. Each method is one transaction."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self.index = Index(database, settings.prices)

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

    def close(self) -> None:
        self._database.close()
