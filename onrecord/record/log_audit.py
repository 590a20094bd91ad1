"""Checks the log, and finds what it holds of each case. docs/record-format.md has the same steps.

1. Checkpoints are numbered from 1 without a gap, and each is signed by the store.
2. No number has two.
3. Each one's leaves, added to the tree of the one before, give its root.
4. Each stamp is on its checkpoint and, given the authority's certificate, signed by it.
5. The tip, and every checkpoint that was kept elsewhere, is in the log.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from onrecord.record.bucket import Version
from onrecord.record.checkpoints import Checkpoint, HeadLeaf, Leaf
from onrecord.record.cipher import Flaw
from onrecord.record.expectations import Expectations, Sighting
from onrecord.record.log import Batch, Log
from onrecord.record.merkle import Edge
from onrecord.record.stamps import Stamp, first_stamp
from onrecord.record.verification import LogVerification, Problem, StoredObject


@dataclass(slots=True)
class History:
    """What the log holds of one case."""

    sightings: list[Sighting] = field(default_factory=list)
    purged_at: datetime | None = None
    problems: list[str] = field(default_factory=list)

    def add(self, leaf: Leaf, checkpoint: Checkpoint, stamp: Stamp | None) -> None:
        if isinstance(leaf, HeadLeaf):
            self.sightings.append(Sighting(leaf, checkpoint, stamp))
        else:
            self.purged_at = self.purged_at or min(leaf.at, checkpoint.at)


def history_from_proofs(log: Log, case: str, expected: Expectations) -> History:
    """Quick, but blind to a leaf whose proof was deleted. `LogAudit` reads the log itself."""
    history = History()
    for _, checkpoint, leaf in log.proofs(case):
        stamp = _stamp(log, checkpoint, expected, history.problems)
        history.add(leaf, checkpoint, stamp)
    latest = [each.checkpoint for each in history.sightings[-1:]]
    for copy, where in _copies(log, expected, latest, "the case's proof", history.problems):
        batch = log.batch(copy.number)
        history.problems += _against(copy, batch.checkpoint if batch else None, where)
    return history


class LogAudit:
    """One reading of the whole log."""

    def __init__(self, log: Log, expected: Expectations) -> None:
        self._log = log
        self._expected = expected
        self._problems: list[str] = []
        self._markers: list[StoredObject] = []
        self._stamps: list[Stamp] = []
        self._checkpoints: dict[int, Checkpoint] = {}
        self._histories = defaultdict[str, History](History)
        tip = log.tip()  # Before the listing, or a checkpoint written meanwhile would be missed.
        self._last = self._read()
        tips = [tip.checkpoint] if tip else []
        for copy, where in _copies(log, expected, tips, "the key bucket", self._problems):  # 5
            self._problems += _against(copy, self._checkpoints.get(copy.number), where)

    def cases(self) -> list[str]:
        return sorted(self._histories)

    def entries(self, case: str) -> int:
        """The most that the case is known to have had."""
        sightings = self._histories.get(case, History()).sightings
        return max((each.leaf.count for each in sightings), default=0)

    def history(self, case: str) -> History:
        """With the case's proofs, which outlive a checkpoint that was dropped with the tip."""
        logged = self._histories.get(case, History())
        history = History(list(logged.sightings), logged.purged_at)
        for _, checkpoint, leaf in self._log.proofs(case):
            found = self._checkpoints.get(checkpoint.number)
            if found is None and checkpoint.number > self._last:
                batch = self._log.batch(checkpoint.number)
                if batch and batch.checkpoint == checkpoint:
                    continue  # It was written after the log was read.
            if found != checkpoint:
                history.add(leaf, checkpoint, None)
                history.problems += _against(checkpoint, found, "the case's proof")
        return history

    def report(self) -> LogVerification:
        latest = self._checkpoints[max(self._checkpoints)] if self._checkpoints else None
        return LogVerification(
            ok=not self._problems,
            problems=tuple(Problem(message=each) for each in dict.fromkeys(self._problems)),
            checkpoints=len(self._checkpoints),
            latest=latest.number if latest else None,
            latest_at=latest.at if latest else None,
            cases=len(self._histories),
            stamped=len(self._stamps),
            stamps_checked=bool(self._stamps and self._expected.authorities),
            kept=len(self._expected.checkpoints),
            delete_markers=tuple(self._markers),
        )

    def _read(self) -> int:
        """Returns the number of the last checkpoint."""
        last, edge, strangers = 0, Edge(), dict[int, Flaw]()
        for number, versions in self._log.places():
            try:
                batches = self._batches(number, versions)  # 1
            except Flaw as flaw:
                strangers[number] = flaw  # Beyond the end, it is no part of the log.
                continue
            if number > last + 1:
                more = f", as is every one up to {number - 1}" if number > last + 2 else ""
                flaw_found = strangers.get(last + 1, "is missing")
                self._problems.append(f"checkpoint {last + 1} {flaw_found}{more}")
            elif batches[0].before != edge:  # 3
                self._problems.append(f"the log forks: checkpoint {number} does not extend {last}")
            if len({batch.checkpoint for batch in batches}) > 1:  # 2
                self._problems.append(f"the log forks: checkpoint {number} was signed twice")
            self._accept(batches[0])
            last, edge = number, batches[0].tree.edge
        return last

    def _batches(self, number: int, versions: list[Version]) -> list[Batch]:
        batches, flaws = [], []
        for version in versions:
            if version.marker:
                self._markers.append(StoredObject(key=version.key, version=version.id))
                continue
            try:
                batches.append(self._log.open(number, version))
            except Flaw as flaw:
                flaws.append(flaw)
        if not batches:
            raise flaws[0] if flaws else Flaw("is missing")
        return batches

    def _accept(self, batch: Batch) -> None:
        checkpoint = self._checkpoints[batch.checkpoint.number] = batch.checkpoint
        if stamp := _stamp(self._log, checkpoint, self._expected, self._problems):  # 4
            stamp = Stamp(b"", stamp.at, stamp.checked)  # Years of replies need not stay in memory.
            self._stamps.append(stamp)
        for leaf in batch.leaves:
            self._histories[leaf.case].add(leaf, checkpoint, stamp)


def _stamp(
    log: Log, checkpoint: Checkpoint, expected: Expectations, problems: list[str]
) -> Stamp | None:
    try:
        return first_stamp(list(log.stamps(checkpoint.number)), checkpoint, expected.authorities)
    except Flaw as flaw:
        problems.append(f"the stamp of checkpoint {checkpoint.number} {flaw}")
        return None


def _copies(
    log: Log, expected: Expectations, ours: list[Checkpoint], where: str, problems: list[str]
) -> Iterator[tuple[Checkpoint, str]]:
    yield from ((each, where) for each in ours)
    for kept in expected.checkpoints:
        try:
            yield log.authentic(kept), "the copy kept elsewhere"
        except Flaw as flaw:
            problems.append(f"the kept copy of checkpoint {kept.number} {flaw}")


def _against(copy: Checkpoint, found: Checkpoint | None, where: str) -> list[str]:
    if found is None:
        return [f"checkpoint {copy.number} is missing, and {where} shows that it was signed"]
    if found != copy:
        return [f"the log forks: checkpoint {copy.number} is not the one in {where}"]
    return []
