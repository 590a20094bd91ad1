"""Each thing that a case's workflow asks of the outside world, with its timeouts and retries."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

with workflow.unsafe.imports_passed_through():
    from onrecord.activities import payloads
    from onrecord.activities.payloads import Sealed, Sealing, Task
    from onrecord.policy.events import Assessed, Observed, Picked, Surveyed
    from onrecord.policy.requests import Pick
    from onrecord.policy.snapshots import Plan
    from onrecord.policy.state import Pending
    from onrecord.policy.steps import Survey
    from onrecord.policy.tools import ToolInfo
    from onrecord.policy.verdicts import Usage, Verdict, unassessed
    from onrecord.record.labels import readable

HEARTBEAT_TIMEOUT = timedelta(seconds=10)
# Models and tools have their own, shorter timeouts. This one outlasts an outage of the store.
_CALL_TIMEOUT = timedelta(hours=1)
_DIVERGED = (
    "This worker's rules give the case another state than its record does, so nothing was sealed. "
    "Run a build whose released policies are unchanged."
)
_UNTIL_IT_WORKS = RetryPolicy(
    initial_interval=timedelta(milliseconds=200), maximum_interval=timedelta(seconds=15)
)


async def seal(sealing: Sealing, summary: str, *, final: bool) -> Sealed:
    """Nothing may go on unsealed, so this waits for as long as the store is down.

    A local activity runs before Temporal has stored what led to it, so a crash can leave its entry
    abandoned. People act on a close, so a `final` entry waits for Temporal.
    """
    execute: Callable[..., Awaitable[Sealed]] = (
        partial(workflow.execute_activity, heartbeat_timeout=HEARTBEAT_TIMEOUT)
        if final
        else partial(workflow.execute_local_activity, local_retry_threshold=timedelta(seconds=4))
    )
    while True:
        try:
            return await execute(
                payloads.SEAL,
                sealing,
                result_type=Sealed,
                start_to_close_timeout=timedelta(minutes=10),
                retry_policy=_UNTIL_IT_WORKS,
                summary=readable(summary),
            )
        except (ActivityError, ApplicationError) as error:
            failure = error.cause if isinstance(error, ActivityError) else error
            problem = failure.type if isinstance(failure, ApplicationError) else None
            if problem not in ("superseded", "diverged"):
                raise
        if problem == "diverged" and not final:
            # This fails the workflow task and not the workflow, so nothing enters the history,
            # and a worker with the right rules can take the task.
            raise RuntimeError(_DIVERGED)
        if problem == "diverged":
            workflow.logger.error(_DIVERGED)
        # If another worker has this case, the timer is never accepted and this copy ends here.
        # Otherwise Temporal's clock stepped back, and waiting cures that.
        await workflow.sleep(60 if problem == "diverged" else 1)
        sealing = sealing.model_copy(update={"at": workflow.now()})


async def assess(task: Task, plan: Plan, checked: dict[str, Verdict]) -> Assessed:
    calls = (_call(task.model_copy(update={"call": n}), plan) for n in range(len(plan.calls)))
    verdicts, usage = dict(checked), Usage()
    for result in await asyncio.gather(*calls):
        verdicts |= result.verdicts
        usage += result.usage
    return Assessed(at=workflow.now(), verdicts=verdicts, usage=usage)


async def _call(task: Task, plan: Plan) -> Assessed:
    criteria = plan.calls[task.call]
    if not plan.attempts:
        return Assessed(at=workflow.now(), verdicts=unassessed(criteria, "budget"))
    what = criteria[0] if len(criteria) == 1 else f"{len(criteria)} criteria"
    try:
        assessed: Assessed = await workflow.execute_activity(
            payloads.ASSESS,
            task,
            result_type=Assessed,
            start_to_close_timeout=_CALL_TIMEOUT,
            heartbeat_timeout=HEARTBEAT_TIMEOUT,
            retry_policy=RetryPolicy(maximum_attempts=plan.attempts),
            summary=readable(f"{'repair' if plan.flaws else 'assess'} {what}"),
        )
        return assessed
    except ActivityError:
        verdicts = unassessed(criteria, "timeout")
        return Assessed(at=workflow.now(), verdicts=verdicts, usage=Usage(calls=plan.attempts))


async def select(task: Task) -> Picked:
    """One attempt: a selector is never asked again."""
    try:
        picked: Picked = await workflow.execute_activity(
            payloads.SELECT,
            task,
            result_type=Picked,
            start_to_close_timeout=_CALL_TIMEOUT,
            heartbeat_timeout=HEARTBEAT_TIMEOUT,
            retry_policy=RetryPolicy(maximum_attempts=1),
            summary=readable("select"),
        )
    except ActivityError:
        return Picked(at=workflow.now(), pick=Pick(usage=Usage(calls=1)), failure="timeout")
    return picked.model_copy(update={"at": workflow.now()})


async def survey(step: Survey) -> Surveyed:
    tools = await workflow.execute_activity(
        payloads.SURVEY,
        step,
        result_type=dict[str, ToolInfo],
        start_to_close_timeout=_CALL_TIMEOUT,
        heartbeat_timeout=HEARTBEAT_TIMEOUT,
        retry_policy=_UNTIL_IT_WORKS,
        summary=readable("survey tools"),
    )
    return Surveyed(at=workflow.now(), tools=tools)


async def call_tool(task: Task, pending: Pending) -> Observed:
    """After a crash nobody knows whether a call ran, so an irreversible one is not repeated."""
    assert pending.tool and pending.receipt.option
    try:
        observed: Observed = await workflow.execute_activity(
            payloads.CALL_TOOL,
            task,
            result_type=Observed,
            start_to_close_timeout=_CALL_TIMEOUT + timedelta(seconds=pending.tool.timeout),
            heartbeat_timeout=HEARTBEAT_TIMEOUT,
            retry_policy=RetryPolicy(maximum_attempts=1 if pending.tool.irreversible else 3),
            summary=readable(f"call {pending.receipt.option.tool}"),
        )
    except ActivityError:
        receipt = pending.receipt.id
        return Observed(at=workflow.now(), receipt=receipt, result="failed", problem="interrupted")
    return observed.model_copy(update={"at": workflow.now()})
