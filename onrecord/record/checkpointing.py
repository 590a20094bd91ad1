"""Writes the next checkpoint, at a cost that follows what changed.

Three sources say where to look, and none is believed: every head is read from its chain.

1. The marks that `changes` leaves at a case's start, its amendments and its purge.
2. The caller's list of open cases that have had a turn, which comes from the catalog.
3. One slice of the bucket, a different one each time, which finds what the other two missed.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from onrecord.errors import DamagedError
from onrecord.record.bucket import contend
from onrecord.record.chain import CASES, ENTRY_KEY, Place
from onrecord.record.changes import Mark
from onrecord.record.checkpoints import Checkpoint, HeadLeaf, Leaf, PurgeLeaf
from onrecord.record.cipher import Flaw
from onrecord.record.entries import Checkpointed
from onrecord.record.log import Batch, Bookmark, Log, Position, grow, sharded
from onrecord.record.merkle import Edge
from onrecord.record.store import Store

Moved = Callable[[datetime], Collection[str] | None]
"""The open cases that have had a turn since a time, or `None` if that cannot be told now."""

SLICE_CASES = 256
"""About the most that one slice holds."""
_LATE = timedelta(minutes=10)
"""A turn bears the workflow's time, and reaches the catalog after that."""
_PARALLEL_REQUESTS = 8
_MAX_NAMED = 100


@dataclass(frozen=True, slots=True)
class _Finding:
    case: str
    logged: int
    """How many entries the log will hold of it."""
    leaf: Leaf | None = None
    new: bool = False
    lost: bool = False


def write(store: Store, operation: str, moved: Moved, *, full: bool) -> Checkpointed:
    """Safe to run again with the same `operation`, and beside other writers."""
    with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
        return contend("The log", lambda: _attempt(store, pool, operation, moved, full))


def _attempt(
    store: Store, pool: Executor, operation: str, moved: Moved, full: bool
) -> Checkpointed | None:
    store.keyring.refresh(now=True)
    end = store.log.tip()
    if end and end.bookmark.operation == operation:
        return _summary(store.log.existing(end.checkpoint.number), [])
    for batch in _beyond(store.log, end):
        end = _finish(store.log, pool, batch)  # Its writer may have crashed before it was done.
        if batch.bookmark.operation == operation:
            return _summary(batch, [])

    started, marks = datetime.now(UTC), defaultdict[str, list[Mark]](list)
    for mark in store.changes.marks():
        marks[mark.case].append(mark)
    asked = end.bookmark.asked if end else None
    turns = moved(asked - _LATE) if asked else ()
    swept = _out_of_step(store, "" if full or end is None else _slice(end))

    def examine(case: str) -> _Finding:
        return _examine(store, case, any(mark.sequence is None for mark in marks.get(case, ())))

    findings = list(pool.map(examine, sorted({*marks, *(turns or ()), *swept})))
    batch = _sign(store, end, findings, operation, asked if turns is None else started)
    if not store.log.append(batch):
        return None
    _finish(store.log, pool, batch)
    spent = (
        mark
        for found in findings
        for mark in marks.get(found.case, ())
        if mark.is_spent(found.logged, started.date())
    )
    list(pool.map(store.changes.clear, spent))
    return _summary(batch, [found.case for found in findings if found.lost])


def _beyond(log: Log, end: Position | None) -> Iterator[Batch]:
    """The checkpoints after the tip. Without a tip that is all of them, and proofs come back."""
    if end is None:
        yield from filter(None, (log.batch(number) for number, _ in list(log.places())))
        return
    number = end.checkpoint.number
    while batch := log.batch(number := number + 1):
        yield batch


def _finish(log: Log, pool: Executor, batch: Batch) -> Position:
    list(pool.map(lambda each: log.add_proof(*each), batch.proofs()))
    end = Position(batch.checkpoint, batch.tree.edge, batch.bookmark)
    log.move_tip(end)
    return end


def _slice(end: Position) -> str:
    """The first digits of the ids whose turn it is. A larger store is cut into more slices."""
    digits = 0
    while end.bookmark.cases > SLICE_CASES * 16**digits:
        digits += 1
    return f"{end.checkpoint.number % 16**digits:0{digits}x}" if digits else ""


def _out_of_step(store: Store, start: str) -> set[str]:
    """The cases in a slice whose length is not the logged one, from two listings."""
    logged, stored = store.log.proved(start), {}
    for versions in store.locked.versions(sharded(CASES, start)):
        if (place := Place.of(versions)) and (named := ENTRY_KEY.fullmatch(versions[0].key)):
            stored[named["case"]] = place.sequence + 1
    return {case for case in {*logged, *stored} if logged.get(case) != stored.get(case)}


def _examine(store: Store, case: str, marked_as_purged: bool) -> _Finding:
    # The proofs first, or another writer's newer one would make the chain look cut short.
    newest = next((leaf for *_, leaf in store.log.proofs(case, newest_first=True)), None)
    if isinstance(newest, PurgeLeaf):
        return _Finding(case, 0)
    logged = newest.count if newest else 0
    last = store.chain(case, light=False).last()
    count = last.head.sequence + 1 if last else 0
    if marked_as_purged or count < logged:
        with suppress(DamagedError, Flaw):
            found = store.files.fetch(case)
            if found and (at := found[0].purged_at) and not found[0].light:
                return _Finding(case, logged, PurgeLeaf(case, at))
    if last is None or count <= logged:
        return _Finding(case, logged, lost=count < logged)
    leaf = HeadLeaf(case, count, last.head.digest, last.header.retain_until)
    return _Finding(case, count, leaf, new=not logged)


def _sign(
    store: Store,
    end: Position | None,
    findings: list[_Finding],
    operation: str,
    asked: datetime | None,
) -> Batch:
    identity, at = store.keyring.identity, datetime.now(UTC)
    leaves = tuple(found.leaf for found in findings if found.leaf)
    before, number = (end.edge, end.checkpoint.number + 1) if end else (Edge(), 1)
    tree = grow(before, leaves, number, at)
    checkpoint = Checkpoint(identity.lineage.store, tree.size, tree.root, number, at)
    # A checkpoint is locked for as long as any case in its tree.
    kept = [leaf.until for leaf in leaves if isinstance(leaf, HeadLeaf)]
    bookmark = Bookmark(
        operation=operation,
        cases=(end.bookmark.cases if end else 0) + sum(found.new for found in findings),
        asked=asked,
        retain_until=max([*kept, end.bookmark.retain_until if end else at.replace(microsecond=0)]),
    )
    return Batch(checkpoint.signed_by(identity.signer), before, leaves, tree, bookmark)


def _summary(batch: Batch, lost: list[str]) -> Checkpointed:
    checkpoint = batch.checkpoint
    return Checkpointed(
        number=checkpoint.number,
        at=checkpoint.at,
        size=checkpoint.size,
        changed=len(batch.leaves),
        note=checkpoint.note,
        lost=tuple(lost[:_MAX_NAMED]),
    )
