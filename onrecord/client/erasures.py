"""Erases and purges records, and holds those that must be kept."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import WorkflowFailureError
from temporalio.service import RPCError, RPCStatusCode

from onrecord.activities.payloads import archiving_id
from onrecord.cases.casebook import Casebook
from onrecord.catalog.catalog import Catalog
from onrecord.client.arguments import check_id, person, remark
from onrecord.client.cases import Cases
from onrecord.client.connection import Connection, unreachable
from onrecord.errors import ErasedError, NotFoundError, RefusedError
from onrecord.policy.amendments import Held
from onrecord.record.entries import KEY_CACHE_SECONDS, Erasure
from onrecord.record.records import Records
from onrecord.settings import Settings
from onrecord.workers import stack


@dataclass
class Erasures:
    _settings: Settings
    _records: Records
    _casebook: Casebook
    _catalog: Catalog
    _connection: Connection
    _cases: Cases

    async def hold(self, case: str, *, by: str, reason: str | None = None) -> None:
        """Places a legal hold, which blocks erasure and purging until it is released."""
        held = Held(at=datetime.now(UTC), held=True, by=person(by), reason=remark(reason))
        await asyncio.to_thread(self._records.hold, check_id(case))
        await self._record_hold(case, held)

    async def release(self, case: str, *, by: str, reason: str | None = None) -> None:
        """Lifts a legal hold."""
        released = Held(at=datetime.now(UTC), held=False, by=person(by), reason=remark(reason))
        if not await asyncio.to_thread(self._records.is_held, check_id(case)):
            raise RefusedError(f"{case} is not under a legal hold")
        await self._record_hold(case, released)
        await asyncio.to_thread(self._records.release, case)

    async def cases_of(self, subject: str) -> list[str]:
        """Every case about one subject that has not been erased, oldest first."""
        return await asyncio.to_thread(self._records.cases_of, subject)

    async def erase(self, *cases: str, by: str, reason: str | None = None) -> list[str]:
        """Makes cases unreadable for good, with the rehearsals and linked cases that copied them.

        Returns all that it erased. If it is interrupted, call it again.
        """
        by, reason = person(by), remark(reason)
        await self._connection.temporal()
        doomed = await asyncio.to_thread(self._with_copies, [check_id(case) for case in cases])
        for case in doomed:
            if await asyncio.to_thread(self._records.is_held, case):
                raise RefusedError(
                    f"{case} is under a legal hold, so nothing was erased. "
                    f"`onrecord hold {case} --release` lifts it."
                )
        for case in doomed:
            await asyncio.to_thread(self._records.begin_erasure, case, by=by, reason=reason)
            await self.delete_runs(case)
            await asyncio.to_thread(self._records.destroy_key, case)
            await self._forget(case)
        if doomed:
            await asyncio.gather(self._scrub(), asyncio.sleep(KEY_CACHE_SECONDS))
        return doomed

    async def erasure(self, case: str) -> Erasure | None:
        """Who erased the case, when and why, if anyone did."""
        return await asyncio.to_thread(self._records.erasure, check_id(case))

    async def purge(self, *, dry_run: bool = False) -> list[str]:
        """Deletes the records that are closed or erased, past their retention and not held."""
        if not dry_run:
            await self._connection.temporal()
        purged = await asyncio.to_thread(self._records.purge, datetime.now(UTC), dry_run=dry_run)
        if purged and not dry_run:
            for case in purged:
                await self.delete_runs(case)
                await self._forget(case)
            await self._scrub()
        return purged

    async def _record_hold(self, case: str, held: Held) -> None:
        with suppress(ErasedError):  # An erased record can be held, but takes no more entries.
            await self._cases.amend(case, held, f"hold-{secrets.token_hex(8)}")

    def _with_copies(self, cases: list[str]) -> list[str]:
        found = list(dict.fromkeys(cases))
        for case in found:  # The list grows as copies of copies turn up.
            found += [each for each in self._records.copies_of(case) if each not in found]
        return [case for case in found if case in cases or self._has_key(case)]

    def _has_key(self, case: str) -> bool:
        try:
            self._records.key(case)
        except ErasedError:
            return False
        return True

    async def _forget(self, case: str) -> None:
        self._casebook.forget(case)
        await asyncio.to_thread(self._catalog.index.forget, case)

    async def _scrub(self) -> None:
        await asyncio.to_thread(stack.scrub, self._settings)

    async def delete_runs(self, case: str) -> None:
        """Every run of the case, and of the workflows that it started."""
        temporal, handle = await self._connection.temporal(), await self._connection.handle(case)
        try:
            # Being cancelled makes the workflow try to seal, fail, and leave its worker's memory.
            with suppress(RPCError, WorkflowFailureError, TimeoutError, ErasedError, NotFoundError):
                await handle.cancel()
                await asyncio.wait_for(handle.result(), 2)
            listed = temporal.list_workflows(f"WorkflowId STARTS_WITH '{case}'")
            runs = {(run.id, run.run_id) async for run in listed}
            with suppress(RPCError):  # The listing lags behind a run that has only just begun.
                latest = (await handle.describe()).run_id
                runs |= {(case, latest), (archiving_id(case, latest), "")}
            for id, run in runs:
                await self._delete_run(WorkflowExecution(workflow_id=id, run_id=run))
        except RPCError as error:
            raise unreachable(error) from None

    async def _delete_run(self, run: WorkflowExecution) -> None:
        temporal = await self._connection.temporal()
        request = DeleteWorkflowExecutionRequest(
            namespace=temporal.namespace, workflow_execution=run
        )
        try:
            await temporal.workflow_service.delete_workflow_execution(request, retry=True)
        except RPCError as error:
            if error.status is not RPCStatusCode.NOT_FOUND:
                raise
