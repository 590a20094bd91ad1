"""A worker's memory and idle CPU with many cases waiting, beside the same worker with none.

python -m benchmarks.waiting [CASES]
"""

import asyncio
import sys

import psutil

from benchmarks import rig
from onrecord import Client, Text

IDLE_SECONDS = 30


async def idle(worker: psutil.Process) -> str:
    await asyncio.sleep(5)
    before = sum(worker.cpu_times()[:2])
    await asyncio.sleep(IDLE_SECONDS)
    share = (sum(worker.cpu_times()[:2]) - before) / IDLE_SECONDS
    return f"{worker.memory_info().rss / 2**20:5.0f} MB, {share:.2%} of a core"


async def main(count: int) -> None:
    with rig.deployment() as settings, rig.worker(settings) as process:
        async with await Client.connect(settings) as client:
            first = await client.start(rig.ENDLESS, evidence=Text(rig.ANSWER))
            worker, left = psutil.Process(process.pid), iter(range(count - 1))
            print(f"{1:>6} waiting: {await idle(worker)}", flush=True)

            async def start() -> None:
                for _ in left:
                    case = await client.start(rig.ENDLESS, evidence=Text(rig.ANSWER))
                    assert case.status == "waiting"

            await asyncio.gather(*(start() for _ in range(16)))
            print(f"{count:>6} waiting: {await idle(worker)}")
            assert (await client.answer(first.case, rig.ANSWER)).questions_asked == 2


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 10_000))
