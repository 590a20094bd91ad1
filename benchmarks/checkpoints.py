"""What a checkpoint of 100 changed cases costs in a small store and in a large one.

    python -m benchmarks.checkpoints

Both stores are on one SeaweedFS that this script starts, and are measured in turns. To keep the
set-up short, entries are signed and written directly, and the first checkpoint is built from
their known heads. The measured checkpoints are the product's own, with nothing left out.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from onrecord.record import checkpointing
from onrecord.record.checkpoints import HeadLeaf
from onrecord.record.links import Header, pack, sha256
from onrecord.record.records import Records
from onrecord.record.store import Buckets, Store
from tests.support.records import Site, Tap, checkpoint, later, new_case
from tests.support.servers import seaweedfs_server

CHANGED = 100
BODY = os.urandom(1024)


class Sample:
    def __init__(self, server, cases, pool):
        site = Site(server.settings)
        self._tap, self._pool, self._heads = Tap(site.settings), pool, {}
        self._server = psutil.Process(server.process.pid)
        self._store = store = Store.open(Buckets.open(site.settings, site.s3))
        self._measured = Records(Store.open(Buckets.open(site.settings, self._tap.client)))
        self._until = later(days=1)
        leaves = sorted(pool.map(self._append, [new_case() for _ in range(cases)]), key=str)
        found = [checkpointing._Finding(leaf.case, 1, leaf, new=True) for leaf in leaves]
        first = checkpointing._sign(store, None, found, "first", later())
        store.log.append(first)
        checkpointing._finish(store.log, pool, first)

    def measure(self):
        """Requests, CPU seconds in this process and the server, and seconds on the clock."""
        list(self._pool.map(self._amend, random.sample(sorted(self._heads), CHANGED)))
        self._tap.requests.clear()
        cpu, began = self._cpu(), time.monotonic()
        written = checkpoint(self._measured)
        spent = len(self._tap.requests), self._cpu() - cpu, time.monotonic() - began
        if (written.changed, written.lost) != (CHANGED, ()):
            raise RuntimeError(written)
        return spent

    def _cpu(self):
        return time.process_time() + sum(self._server.cpu_times()[:2])

    def _amend(self, case):
        self._store.changes.note_entry(case, self._heads[case].count)
        self._append(case)

    def _append(self, case):
        identity, last = self._store.keyring.identity, self._heads.get(case)
        header = Header(
            store=identity.lineage.store,
            signer=identity.signer.public_key,
            case=case,
            sequence=last.count if last else 0,
            previous=last.head if last else None,
            kind="receipt",
            operation="benchmark",
            at=later(),
            amendment=bool(last),
            abandons=(),
            body=sha256(BODY),
            blobs=(),
            commitment="0" * 64,
            light=False,
            lock=None,
            retain_until=self._until,
        )
        data = pack(identity.signer.sign(header), BODY)
        self._store.locked.put(
            self._store.chain(case, light=False).entry_key(header.sequence), data
        )
        self._heads[case] = HeadLeaf(case, header.sequence + 1, sha256(data), self._until)
        return self._heads[case]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cases", type=int, default=1000, help="in the smaller store")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    sizes = given.cases, 10 * given.cases
    with (
        tempfile.TemporaryDirectory() as folder,
        seaweedfs_server(Path(folder)) as server,
        ThreadPoolExecutor(8) as pool,
    ):
        samples = [Sample(server, cases, pool) for cases in sizes]
        rounds = [[each.measure() for each in samples] for _ in range(given.rounds)]
    small, large = (
        [*map(statistics.median, zip(*runs, strict=True))] for runs in zip(*rounds, strict=True)
    )
    print(f"{psutil.cpu_count()} cores; {CHANGED} changed cases; the median of {given.rounds}")
    print("  cases  requests   CPU s  clock s")
    for cases, row in zip(sizes, (small, large), strict=True):
        print("{:7,} {:9.0f} {:7.2f} {:8.2f}".format(cases, *row))
    ratios = (b / a for a, b in zip(small, large, strict=True))
    print("  ratio {:9.2f} {:7.2f} {:8.2f}".format(*ratios))


if __name__ == "__main__":
    main()
