"""Reads and extends the records in a store, keeping recent ones so a turn reads nothing twice."""

import threading
from dataclasses import replace
from datetime import datetime
from functools import partial

from cachetools import TTLCache

from onrecord.cases import shortcuts
from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord
from onrecord.policy.amendments import Amendment
from onrecord.policy.events import Event
from onrecord.record.entries import Head
from onrecord.record.records import Records

CACHE_BYTES = 128 * 2**20
CACHE_SECONDS = 120
_UNSEALED = Head(sequence=-1, digest="", version=None)


class Casebook:
    """Synchronous and thread-safe, like `Records`."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self._saver = shortcuts.Saver(records)
        self._lock = threading.Lock()
        self._recent: TTLCache[str, CaseRecord] = TTLCache(
            CACHE_BYTES, CACHE_SECONDS, getsizeof=lambda record: min(record.size, CACHE_BYTES // 2)
        )

    def read(self, case: str, through: Head | None = None) -> CaseRecord:
        """The record up to a head that the case's workflow reported, or else all of it."""
        self.records.check_readable(case)
        if through:  # A turn is under way. Whoever asks for all of it reads the chain itself.
            self.warm(case)
        with self._lock:
            known = self._recent.get(case)
        if known and known.head == through:
            return known
        record = None
        if known and known.unamended and known.unamended.head == through:
            record = known.unamended
        elif known and (through is None or known.head.sequence < through.sequence):
            record = self._catch_up(known, through)
        if record is None:
            entries = self.records.read(case, through=through)
            record = CaseRecord.read(entries, partial(self.records.get_blob, case))
        held = self.records.has_hold(case, expected=record.held)
        return self._keep(record if held == record.held else replace(record, held=held))

    def warm(self, case: str) -> None:
        """Brings the case's shortcut into memory, unless some of its record is there already."""
        if not self.knows(case) and (saved := shortcuts.load(self.records, case)):
            with self._lock:
                self._recent.setdefault(case, saved)

    def knows(self, case: str) -> bool:
        with self._lock:
            return case in self._recent

    def recall(self, case: str, head: Head | None) -> CaseRecord | None:
        """What `read` would return, if that is in memory. It never blocks."""
        with self._lock:
            known = self._recent.get(case)
        is_current = known and known.head == head and self.records.is_known_readable(case)
        return known if is_current else None

    def preview(self, case: str, after: Head | None, events: tuple[Event, ...]) -> CaseRecord:
        """The record as it will be once these events are sealed."""
        body = Body(events=events)
        if after:
            return self.read(case, after).extended(after, body)
        empty = CaseRecord.begin(_UNSEALED, body, partial(self.records.get_blob, case))
        return empty.extended(_UNSEALED, body)

    def seal(
        self,
        case: str,
        after: Head | None,
        events: tuple[Event, ...],
        at: datetime,
        preview: CaseRecord | None = None,
    ) -> CaseRecord:
        """Appends the workflow's events with one locked put."""
        record = preview or self.preview(case, after, events)
        body = Body(format=1 if record.policy.version == 1 else 2, events=events)
        head = self.records.seal(
            case,
            after=after,
            operation=f"after-{after.sequence}" if after else "open",
            kind=body.kind,
            at=at,
            body=body.encode(),
            blobs=body.blobs,
            lock_until=record.state.keep_until,
        )
        if head.sequence != record.head.sequence + 1:
            record = self.read(case, head)  # Amendments, or abandoned entries, came in between.
        else:
            sealed = (*record.events[: -len(events)], *((head, event) for event in events))
            record = self._keep(replace(record, head=head, events=sealed))
        self._saver.soon(record)
        return record

    def learn(self, case: str, after: Head | None, head: Head, events: tuple[Event, ...]) -> None:
        """Takes the workflow's word for an entry, if it comes straight after what we hold."""
        with self._lock:
            known = self._recent.get(case)
        if known and known.head == after and head.sequence == known.head.sequence + 1:
            self._keep(known.extended(head, Body(events=events)))

    def amend(self, case: str, amendment: Amendment, operation: str) -> CaseRecord:
        """Appends an amendment, once for each `operation`."""
        body = Body(amendment=amendment)
        self.records.amend(
            case,
            operation=operation,
            kind=body.kind,
            at=amendment.at,
            body=body.encode(),
            blobs=body.blobs,
        )
        return self.read(case)

    def forget(self, case: str | None = None) -> None:
        """Drops one case from memory or, without one, all that have not been used lately."""
        with self._lock:
            self._recent.expire()
            self._recent.pop(case or "", None)

    def _catch_up(self, known: CaseRecord, through: Head | None) -> CaseRecord | None:
        record = known
        for entry in self.records.read(known.case, after=known.head, through=through):
            if any(abandoned <= known.head.sequence for abandoned in entry.abandons):
                return None  # What we hold includes an entry from an attempt that crashed.
            record = record.extended(entry.head, Body.of(entry))
        return record

    def _keep(self, record: CaseRecord) -> CaseRecord:
        with self._lock:
            self._recent[record.case] = record
        return record
