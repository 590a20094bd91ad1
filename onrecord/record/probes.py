"""Trial writes, which show that a bucket takes what a case would put in it."""

import secrets
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice

from onrecord.errors import DamagedError, SettingsError
from onrecord.record.aws import Refusal
from onrecord.record.bucket import Bucket, Lock, Version
from onrecord.record.links import LockMode

PROBES = "probes/"
LOCKED_FOR = timedelta(minutes=1)
"""Long enough that a server whose clock is a little ahead does not call the lock expired."""

_DATA = b"A trial write by onrecord. It is safe to delete.\n"
_SWEPT_AT_ONCE = 100


def probe_unlocked(bucket: Bucket) -> None:
    """Writes, reads and deletes, as starting and erasing a case do."""
    bucket.delete(_write(bucket, None).key)


def probe_locked(bucket: Bucket, mode: LockMode) -> None:
    """Writes a locked object, and reads it and its lock back. `sweep` removes it later.

    It always names its own short lock. Without one it would get the bucket's default, which may
    be years in a mode that nobody can lift.
    """
    until = (datetime.now(UTC) + LOCKED_FOR).replace(microsecond=0)
    version = _write(bucket, Lock(mode, until))
    if version.id is None or bucket.lock(version.key, version.id).mode is None:
        raise SettingsError(
            f'Bucket "{bucket.name}" accepted a lock and does not show it. Grant '
            "s3:GetObjectRetention, or use a server that stores locks."
        )


def sweep(bucket: Bucket) -> int:
    """Deletes the probes whose locks have run out. Returns how many of those it was refused."""
    refused, now = 0, datetime.now(UTC)
    for versions in list(islice(bucket.versions(PROBES), _SWEPT_AT_ONCE)):
        for version in versions:
            # The name says when it is free, so a lock is never mistaken for a missing permission.
            with suppress(ValueError):
                if int(version.key.removeprefix(PROBES).partition("-")[0]) < now.timestamp():
                    try:
                        bucket.delete(version.key, version.id)
                    except Refusal:
                        refused += 1
    return refused


def _write(bucket: Bucket, lock: Lock | None) -> Version:
    # Twice the lock's length, so that the server's clock may be behind ours too.
    free = datetime.now(UTC) + 2 * LOCKED_FOR
    key = f"{PROBES}{free.timestamp():.0f}-{secrets.token_hex(8)}"
    # The name is random, so whatever already has it is our own write, sent twice.
    version = bucket.put(key, _DATA, lock=lock) or next(bucket.versions(key))[0]
    if bucket.get(key, version.id, limit=len(_DATA))[0] != _DATA:
        raise DamagedError(f'Bucket "{bucket.name}" gave back other bytes than it was given.')
    return version
