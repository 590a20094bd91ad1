"""Purging a record that has expired, in two halves that can each run again: bury it, delete it."""

import logging
from datetime import UTC, datetime

from onrecord.errors import DamagedError, ErasedError, InputError
from onrecord.record.aws import Refusal
from onrecord.record.chain import Chain
from onrecord.record.entries import CLOSING, ERASURE
from onrecord.record.keyfiles import KeyFile
from onrecord.record.links import abandoned
from onrecord.record.retention import locks, locks_have_lapsed
from onrecord.record.store import Store

_log = logging.getLogger(__name__)


def expired(store: Store, now: datetime) -> list[str]:
    if now.utcoffset() is None:
        raise InputError("The time to purge by needs a time zone.")
    due = []
    for case in list(store.cases()):
        try:
            if _is_due(store, case, store.unwrapped(case, fresh=True).file, now):
                due.append(case)
        except (DamagedError, ErasedError) as error:
            _log.warning("Not purged: %s", error)
    return due


def check_permission(store: Store, case: str) -> None:
    """Deletes an object that is not there, which needs the same permission as one that is."""
    chain = store.chain(case, light=store.unwrapped(case).file.light)
    try:
        # "null" is the one version id that S3 takes for any key.
        chain.bucket.delete(chain.blob_key("0" * 64), None if chain.light else "null")
    except Refusal as refusal:
        if refusal.code not in ("NoSuchKey", "NoSuchVersion"):
            needed = "s3:DeleteObject" if chain.light else "s3:DeleteObjectVersion"
            raise Refusal(
                f'Purging needs {needed} on bucket "{chain.bucket.name}", which refused it '
                f"({refusal.code}). Run `onrecord purge` with credentials that have it.",
                refusal.code,
            ) from None


def bury(store: Store, case: str) -> bool:
    """Leaves a tombstone in place of the key. False if the record has to be kept after all."""
    seen = store.unwrapped(case, fresh=True).file
    if seen.purged_at:
        return True
    if not _is_due(store, case, seen, datetime.now(UTC)):
        return False
    check_permission(store, case)  # The key must not go while the chain has to stay.

    def change(file: KeyFile) -> KeyFile:
        now = datetime.now(UTC)
        if file.purged_at or _must_stay(file, now):
            return file
        return file.but(key=None, purged_at=now)

    return store.files.update(case, change).purged_at is not None


def delete_record(store: Store, case: str) -> None:
    """The entries go last, so a record that is half deleted is still found by the next purge."""
    file = store.unwrapped(case, fresh=True).file
    if file.purged_at is None:
        raise InputError(f"{case} has not been buried, so its record stays.")
    if not file.light:
        store.changes.note_purge(case)
    store.forget_subject(case, file)
    chain = store.chain(case, light=file.light)
    for versions in list(chain.objects()):
        for version in sorted(versions, key=lambda version: not version.marker):
            chain.bucket.delete(version.key, version.id)


def _is_due(store: Store, case: str, file: KeyFile, now: datetime) -> bool:
    if file.purged_at:
        return True
    chain = store.chain(case, light=file.light)
    if _must_stay(file, now) or not _has_ended_and_expired(chain, now):
        return False
    found = locks(chain)
    if any(lock.held for lock in found):
        _log.warning(
            "Not purged: S3 shows a legal hold on part of %s. `onrecord hold --release` lifts it.",
            case,
        )
    return locks_have_lapsed(found, now)


def _must_stay(file: KeyFile, now: datetime) -> bool:
    is_being_erased = file.erasure and file.key
    return bool(file.held or is_being_erased or (file.retain_until and file.retain_until > now))


def _has_ended_and_expired(chain: Chain, now: datetime) -> bool:
    abandons, endings = {}, set()
    for link in chain.links():
        if link.header.retain_until > now:
            return False
        abandons[link.head.sequence] = link.header.abandons
        if link.header.kind in (CLOSING, ERASURE):
            endings.add(link.head.sequence)
    return bool(endings - abandoned(abandons))
