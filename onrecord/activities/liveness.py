"""Keeps an activity alive through slow calls and through an outage of the store."""

import asyncio
import traceback
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError, RPCStatusCode

from onrecord.errors import ErasedError, OnrecordError, UnavailableError

T = TypeVar("T")
_LEAST_PAUSE = timedelta(seconds=2)
_MARGIN = timedelta(seconds=8)
"""How late a busy worker's heartbeat may be before Temporal gives its activity up."""


@asynccontextmanager
async def heartbeating() -> AsyncIterator[None]:
    """What the body of every activity that can take long runs in."""
    with _beating(), discreetly():
        yield


@contextmanager
def _beating() -> Iterator[None]:
    """The first beat waits, so a quick call costs Temporal nothing."""
    loop = asyncio.get_running_loop()
    timeout = activity.info().heartbeat_timeout or timedelta()
    pause = max(timeout - _MARGIN, _LEAST_PAUSE).total_seconds()
    due: asyncio.TimerHandle

    def beat() -> None:
        nonlocal due
        if not activity.info().is_local:
            activity.heartbeat()
            due = loop.call_later(pause, beat)

    due = loop.call_later(pause, beat)
    try:
        yield
    finally:
        due.cancel()


@contextmanager
def discreetly() -> Iterator[None]:
    """The SDK logs an activity's error, and one that we did not word may quote the evidence."""
    try:
        yield
    except ErasedError:
        raise ApplicationError("the case was erased", type="erased", non_retryable=True) from None
    except (ApplicationError, OnrecordError):
        raise
    except Exception as error:
        where = "".join(traceback.format_tb(error.__traceback__))
        raise ApplicationError(f"unexpected, at\n{where}", type=type(error).__name__) from None


async def patiently(work: Callable[[], T]) -> T:
    """Waits for the store inside one attempt, because attempts are budgeted for model calls."""
    while True:
        try:
            return await asyncio.to_thread(work)
        except UnavailableError as error:
            activity.logger.warning("%s; trying again", error)
            await asyncio.sleep(1)


async def waiting_for_the_store(work: Callable[[], T]) -> T:
    """Like `patiently`, for what the SDK does in an activity's name after its body has returned."""
    with _beating():
        return await patiently(work)


async def check_still_wanted() -> None:
    """Call it just before a model or a tool. A worker that stalled may have been given up on.

    The SDK would say so only in reply to a later heartbeat, by when the call has been made.
    """
    info = activity.info()
    timeout = info.heartbeat_timeout
    if timeout is None or datetime.now(UTC) - info.started_time < timeout / 2:
        return
    attempt = activity.client().get_async_activity_handle(task_token=info.task_token)
    while True:
        try:
            await attempt.heartbeat()
            return
        except RPCError as error:
            if error.status is RPCStatusCode.NOT_FOUND:
                raise ApplicationError("this attempt has timed out", type="stale") from None
        await asyncio.sleep(1)


def is_last_attempt() -> bool:
    info = activity.info()
    return bool(info.retry_policy and 0 < info.retry_policy.maximum_attempts <= info.attempt)
