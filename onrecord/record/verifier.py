"""The checks that a record must pass wherever it is. docs/record-format.md has the same steps.

1. The signing key is the pinned key, or succeeds it.
2. Entries are numbered from 0 without a gap.
3. Each entry is well formed, signed by the store for this case and place, and has its body.
4. It follows the entry before it, and keeps the rules of a chain.
5. Given the case key, the entry commits to that key and its body decrypts.
6. Each blob that it names has that size and digest and, given the key, decrypts.
7. The expected head is on the chain, as is every head that a checkpoint or a receipt holds.

`bundle` then checks the manifest, and `audit` the locks, the key and whatever else is stored.
"""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, Protocol

from onrecord.policy.evidence import Blob
from onrecord.record.cipher import MAX_PLAINTEXT, CaseKey, Flaw, Purpose
from onrecord.record.entries import CLOSING, ERASURE, Head
from onrecord.record.expectations import Expectations, Promise, Promises, Sighting, promised
from onrecord.record.links import Header, Link, abandoned, check_follows
from onrecord.record.signing import Lineage
from onrecord.record.verification import Check, Problem, Verification

_MAX_PROBLEMS = 100


class Source(Protocol):
    """A record in the store, or in a bundle. Whatever is wrong is raised as `Flaw`."""

    def sequences(self) -> Iterable[int]: ...

    def link(self, sequence: int) -> Link: ...

    def blob(self, blob: Blob) -> Iterator[bytes]: ...


class Verifier:
    def __init__(self, expected: Expectations, sightings: Sequence[Sighting] = ()) -> None:
        self._receipt = receipt = expected.receipt
        # A receipt came from the store at the time, so it names the key as a pin would.
        self._pin = expected.public_key or (receipt.store if receipt else None)
        self._pin_is_receipts = bool(receipt) and not expected.public_key
        self._expected = expected.head
        self._sightings = sightings
        self._logged = promised(sightings)
        self._receipted = Promises(
            [Promise("the receipt", receipt.count, receipt.head)] if receipt else []
        )
        self._receipt_kept = False
        self._expected_at: int | None = None
        self._problems: list[Problem] = []
        self._notes: list[str] = []
        self._first: Header | None = None
        self._abandons: dict[int, tuple[int, ...]] = {}
        self._abandonable: set[int] = set()
        self._closings: set[int] = set()
        self._lineage: Lineage | None = None
        self._pinned = False
        self._key: CaseKey | None = None
        self._allowance = math.inf
        self.blobs: set[str] = set()
        self.count = 0
        self.head: Head | None = None
        self.erased = False
        self.gave_up = False

    @property
    def sound(self) -> bool:
        return not self._problems

    def run(
        self,
        source: Source,
        lineage: Lineage,
        key: CaseKey | None,
        *,
        each: Callable[[Link], None],
        allowance: float = math.inf,
    ) -> None:
        """`each` sees every authentic entry. `allowance` bounds the bytes decompressed."""
        self._key, self._allowance = key, allowance
        self._check_pin(lineage)  # 1
        for sequence in source.sequences():
            if len(self._problems) >= _MAX_PROBLEMS:
                self.problem("and those after it were not checked: too many problems", sequence)
                self.gave_up = True
                return
            self.expect(sequence)  # 2
            self.count = sequence + 1
            try:
                link = source.link(sequence)  # 3
            except Flaw as flaw:
                self.problem(flaw, sequence)
                continue
            try:
                self._check_place(link.header)  # 4
                self._check_body(link)  # 5
            except Flaw as flaw:
                self.problem(flaw, sequence)
            for blob in link.header.named_blobs:
                self._check_blob(source, blob, sequence)  # 6
            self._accept(link)
            each(link)
        self._check_expected_head()  # 7
        self._check_promises()

    def expect(self, count: int) -> None:
        """There should have been `count` entries by now."""
        if count > self.count:
            more = f", as is every entry up to {count - 1}" if count - 1 > self.count else ""
            self.problem(f"is missing{more}", self.count)

    def problem(self, what: Flaw | str, entry: int | None = None) -> None:
        message = str(what) if entry is None else f"entry {entry} {what}"
        self._problems.append(Problem(entry=entry, message=message))

    def note(self, sentence: str) -> None:
        self._notes.append(sentence)

    def report(self, case: str | None) -> Verification:
        skipped = abandoned(self._abandons)
        closed, light = bool(self._closings - skipped), bool(self._first and self._first.light)
        notes = {
            _UNPINNED: self._pin is None,
            _PINNED_BY_RECEIPT: self._pinned and self._pin_is_receipts,
            _CHAIN_ONLY: self._key is None and not self.erased,
            _ERASED: self.erased,
            _OPEN: not (closed or self.erased) and self.sound,
            _LIGHT: light,
        }
        logged = tuple(each.told() for each in self._sightings)
        checks: dict[Check, object] = {
            "chain": True,
            "contents": self._key,
            "log": logged,
            "stamps": any(each.stamp_checked for each in logged),
            "receipt": self._receipt,
        }
        return Verification(
            case=case,
            ok=self.sound,
            status="damaged" if self._problems else "erased" if self.erased else "intact",
            problems=tuple(self._problems),
            notes=(*(note for note, due in notes.items() if due and self.count), *self._notes),
            entries=self.count,
            abandoned=tuple(sorted(skipped)),
            head=self.head,
            closed=closed,
            checked="contents" if self._key else "chain",
            checks=tuple(check for check, ran in checks.items() if ran),
            logged=logged,
            light=light,
            store=self._lineage.store if self._lineage else None,
            signing_key=self._lineage.signer if self._lineage else None,
            pinned=self._pinned,
            expected_head=self._where_expected(),
            receipt=self._where_receipt(),
        )

    def _check_pin(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self._pinned = self._pin in lineage.vouchers
        if self._pin and not self._pinned:
            self.problem(
                f"the signing key {lineage.signer} is not the pinned key, nor its successor"
            )

    def _check_place(self, header: Header) -> None:
        # After a bad entry there is nothing to follow, and one problem is enough to name it.
        if header.sequence == 0 or (self.head and self.head.sequence == header.sequence - 1):
            check_follows(header, self.head)
        first = self._first or header
        if (header.commitment, header.light) != (first.commitment, first.light):
            raise Flaw("has another key or kind of record than the entries before it")
        if self.erased:
            raise Flaw("comes after the erasure")
        allowed = set() if header.amendment else self._abandonable
        if self.sound and not allowed.issuperset(header.abandons):
            raise Flaw("abandons what it may not")

    def _check_body(self, link: Link) -> None:
        if self._key and link.header.commitment != self._key.commitment:
            self._key = None
            raise Flaw("was not sealed under the case key that was found")
        self._decrypt("entry", [link.ciphertext])

    def _check_blob(self, source: Source, blob: Blob, sequence: int) -> None:
        if blob.digest in self.blobs:
            return
        self.blobs.add(blob.digest)
        digest, size = hashlib.sha256(), 0

        def measured() -> Iterator[bytes]:
            nonlocal size
            for chunk in source.blob(blob):
                digest.update(chunk)
                size += len(chunk)
                yield chunk

        try:
            chunks = measured()
            self._decrypt("blob", chunks)
            for _ in chunks:
                pass
            if (digest.hexdigest(), size) != (blob.digest, blob.size):
                raise Flaw("is not the one sealed")
        except Flaw as flaw:
            self.problem(f"names blob {blob.digest}, which {flaw}", sequence)

    def _decrypt(self, purpose: Purpose, chunks: Iterable[bytes]) -> None:
        if self._key is None:
            return
        if self._allowance < 0:
            self._key = None
            raise Flaw("was not decrypted: the record expands far more than a real one does")
        self._allowance -= MAX_PLAINTEXT[purpose]  # What a failure may have cost.
        size = self._key.check(purpose, chunks)
        self._allowance += MAX_PLAINTEXT[purpose] - size

    def _accept(self, link: Link) -> None:
        header, self.head = link.header, link.head
        self._first = self._first or header
        self._logged.see(link)
        self._receipted.see(link)
        self.erased |= header.kind == ERASURE
        if header.abandons:
            self._abandons[header.sequence] = header.abandons
        if not header.amendment:
            self._abandonable.add(header.sequence)
        if header.kind == CLOSING:
            self._closings.add(header.sequence)
        if link.head.digest == self._expected:
            self._expected_at = header.sequence

    def _check_expected_head(self) -> None:
        where = self._where_expected()
        if where == "absent":
            self.problem(f"the expected head {self._expected} is not on this chain")
        elif where == "earlier":
            self.note(
                f"The expected head is entry {self._expected_at}; the record has grown since."
            )

    def _check_promises(self) -> None:
        for problem in self._logged.broken(self.count):
            self.problem(problem)
        if not (receipt := self._receipt) or not (first := self._first):
            return
        if receipt.case != first.case:
            broken = [f"the receipt is for another case, {receipt.case}"]
        elif receipt.store != first.store:
            broken = [f"the receipt comes from another store, {receipt.store}"]
        else:
            broken = list(self._receipted.broken(self.count))
        for problem in broken:
            self.problem(problem)
        self._receipt_kept = self.sound

    def _where_receipt(self) -> Literal["current", "earlier", "broken"] | None:
        if self._receipt is None:
            return None
        if not (self._receipt_kept and self.sound):
            return "broken"
        return "current" if self._receipt.count == self.count else "earlier"

    def _where_expected(self) -> Literal["current", "earlier", "absent"] | None:
        if self._expected_at is None:
            return "absent" if self._expected else None
        return "current" if self._expected_at == self.count - 1 else "earlier"


_PINNED_BY_RECEIPT = (
    "Only the receipt pins the key. That shows who sealed the record if the receipt was saved at "
    "the time, and nothing if it came with the record."
)
_UNPINNED = "No public key was pinned. This shows that the record is consistent, not who sealed it."
_CHAIN_ONLY = "Only the chain was checked. Without the case key, the contents were not."
_ERASED = "The case was erased. Its chain can be checked, and its contents cannot."
_OPEN = "The case has no closing entry: it was still open."
_LIGHT = "This is a light record. It was never locked, so it could have been replaced."
