"""The workflow that reads a channel, on a real Temporal, with a reader that the test plays."""

import asyncio
import secrets
from contextlib import asynccontextmanager

from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from onrecord.activities.poll_payloads import poll_id
from onrecord.client.polling import Polls, Read
from onrecord.outbound.notices import SendError
from onrecord.workers.polls import channels_polled, nudge
from onrecord.workflows.poll import PollWorkflow


class Reader:
    def __init__(self):
        self.polls, self.failures = asyncio.Queue(), []

    async def poll(self, cursor, hints):
        self.polls.put_nowait((cursor, hints))
        if self.failures:
            raise self.failures.pop()
        return Read(f"{cursor or ''}x", 3600)

    async def next(self):
        return await asyncio.wait_for(self.polls.get(), 30)


@asynccontextmanager
async def reading(client, queue, reader):
    worker = Worker(
        client,
        task_queue=queue,
        workflows=[PollWorkflow],
        activities=[Polls({"desk": reader}).poll],
        workflow_runner=UnsandboxedWorkflowRunner(),
        max_cached_workflows=0,
    )
    async with worker, channels_polled(client, queue, ["desk"]):
        yield


async def test_the_cursor_and_a_nudges_hint_outlast_a_failure_and_the_worker(temporal):
    client = await Client.connect(temporal, data_converter=pydantic_data_converter)
    queue, reader = f"test-{secrets.token_hex(4)}", Reader()
    handle = client.get_workflow_handle(poll_id(queue, "desk"))
    async with reading(client, queue, reader):
        assert await reader.next() == (None, ())
        reader.failures.append(SendError(True, 3600, "the login failed"))
        await nudge(client, queue, "desk", "17")
        assert await reader.next() == ("x", ("17",))
        while not (problem := await handle.query("problem")):
            await asyncio.sleep(0.02)
        assert problem == "the login failed"
        await nudge(client, queue, "desk", "18")
        await handle.query("problem")
        assert reader.polls.empty(), "a nudge must not cut short the wait that was asked for"
    async with reading(client, queue, reader):
        assert await reader.next() == ("x", ("17", "18"))
    await handle.terminate()
