"""Connections, transactions and locks: all that differs between SQLite and PostgreSQL."""

import hashlib
import os
import secrets
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, exc, text

from onrecord.catalog import postgresql
from onrecord.errors import DamagedError, SettingsError, UnavailableError
from onrecord.settings import Settings

BUSY_SECONDS = 15
_LANES = 16
_LANE_LOCKS = 0x6F6E7263
_FREE_LANE = text(
    f"SELECT lane FROM generate_series(0, {_LANES - 1}) AS lane "
    f"WHERE pg_try_advisory_xact_lock({_LANE_LOCKS}, lane) LIMIT 1"
)
_AWAIT_LANE = text(f"SELECT pg_advisory_xact_lock({_LANE_LOCKS}, :lane)")
_LOCK = text("SELECT pg_advisory_xact_lock(:key)")


class Database:
    def __init__(self, settings: Settings, clock: Callable[[], datetime]) -> None:
        self.now = clock
        self._sqlite = settings.database_url is None
        # SQLite's own wait is a sleep and a retry, which is slow and unfair between threads.
        self._writer = threading.Lock() if self._sqlite else nullcontext()
        self._file: tuple[Path, os.stat_result] | None = None
        self._has_worked = False
        if settings.database_url is None:
            path = settings.home / "catalog.db"
            self.name = str(path)
            with self._explaining():
                self._engine = _sqlite(path)
                self._file = path, path.stat()
        else:
            url = postgresql.connection_url(settings.database_url.get_secret_value())
            self.name = f'PostgreSQL database "{url.database or ""}" at {url.host or "localhost"}'
            self._engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._using(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self, *locks: str, rebuildable: bool = False) -> Iterator[Connection]:
        """A transaction that no other with one of these named `locks` overlaps.

        On SQLite, a `rebuildable` one does not wait for the disk, so a power cut can undo it.
        """
        with self._using(), self._writer, self._engine.begin() as connection:
            if self._sqlite:
                connection.exec_driver_sql(f"PRAGMA synchronous = {1 if rebuildable else 2}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                for key in sorted(set(map(_lock_key, locks))):  # One order, so no deadlock.
                    connection.execute(_LOCK, {"key": key})
            yield connection

    def lock(self, connection: Connection, name: str) -> None:
        """One more lock, for a transaction that finds it needs it. All must take them in order."""
        if not self._sqlite:
            connection.execute(_LOCK, {"key": _lock_key(name)})

    def lane(self, connection: Connection) -> int:
        """A number that this transaction alone holds. Take it last, and wait for nothing after.

        Counters are split by lane, so writers do not queue on one row. The lowest free lane is
        taken, so there are only as many rows as there were writers at once.
        """
        if self._sqlite:
            return 0
        lane: int | None = connection.scalar(_FREE_LANE)
        if lane is None:
            lane = secrets.randbelow(_LANES)
            connection.execute(_AWAIT_LANE, {"lane": lane})
        return lane

    @contextmanager
    def _using(self) -> Iterator[None]:
        """SQLite goes on writing to a file that was deleted, where nobody will ever read it."""
        with self._explaining():
            if self._file and not _is_same_file(*self._file):
                raise UnavailableError(
                    f"The catalog ({self.name}) was deleted or replaced while it was in use. Stop "
                    "onrecord (`onrecord down`), restore the file if you have a backup, and run "
                    "`onrecord reindex`."
                )
            yield
        self._has_worked = True

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError, sqlite3.Error, OSError) as error:
            cause = getattr(error, "orig", error)
            reason = str(cause).partition("\n")[0]
            if type(cause) is sqlite3.DatabaseError:
                raise DamagedError(
                    f"{self.name} is damaged ({reason}). Stop onrecord. Then restore it from a "
                    "backup; or move it away and run `onrecord reindex`, which brings back the "
                    "list of cases but not tokens or published rubrics."
                ) from None
            if getattr(cause, "sqlstate", None) == "42501":
                raise SettingsError(
                    f"{self.name}: {reason}. Make the user in database_url its owner."
                ) from None
            # Once it has worked, this is an outage, such as a certificate that has just expired.
            if not self._has_worked and postgresql.is_tls_fault(reason):
                raise SettingsError(
                    f"{self.name} cannot be reached over TLS: {reason}. Check the host in "
                    "database_url. If a private authority signed its certificate, as on Amazon "
                    "RDS, add &sslrootcert=FILE. See docs/production.md."
                ) from None
            lost = (exc.OperationalError, exc.InterfaceError, exc.InternalError)
            if isinstance(error, exc.DBAPIError) and not isinstance(error, lost):
                raise
            raise UnavailableError(
                f"The catalog ({self.name}) cannot be used: {reason}. Trying again is safe."
            ) from None


def _is_same_file(path: Path, opened: os.stat_result) -> bool:
    return path.exists() and os.path.samestat(path.stat(), opened)


def _lock_key(name: str) -> int:
    digest = hashlib.sha256(name.encode(errors="replace")).digest()
    return int.from_bytes(digest[:8], signed=True)


def _sqlite(path: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        # No isolation level, because the driver's own BEGIN would not take the write lock.
        connection = sqlite3.connect(
            path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        return connection

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The change to WAL ignores the busy timeout, so two first openings must not meet.
    with FileLock(path.with_suffix(".lock"), timeout=BUSY_SECONDS):
        if not path.exists():  # Opening and closing a live file would drop SQLite's own locks.
            path.touch(mode=0o600)
        with closing(connect()) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
    url = URL.create("sqlite", database=str(path))
    return create_engine(url, creator=connect, hide_parameters=True)
