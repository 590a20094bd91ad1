"""Writes the log's next checkpoint, and sees it stamped and sent however long that takes."""

import asyncio
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

with workflow.unsafe.imports_passed_through():
    from onrecord.activities import checkpoint_payloads as payloads
    from onrecord.activities.checkpoint_payloads import Carrying, Checkpointing, Stamping, Written
    from onrecord.outbound import retries
    from onrecord.record.entries import Checkpointed
    from onrecord.workflows.effects import HEARTBEAT_TIMEOUT

_ONE_REQUEST = timedelta(minutes=10)


@workflow.defn(name=payloads.CHECKPOINT_WORKFLOW)
class CheckpointWorkflow:
    @workflow.run
    async def run(self, asked: Checkpointing) -> Checkpointed:
        written: Written = await workflow.execute_activity(
            payloads.WRITE,
            asked,
            result_type=Written,
            start_to_close_timeout=timedelta(hours=12),  # The first one reads every case.
            heartbeat_timeout=HEARTBEAT_TIMEOUT,
        )
        stamping = await _stamp(written, attempts=1) if written.to_stamp else Stamping()
        rest = written.model_copy(update={"to_stamp": stamping.problem is not None})
        if rest.to_stamp or rest.channels:
            # On its own, so that an authority or a receiver that is down holds up no checkpoint.
            await workflow.start_child_workflow(
                PublishWorkflow.run,
                rest,
                id=f"onrecord-publish/{workflow.info().run_id}",
                parent_close_policy=workflow.ParentClosePolicy.ABANDON,
            )
        told = {"stamped_at": stamping.at, "stamp_problem": stamping.problem}
        return written.checkpoint.model_copy(update=told)


@workflow.defn(name="onrecord.PublishCheckpoint")
class PublishWorkflow:
    @workflow.run
    async def run(self, written: Written) -> None:
        sends = (
            workflow.execute_activity(
                payloads.SEND,
                Carrying(checkpoint=written.checkpoint, channel=channel),
                start_to_close_timeout=_ONE_REQUEST,
                heartbeat_timeout=HEARTBEAT_TIMEOUT,
                retry_policy=RetryPolicy(maximum_attempts=retries.ATTEMPTS),
            )
            for channel in written.channels
        )
        stamps = [_stamp(written, retries.ATTEMPTS)] if written.to_stamp else []
        for result in await asyncio.gather(*sends, *stamps, return_exceptions=True):
            if isinstance(result, BaseException):  # Only now, so that it cuts no other short.
                raise result


async def _stamp(written: Written, attempts: int) -> Stamping:
    try:
        stamping: Stamping = await workflow.execute_activity(
            payloads.STAMP,
            written.checkpoint.number,
            result_type=Stamping,
            start_to_close_timeout=_ONE_REQUEST,
            heartbeat_timeout=HEARTBEAT_TIMEOUT,
            retry_policy=RetryPolicy(maximum_attempts=attempts),
        )
    except ActivityError:
        return Stamping(problem="the worker or the store failed meanwhile")
    return stamping
