"""How long a record is kept: its locks, legal holds, and purging once it has expired."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from onrecord.errors import DamagedError, ErasedError, InputError
from onrecord.record.bucket import Version
from onrecord.record.chain import Chain
from onrecord.record.entries import CLOSING, ERASURE
from onrecord.record.keyfiles import KeyFile
from onrecord.record.links import abandoned
from onrecord.record.sealer import lock_expiry, lockable
from onrecord.record.store import Store, gone

_PARALLEL_REQUESTS = 8
_log = logging.getLogger(__name__)


def extend_locks(store: Store, case: str, until: datetime) -> None:
    found, until = store.case(case), lock_expiry(until)
    if found.file.light:
        store.files.update(
            case, lambda file: file.but(retain_until=max(until, file.retain_until or until))
        )
        return
    bucket = found.chain.bucket

    def extend(version: Version) -> None:
        lock = bucket.lock(version.key, version.id)
        if (lock.until is None or lock.until < until) and lockable(until):
            bucket.retain(version, lock.mode or store.mode, until)
            stored = bucket.lock(version.key, version.id).until
            if stored is None or stored < until:
                raise DamagedError(f"{case}: the store accepted a longer lock and did not keep it.")

    _each_version(found.chain, extend)


def set_hold(store: Store, case: str, held: bool) -> None:
    def change(file: KeyFile) -> KeyFile:
        # An erased chain can be held against purging, but an erasure cannot be stopped halfway.
        if held and (file.purged_at or (file.erasure and file.key)):
            raise gone(case, file)
        return file.but(held=held)

    store.unwrapped(case)
    # The key file first: it stops an erasure, and tells sealers to flag what they write next.
    if not store.files.update(case, change).light:
        chain = store.chain(case, light=False)
        _each_version(chain, lambda version: store.locked.set_hold(version, held))


def is_held(store: Store, case: str) -> bool:
    file = store.unwrapped(case, fresh=True).file
    return file.held or (not file.light and held_in_bucket(store, case))


def held_in_bucket(store: Store, case: str) -> bool:
    """A hold on the first entry counts, whoever placed it and whatever the key file says."""
    first = next(store.chain(case, light=False).places(), None)
    return first is not None and any(store.locked.lock(v.key, v.id).held for v in first.written)


def purge(store: Store, now: datetime, *, dry_run: bool) -> list[str]:
    if now.utcoffset() is None:
        raise InputError("The time to purge by needs a time zone.")
    # A later `now` cannot open a lock, and the key must not go while the chain has to stay.
    unlocked_by = now if dry_run else min(now, datetime.now(UTC))
    purged = []
    for case in list(store.cases()):
        try:
            file = store.unwrapped(case, fresh=True).file
            chain = store.chain(case, light=file.light)
            due = file.purged_at or (_expired(chain, file, now) and _unlocked(chain, unlocked_by))
        except (DamagedError, ErasedError) as error:
            _log.warning("Not purged: %s", error)
            continue
        if due and (dry_run or _delete(store, chain)):
            purged.append(case)
    return purged


def _expired(chain: Chain, file: KeyFile, now: datetime) -> bool:
    if file.held or (file.retain_until and file.retain_until > now):
        return False
    if file.erasure and file.key:
        return False  # Its runs may still be in Temporal, and only `erase` deletes those.
    abandons, endings = {}, set()
    for link in chain.links():
        if link.header.retain_until > now:
            return False
        abandons[link.head.sequence] = link.header.abandons
        if link.header.kind in (CLOSING, ERASURE):
            endings.add(link.head.sequence)
    return bool(endings - abandoned(abandons))


def _unlocked(chain: Chain, now: datetime) -> bool:
    if chain.light:
        return True
    locks = (chain.bucket.lock(version.key, version.id) for version in _written(chain))
    return not any(lock.held or (lock.until and lock.until > now) for lock in locks)


def _delete(store: Store, chain: Chain) -> bool:
    """The tombstone goes first and the entries last, so the next purge finishes a crashed one."""

    def bury(file: KeyFile) -> KeyFile:
        if file.held:
            return file
        return file.but(key=None, purged_at=file.purged_at or datetime.now(UTC))

    file = store.files.update(chain.case, bury)
    if file.held:
        return False
    if not file.light:
        store.changes.note_purge(chain.case)
    store.forget_subject(chain.case, file)
    for versions in list(chain.objects()):
        for version in sorted(versions, key=lambda version: not version.marker):
            chain.bucket.delete(version.key, version.id)
    return True


def _written(chain: Chain) -> list[Version]:
    return [version for versions in chain.objects() for version in versions if not version.marker]


def _each_version(chain: Chain, action: Callable[[Version], None]) -> None:
    """Twice over the listing, to catch what was being written during the first pass."""
    done: set[Version] = set()
    with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
        for _ in range(2):
            rest = set(_written(chain)) - done
            list(pool.map(action, rest))
            done |= rest
