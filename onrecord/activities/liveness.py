"""Keeps an activity alive through slow calls and through an outage of the store."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TypeVar

from temporalio import activity
from temporalio.exceptions import ApplicationError

from onrecord.errors import ErasedError, UnavailableError

T = TypeVar("T")
_BEAT_SECONDS = 2


@asynccontextmanager
async def heartbeating() -> AsyncIterator[None]:
    """The first beat waits, so a quick call costs Temporal nothing."""

    async def beat() -> None:
        while True:
            await asyncio.sleep(_BEAT_SECONDS)
            activity.heartbeat()

    beating = asyncio.create_task(beat())
    try:
        with final_if_erased():
            yield
    finally:
        beating.cancel()


@contextmanager
def final_if_erased() -> Iterator[None]:
    try:
        yield
    except ErasedError:
        raise ApplicationError("the case was erased", type="erased", non_retryable=True) from None


async def patiently(work: Callable[[], T]) -> T:
    """Waits for the store inside one attempt, because attempts are budgeted for model calls."""
    while True:
        try:
            return await asyncio.to_thread(work)
        except UnavailableError as error:
            activity.logger.warning("%s; trying again", error)
            await asyncio.sleep(1)


def is_last_attempt() -> bool:
    info = activity.info()
    return bool(info.retry_policy and 0 < info.retry_policy.maximum_attempts <= info.attempt)
