"""Calls to a case's workflow that ride out restarts, and what the SDK's errors mean for them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import TypeVar

from temporalio.client import (
    WorkflowExecutionStatus,
    WorkflowQueryFailedError,
    WorkflowQueryRejectedError,
    WorkflowUpdateFailedError,
    WorkflowUpdateHandle,
    WorkflowUpdateRPCTimeoutOrCancelledError,
)
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError, RPCStatusCode

from onrecord import errors
from onrecord.client.connection import unreachable
from onrecord.errors import UnavailableError
from onrecord.workflows.interface import Progress

T = TypeVar("T")

ACKNOWLEDGE_SECONDS = 90
_NO_WAIT = timedelta(milliseconds=1)
_PASSING = {
    RPCStatusCode.ABORTED,
    RPCStatusCode.CANCELLED,
    RPCStatusCode.DEADLINE_EXCEEDED,
    RPCStatusCode.FAILED_PRECONDITION,
    RPCStatusCode.INTERNAL,
    RPCStatusCode.RESOURCE_EXHAUSTED,
    RPCStatusCode.UNAVAILABLE,
    RPCStatusCode.UNKNOWN,
}


class Ended(Exception):
    """Temporal has no running workflow for the case."""


class Unanswered(UnavailableError):
    """The time ran out. Temporal may still hand an attempt to a worker that comes back."""


async def result_of(update: WorkflowUpdateHandle[Progress]) -> Progress | None:
    with suppress(RPCError, WorkflowUpdateFailedError, WorkflowUpdateRPCTimeoutOrCancelledError):
        return await update.result()
    raise_if_cancelled()
    return None


async def persistently(
    attempt: Callable[[], Awaitable[T]], check: Callable[[T], Awaitable[None]] | None = None
) -> T:
    """Rides out a restart of Temporal or a worker. Every attempt is safe to repeat."""
    try:
        async with asyncio.timeout(ACKNOWLEDGE_SECONDS):
            while True:
                try:
                    result = await attempt()
                    if check:
                        await check(result)
                    return result
                except WorkflowQueryRejectedError as error:
                    if error.status is not WorkflowExecutionStatus.CONTINUED_AS_NEW:
                        raise Ended from None
                except RPCError as error:
                    if error.status is RPCStatusCode.NOT_FOUND:
                        raise Ended from None
                    if error.status not in _PASSING:
                        raise unreachable(error) from None
                except (
                    UnavailableError,
                    WorkflowQueryFailedError,
                    WorkflowUpdateRPCTimeoutOrCancelledError,
                ):
                    raise_if_cancelled()
                await asyncio.sleep(0.2)
    except TimeoutError:
        raise Unanswered(
            f"No worker answered in {ACKNOWLEDGE_SECONDS} seconds. Run `onrecord doctor`."
        ) from None


async def raise_if_refused(update: WorkflowUpdateHandle[Progress]) -> None:
    """Temporal reports a validator's refusal as an update that is already over.

    The handle then holds the result, and gives it without a request. An update that was accepted
    needs a request, which is given no time.
    """
    try:
        with suppress(RPCError, WorkflowUpdateRPCTimeoutOrCancelledError):
            await update.result(rpc_timeout=_NO_WAIT)
        raise_if_cancelled()
    except WorkflowUpdateFailedError as failed:
        cause = failed.cause
        name = cause.type if isinstance(cause, ApplicationError) else None
        kind = getattr(errors, name or "", UnavailableError)
        raise kind(getattr(cause, "message", "the message was not acknowledged")) from None


def raise_if_cancelled() -> None:
    """The SDK turns the cancellation of an update call into an ordinary error."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
