"""How a worker or a server begins and ends: it waits for what it needs, and stops on a signal."""

import asyncio
import logging
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from onrecord.errors import UnavailableError

T = TypeVar("T")

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_LONGEST_PAUSE = 10

logger = logging.getLogger(__name__)


def stop_signal() -> asyncio.Event:
    """Set by the first SIGINT or SIGTERM. A second ends the process at once."""
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()

    def stop() -> None:
        logger.info("stopping")
        stopping.set()
        for number in _SIGNALS:
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)

    for number in _SIGNALS:
        loop.add_signal_handler(number, stop)
    return stopping


async def once_available(attempt: Callable[[], Awaitable[T]], stopping: asyncio.Event) -> T | None:
    """`None` if told to stop first. A wrong setting is raised, since waiting cannot cure it."""
    pause = 0.25
    while not stopping.is_set():
        try:
            return await attempt()
        except UnavailableError as error:
            logger.warning("waiting to start: %s", error)
        with suppress(TimeoutError):
            await asyncio.wait_for(stopping.wait(), pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
    return None
