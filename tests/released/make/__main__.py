"""python -m tests.released.make NAME writes `tests/released/NAME`, which must not exist yet."""

import asyncio
import os
import socket
import sys
import tempfile
import traceback
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from onrecord.activities import removing
from tests.released.make import corpus, deployment, files


def isolate():
    """From the developer's own deployments, and from the names that this machine goes by."""
    for name in [
        each for each in os.environ if each.startswith(("ONRECORD_", "TEMPORAL_", "AWS_"))
    ]:
        del os.environ[name]
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", TEMPORAL_CONFIG_FILE=os.devnull)
    socket.gethostname = lambda: "fictional-host"  # Histories name their workers by it.
    traceback.format_tb = lambda *_: []  # They also hold each failure's stack trace.
    removing.KEY_CACHE_SECONDS = 0  # No other process has a key to forget.


async def main(folder, scratch):
    files.save_what_people_write(folder)
    files.save_state(folder)
    await deployment.save(folder, scratch)
    await files.save_calibration(folder)


if __name__ == "__main__":
    isolate()
    (folder := Path(__file__).resolve().parents[1] / sys.argv[1]).mkdir()
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        logs = pool.submit(corpus.write, folder)
        asyncio.run(main(folder, Path(scratch)))
        logs.result()
