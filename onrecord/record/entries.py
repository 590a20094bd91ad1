"""What callers see of a record. Workflows import this, so it must stay free of SDKs."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Protocol

from pydantic import Field

from onrecord.frozen import Frozen
from onrecord.policy.evidence import Blob

CASE_ID = re.compile(r"case-[0-9a-f]{24}")

CLOSING = "closing"
ERASURE = "erasure"

KEY_CACHE_SECONDS = 5.0
"""The longest that any process goes on using a case's key after the case is erased."""


class Head(Frozen):
    """One place on a chain. Its digest covers that entry and every entry before it."""

    sequence: int
    digest: str
    version: str | None = None
    """The S3 version id. Light records and bundles have none, so compare heads by digest."""


class Entry(Frozen):
    head: Head
    kind: str
    at: datetime
    operation: str
    body: bytes = Field(repr=False)
    blobs: tuple[Blob, ...] = ()
    abandons: tuple[int, ...] = ()
    amendment: bool = False


class Erasure(Frozen):
    """What a tombstone remembers. `by` and `reason` are lost if it was rebuilt by a restore."""

    at: datetime
    by: str | None = None
    reason: str | None = None
    key_destroyed: bool = False


class Checkpointed(Frozen):
    """A checkpoint that has just been written."""

    number: int
    at: datetime
    size: int
    """How many leaves the log has."""
    changed: int
    """How many cases it logged anew."""
    note: str
    """The signed checkpoint: the text to keep somewhere else."""
    lost: tuple[str, ...] = ()
    """Up to 100 cases that it came across which are missing, or shorter than they were."""
    stamped_at: datetime | None = None
    stamp_problem: str | None = None
    """Why the authority gave no stamp at the first try. It is asked again for days."""


class Superseded(Exception):
    """A later attempt of the workflow has sealed in this one's place. Nothing was written."""


class Reader(Protocol):
    """A record's contents, from the store (`Records`) or from a readable `Bundle`."""

    def read(
        self, case: str, *, after: Head | None = None, through: Head | None = None
    ) -> Iterator[Entry]: ...

    def get_blob(self, case: str, blob: Blob) -> bytes: ...

    def head(self, case: str) -> Head: ...
