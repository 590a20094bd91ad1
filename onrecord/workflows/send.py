"""Sends one notice on each of its channels. It outlives the run that starts it."""

import asyncio
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

with workflow.unsafe.imports_passed_through():
    from onrecord.activities import payloads
    from onrecord.activities.payloads import Delivery, Sending
    from onrecord.outbound import retries
    from onrecord.record.labels import readable
    from onrecord.workflows.effects import HEARTBEAT_TIMEOUT


@workflow.defn(name="onrecord.Send")
class SendWorkflow:
    @workflow.run
    async def run(self, sending: Sending) -> None:
        deliveries = await workflow.execute_local_activity(
            payloads.ROUTE,
            sending,
            result_type=list[Delivery],
            start_to_close_timeout=timedelta(seconds=10),
        )
        attempts = retries.ATTEMPTS if sending.channel is None else retries.RESEND_ATTEMPTS
        sends = (_deliver(each, attempts) for each in deliveries)
        results = await asyncio.gather(*sends, return_exceptions=True)
        for result in results:  # One channel's failure must not cut the others short.
            if isinstance(result, BaseException):
                raise result


async def _deliver(delivery: Delivery, attempts: int) -> None:
    await workflow.execute_activity(
        payloads.DELIVER,
        delivery,
        start_to_close_timeout=timedelta(hours=1),
        heartbeat_timeout=HEARTBEAT_TIMEOUT,
        # A send that fails names its own pause. These intervals are for a worker that dies.
        retry_policy=RetryPolicy(
            initial_interval=timedelta(seconds=2),
            backoff_coefficient=3,
            maximum_interval=timedelta(hours=1),
            maximum_attempts=attempts,
        ),
        summary=readable(f"send {delivery.kind}"),
    )
