"""Sees an erasure or a purge through to its end.

Its history holds the order's id and the names of steps. The order itself is in the key bucket.
"""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

with workflow.unsafe.imports_passed_through():
    from onrecord.activities.removing import REMOVE
    from onrecord.workflows.effects import HEARTBEAT_TIMEOUT

ORDER_TIMEOUT = timedelta(minutes=10)
"""The workflow starts before its order is written, so that no order is ever without one."""

_RETRIES = RetryPolicy(maximum_interval=timedelta(seconds=30))


@workflow.defn(name="onrecord.Remove")
class RemoveWorkflow:
    @workflow.run
    async def run(self, id: str) -> None:
        step, pause = None, timedelta(seconds=0.1)
        while step != "done":
            if workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(id)
            step = await workflow.execute_activity(
                REMOVE,
                id,
                start_to_close_timeout=timedelta(hours=1),
                heartbeat_timeout=HEARTBEAT_TIMEOUT,
                retry_policy=_RETRIES,
                summary=step,
            )
            if step is None:
                if workflow.now() - workflow.info().start_time > ORDER_TIMEOUT:
                    return  # Its caller died, or was refused, before the order was accepted.
                await workflow.sleep(pause)
                pause *= 2
