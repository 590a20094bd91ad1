"""Whether a server or a worker could do its work now. Both answer `/readyz` from this."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import cached_property

from temporalio.client import Client
from temporalio.service import RPCError

from onrecord.catalog.catalog import Catalog
from onrecord.errors import OnrecordError
from onrecord.record.aws import s3_client
from onrecord.record.bucket import Bucket
from onrecord.record.probes import PROBES, probe_unlocked
from onrecord.settings import Settings
from onrecord.workers import disk

logger = logging.getLogger(__name__)

CHECK_SECONDS = 5
WRITE_EVERY_SECONDS = 30
"""Anyone may ask, and a write to the store costs money."""


class Readiness:
    def __init__(
        self, settings: Settings, catalog: Catalog, temporal: Callable[[], Awaitable[Client]]
    ) -> None:
        self._settings = settings
        self._temporal = temporal
        self._checks: dict[str, Callable[[], Awaitable[object]]] = {
            "temporal": self._ask_temporal,
            "store": lambda: asyncio.to_thread(self._try_store),
            "database": lambda: asyncio.to_thread(catalog.ping),
        }
        if disk.holds_data(settings):
            self._checks["disk"] = lambda: asyncio.to_thread(disk.require_room, settings)
        self._running: dict[str, asyncio.Task[bool]] = {}
        self._next_write = 0.0

    async def check(self) -> dict[str, bool]:
        """A check that hangs is shared with later callers, so it never holds a second thread."""
        for name in self._checks:
            if name not in self._running or self._running[name].done():
                self._running[name] = asyncio.create_task(self._passes(name))
        running = dict(self._running)
        await asyncio.wait(running.values(), timeout=CHECK_SECONDS)
        return {name: task.done() and task.result() for name, task in running.items()}

    async def _passes(self, name: str) -> bool:
        try:
            await self._checks[name]()
        except (OnrecordError, RPCError, OSError) as error:
            logger.warning("not ready: %s: %s", name, error)
            return False
        return True

    async def _ask_temporal(self) -> None:
        service = (await self._temporal()).service_client
        await service.check_health(timeout=timedelta(seconds=CHECK_SECONDS))

    def _try_store(self) -> None:
        """A store whose disk is full still answers reads. Nothing is written where it locks."""
        locked, unlocked = self._buckets
        any(locked.keys(PROBES))
        if time.monotonic() >= self._next_write:
            probe_unlocked(unlocked)
            self._next_write = time.monotonic() + WRITE_EVERY_SECONDS

    @cached_property
    def _buckets(self) -> tuple[Bucket, Bucket]:
        s3 = s3_client(self._settings)
        return (
            Bucket(s3, self._settings.bucket or "", versioned=True),
            Bucket(s3, self._settings.key_bucket or "", versioned=False),
        )
