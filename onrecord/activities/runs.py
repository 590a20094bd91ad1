"""Deletes from Temporal every run of a case, and of the workflows that it started."""

import asyncio
from contextlib import suppress

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client, WorkflowExecutionStatus, WorkflowHistoryEventFilterType
from temporalio.service import RPCError, RPCStatusCode

from onrecord.activities.payloads import archiving_id

_CANCELLING_SECONDS = 2


async def cancel_run(temporal: Client, case: str) -> None:
    """Being cancelled makes the workflow try to seal, fail, and leave its worker's memory."""
    handle = temporal.get_workflow_handle(case)
    with suppress(RPCError, TimeoutError):
        async with asyncio.timeout(_CANCELLING_SECONDS):
            if (await handle.describe()).status is WorkflowExecutionStatus.RUNNING:
                await handle.cancel()
                # Not `result`, which would decrypt the ending.
                async for _ in handle.fetch_history_events(
                    wait_new_event=True,
                    event_filter_type=WorkflowHistoryEventFilterType.CLOSE_EVENT,
                ):
                    pass


async def delete_runs(temporal: Client, case: str) -> None:
    """Needs no key. Temporal accepts each deletion at once, and carries it out soon after."""
    listed = temporal.list_workflows(f"WorkflowId STARTS_WITH '{case}'")
    runs = {(run.id, run.run_id) async for run in listed}
    try:  # The listing lags behind a run that has only just begun.
        latest = (await temporal.get_workflow_handle(case).describe()).run_id
        runs |= {(case, latest), (archiving_id(case, latest), "")}
    except RPCError as error:
        _unless_missing(error)
    for id, run in runs:
        request = DeleteWorkflowExecutionRequest(
            namespace=temporal.namespace,
            workflow_execution=WorkflowExecution(workflow_id=id, run_id=run),
        )
        try:
            await temporal.workflow_service.delete_workflow_execution(request, retry=True)
        except RPCError as error:
            _unless_missing(error)


def _unless_missing(error: RPCError) -> None:
    if error.status is not RPCStatusCode.NOT_FOUND:
        raise error
