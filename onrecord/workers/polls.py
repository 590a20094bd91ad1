"""Starts and wakes the workflows that read channels."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta

from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError

from onrecord.activities.poll_payloads import POLL_WORKFLOW, Polling, poll_id

logger = logging.getLogger(__name__)

_CHECK_SECONDS = 60
_ONE_REQUEST = timedelta(seconds=10)


@asynccontextmanager
async def channels_polled(
    client: Client, task_queue: str, channels: Sequence[str]
) -> AsyncIterator[None]:
    """Looks again every minute, in case Temporal has lost a workflow or someone has ended it."""

    async def keep(channel: str) -> None:
        signal: str | None = "restart"
        while True:
            try:
                await _start(client, task_queue, channel, signal)
                signal = None
            except RPCError as error:
                logger.warning('channel "%s" is not being read yet: %s', channel, error)
            await asyncio.sleep(5 if signal else _CHECK_SECONDS)

    keeping = [asyncio.create_task(keep(each)) for each in channels]
    try:
        yield
    finally:
        for each in keeping:
            each.cancel()


async def nudge(client: Client, task_queue: str, channel: str, hint: str | None = None) -> None:
    """Has the channel read now. Temporal keeps the nudge, and the `hint`, until a worker has."""
    await _start(client, task_queue, channel, "nudge", hint)


async def _start(
    client: Client, task_queue: str, channel: str, signal: str | None, *arguments: str | None
) -> None:
    await client.start_workflow(
        POLL_WORKFLOW,
        Polling(channel=channel),
        id=poll_id(task_queue, channel),
        task_queue=task_queue,
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        start_signal=signal,
        start_signal_args=arguments,
        rpc_timeout=_ONE_REQUEST,
    )
