"""How long a record is kept: its locks and its legal hold."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime

from onrecord.errors import DamagedError
from onrecord.record.bucket import Absent, Lock, Version
from onrecord.record.chain import Chain
from onrecord.record.keyfiles import KeyFile
from onrecord.record.sealer import lock_expiry, lockable
from onrecord.record.store import Store, gone

_PARALLEL_REQUESTS = 8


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

    def flag() -> None:
        if not light:
            chain = store.chain(case, light=False)
            _each_version(chain, lambda version: store.locked.set_hold(version, held))

    # The key file decides, so one that is cut short leaves the case held, and can be asked again.
    light = store.unwrapped(case).file.light
    if not held:
        flag()
    store.files.update(case, change)  # This also tells sealers whether to flag what they write.
    flag()


def is_held(store: Store, case: str) -> bool:
    """The one answer to whether a case is held. Its record and the catalog only follow this."""
    file = store.unwrapped(case, fresh=True).file
    return file.held or (not file.light and held_in_bucket(store, case))


def held_in_bucket(store: Store, case: str) -> bool:
    """A hold on the first entry counts, whoever placed it and whatever the key file says."""
    first = next(store.chain(case, light=False).places(), None)
    return first is not None and any(store.locked.lock(v.key, v.id).held for v in first.written)


def is_flagged(store: Store, case: str) -> bool:
    """A worker can flag an entry in the seconds after a release, and S3 then keeps that entry."""
    file = store.unwrapped(case, fresh=True).file
    return file.held or any(lock.held for lock in locks(store.chain(case, light=file.light)))


def locks(chain: Chain) -> list[Lock]:
    found = []
    for version in [] if chain.light else _written(chain):
        with suppress(Absent):  # A purge is deleting it.
            found.append(chain.bucket.lock(version.key, version.id))
    return found


def locks_have_lapsed(found: Iterable[Lock], now: datetime) -> bool:
    return not any(lock.held or (lock.until and lock.until > now) for lock in found)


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
