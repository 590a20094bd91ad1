"""What a verification found."""

from datetime import datetime
from typing import Literal

from onrecord.frozen import Frozen
from onrecord.record.entries import Head
from onrecord.record.links import LockMode


class Problem(Frozen):
    entry: int | None = None
    """The sequence number, unless the problem is with the record as a whole."""
    message: str


class StoredObject(Frozen):
    key: str
    version: str | None = None
    entry: int | None = None


class Verification(Frozen):
    case: str | None
    """`None` only for a bundle too damaged to say."""
    ok: bool
    status: Literal["intact", "erased", "damaged"]
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    """Sentences for the reader: what this verification does not show, and harmless findings."""

    entries: int = 0
    abandoned: tuple[int, ...] = ()
    head: Head | None = None
    closed: bool = False
    checked: Literal["contents", "chain"] = "chain"
    light: bool = False

    store: str | None = None
    """The store's first public key. A pin of it outlasts every rotation."""
    signing_key: str | None = None
    pinned: bool = False
    """Whether a key was pinned, and the signing key is that key or succeeds it."""
    expected_head: Literal["current", "earlier", "absent"] | None = None

    # Only of a bundle
    exported_at: datetime | None = None

    # Only of a case in the store
    lock_mode: LockMode | None = None
    """The weakest mode read back."""
    locked_until: datetime | None = None
    """The earliest expiry read back."""
    held: bool | None = None
    delete_markers: tuple[StoredObject, ...] = ()
    foreign_versions: tuple[StoredObject, ...] = ()
    unnamed_blobs: tuple[StoredObject, ...] = ()
