"""Gives orders to erase or purge, and follows them to their end."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from temporalio.api.enums.v1 import PendingActivityState
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError

from onrecord.activities.removing import Remover
from onrecord.client.connection import Connection, unreachable
from onrecord.errors import (
    NotFoundError,
    OnrecordError,
    PendingError,
    UnavailableError,
    UnconfirmedError,
)
from onrecord.record.entries import Erasure
from onrecord.record.records import Records
from onrecord.record.removals import Removal
from onrecord.settings import Settings
from onrecord.workflows.remove import RemoveWorkflow

OnProgress = Callable[[Removal], None]

PATIENCE_SECONDS = 2.0
"""How long a caller waits for progress before it looks at whether a worker is making any."""

_POLLING_SECONDS = 0.25
_TEMPORAL_TIMEOUT = timedelta(seconds=10)


@dataclass
class Removals:
    _settings: Settings
    _records: Records
    _connection: Connection
    _remover: Remover

    async def removals(self) -> list[Removal]:
        """The erasures and purges that have not finished, oldest first, with how far each is."""
        return await asyncio.to_thread(self._records.removals.unfinished)

    async def removal(self, id: str) -> Removal:
        """One erasure or purge. A finished one can be looked up for at least 30 days."""
        if found := await asyncio.to_thread(self._records.removals.get, id):
            return found
        raise NotFoundError(f"no erasure or purge has the id {id[:60]!r}")

    async def order(self, removal: Removal, erasure: Erasure | None = None) -> Removal:
        """The workflow starts first, and does nothing unless the order then follows."""
        await self.start_workflow(removal)
        try:
            await asyncio.to_thread(self._records.removals.add, removal, erasure)
        except UnavailableError as error:
            raise UnconfirmedError(
                f"It is not known whether the {removal.kind} was accepted: {error} If it was, it "
                "finishes by itself. Asking again is safe."
            ) from None
        return removal

    async def start_workflow(self, removal: Removal) -> None:
        """Also for an order whose workflow Temporal has lost, or someone has terminated."""
        temporal = await self._connection.temporal()
        try:
            with suppress(WorkflowAlreadyStartedError):
                await temporal.start_workflow(
                    RemoveWorkflow.run,
                    removal.id,
                    id=removal.id,
                    task_queue=self._settings.task_queue,
                    rpc_timeout=_TEMPORAL_TIMEOUT,
                )
        except RPCError as error:
            raise unreachable(error) from None

    async def block(self, removal: Removal) -> Removal:
        """Does the first step here and now, so that nothing can be read or copied meanwhile."""
        try:
            while removal.step == "blocking":
                removal = await self._remover.advance(removal)
        except OnrecordError as error:
            raise _pending(removal, error) from None
        return removal

    async def finish(self, removal: Removal, on_progress: OnProgress | None = None) -> Removal:
        """Waits for the end, and does the work itself for as long as no worker does.

        Workers may be stopped, or may not be allowed to delete what this caller can.
        """
        clock, shown = asyncio.get_running_loop().time, None
        look_at = clock() + PATIENCE_SECONDS
        while True:
            if on_progress and removal != shown:
                on_progress(shown := removal)
            if removal.done:
                return removal
            before, is_time_to_look = removal, clock() >= look_at
            try:
                if is_time_to_look and not await self._is_attended(removal):
                    removal = await self._remover.advance(await self.removal(removal.id))
                    continue
                await asyncio.sleep(_POLLING_SECONDS)
                removal = await self.removal(removal.id)
            except OnrecordError as error:
                raise _pending(removal, error) from None
            if is_time_to_look or (removal != before and not removal.problem):
                look_at = clock() + PATIENCE_SECONDS

    async def _is_attended(self, removal: Removal) -> bool:
        """Whether a worker is at this moment on a step that has not been failing."""
        if removal.problem:
            return False
        handle = await self._connection.handle(removal.id)
        try:
            described = await handle.describe(rpc_timeout=_TEMPORAL_TIMEOUT)
        except RPCError:
            return False
        return any(
            each.state == PendingActivityState.PENDING_ACTIVITY_STATE_STARTED
            for each in described.raw_description.pending_activities
        )


def _pending(removal: Removal, error: OnrecordError) -> PendingError:
    return PendingError(
        f"The {removal.kind} was accepted, and has not finished: {error} It goes on by itself "
        f"once that is mended. `onrecord removals` shows how far {removal.id} has got."
    )
