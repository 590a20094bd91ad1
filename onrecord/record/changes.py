"""Marks in the key bucket, which tell the next checkpoint where to look.

A case is marked when it is created, before each amendment and when it is purged. Its close is
followed by an amendment, so only the turns of an open case go unmarked, and they cost nothing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from onrecord.record.bucket import Bucket
from onrecord.record.entries import CASE_ID

CHANGES = "changes/"
_MARK = re.compile(rf"{CHANGES}({CASE_ID.pattern})\.([0-9]{{1,10}}|purged)\.([0-9]{{8}})")
_PATIENCE = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class Mark:
    key: str
    case: str
    sequence: int | None
    """The entry that was about to be sealed. `None` for a purge."""
    day: str

    def is_spent(self, logged: int, today: date) -> bool:
        """A mark comes before its entry, so it stays until that is logged or clearly not coming."""
        if self.sequence is None or self.sequence < logged:
            return True
        return self.day < f"{today - _PATIENCE:%Y%m%d}"


class Changes:
    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket

    def note_entry(self, case: str, sequence: int) -> None:
        self._note(case, str(sequence))

    def note_purge(self, case: str) -> None:
        self._note(case, "purged")

    def marks(self) -> Iterator[Mark]:
        for key in self._bucket.keys(CHANGES):
            if found := _MARK.fullmatch(key):
                sequence = None if found[2] == "purged" else int(found[2])
                yield Mark(key, found[1], sequence, found[3])

    def clear(self, mark: Mark) -> None:
        self._bucket.delete(mark.key)

    def _note(self, case: str, what: str) -> None:
        self._bucket.put(f"{CHANGES}{case}.{what}.{datetime.now(UTC):%Y%m%d}", b"")
