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


Check = Literal["chain", "contents", "locks", "log", "stamps", "receipt", "quotes"]


class Logged(Frozen):
    """A checkpoint holds the record's first `entries` entries."""

    entries: int
    checkpoint: int
    at: datetime
    stamped_at: datetime | None = None
    stamp_checked: bool = False
    """Whether the stamp's signature was traced to a certificate that the verifier gave."""


class LogVerification(Frozen):
    """The log itself. What it shows of each case is in that case's report."""

    ok: bool
    problems: tuple[Problem, ...]
    checkpoints: int
    latest: int | None
    latest_at: datetime | None
    cases: int
    stamped: int
    stamps_checked: bool
    kept: int
    """How many checkpoints kept elsewhere it was held against."""
    delete_markers: tuple[StoredObject, ...]


class Verification(Frozen):
    case: str | None
    """`None` only for a bundle too damaged to say, and for damage to the store's log."""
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
    checks: tuple[Check, ...] = ()
    """Those that ran, whatever they found."""
    quotes: int | None = None
    """How many quotes were looked for in their snapshots."""
    logged: tuple[Logged, ...] = ()
    light: bool = False

    store: str | None = None
    """The store's first public key. A pin of it outlasts every rotation."""
    signing_key: str | None = None
    pinned: bool = False
    """Whether a key was pinned, and the signing key is that key or succeeds it."""
    expected_head: Literal["current", "earlier", "absent"] | None = None
    receipt: Literal["current", "earlier", "broken"] | None = None
    """Whether the record ends where a receipt says, has grown since, or lacks what it promised."""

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

    @classmethod
    def of_damage(cls, case: str | None, *problems: Problem) -> "Verification":
        return cls(case=case, ok=False, status="damaged", problems=problems)
