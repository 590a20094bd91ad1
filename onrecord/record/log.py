"""Where the log is kept: checkpoints and stamps in the locked bucket, and proofs beside the keys.

Only the locked bucket is the log. Proofs and the tip are copies that save reading all of it. They
are checked against the store's signature when read, and losing them loses nothing.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from onrecord.errors import DamagedError
from onrecord.record.bucket import Absent, Bucket, Lock, Version
from onrecord.record.checkpoints import Checkpoint, Leaf, Proof, PurgeLeaf, own_leaf, parse_leaf
from onrecord.record.cipher import Flaw
from onrecord.record.entries import CASE_ID
from onrecord.record.keyring import Keyring
from onrecord.record.links import LockMode
from onrecord.record.merkle import Edge, Tree
from onrecord.record.signing import Canonical, Count, Hex32, Lineage, Time

CHECKPOINTS = "checkpoints/"
STAMPS = "stamps/"
PROOFS = "proofs/"
TIP = "log-tip"

MAX_BATCH_BYTES = 512 << 20
MAX_STAMP_BYTES = 64 << 10
_MAX_COPY_BYTES = 64 << 10
_SHORTEST_LOCK = timedelta(days=1)
_CHECKPOINT_KEY = re.compile(rf"{CHECKPOINTS}([0-9]{{7}})/([0-9]{{3}})")
_PROOF_KEY = re.compile(rf"{PROOFS}../({CASE_ID.pattern})\.([0-9]{{10}}|purged)")


class Bookmark(Canonical):
    """What one checkpoint's writer tells the next. It is not signed, and no verifier uses it."""

    operation: str
    cases: Count
    """About how many cases the log holds."""
    asked: Time | None
    """When the catalog last said which open cases had moved."""
    retain_until: Time


class Tip(Canonical):
    """The newest checkpoint whose proofs are all written, with the edge of its tree."""

    checkpoint: str
    edge: tuple[Hex32, ...]
    bookmark: Bookmark


class StoredBatch(Canonical):
    format: Literal[1] = 1
    checkpoint: str
    edge: tuple[Hex32, ...]
    """Of the tree before these leaves."""
    leaves: tuple[str, ...]
    """Without the checkpoint's own, which follows them."""
    bookmark: Bookmark


@dataclass(frozen=True)
class Batch:
    """A checkpoint, with leaves that have been checked against its root."""

    checkpoint: Checkpoint
    before: Edge
    leaves: tuple[Leaf, ...]
    tree: Tree
    bookmark: Bookmark

    def proofs(self) -> Iterator[tuple[Leaf, Proof]]:
        note = self.checkpoint.note
        for index, leaf in enumerate(self.leaves, self.before.size):
            path = _hex(self.tree.path(index))
            yield leaf, Proof(checkpoint=note, leaf=str(leaf), index=index, path=path)


@dataclass(frozen=True, slots=True)
class Position:
    """Where the log ends."""

    checkpoint: Checkpoint
    edge: Edge
    bookmark: Bookmark


def grow(before: Edge, leaves: tuple[Leaf, ...], number: int, at: datetime) -> Tree:
    lines = (*map(str, leaves), own_leaf(number, at))
    return Tree(before, [line.encode() for line in lines])


class Log:
    def __init__(self, locked: Bucket, unlocked: Bucket, mode: LockMode, keyring: Keyring) -> None:
        self._locked = locked
        self._unlocked = unlocked
        self._mode = mode
        self._keyring = keyring

    # Checkpoints

    def places(self) -> Iterator[tuple[int, list[Version]]]:
        """Each number at which something was written, with its versions, oldest first."""
        for versions in self._locked.versions(CHECKPOINTS):
            if found := _CHECKPOINT_KEY.fullmatch(versions[0].key):
                yield int(found[1] + found[2]), versions

    def open(self, number: int, version: Version) -> Batch:
        data, _ = self._locked.get(version.key, version.id, limit=MAX_BATCH_BYTES)
        stored = StoredBatch.parse(data)
        checkpoint = self.authentic(Checkpoint.parse(stored.checkpoint))
        if checkpoint.number != number:
            raise Flaw(f"is out of order: it was signed as checkpoint {checkpoint.number}")
        leaves = tuple(map(parse_leaf, stored.leaves))
        before = _edge(checkpoint.size - len(leaves) - 1, stored.edge)
        tree = grow(before, leaves, number, checkpoint.at)
        if tree.root != checkpoint.root:
            raise Flaw("has leaves that are not the ones signed")
        return Batch(checkpoint, before, leaves, tree, stored.bookmark)

    def batch(self, number: int) -> Batch | None:
        """The oldest version that this store signed for that number, as with an entry."""
        for version in self._written(_numbered(CHECKPOINTS, number)):
            with suppress(Flaw):
                return self.open(number, version)
        return None

    def append(self, batch: Batch) -> bool:
        """False if another writer took the number."""
        stored = StoredBatch(
            checkpoint=batch.checkpoint.note,
            edge=_hex(batch.before.hashes),
            leaves=tuple(map(str, batch.leaves)),
            bookmark=batch.bookmark,
        )
        number, data = batch.checkpoint.number, stored.canonical()
        key, lock = _numbered(CHECKPOINTS, number), self._lock(batch.bookmark)
        if self._locked.put(key, data, lock=lock):
            return True
        # A stranger's object must not stop the log. It is listed first, in case ours lands now.
        there = self._written(key)
        if not there or self.batch(number):
            return False
        return bool(self._locked.put(key, data, lock=lock, replacing=there[-1].etag))

    def authentic(self, checkpoint: Checkpoint) -> Checkpoint:
        try:
            checkpoint.check_signature(self.lineage)
        except Flaw:
            self._keyring.reload()  # The key may have been rotated elsewhere a moment ago.
            checkpoint.check_signature(self.lineage)
        return checkpoint

    @property
    def lineage(self) -> Lineage:
        return self._keyring.identity.lineage

    # The tip

    def tip(self) -> Position | None:
        try:
            tip = Tip.parse(self._unlocked.get(TIP, limit=_MAX_COPY_BYTES)[0])
            checkpoint = self.authentic(Checkpoint.parse(tip.checkpoint))
            edge = _edge(checkpoint.size, tip.edge)
        except Flaw:
            return None
        return (
            Position(checkpoint, edge, tip.bookmark) if Tree(edge).root == checkpoint.root else None
        )

    def move_tip(self, to: Position) -> None:
        """Losing a race here is harmless: a writer always looks beyond the tip."""
        there = next(self._unlocked.versions(TIP), None)
        if (tip := self.tip()) is None or tip.checkpoint.number < to.checkpoint.number:
            new = Tip(
                checkpoint=to.checkpoint.note, edge=_hex(to.edge.hashes), bookmark=to.bookmark
            )
            self._unlocked.put(TIP, new.canonical(), replacing=there[0].etag if there else None)

    # Proofs

    def add_proof(self, leaf: Leaf, proof: Proof) -> None:
        what = "purged" if isinstance(leaf, PurgeLeaf) else f"{leaf.count:010d}"
        self._unlocked.put(f"{_proofs_of(leaf.case)}.{what}", proof.canonical())

    def proved(self, start: str) -> dict[str, int | None]:
        """How many entries are logged of each case whose id has this start. `None` if purged."""
        found = filter(None, map(_PROOF_KEY.fullmatch, self._unlocked.keys(_proofs_of(start))))
        return {each[1]: None if each[2] == "purged" else int(each[2]) for each in found}

    def proofs(
        self, case: str, *, newest_first: bool = False
    ) -> Iterator[tuple[Proof, Checkpoint, Leaf]]:
        """A copy that does not check out proves nothing, and is passed over."""
        keys = sorted(self._unlocked.keys(f"{_proofs_of(case)}."), reverse=newest_first)
        for key in keys:
            with suppress(Flaw):
                proof = Proof.parse(self._unlocked.get(key, limit=_MAX_COPY_BYTES)[0])
                self.authentic(Checkpoint.parse(proof.checkpoint))
                yield proof, *proof.check(self.lineage, case)

    # Stamps

    def stamps(self, number: int) -> Iterator[bytes]:
        """Whatever is stored as that checkpoint's stamp, oldest first and not yet checked."""
        for version in self._written(_numbered(STAMPS, number)):
            with suppress(Flaw):
                yield self._locked.get(version.key, version.id, limit=MAX_STAMP_BYTES)[0]

    def add_stamp(self, batch: Batch, stamp: bytes) -> None:
        key = _numbered(STAMPS, batch.checkpoint.number)
        there, lock = self._written(key), self._lock(batch.bookmark)
        if not self._locked.put(key, stamp, lock=lock) and there:
            self._locked.put(key, stamp, lock=lock, replacing=there[-1].etag)

    def existing(self, number: int) -> Batch:
        if batch := self.batch(number):
            return batch
        raise DamagedError(f"Checkpoint {number} {Absent()}. Run `onrecord verify --all`.")

    def _written(self, key: str) -> list[Version]:
        versions = next(self._locked.versions(key), [])
        return [version for version in versions if version.key == key and not version.marker]

    def _lock(self, bookmark: Bookmark) -> Lock:
        soonest = datetime.now(UTC).replace(microsecond=0) + _SHORTEST_LOCK
        return Lock(self._mode, max(bookmark.retain_until, soonest))


def _numbered(folder: str, number: int) -> str:
    """A thousand to a folder, as SeaweedFS reads all of an object's siblings to list it."""
    return f"{folder}{number // 1000:07d}/{number % 1000:03d}"


def _proofs_of(start: str) -> str:
    return sharded(PROOFS, start)


def sharded(folder: str, start: str) -> str:
    """The prefix under which a folder keeps the cases whose ids have this start."""
    digits = start.removeprefix("case-")
    return folder + (digits if len(digits) < 2 else f"{digits[:2]}/case-{digits}")


def _edge(size: int, hashes: tuple[str, ...]) -> Edge:
    if size < 0 or size.bit_count() != len(hashes):
        raise Flaw("has leaves that are not the ones signed")
    return Edge(size, tuple(map(bytes.fromhex, hashes)))


def _hex(hashes: tuple[bytes, ...]) -> tuple[str, ...]:
    return tuple(each.hex() for each in hashes)
