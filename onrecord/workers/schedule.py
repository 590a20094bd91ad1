"""Keeps the Temporal Schedule that writes checkpoints in line with the settings."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleAlreadyRunningError,
    ScheduleIntervalSpec,
    ScheduleSpec,
    ScheduleUpdate,
    ScheduleUpdateInput,
)
from temporalio.service import RPCError, RPCStatusCode

from onrecord.activities.checkpoint_payloads import CHECKPOINT_WORKFLOW, Checkpointing

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 60


def schedule_id(task_queue: str) -> str:
    return f"onrecord-checkpoints-{task_queue}"


@asynccontextmanager
async def checkpoints_scheduled(
    client: Client, task_queue: str, every: timedelta
) -> AsyncIterator[None]:
    """In the background, because a worker that cannot make a schedule can still run cases."""

    async def persist() -> None:
        while True:
            try:
                return await set_schedule(client, task_queue, every)
            except RPCError as error:
                logger.warning("Checkpoints are not scheduled yet: %s", error)
                await asyncio.sleep(_RETRY_SECONDS)

    setting = asyncio.create_task(persist())
    try:
        yield
    finally:
        setting.cancel()


async def set_schedule(client: Client, task_queue: str, every: timedelta) -> None:
    """An interval of zero removes it. A schedule that an operator paused stays paused."""
    id = schedule_id(task_queue)
    if not every:
        try:
            await client.get_schedule_handle(id).delete()
        except RPCError as error:
            if error.status is not RPCStatusCode.NOT_FOUND:
                raise
        return
    # Counted from now, so that every deployment does not call one authority on the hour.
    offset = timedelta(seconds=int(time.time()) - 1) % every
    spec = ScheduleSpec(intervals=[ScheduleIntervalSpec(every, offset)])
    action = ScheduleActionStartWorkflow(
        CHECKPOINT_WORKFLOW, Checkpointing(), id=id, task_queue=task_queue
    )

    def change(found: ScheduleUpdateInput) -> ScheduleUpdate | None:
        schedule = found.description.schedule
        if [each.every for each in schedule.spec.intervals] == [every]:
            return None
        return ScheduleUpdate(Schedule(action, spec, schedule.policy, schedule.state))

    try:
        await client.create_schedule(id, Schedule(action, spec))
    except ScheduleAlreadyRunningError:
        await client.get_schedule_handle(id).update(change)
