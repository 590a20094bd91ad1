"""Real Temporal, a real store and worker processes, with an assessor that takes a set time.

Run as a module, this is one such worker. It also serves the floor, on a task queue of its own.
SIGUSR1 makes it forget every case, as days of waiting would.
"""

import asyncio
import os
import signal
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from subprocess import Popen

from benchmarks import floor
from onrecord import Rubric, Settings
from onrecord.policy.requests import Request, Setup
from onrecord.policy.verdicts import Claim, Reply, Usage
from onrecord.record.records import Records
from onrecord.workers.connecting import connect
from onrecord.workers.hosting import Host
from onrecord.workers.process import tune_process
from tests.support import servers
from tests.support.cases import rubric, worker_process

ENDLESS: Rubric = rubric(*"abcdef", budget={"questions": 1000, "per_criterion": 1000})
ANSWER = "I worked on the checkout service for two years, mostly on retries and alerting. " * 3


class Unconvinced:
    """Credits nothing, so the interview goes on for as many turns as it is given."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def setup(self) -> Setup:
        return Setup(model="local", prompt="benchmark/1", room=400_000)

    async def assess(self, request: Request) -> Reply:
        if self._seconds:
            await asyncio.sleep(self._seconds)
        claims = (Claim(criterion=each.id, state="not_observed") for each in request.criteria)
        return Reply(claims=tuple(claims), usage=Usage(calls=1))


@contextmanager
def deployment() -> Iterator[Settings]:
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.temporal_server(Path(folder, "temporal")) as temporal,
        servers.seaweedfs_server(Path(folder, "store")) as store,
    ):
        yield servers.deployment_of(store, temporal)


def worker(settings: Settings, model_seconds: float = 0) -> AbstractContextManager[Popen[bytes]]:
    return worker_process(settings, ("-m", "benchmarks.rig"), MODEL_SECONDS=str(model_seconds))


async def timed(work: Callable[[], Awaitable[object]]) -> float:
    began = time.perf_counter()
    await work()
    return time.perf_counter() - began


async def _serve() -> None:
    settings, assessor = Settings.load(), Unconvinced(float(os.environ["MODEL_SECONDS"]))
    forget = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, forget.set)
    async with await floor.worker(settings):
        while True:
            records = Records.open(settings)
            host = Host(settings, records, assessors=lambda model: assessor)
            async with host.running(), host.worker(await connect(settings, records)):
                tune_process()
                await forget.wait()
                forget.clear()


if __name__ == "__main__":
    asyncio.run(_serve())
