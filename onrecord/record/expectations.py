"""What a verifier knows from outside the record, and what the log and receipts promised of it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from cryptography import x509

from onrecord.errors import InputError
from onrecord.record.checkpoints import Checkpoint, HeadLeaf
from onrecord.record.links import Link
from onrecord.record.receipts import CaseReceipt
from onrecord.record.stamps import Stamp
from onrecord.record.verification import Logged


@dataclass(frozen=True)
class Expectations:
    public_key: str | None = None
    head: str | None = None
    receipt: CaseReceipt | None = None
    checkpoints: tuple[Checkpoint, ...] = ()
    """Copies that were kept outside the store."""
    authorities: tuple[x509.Certificate, ...] = ()
    """The certificates that a stamp must lead to."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "public_key", _hex32("public key", self.public_key))
        object.__setattr__(self, "head", _hex32("head digest", self.head))


@dataclass(frozen=True, slots=True)
class Sighting:
    """A head as one checkpoint logged it."""

    leaf: HeadLeaf
    checkpoint: Checkpoint
    stamp: Stamp | None

    def told(self) -> Logged:
        return Logged(
            entries=self.leaf.count,
            checkpoint=self.checkpoint.number,
            at=self.checkpoint.at,
            stamped_at=self.stamp.at if self.stamp else None,
            stamp_checked=bool(self.stamp and self.stamp.checked),
        )


@dataclass(frozen=True, slots=True)
class Promise:
    """Someone was told that the record has this entry."""

    source: str
    count: int
    head: str
    until: datetime | None = None


class Promises:
    """Watches a chain go by, and then says which promises it breaks."""

    def __init__(self, promises: Iterable[Promise]) -> None:
        self._promises = sorted(promises, key=lambda promise: promise.count)
        self._counts = {promise.count for promise in self._promises}
        self._found: dict[int, tuple[str, datetime]] = {}

    def see(self, link: Link) -> None:
        if (count := link.head.sequence + 1) in self._counts:
            self._found[count] = link.head.digest, link.header.retain_until

    def broken(self, count: int) -> Iterator[str]:
        """The first that differs and the longest that is cut short. The rest would repeat them."""
        for promise in self._promises:
            head, until = self._found.get(promise.count, (promise.head, promise.until))
            if head != promise.head:
                yield (
                    f"the record was rewritten: entry {promise.count - 1} is not the one that "
                    f"{promise.source} holds"
                )
                break
            if promise.until not in (None, until):
                yield f"{promise.source} misstates how long entry {promise.count - 1} is kept"
                break
        if self._promises and (longest := self._promises[-1]).count > count:
            yield (
                f"the record is shorter than it was: {longest.source} holds entries up to "
                f"{longest.count - 1}, and it now ends at entry {count - 1}"
            )


def promised(sightings: Iterable[Sighting]) -> Promises:
    return Promises(
        Promise(f"checkpoint {s.checkpoint.number}", s.leaf.count, s.leaf.head, s.leaf.until)
        for s in sightings
    )


def _hex32(what: str, given: str | None) -> str | None:
    if given is None:
        return None
    if not re.fullmatch(r"[0-9a-f]{64}", value := given.strip().lower()):
        raise InputError(f"A {what} is 64 hexadecimal digits, and {given[:80]!r} is not.")
    return value
