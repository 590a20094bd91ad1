"""The records of one store. Synchronous, and safe to share between threads."""

import heapq
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, groupby
from pathlib import Path
from typing import Self

from onrecord.errors import InputError
from onrecord.policy.evidence import Blob
from onrecord.record import (
    audit,
    backup,
    checkpointing,
    erasure,
    export,
    purging,
    reading,
    retention,
    rotation,
)
from onrecord.record.backup import Restoration
from onrecord.record.cipher import CaseKey, new_key
from onrecord.record.entries import CASE_ID, Checkpointed, Entry, Erasure, Head
from onrecord.record.expectations import Expectations
from onrecord.record.keyfiles import KeyFile
from onrecord.record.log import Log
from onrecord.record.log_audit import LogAudit
from onrecord.record.masters import master_key
from onrecord.record.receipts import CaseReceipt
from onrecord.record.removals import Removals
from onrecord.record.sealer import Draft, Sealer
from onrecord.record.shortcuts import Shortcuts
from onrecord.record.store import Buckets, Store, gone, not_found
from onrecord.record.verification import Verification
from onrecord.settings import Settings


class Records:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._sealer = Sealer(store)
        self.removals = Removals(store)
        self.shortcuts = Shortcuts(store)

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Check both buckets and the master key. The first use of a store makes its keyring."""
        return cls(Store.open(Buckets.open(settings)))

    # Cases

    def create(self, case: str, *, light: bool = False, subject: str | None = None) -> bool:
        """Make the case's key. False if it has one already; an id is never used twice."""
        if not CASE_ID.fullmatch(case):
            raise InputError('A case id is "case-" and 24 lower-case hexadecimal digits.')
        store, created = self._store, False
        if store.files.load(case) is None:
            # Looked for again after the chain, which a racing start may have just begun.
            if (error := store.keyless(case)) and store.files.load(case) is None:
                raise error
            store.keyring.refresh(now=True)  # Never wrap a new key under a retired one.
            lookup = None
            if subject is not None:
                lookup = f"{self._lookups(subject)}{datetime.now(UTC):%Y%m%dT%H%M%S%f}/{case}"
            if not light:
                store.changes.note_entry(case, 0)
            ours = KeyFile(key=store.files.wrap(case, new_key()), light=light, lookup=lookup)
            created = store.files.add(case, ours) or store.case(case, fresh=True).file == ours
        # Also for a case that exists, in case its creator crashed just here.
        if lookup := store.case(case).file.lookup:
            store.unlocked.put(lookup, b"")
        if created:
            self._sealer.note_tip(case, None)
        return created

    def exists(self, case: str) -> bool:
        """Whether anything has been sealed. An erased case exists; a purged one does not."""
        return self._store.find_chain(case) is not None

    def cases(self) -> Iterator[str]:
        """Every case that exists, in order of id."""
        return self._store.cases()

    def cases_of(self, subject: str) -> list[str]:
        """The subject's cases, oldest first, until their erasure or purge has finished."""
        return [key.rpartition("/")[2] for key in self._store.unlocked.keys(self._lookups(subject))]

    def keyed_digest(self, purpose: str, data: bytes) -> str:
        """A digest that only this store can compute, and that no key rotation changes."""
        return self._store.keyring.digest(purpose, data)

    # Writing

    def put_blob(self, case: str, data: bytes, *, lock_until: datetime) -> Blob:
        """Store a document. It is part of the record once an entry names it."""
        return self._sealer.put_blob(self._store.case(case), data, lock_until)

    def seal(
        self,
        case: str,
        *,
        after: Head | None,
        operation: str,
        kind: str,
        at: datetime,
        body: bytes,
        blobs: Iterable[Blob] = (),
        lock_until: datetime,
    ) -> Head:
        """Append for the case's workflow, which last heard of `after`. Safe to run again.

        `at` is workflow time. `operation` and `kind` are public: put no personal text in them.
        Raises `Superseded` if an attempt with a later `at` got there first.
        """
        draft = Draft(operation, kind, at, body, tuple(blobs))
        return self._sealer.seal(self._store.case(case), draft, after, lock_until)

    def amend(
        self,
        case: str,
        *,
        operation: str,
        kind: str,
        at: datetime,
        body: bytes,
        blobs: Iterable[Blob] = (),
        lock_until: datetime | None = None,
    ) -> Head:
        """Append from anywhere, once for each `operation`. By default, locked like the last."""
        draft = Draft(operation, kind, at, body, tuple(blobs))
        return self._sealer.amend(self._store.case(case, fresh=True), draft, lock_until)

    # Reading

    def read(
        self, case: str, *, after: Head | None = None, through: Head | None = None
    ) -> Iterator[Entry]:
        """The entries that stand, in order, checked and decrypted."""
        found = self._store.case(case)
        links = found.chain.links(after, through)
        if after is None:
            first = next(links, None)
            if first is None:
                raise not_found(case)
            links = chain([first], links)
        return reading.entries(found.key, links, found.chain.at)

    def get_blob(self, case: str, blob: Blob) -> bytes:
        found = self._store.case(case)
        return reading.open_blob(found.key, blob, found.chain.blob(blob))

    def head(self, case: str) -> Head:
        """The newest entry. It needs no key, so an erased case has one too."""
        if last := self._store.existing_chain(case).last():
            return last.head
        raise reading.damaged(case, "every entry", "is damaged")

    def check_readable(self, case: str) -> None:
        """Raise `ErasedError` no later than `KEY_CACHE_SECONDS` after an erasure anywhere."""
        self._store.case(case)

    def is_known_readable(self, case: str) -> bool:
        """Whether `check_readable` would pass without a request. It never blocks."""
        found = self._store.files.cached(case)
        return bool(found and found.key and not found.file.gone)

    def key(self, case: str) -> CaseKey:
        """For the codec, which must work until an erasure has deleted the case's runs."""
        found = self._store.unwrapped(case)
        if found.key is None:
            raise gone(case, found.file)
        return found.key

    def cached_key(self, case: str) -> CaseKey | None:
        found = self._store.files.cached(case)
        return found.key if found else None

    # Proving

    def verify(
        self, case: str, *, public_key: str | None = None, head: str | None = None
    ) -> Verification:
        """Check the case in the store, and against a pinned key and a head digest if given."""
        return self.audit(case, Expectations(public_key, head))

    def audit(self, case: str, expected: Expectations, log: LogAudit | None = None) -> Verification:
        """With `log`, the case is held against the whole log, and not only against its proofs."""
        return audit.verify_case(self._store, case, expected, log)

    def audit_log(self, expected: Expectations) -> LogAudit:
        self._store.keyring.refresh(now=True)
        return LogAudit(self._store.log, expected)

    def cases_ever(self, log: LogAudit) -> Iterator[str]:
        """Every case that the store or the log holds, in order of id."""
        return (case for case, _ in groupby(heapq.merge(self.cases(), log.cases())))

    def checkpoint(
        self, operation: str, *, moved: checkpointing.Moved = lambda _: (), full: bool = False
    ) -> Checkpointed:
        """Write the log's next checkpoint, once for each `operation`."""
        return checkpointing.write(self._store, operation, moved, full=full)

    @property
    def log(self) -> Log:
        return self._store.log

    def receipt(self, case: str) -> CaseReceipt:
        """The store's signed word on the case's head as it is now."""
        if (last := self._store.existing_chain(case).last()) is None:
            raise reading.damaged(case, "every entry", "is damaged")
        self._store.keyring.refresh()
        identity = self._store.keyring.identity
        return CaseReceipt.of(last, identity.signer, identity.lineage)

    def export(self, case: str, path: Path, *, readable: bool = False) -> Head:
        """Write a bundle. A readable one holds the case key, and so is beyond any erasure."""
        return export.export(self._store, case, Path(path), readable=readable)

    # Keeping and forgetting

    def extend_locks(self, case: str, until: datetime) -> None:
        """Keep every object of the case at least until then. No lock is ever shortened."""
        retention.extend_locks(self._store, case, until)

    def hold(self, case: str) -> None:
        retention.set_hold(self._store, case, True)

    def release(self, case: str) -> None:
        retention.set_hold(self._store, case, False)

    def is_held(self, case: str) -> bool:
        return retention.is_held(self._store, case)

    def has_hold(self, case: str, *, expected: bool) -> bool:
        """What the key file says. It costs a request only if the cached one is not as expected."""
        cached = self._store.unwrapped(case).file.held
        return cached if cached == expected else self._store.unwrapped(case, fresh=True).file.held

    def is_flagged(self, case: str) -> bool:
        """Whether `release` has anything to lift: a hold, or S3's flag on any of its objects."""
        return retention.is_flagged(self._store, case)

    def erase(self, case: str, *, by: str, reason: str | None = None) -> None:
        """Both halves, for a case that has no runs in Temporal to delete in between."""
        self.begin_erasure(case, by=by, reason=reason)
        self.destroy_key(case)
        self.forget_subject(case)

    def begin_erasure(self, case: str, *, by: str, reason: str | None = None) -> None:
        """Leave a tombstone and seal the erasure. From here on only the codec can use the key."""
        erasure.begin(self._store, self._sealer, case, by=by, reason=reason)

    def destroy_key(self, case: str) -> None:
        erasure.destroy_key(self._store, self._sealer, case)
        self.shortcuts.delete(case)

    def forget_subject(self, case: str) -> None:
        self._store.forget_subject(case, self._store.unwrapped(case, fresh=True).file)

    def note_copy(self, case: str, copy: str) -> None:
        """Call before giving `copy` any of the case's evidence, so that an erasure can find it."""
        erasure.note_copy(self._store, case, copy)

    def copies_of(self, case: str) -> list[str]:
        """The direct copies, oldest first. The list outlives an erasure or a purge."""
        return list(self._store.unwrapped(case, fresh=True).file.copies)

    def living_copies(self, case: str) -> list[str]:
        """The nearest copies that still have a key."""
        return erasure.living_copies(self._store, case)

    def erasure(self, case: str) -> Erasure | None:
        return erasure.look_up(self._store, case)

    def expired(self, now: datetime) -> list[str]:
        """The records that are closed or erased, past their retention and not held."""
        return purging.expired(self._store, now)

    def purge(self, now: datetime, *, dry_run: bool = False) -> list[str]:
        """Both halves, for records that have no runs in Temporal and no rows in a catalog."""
        if dry_run:
            return self.expired(now)
        buried = [case for case in self.expired(now) if self.bury(case)]
        for case in buried:
            self.delete_record(case)
        return buried

    def check_purge_permission(self, case: str) -> None:
        purging.check_permission(self._store, case)

    def bury(self, case: str) -> bool:
        """Leave a tombstone in place of the key, if the record has expired. Tombstones stay."""
        return purging.bury(self._store, case)

    def delete_record(self, case: str) -> None:
        self.shortcuts.delete(case)
        purging.delete_record(self._store, case)

    def was_purged(self, case: str) -> bool:
        return self._store.unwrapped(case, fresh=True).file.purged_at is not None

    # Keys

    def public_keys(self) -> tuple[str, ...]:
        """The keys that a verifier can pin, from the store's first to the one signing now."""
        self._store.keyring.refresh(now=True)
        return self._store.keyring.identity.lineage.vouchers

    def rotate_signing_key(self) -> str:
        """Returns the new public key."""
        return rotation.rotate_signing_key(self._store)

    def add_master_key(self, new: Settings) -> None:
        """Let the master key that `new` names open the store too. The first half of a rotation."""
        self._store.keyring.add_master_key(master_key(new))

    def retire_master_keys(self) -> None:
        """Shut out every master key but ours, and wrap every case key afresh. The second half."""
        rotation.retire_master_keys(self._store)

    def back_up_keys(self, path: Path) -> int:
        """Returns the number of case keys."""
        return backup.back_up(self._store, Path(path))

    @staticmethod
    def restore_keys(settings: Settings, path: Path) -> Restoration:
        """Static, because a store that has lost its keyring cannot be opened."""
        return backup.restore(settings, Path(path))

    def _lookups(self, subject: str) -> str:
        digest = self.keyed_digest("subject-lookup", subject.encode(errors="surrogatepass"))
        return f"subjects/{digest}/"
