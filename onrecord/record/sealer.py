"""The only code that appends to a chain. It never forks one, and nothing left on one blocks it."""

import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from cachetools import LRUCache
from pydantic import ValidationError

from onrecord.errors import InputError, SettingsError
from onrecord.policy.evidence import Blob
from onrecord.record.bucket import Lock, Version, contend
from onrecord.record.cipher import MAX_PLAINTEXT, Purpose
from onrecord.record.entries import ERASURE, Head, Superseded
from onrecord.record.links import (
    MAX_HEADER_BYTES,
    Header,
    Link,
    NamedBlob,
    abandoned,
    following,
    pack,
    sha256,
)
from onrecord.record.reading import erased, open_link
from onrecord.record.store import Case, Store, not_found

_REMEMBERED_CASES = 20_000
_SECOND = timedelta(seconds=1)
LONGEST_LOCK = timedelta(days=36_500)
"""S3 refuses more than 100 years."""


@dataclass(frozen=True, slots=True)
class Draft:
    operation: str
    kind: str
    at: datetime
    body: bytes
    blobs: tuple[Blob, ...] = ()


@dataclass(frozen=True, slots=True)
class _Scan:
    """How far a chain has been searched for amendments, so that the next search starts there."""

    tip: Link | None
    amendments: Mapping[str, Head]


class Sealer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._mutex = threading.Lock()
        self._tips: LRUCache[str, Head | None] = LRUCache(_REMEMBERED_CASES)
        self._scans: LRUCache[str, _Scan] = LRUCache(_REMEMBERED_CASES // 10)
        self._locks_proven = False
        self._sample: Version | None = None

    def note_tip(self, case: str, tip: Head | None) -> None:
        with self._mutex:
            self._tips[case] = tip

    def seal(self, case: Case, draft: Draft, after: Head | None, until: datetime) -> Head:
        _check_draft(draft)
        self._prove_locks()
        # A delete marker makes a taken place look free, so only write without looking when nothing
        # suggests that the chain has moved. That is the ordinary case, and it is one request.
        if self._take_tip(case, after) and (head := self._append(case, draft, after, until)):
            return head

        def attempt() -> Head | None:
            found = list(_tail(case, after))
            strays = [link for link in found if not link.header.amendment]
            if ours := _adoptable(case, draft, after, strays):
                return ours.head
            if any(link.header.at > draft.at for link in strays):
                raise Superseded(f"{case.key.case}: a later attempt has sealed in this one's place")
            abandons = tuple(link.head.sequence for link in strays)
            return self._append(case, draft, found[-1].head if found else after, until, abandons)

        return contend(case.key.case, attempt)

    def amend(self, case: Case, draft: Draft, until: datetime | None) -> Head:
        _check_draft(draft)
        self._prove_locks()

        def attempt() -> Head | None:
            scan = self._scan(case)
            if scan.tip is None:
                raise not_found(case.key.case)
            return scan.amendments.get(draft.operation) or self._amend(case, draft, scan.tip, until)

        return contend(case.key.case, attempt)

    def seal_erasure(self, case: Case, draft: Draft) -> Head:
        """Looks only at the end of the chain, because a damaged record must be erasable too."""

        def attempt() -> Head | None:
            tip = case.chain.last()
            if tip and tip.header.kind == ERASURE:
                return tip.head
            return self._amend(case, draft, tip, None)

        return contend(case.key.case, attempt)

    def put_blob(self, case: Case, data: bytes, until: datetime) -> Blob:
        _check_size("blob", data)
        ciphertext = case.key.encrypt("blob", data)
        digest = sha256(ciphertext)
        bucket, key = case.chain.bucket, case.chain.blob_key(digest)
        # The nonce is random, so whatever already has this name is our own write, sent twice.
        version = self._put(case, key, ciphertext, self._lock(case, lock_expiry(until)))
        version = version or next(bucket.versions(key))[0]
        return Blob(digest=digest, size=len(ciphertext), version=version.id)

    def _take_tip(self, case: Case, after: Head | None) -> bool:
        with self._mutex:
            remembered = self._tips.pop(case.key.case, False)
        return remembered == after and case.file.amended < following(after)

    def _scan(self, case: Case) -> _Scan:
        with self._mutex:
            scan = self._scans.get(case.key.case, _Scan(None, {}))
        tip, amendments = scan.tip, dict(scan.amendments)
        for link in _tail(case, tip.head if tip else None):
            tip = replace(link, ciphertext=b"")
            if link.header.amendment:
                amendments.setdefault(link.header.operation, link.head)
        with self._mutex:
            scan = self._scans[case.key.case] = _Scan(tip, amendments)
        return scan

    def _amend(
        self, case: Case, draft: Draft, tip: Link | None, until: datetime | None
    ) -> Head | None:
        after = tip.head if tip else None
        self._store.files.update(
            case.key.case, lambda file: file.but(amended=max(file.amended, following(after)))
        )
        if not case.file.light:
            self._store.changes.note_entry(case.key.case, following(after))
        until = until or (_retention(case, tip) if tip else draft.at)
        return self._append(case, draft, after, until, amendment=True)

    def _append(
        self,
        case: Case,
        draft: Draft,
        after: Head | None,
        until: datetime,
        abandons: tuple[int, ...] = (),
        *,
        amendment: bool = False,
    ) -> Head | None:
        """Claim the place after `after`. `None` if it is taken."""
        until = lock_expiry(until)  # Once, so that the header promises just what the lock keeps.
        identity, lock = self._store.keyring.identity, self._lock(case, until)
        ciphertext = case.key.encrypt("entry", draft.body)
        try:
            header = Header(
                store=identity.lineage.store,
                signer=identity.signer.public_key,
                case=case.key.case,
                sequence=following(after),
                previous=after.digest if after else None,
                kind=draft.kind,
                operation=draft.operation,
                at=draft.at,
                amendment=amendment,
                abandons=abandons,
                body=sha256(ciphertext),
                blobs=tuple(
                    NamedBlob(digest=blob.digest, size=blob.size, version=blob.version)
                    for blob in draft.blobs
                ),
                commitment=case.key.commitment,
                light=case.file.light,
                lock=lock.mode,
                retain_until=until,
            )
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"An entry's {problem['loc'][0]}: {problem['msg']}.") from None
        data = pack(identity.signer.sign(header), ciphertext)
        if len(data) - len(ciphertext) > MAX_HEADER_BYTES:
            raise InputError(f"One entry cannot name {len(draft.blobs)} blobs. Use several.")
        key = case.chain.entry_key(header.sequence)
        version = self._put(case, key, data, lock)
        if version is None and (stranger := case.chain.stranger_at(header.sequence)):
            version = self._put(case, key, data, lock, over=stranger.etag)
        if version is None:
            return None
        head = Head(sequence=header.sequence, digest=sha256(data), version=version.id)
        self.note_tip(case.key.case, head)
        return head

    def _lock(self, case: Case, until: datetime) -> Lock:
        if case.file.light:
            return Lock()
        if not lockable(until):
            return Lock(held=case.file.held)
        return Lock(self._store.mode, until, case.file.held)

    def _put(
        self, case: Case, key: str, data: bytes, lock: Lock, over: str | None = None
    ) -> Version | None:
        version = case.chain.bucket.put(key, data, lock=lock, replacing=over)
        if version and lock.mode and not self._locks_proven:
            self._sample = version
            self._prove_locks()
        return version

    def _prove_locks(self) -> None:
        """Read back this process's first lock. Until it shows, a retry gets no further."""
        bucket, sample = self._store.locked, self._sample
        if sample and not self._locks_proven:
            if sample.id is None or bucket.lock(sample.key, sample.id).mode is None:
                raise SettingsError(
                    f'Bucket "{bucket.name}" accepted a lock and does not show it. Grant '
                    "s3:GetObjectRetention, or use a server that stores locks."
                )
            self._locks_proven = True


def lock_expiry(moment: datetime) -> datetime:
    """No later than S3 allows, and rounded up, since servers keep an expiry to the second."""
    if moment.utcoffset() is None:
        raise InputError("A lock's expiry needs a time zone.")
    moment = min(moment, datetime.now(UTC) + LONGEST_LOCK)
    return moment.astimezone(UTC).replace(microsecond=0) + _SECOND * bool(moment.microsecond)


def lockable(until: datetime) -> bool:
    """S3 refuses a lock that has run out by the time that it arrives."""
    return until > datetime.now(UTC) + _SECOND


def _retention(case: Case, link: Link) -> datetime:
    """How long an entry is kept, counting any extension since it was sealed."""
    extended = case.file.retain_until
    if not case.file.light:
        key = case.chain.entry_key(link.head.sequence)
        extended = case.chain.bucket.lock(key, link.head.version).until
    return max(link.header.retain_until, extended or link.header.retain_until)


def _tail(case: Case, after: Head | None) -> Iterator[Link]:
    for link in case.chain.tail(after):
        if link.header.kind == ERASURE:
            raise erased(case.key.case)
        yield link


def _adoptable(case: Case, draft: Draft, after: Head | None, strays: list[Link]) -> Link | None:
    """An earlier attempt's entry that says just what ours would, and still stands."""
    void = abandoned({link.head.sequence: link.header.abandons for link in strays})
    first = next((link for link in strays if link.head.sequence not in void), None)
    if first is None or any(sequence < following(after) for sequence in first.header.abandons):
        return None
    header = first.header
    if (header.operation, header.kind) != (draft.operation, draft.kind):
        return None
    same = header.named_blobs == draft.blobs and open_link(case.key, first).body == draft.body
    return first if same else None


def _check_draft(draft: Draft) -> None:
    if draft.kind == ERASURE:
        raise InputError(f'Only an erasure seals an entry of the kind "{ERASURE}".')
    if draft.at.utcoffset() is None:
        raise InputError("An entry's time needs a time zone.")
    _check_size("entry", draft.body)


def _check_size(purpose: Purpose, data: bytes) -> None:
    limit = MAX_PLAINTEXT[purpose]
    if len(data) > limit:
        raise InputError(f"One {purpose} holds at most {limit >> 20} MiB, not {len(data):,} bytes.")
