"""Two workers on one task queue: failover, the shared rate limit, and interviews beside a batch.

python -m benchmarks.sharing
"""

import asyncio
import signal
import time
from contextlib import ExitStack
from statistics import median

from temporalio.api.enums.v1 import EventType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest

from benchmarks import rig
from benchmarks.rig import timed
from onrecord import Client, Settings, Text
from onrecord.workflows.effects import MODEL_HEARTBEAT_TIMEOUT
from tests.support.cases import own_queue, rubric

RATE = 10
BATCH = 50
SCREEN = rubric(*"abcdef", decision={"pass": 0.7, "reject": 0.4})


async def pollers(client: Client, count: int) -> None:
    temporal, queue = (
        await client.services.connection.temporal(),
        TaskQueue(name=client.settings.task_queue),
    )
    request = DescribeTaskQueueRequest(namespace=temporal.namespace, task_queue=queue)
    while len((await temporal.workflow_service.describe_task_queue(request)).pollers) < count:
        await asyncio.sleep(0.2)


async def failover(settings: Settings, *, mid_call: bool = False, frozen: bool = False) -> float:
    """Seconds from a worker's end to the next question, less the model's own time.

    A frozen worker is like a lost machine: its connections stay open, so it is still given tasks.
    """
    settings, call = own_queue(settings), 1.0 if mid_call else 0.0
    async with await Client.connect(settings) as client:
        with rig.worker(settings, 3600 if mid_call else 0) as first:
            case = (await client.start(rig.ENDLESS)).case
            await client.answer(case, rig.ANSWER, wait=not mid_call)
            with rig.worker(settings, call):
                await pollers(client, 2)
                await asyncio.sleep(1)
                if frozen:
                    first.send_signal(signal.SIGSTOP)
                else:
                    first.kill()
                    first.wait()
                if mid_call:
                    return await timed(lambda: client.wait(case)) - call
                return await timed(lambda: client.answer(case, rig.ANSWER))


async def beside_a_batch(settings: Settings) -> None:
    settings = own_queue(settings, requests_per_minute=RATE * 60)
    with ExitStack() as workers:
        async with await Client.connect(settings) as client:
            for _ in range(2):
                workers.enter_context(rig.worker(settings))
            await pollers(client, 2)
            case = (await client.start(rig.ENDLESS)).case

            async def turns() -> float:
                return median(
                    [await timed(lambda: client.answer(case, rig.ANSWER)) for _ in range(9)]
                )

            alone, began = await turns(), time.perf_counter()
            batch = [await client.screen(SCREEN, Text("A."), wait=False) for _ in range(BATCH)]
            beside = await turns()
            still_open = sum([(await client.show(each.case)).status != "closed" for each in batch])
            starts = []
            for each in batch:
                await (handle := await client.services.connection.handle(each.case)).result()
                starts += [
                    event.event_time.ToNanoseconds() / 1e9
                    async for event in handle.fetch_history_events()
                    if event.event_type == EventType.EVENT_TYPE_ACTIVITY_TASK_STARTED
                ]
            drained = time.perf_counter() - began
    busiest = max(sum(start <= each < start + 10 for each in starts) for start in starts) / 10
    print(f"\nTwo workers, limited to {RATE} requests a second, given {len(starts)} by a batch")
    print(f"  busiest ten seconds       {busiest / RATE:6.2f} times the limit")
    print(f"  an interview's turn       {alone:6.2f} s alone, {beside:.2f} s beside the batch")
    print(f"  the batch                 {drained:6.1f} s; {still_open} open after those turns")


async def main() -> None:
    with rig.deployment() as settings:
        print(f"\nAfter a worker dies (heartbeat timeout {MODEL_HEARTBEAT_TIMEOUT.seconds} s)")
        for name, how in (
            ("killed, the case idle", {}),
            ("killed mid-call", {"mid_call": True}),
            ("frozen, the case idle", {"frozen": True}),
        ):
            worst = max([await failover(settings, **how) for _ in range(3)])
            print(f"  {name:<26}{worst:6.1f} s, the worst of three", flush=True)
        await beside_a_batch(settings)


if __name__ == "__main__":
    asyncio.run(main())
