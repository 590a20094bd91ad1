"""Starts a case from a workflow of the user's own."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from temporalio import workflow

with workflow.unsafe.imports_passed_through():
    from onrecord.policy.events import Mode
    from onrecord.workflows import summaries
    from onrecord.workflows.interface import PREPARE, TASK_TIMEOUT, Ending, NewCase, Run, priority


async def start_case(
    rubric: str,
    *,
    evidence: Sequence[str] = (),
    notes: Sequence[str] = (),
    mode: Mode = "interview",
    key: str | None = None,
    subject: str | None = None,
    email: str | None = None,
    variant: str | None = None,
    model: str | None = None,
    context: Mapping[str, str] | None = None,
) -> workflow.ChildWorkflowHandle[Any, Ending]:
    """Starts a case as a child workflow. The handle's `id` is the case; await it for the ending.

    `evidence` holds paths and URLs, which the worker reads. The arguments are part of the calling
    workflow's history, which onrecord neither encrypts nor erases.
    """
    new = NewCase(
        rubric=rubric,
        evidence=tuple(evidence),
        notes=tuple(notes),
        mode=mode,
        key=key or str(workflow.uuid4()),
        subject=subject or key,
        email=email,
        variant=variant,
        model=model,
        context=dict(context or {}),
        # The marker also keeps an older worker, which would start the wrong type, from going on.
        policy=2 if workflow.patched("onrecord-policy-2") else 1,
    )
    run: Run = await workflow.execute_activity(
        PREPARE, new, result_type=Run, start_to_close_timeout=timedelta(minutes=15)
    )
    return await workflow.start_child_workflow(
        run.workflow,
        run,
        id=run.terms.case,
        result_type=Ending,
        task_timeout=TASK_TIMEOUT,
        priority=priority(mode),
        static_summary=summaries.headline(run.terms),
        static_details=summaries.details(run.terms),
        memo=summaries.memo(run.terms),
        # Terminating would leave the record without its closing entry.
        parent_close_policy=workflow.ParentClosePolicy.REQUEST_CANCEL,
    )
