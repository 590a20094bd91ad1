"""One case's objects in a bucket, and which of them are its entries."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from onrecord.policy.evidence import Blob
from onrecord.record.bucket import Absent, Bucket, Version
from onrecord.record.cipher import Flaw, max_ciphertext
from onrecord.record.entries import CASE_ID, Head
from onrecord.record.keyring import Keyring
from onrecord.record.links import MAX_ENTRY_BYTES, Link, following, unpack
from onrecord.record.reading import chained, damaged

CASES = "cases/"
ENTRY_KEY = re.compile(
    rf"{CASES}(?P<shard>..)/(?=case-(?P=shard))(?P<case>{CASE_ID.pattern})"
    r"/entries/(?P<sequence>[0-9]{10})"
)


def folder_of(case: str) -> str:
    """Under its id's first two digits, as SeaweedFS reads all of a folder's siblings to list it."""
    return f"{CASES}{case.removeprefix('case-')[:2]}/{case}/"


@dataclass(frozen=True, slots=True)
class Place:
    """Everything that has been written at one sequence number, oldest first."""

    sequence: int
    versions: list[Version]

    @classmethod
    def of(cls, versions: list[Version]) -> "Place | None":
        """`None` for a key that is not an entry's, or that has only delete markers."""
        named = ENTRY_KEY.fullmatch(versions[0].key)
        place = cls(int(named["sequence"]), versions) if named else None
        return place if place and place.written else None

    @property
    def written(self) -> list[Version]:
        return [version for version in self.versions if not version.marker]


class Chain:
    def __init__(self, bucket: Bucket, keyring: Keyring, case: str) -> None:
        self.bucket = bucket
        self.case = case
        self.light = not bucket.versioned
        self._keyring = keyring
        self._folder = folder_of(case)

    def entry_key(self, sequence: int) -> str:
        return f"{self._folder}entries/{sequence:010d}"

    def blob_key(self, digest: str) -> str:
        return f"{self._folder}blobs/{digest}"

    def objects(self) -> Iterator[list[Version]]:
        return self.bucket.versions(self._folder)

    def places(self, after: Head | None = None) -> Iterator[Place]:
        start = self.entry_key(after.sequence) if after else ""
        keys = self.bucket.versions(f"{self._folder}entries/", start)
        return filter(None, map(Place.of, keys))

    def exists(self) -> bool:
        return next(self.places(), None) is not None

    def resolve(self, place: Place) -> Link:
        """The entry at a place: the oldest version that this store signed for it.

        A lock protects a version and not its key, so anyone who can write can add newer ones.
        """
        flaws = []
        for version in place.written:
            try:
                return self.fetch(place.sequence, version.id)
            except Flaw as flaw:
                flaws.append(flaw)
        raise flaws[0]

    def fetch(self, sequence: int, version: str | None) -> Link:
        data, _ = self.bucket.get(self.entry_key(sequence), version, limit=MAX_ENTRY_BYTES)
        return unpack(
            data,
            store=self._keyring.identity.lineage.store,
            case=self.case,
            sequence=sequence,
            trusts=self._keyring.trusts,
            version=version,
        )

    def at(self, head: Head) -> Link:
        try:
            link = self.fetch(head.sequence, head.version)
            if link.head.digest != head.digest:
                raise Flaw("is not the one expected")
        except Flaw as flaw:
            raise damaged(self.case, f"entry {head.sequence}", flaw) from None
        return link

    def links(self, after: Head | None = None, through: Head | None = None) -> Iterator[Link]:
        return chained(self.case, self._links(after, through), after, through)

    def tail(self, after: Head | None) -> Iterator[Link]:
        """Like `links`, but strangers' objects beyond the last entry are no error."""
        return chained(self.case, self._authentic(self.places(after)), after)

    def last(self) -> Link | None:
        """The newest entry, whatever state the rest are in."""
        return next(self._authentic(reversed(list(self.places()))), None)

    def stranger_at(self, sequence: int) -> Version | None:
        """The current version at a place where there are objects, and none of them is ours."""
        place = Place(sequence, next(self.bucket.versions(self.entry_key(sequence)), []))
        try:
            if place.written:
                self.resolve(place)
        except Absent:
            return None
        except Flaw:
            return place.written[-1]
        return None

    def blob(self, blob: Blob) -> Iterator[bytes]:
        limit = min(blob.size, max_ciphertext("blob"))
        return self.bucket.stream(self.blob_key(blob.digest), blob.version, limit=limit)

    def _links(self, after: Head | None, through: Head | None) -> Iterator[Link]:
        first = following(after)
        if through and through.sequence < first:
            return
        if through and through.sequence == first and through.version:
            yield self.at(through)
            return
        for place in self.places(after):
            if through and place.sequence > through.sequence:
                return
            try:
                link = self.resolve(place)
            except Flaw as flaw:
                raise damaged(self.case, f"entry {place.sequence}", flaw) from None
            yield link

    def _authentic(self, places: Iterable[Place]) -> Iterator[Link]:
        for place in places:
            with suppress(Flaw):
                yield self.resolve(place)
