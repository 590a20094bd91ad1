"""Verifying a case where it is stored. After the verifier's steps:

8. Each entry is locked at least as its header says, as read back from the server.
9. The key is there, or else a signed erasure explains why it is not.
10. Delete markers, foreign versions and unnamed blobs are reported. They change nothing.

A case that the log holds and the store does not was either purged after its time, or lost.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

from onrecord.errors import DamagedError, ErasedError
from onrecord.policy.evidence import Blob
from onrecord.record.bucket import Lock
from onrecord.record.chain import ENTRY_KEY, Chain, Place
from onrecord.record.cipher import Flaw
from onrecord.record.entries import CASE_ID
from onrecord.record.expectations import Expectations
from onrecord.record.keyfiles import Unwrapped
from onrecord.record.links import Link
from onrecord.record.log_audit import History, LogAudit, history_from_proofs
from onrecord.record.retention import held_in_bucket, locks, locks_have_lapsed
from onrecord.record.store import Store, gone, not_found
from onrecord.record.verification import Problem, StoredObject, Verification
from onrecord.record.verifier import Verifier

_STRENGTH = {None: 0, "GOVERNANCE": 1, "COMPLIANCE": 2}


def verify_case(
    store: Store, case: str, expected: Expectations, log: LogAudit | None
) -> Verification:
    """Raises `ErasedError` for a case that was purged after its time."""
    if not CASE_ID.fullmatch(case):
        raise not_found(case)
    store.keyring.refresh(now=True)
    # Before the chain is listed, or a head logged meanwhile would make it look cut short.
    history = log.history(case) if log else history_from_proofs(store.log, case, expected)
    found = None
    with suppress(DamagedError):
        found = store.files.load(case)
    if loss := _loss(store, case, history, found, expected):
        problems = (Problem(message=each) for each in (loss, *history.problems))
        return Verification.of_damage(case, *problems)
    chain, verifier = store.existing_chain(case), Verifier(expected, history.sightings)
    for problem in history.problems:
        verifier.problem(problem)
    if found and found.file.purged_at and locks_have_lapsed(locks(chain), datetime.now(UTC)):
        raise gone(case, found.file)  # A purge is deleting it. A lock would prove that wrong.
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
            "checks": report.checks if chain.light else (*report.checks, "locks"),
            "lock_mode": min(modes, key=_STRENGTH.__getitem__, default=None),
            "locked_until": min((lock.until for lock in audit.locks if lock.until), default=None),
            "held": bool(found and found.file.held)
            or (any(lock.held for lock in audit.locks) and held_in_bucket(store, case)),
            "delete_markers": markers,
            "foreign_versions": foreign,
            "unnamed_blobs": unnamed,
        }
    )


def _loss(
    store: Store, case: str, history: History, found: Unwrapped | None, expected: Expectations
) -> str | None:
    """Why a case that should be in the store is not."""
    purged_at = history.purged_at or (found.file.purged_at if found else None)
    if history.sightings:
        last = max(history.sightings, key=lambda each: each.leaf.count)
        logged = f"checkpoint {last.checkpoint.number}"
        until = max(each.leaf.until for each in history.sightings)
        # Anyone who can write to the key bucket can leave a tombstone, so the time decides.
        if purged_at and min(purged_at, datetime.now(UTC)) < until:
            return (
                f"the case is marked as purged, and {logged} shows that it was to be kept until "
                f"{until:%Y-%m-%d %H:%M} UTC"
            )
        if not purged_at and not store.chain(case, light=False).exists():
            return f"the case is missing: {logged} holds entries up to {last.leaf.count - 1}"
    if purged_at and (history.sightings or history.purged_at):
        raise ErasedError(f"{case} was purged on {purged_at:%Y-%m-%d}, after it expired.")
    receipt = expected.receipt
    if receipt and receipt.case == case and not purged_at and not store.find_chain(case):
        return f"the case is missing: the receipt holds entries up to {receipt.count - 1}"
    return None


def _check_key(verifier: Verifier, chain: Chain, found: Unwrapped | None) -> list[Problem]:
    """Returns the one problem that is not damage."""
    if found and found.file.light != chain.light:
        verifier.problem("the key file and the chain disagree on whether the record is light")
    if found is None or found.key is None:
        if not verifier.erased:
            verifier.problem("the case key is missing or unreadable, and no erasure was sealed")
    elif verifier.erased or found.file.erasure:
        advice = "erase it again, unless `onrecord removals` shows it under way"
        return [Problem(message=f"an erasure has begun, but the key still exists: {advice}")]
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
