"""Verifying a case where it is stored. After the verifier's steps:

8. Each entry is locked at least as its header says, as read back from the server.
9. The key is there, or else a signed erasure explains why it is not.
10. Delete markers, foreign versions and unnamed blobs are reported. They change nothing.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

from onrecord.errors import DamagedError
from onrecord.policy.evidence import Blob
from onrecord.record.bucket import Lock
from onrecord.record.chain import ENTRY_KEY, Chain, Place
from onrecord.record.cipher import Flaw
from onrecord.record.keyfiles import Unwrapped
from onrecord.record.links import Link
from onrecord.record.store import Store
from onrecord.record.verification import Problem, StoredObject, Verification
from onrecord.record.verifier import Verifier

_STRENGTH = {None: 0, "GOVERNANCE": 1, "COMPLIANCE": 2}


def verify_case(store: Store, case: str, public_key: str | None, head: str | None) -> Verification:
    verifier = Verifier(public_key=public_key, head=head)
    chain = store.existing_chain(case)
    store.keyring.refresh(now=True)
    found = None
    with suppress(DamagedError):
        found = store.files.load(case)
    audit = _Audit(chain, verifier)
    key = found.key if found and not found.file.gone else None
    verifier.run(audit, store.keyring.identity.lineage, key, each=audit.check_locks)  # 1 to 8
    unfinished = _check_key(verifier, chain, found)  # 9
    markers, foreign, unnamed = audit.leftovers()  # 10

    modes = [lock.mode for lock in audit.locks if lock.mode]
    report = verifier.report(case)
    return report.model_copy(
        update={
            "ok": report.ok and not unfinished,
            "problems": (*report.problems, *unfinished),
            "lock_mode": min(modes, key=_STRENGTH.__getitem__, default=None),
            "locked_until": min((lock.until for lock in audit.locks if lock.until), default=None),
            "held": bool(found and found.file.held) or any(lock.held for lock in audit.locks),
            "delete_markers": markers,
            "foreign_versions": foreign,
            "unnamed_blobs": unnamed,
        }
    )


def _check_key(verifier: Verifier, chain: Chain, found: Unwrapped | None) -> list[Problem]:
    """Returns the one problem that is not damage."""
    if found and found.file.light != chain.light:
        verifier.problem("the key file and the chain disagree on whether the record is light")
    if found is None or found.key is None:
        if not verifier.erased:
            verifier.problem("the case key is missing or unreadable, and no erasure was sealed")
    elif verifier.erased or found.file.erasure:
        return [Problem(message="an erasure has begun, but the key still exists: erase it again")]
    return []


class _Audit:
    def __init__(self, chain: Chain, verifier: Verifier) -> None:
        self._chain = chain
        self._verifier = verifier
        # One listing serves every step, so what is sealed meanwhile is not taken for foreign.
        self._objects = list(chain.objects())
        places = filter(None, map(Place.of, self._objects))
        self._places = {place.sequence: place for place in places}
        self._ours: set[tuple[str, str | None]] = set()
        self.locks: set[Lock] = set()

    def sequences(self) -> Iterable[int]:
        return self._places

    def link(self, sequence: int) -> Link:
        return self._chain.resolve(self._places[sequence])

    def blob(self, blob: Blob) -> Iterator[bytes]:
        return self._chain.blob(blob)

    def check_locks(self, link: Link) -> None:
        header, sequence = link.header, link.head.sequence
        if header.light != self._chain.light:
            self._verifier.problem("is in the wrong bucket for its kind of record", sequence)
        lock = self._read_lock(self._chain.entry_key(sequence), link.head.version)
        for blob in header.blobs:
            if (key := self._chain.blob_key(blob.digest), blob.version) not in self._ours:
                self._read_lock(key, blob.version)
        if header.lock is None or header.retain_until <= datetime.now(UTC):
            return
        promise = f"was sealed with a {header.lock} lock until {header.retain_until:%Y-%m-%d %H:%M}"
        if lock.mode is None or lock.until is None:
            self._verifier.problem(f"{promise}, and the store shows none", sequence)
        elif _STRENGTH[lock.mode] < _STRENGTH[header.lock] or lock.until < header.retain_until:
            actual = f"{lock.mode} until {lock.until:%Y-%m-%d %H:%M}"
            self._verifier.problem(f"{promise}, and the store shows {actual}", sequence)

    def leftovers(self) -> tuple[tuple[StoredObject, ...], ...]:
        markers, foreign, unnamed = [], [], []
        for versions in self._objects:
            key = versions[0].key
            named, digest = ENTRY_KEY.fullmatch(key), key.rpartition("/")[2]
            entry = int(named["sequence"]) if named else None
            stray_blob = key == self._chain.blob_key(digest) and digest not in self._verifier.blobs
            for version in versions:
                found = StoredObject(key=key, version=version.id, entry=entry)
                if version.marker:
                    markers.append(found)
                elif stray_blob:
                    unnamed.append(found)
                elif (key, version.id) not in self._ours:
                    foreign.append(found)
        for objects, sentence in (
            (markers, "Delete markers: {}. They hide versions from listings, and remove none."),
            (foreign, "Foreign versions: {}. They are not part of the record, and were ignored."),
            (
                unnamed,
                "Blobs that no entry names: {}. A refused message leaves one; it is harmless.",
            ),
        ):
            if objects:
                self._verifier.note(sentence.format(len(objects)))
        return tuple(markers), tuple(foreign), tuple(unnamed)

    def _read_lock(self, key: str, version: str | None) -> Lock:
        self._ours.add((key, version))
        lock = Lock()
        if not self._chain.light:
            with suppress(Flaw):  # A missing blob has been reported already.
                lock = self._chain.bucket.lock(key, version)
        self.locks.add(lock)
        return lock
