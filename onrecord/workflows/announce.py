"""Sends the notice of an amendment that a client is about to write, once it is in the record."""

from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.workflow import ParentClosePolicy

with workflow.unsafe.imports_passed_through():
    from onrecord.activities.announcing import FIND_AMENDMENT, Announcing
    from onrecord.activities.payloads import Sending
    from onrecord.record.entries import Head
    from onrecord.record.labels import readable
    from onrecord.workflows.effects import HEARTBEAT_TIMEOUT
    from onrecord.workflows.send import SendWorkflow

_LOOKS = 15  # With pauses that double, about an hour. A client's write has long failed by then.
_FIRST_PAUSE_SECONDS = 0.1


@workflow.defn(name="onrecord.Announce")
class AnnounceWorkflow:
    @workflow.run
    async def run(self, announcing: Announcing) -> None:
        for look in range(_LOOKS):
            await workflow.sleep(_FIRST_PAUSE_SECONDS * 2**look)
            if head := await _find(announcing):
                return await _send(announcing, head)
        return None


async def _find(announcing: Announcing) -> Head | None:
    head: Head | None = await workflow.execute_activity(
        FIND_AMENDMENT,
        announcing,
        result_type=Head | None,  # type: ignore[arg-type]
        start_to_close_timeout=timedelta(hours=1),
        heartbeat_timeout=HEARTBEAT_TIMEOUT,
        summary=readable("find the amendment"),
    )
    return head


async def _send(announcing: Announcing, head: Head) -> None:
    with suppress(WorkflowAlreadyStartedError):  # Two people raced for the one amendment.
        await workflow.start_child_workflow(
            SendWorkflow.run,
            Sending(case=announcing.case, head=head, kinds=(announcing.kind,)),
            id=f"{announcing.case}/send/{head.sequence}/{announcing.kind}",
            id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
            parent_close_policy=ParentClosePolicy.ABANDON,
        )
