"""Each case's one object in the key bucket: its key while it lives, its tombstone afterwards.

Key, hold and tombstone share an object so that one conditional write settles every race between
them, and one read tells a worker all three.
"""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from cachetools import TLRUCache
from pydantic import AwareDatetime

from onrecord.record.bucket import Absent, Bucket, contend
from onrecord.record.cipher import CaseKey, Flaw
from onrecord.record.entries import KEY_CACHE_SECONDS
from onrecord.record.keyring import KeyDocument, Keyring, Wrapped
from onrecord.record.reading import damaged

KEY_FILES = "keys/"
_MAX_BYTES = 1 << 20
_CACHED_CASES = 4096


class Tombstone(KeyDocument):
    at: AwareDatetime
    details: Wrapped | None = None
    """Who erased the case and why, under a key of the store's."""


class KeyFile(KeyDocument):
    format: Literal[1] = 1
    key: Wrapped | None
    light: bool = False
    lookup: str | None = None
    """The name of the object that leads from the subject to this case."""
    copies: tuple[str, ...] = ()
    """The cases that were given this one's evidence."""
    held: bool = False
    amended: int = -1
    """The highest sequence number that an amendment has tried to claim."""
    retain_until: AwareDatetime | None = None
    """A light record has no locks to extend, so its extension is kept here."""
    erasure: Tombstone | None = None
    purged_at: AwareDatetime | None = None

    @property
    def gone(self) -> bool:
        return self.erasure is not None or self.purged_at is not None

    def but(self, **changes: object) -> "KeyFile":
        return self.model_copy(update=changes)


@dataclass(frozen=True, slots=True)
class Unwrapped:
    file: KeyFile
    key: CaseKey | None
    fetched: float


class KeyFiles:
    def __init__(self, bucket: Bucket, keyring: Keyring) -> None:
        self._bucket = bucket
        self._keyring = keyring
        self._mutex = threading.Lock()
        self._cache: TLRUCache[str, Unwrapped] = TLRUCache(
            _CACHED_CASES, lambda _case, item, _now: item.fetched + KEY_CACHE_SECONDS
        )

    def cached(self, case: str) -> Unwrapped | None:
        with self._mutex:
            self._cache.expire()
            return self._cache.get(case)

    def load(self, case: str) -> Unwrapped | None:
        # Timed from before the request, so that a slow answer cannot outlive an erasure.
        started = time.monotonic()
        self._keyring.refresh()
        found = self.fetch(case)
        return self._remember(case, found[0], started) if found else None

    def fetch(self, case: str) -> tuple[KeyFile, str] | None:
        """The key file as stored, and its ETag."""
        try:
            data, etag = self._bucket.get(KEY_FILES + case, limit=_MAX_BYTES)
            return KeyFile.parse(data), etag
        except Absent:
            return None
        except Flaw as flaw:
            raise damaged(case, "the key", flaw) from None

    def add(self, case: str, file: KeyFile) -> bool:
        started = time.monotonic()
        added = self._bucket.put(KEY_FILES + case, file.stored()) is not None
        if added:
            self._remember(case, file, started)
        return added

    def update(self, case: str, change: Callable[[KeyFile], KeyFile]) -> KeyFile:
        """Compare and swap. `change` may run again, also on its own result."""

        def attempt() -> KeyFile | None:
            started = time.monotonic()
            found = self.fetch(case)
            if found is None:
                raise damaged(case, "the key", "is missing")
            file, etag = found
            new = change(file)
            if new == file or self._bucket.put(KEY_FILES + case, new.stored(), replacing=etag):
                return self._remember(case, new, started).file
            return None

        return contend(f"The key of {case}", attempt)

    def cases(self) -> Iterator[str]:
        return (key.removeprefix(KEY_FILES) for key in self._bucket.keys(KEY_FILES))

    def wrap(self, case: str, secret: bytes) -> Wrapped:
        return self._keyring.wrap(secret, f"key/{case}")

    def unwrap(self, case: str, wrapped: Wrapped) -> CaseKey:
        try:
            return CaseKey(case, self._keyring.unwrap(wrapped, f"key/{case}"))
        except Flaw as flaw:
            raise damaged(case, "the key", flaw) from None

    def rewrap(self, case: str) -> None:
        """Move the case's key to the keyring's latest generation."""

        def change(file: KeyFile) -> KeyFile:
            if file.key is None or file.key.generation >= self._keyring.generation:
                return file
            return file.but(key=self.wrap(case, self.unwrap(case, file.key).secret))

        self.update(case, change)

    def _remember(self, case: str, file: KeyFile, fetched: float) -> Unwrapped:
        item = Unwrapped(file, self.unwrap(case, file.key) if file.key else None, fetched)
        with self._mutex:
            self._cache.pop(case, None)
            self._cache[case] = item
        return item
