"""Keeps what an eval has paid for, so that a stopped run can go on from where it was."""

import sqlite3
import threading
from collections.abc import Iterator, MutableMapping
from pathlib import Path

from onrecord.errors import OnrecordError


class Cache(MutableMapping[str, bytes]):
    """A SQLite file that threads and processes can share. Each write is committed at once."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        try:
            # Replies quote the evidence, so the folder is the user's alone.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(
                path, 60, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise self._unusable(error) from None
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        self._run("CREATE TABLE IF NOT EXISTS kept (key TEXT PRIMARY KEY, value BLOB NOT NULL)")

    def __getitem__(self, key: str) -> bytes:
        for (value,) in self._run("SELECT value FROM kept WHERE key = ?", key):
            return bytes(value)
        raise KeyError(key)

    def __setitem__(self, key: str, value: bytes) -> None:
        self._run("INSERT OR REPLACE INTO kept VALUES (?, ?)", key, value)

    def __delitem__(self, key: str) -> None:
        if not self._run("DELETE FROM kept WHERE key = ? RETURNING key", key):
            raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._run("SELECT key FROM kept"))

    def __len__(self) -> int:
        return int(self._run("SELECT count(*) FROM kept")[0][0])

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _run(self, sql: str, *values: str | bytes) -> list[sqlite3.Row]:
        try:
            with self._lock:
                return self._database.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._unusable(error) from None

    def _unusable(self, error: Exception) -> OnrecordError:
        return OnrecordError(
            f"the cache {self._path} cannot be used ({error}); delete it, or pass --no-cache"
        )
