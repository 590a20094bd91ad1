"""Each thing that a case's workflow asks of the outside world, with its timeouts and retries."""

import asyncio
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

with workflow.unsafe.imports_passed_through():
    from onrecord.activities import payloads
    from onrecord.activities.payloads import Sealed, Sealing, Task
    from onrecord.policy.events import Assessed, Observed, Picked, Surveyed
    from onrecord.policy.requests import Pick
    from onrecord.policy.snapshots import Plan
    from onrecord.policy.state import CaseState, Pending
    from onrecord.policy.steps import Survey
    from onrecord.policy.tools import ToolInfo
    from onrecord.policy.verdicts import TRANSIENT, Findings, Usage, Verdict, unassessed
    from onrecord.record.labels import readable
    from onrecord.workflows.interface import CASE

HEARTBEAT_TIMEOUT = timedelta(seconds=10)
MODEL_HEARTBEAT_TIMEOUT = timedelta(seconds=15)
"""Longer, so that a slow model call needs fewer heartbeats. Temporal Cloud bills each one."""
# Models and tools have their own, shorter timeouts. This one outlasts an outage of the store.
_CALL_TIMEOUT = timedelta(hours=1)
_SEAL_TIMEOUT = timedelta(minutes=10)
_QUICK_RETRY_SECONDS = 10  # A longer pause is for the policy, which tells the respondent of it.
_ONCE = RetryPolicy(maximum_attempts=1)
_DIVERGED = (
    "This worker's rules give the case another state than its record does, so nothing was sealed. "
    "Run a build whose released policies are unchanged."
)
_UNTIL_IT_WORKS = RetryPolicy(
    initial_interval=timedelta(milliseconds=200), maximum_interval=timedelta(seconds=15)
)


class Unsealable(Exception):
    """Trying again at once would not help: the record is damaged, or the store refuses the put."""


async def seal(sealing: Sealing, summary: str, *, final: bool) -> Sealed:
    """Nothing may go on unsealed, so this waits for as long as the store is down.

    A local activity runs before Temporal has stored what led to it, so a crash can leave its entry
    abandoned. People act on a close, so a `final` entry waits for Temporal.
    """
    while True:
        try:
            sealed: Sealed = await (_activity if final else _local_activity)(
                payloads.SEAL, sealing, Sealed, summary, _UNTIL_IT_WORKS, _SEAL_TIMEOUT
            )
            return sealed
        except (ActivityError, ApplicationError) as error:
            problem = _type_of(error)
            if problem == "unsealable":
                raise Unsealable(error.cause or error) from None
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


async def assess(
    task: Task, state: CaseState, checked: dict[str, Verdict], about: str | None
) -> Assessed:
    """Makes the calls of the snapshot that was just sealed. `about` is for their summaries."""
    plan, terms = state.plan, state.terms
    assert plan is not None
    tasks = (task.model_copy(update={"call": n}) for n in range(len(plan.calls)))
    calls = [_call(each, plan, None if each.call else about) for each in tasks]
    findings = Findings(verdicts=checked)
    # A provider caches the prefix that the calls share only once it has begun to answer one. If
    # they all started together, each would pay to write it.
    if terms.policy > 1 and len(calls) > 2 and not terms.model.startswith("local"):
        findings += await calls.pop(0)
    return Assessed.of(sum(await asyncio.gather(*calls), findings), workflow.now())


async def _call(task: Task, plan: Plan, about: str | None) -> Findings:
    criteria = plan.calls[task.call]
    if not plan.attempts:
        return Findings(verdicts=unassessed(criteria, "budget"))
    what = criteria[0] if len(criteria) == 1 else f"{len(criteria)} criteria"
    verb = "repair" if plan.flaws else "look again at" if plan.second_look else "assess"
    summary = f"{about}; {verb} {what[:40]}" if about else f"{verb} {what}"

    async def attempt(most: int) -> Findings:
        retries = RetryPolicy(maximum_attempts=most)
        try:
            found: Findings = await _activity(
                payloads.ASSESS, task, Assessed, summary, retries, heartbeat=MODEL_HEARTBEAT_TIMEOUT
            )
            return found
        except ActivityError:
            return Findings(verdicts=unassessed(criteria, "timeout"), usage=Usage(calls=most))

    if _is_policy_1():
        return await attempt(plan.attempts)
    # The workflow counts the attempts, since Temporal would also count a worker's refusal as one.
    for made in range(plan.attempts):
        found = await attempt(1)
        pause = 2**made if found.retry_after is None else found.retry_after
        is_transient = any(each.cause in TRANSIENT for each in found.verdicts.values())
        if not is_transient or made + 1 == plan.attempts or pause > _QUICK_RETRY_SECONDS:
            break
        await workflow.sleep(max(pause, 0.01))
    return found.costing(made + found.usage.calls)


async def select(task: Task) -> Picked:
    """One attempt: a selector is never asked again."""
    try:
        picked: Picked = await _activity(payloads.SELECT, task, Picked, "select", _ONCE)
    except ActivityError:
        return Picked(at=workflow.now(), pick=Pick(usage=Usage(calls=1)), failure="timeout")
    return picked.model_copy(update={"at": workflow.now()})


async def survey(step: Survey) -> Surveyed:
    tools = await _activity(
        payloads.SURVEY, step, dict[str, ToolInfo], "survey tools", _UNTIL_IT_WORKS
    )
    return Surveyed(at=workflow.now(), tools=tools)


async def call_tool(task: Task, pending: Pending) -> Observed:
    """After a crash nobody knows whether a call ran, so an irreversible one is not repeated."""
    assert pending.tool and pending.receipt.option
    try:
        observed: Observed = await _activity(
            payloads.CALL_TOOL,
            task,
            Observed,
            f"call {pending.receipt.option.tool}",
            _ONCE if pending.tool.irreversible else RetryPolicy(maximum_attempts=3),
            _CALL_TIMEOUT + timedelta(seconds=pending.tool.timeout),
        )
    except ActivityError:
        receipt = pending.receipt.id
        return Observed(at=workflow.now(), receipt=receipt, result="failed", problem="interrupted")
    return observed.model_copy(update={"at": workflow.now()})


async def _activity(
    name: str,
    given: object,
    result: Any,
    summary: str,
    retries: RetryPolicy,
    timeout: timedelta = _CALL_TIMEOUT,
    heartbeat: timedelta | None = None,
) -> Any:
    """A worker that does not know the case's policy runs nothing, so that spends no attempt."""
    pause = 0.2
    while True:
        try:
            return await workflow.execute_activity(
                _named(name),
                given,
                result_type=result,
                start_to_close_timeout=timeout,
                heartbeat_timeout=heartbeat or HEARTBEAT_TIMEOUT,
                retry_policy=retries,
                summary=readable(summary),
            )
        except ActivityError as error:
            is_refusal = _type_of(error) == "NotFoundError" and "not registered" in str(error.cause)
            if _is_policy_1() or not is_refusal:
                raise
        await workflow.sleep(pause := min(2 * pause, 60))


async def _local_activity(
    name: str, given: object, result: Any, summary: str, retries: RetryPolicy, timeout: timedelta
) -> Any:
    return await workflow.execute_local_activity(
        _named(name),
        given,
        result_type=result,
        start_to_close_timeout=timeout,
        local_retry_threshold=timedelta(seconds=4),
        retry_policy=retries,
        summary=readable(summary),
    )


def _named(activity: str) -> str:
    """An activity's name ends in the same policy version as its workflow's."""
    return activity + workflow.info().workflow_type.removeprefix(CASE)


def _is_policy_1() -> bool:
    return workflow.info().workflow_type == CASE


def _type_of(error: ActivityError | ApplicationError) -> str | None:
    failure = error.cause if isinstance(error, ActivityError) else error
    return failure.type if isinstance(failure, ApplicationError) else None
