"""How stored bytes, and the memory and time that verification takes, grow with a record.

    python -m benchmarks.verify_memory

Each verification runs in a new process, against a SeaweedFS that this script starts.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import psutil

ENTRY_BYTES = 4096


def _verify(where, settings, case, bundle):
    """Peak memory in MiB, and CPU seconds."""
    if where == "bundle":
        from onrecord.record.bundle import verify_bundle

        started = time.process_time()
        report = verify_bundle(bundle)
    else:
        from onrecord.record.records import Records

        records = Records.open(settings)
        started = time.process_time()
        report = records.verify(case)
    if not report.ok or report.checked != "contents":
        raise RuntimeError(report)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10), time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--entries", type=int, default=20, help="entries in the smallest record")
    smallest = parser.parse_args().entries
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    # A child inherits its parent's peak, so they are forked from a server that stays small.
    context = multiprocessing.get_context("forkserver")
    with context.Pool(1) as pool:
        pool.apply(os.getpid)

    from onrecord.record.chain import folder_of
    from tests.support.records import Site, Writer
    from tests.support.servers import seaweedfs_server

    print(f"{psutil.cpu_count()} cores; incompressible entries of {ENTRY_BYTES} bytes")
    print("entries  blob MiB  entry bytes  bundle: MiB   CPU s  store: MiB   CPU s")
    with tempfile.TemporaryDirectory() as folder, seaweedfs_server(Path(folder)) as server:
        site, bundle, rows = Site(server.settings), Path(folder) / "bundle.zip", []
        for scale in (1, 10, 100):
            writer = Writer(site.open())
            writer.seal(os.urandom(ENTRY_BYTES), blobs=[writer.blob(os.urandom(scale << 20))])
            writer.seal(*(os.urandom(ENTRY_BYTES) for _ in range(smallest * scale - 1)))
            writer.records.export(writer.case, bundle, readable=True)
            row = [sum(v["Size"] for v in site.versions(f"{folder_of(writer.case)}entries/"))]
            for where in ("bundle", "store"):
                with context.Pool(1) as pool:
                    row += pool.apply(_verify, (where, site.settings, writer.case, bundle))
            rows.append(row)
            print(
                "{:7} {:9} {:12,} {:12.0f} {:7.2f} {:11.0f} {:7.2f}".format(
                    smallest * scale, scale, *row
                )
            )
    first, second, last = rows
    print(f"10 times the entries: {second[0] / first[0]:.2f} times the stored bytes")
    print(
        f"100 times the record: {last[1] / first[1]:.2f} times the memory for a bundle, "
        f"{last[3] / first[3]:.2f} in the store"
    )


if __name__ == "__main__":
    main()
