"""Verifies records and exports them, writes checkpoints, and signs respondents' receipts."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from temporalio.client import WorkflowFailureError, WorkflowHandle
from temporalio.service import RPCError

from onrecord.activities.checkpoint_payloads import CHECKPOINT_WORKFLOW, Checkpointing
from onrecord.cases.disclosures import disclosure_note
from onrecord.client.arguments import check_id, person
from onrecord.client.cases import Cases
from onrecord.client.connection import Connection, unreachable
from onrecord.errors import DamagedError, ErasedError, InputError, RefusedError, UnavailableError
from onrecord.lookback.kept import File, expectations
from onrecord.lookback.verifying import verify_case
from onrecord.policy.amendments import Exported
from onrecord.record.entries import Checkpointed
from onrecord.record.records import Records
from onrecord.record.verification import LogVerification, Problem, Verification
from onrecord.settings import Settings

_PATIENCE_SECONDS = 30


@dataclass
class Proofs:
    _settings: Settings
    _records: Records
    _connection: Connection
    _cases: Cases

    async def verify(
        self,
        case: str,
        *,
        public_key: str | None = None,
        head: str | None = None,
        receipt: File | None = None,
        checkpoints: File | Sequence[File] = (),
        authority: File | None = None,
    ) -> Verification:
        """Checks the chain, its contents, quotes and locks, and the checkpoints that hold it.

        The last three arguments name files, as for `verify_bundle`.
        """
        check_id(case)
        authority = authority or self._settings.timestamp_certificate
        given = (public_key, head, receipt, checkpoints, authority)
        return await asyncio.to_thread(
            lambda: verify_case(self._records, case, expectations(*given))
        )

    async def verify_all(
        self,
        *,
        public_key: str | None = None,
        checkpoints: File | Sequence[File] = (),
        authority: File | None = None,
        on_log: Callable[[LogVerification], None] | None = None,
        on_purged: Callable[[str], None] | None = None,
    ) -> AsyncIterator[Verification]:
        """Yields a report for every case that the store or its log holds, and is not purged.

        A damaged one does not stop the rest. If the log itself is damaged, the first report says
        how, and has no `case`.
        """
        authority = authority or self._settings.timestamp_certificate
        given = (public_key, None, None, checkpoints, authority)
        expected = await asyncio.to_thread(expectations, *given)
        log = await asyncio.to_thread(self._records.audit_log, expected)
        if on_log:
            on_log(log.report())
        if problems := log.report().problems:
            yield Verification.of_damage(None, *problems)
        cases = self._records.cases_ever(log)
        while case := await asyncio.to_thread(next, cases, None):
            try:
                yield await asyncio.to_thread(verify_case, self._records, case, expected, log)
            except DamagedError as error:
                yield Verification.of_damage(case, Problem(message=str(error)))
            except ErasedError:
                if on_purged:
                    on_purged(case)

    async def checkpoint(self, *, full: bool = False) -> Checkpointed:
        """Has a worker write the log's next checkpoint now, and stamp and send it as usual.

        With `full`, it compares every case with the log, and not only those known to have changed.
        """
        temporal = await self._connection.temporal()
        try:
            handle = await temporal.start_workflow(
                CHECKPOINT_WORKFLOW,
                Checkpointing(full=full),
                id=f"onrecord-checkpoint-{secrets.token_hex(8)}",
                task_queue=self._settings.task_queue,
                result_type=Checkpointed,
            )
            return await _while_it_progresses(handle)
        except RPCError as error:
            raise unreachable(error) from None
        except WorkflowFailureError as error:
            raise UnavailableError(f"No checkpoint was written: {error.cause}") from None

    async def receipt(self, case: str) -> str:
        """The respondent's receipt for a closed case: a line of signed JSON that holds no text.

        It covers the record as it is now, so one taken after an override covers that too.
        """
        if (await self._cases.read(case)).state.closure is None:
            raise RefusedError(f"{case} is still open; a receipt is given once it has closed")
        receipt = await asyncio.to_thread(self._records.receipt, case)
        return receipt.canonical().decode() + "\n"

    async def note_disclosure(self, case: str, text: str, language: str) -> None:
        """For a page that was served. A closed case takes no answers, so its page is not noted."""
        record = await self._cases.read(case)
        if not record.state.closure and (
            note := disclosure_note(self._records, record, text, language, "page")
        ):
            await self._cases.amend(case, *note)

    async def public_keys(self) -> tuple[str, ...]:
        """The keys that a verifier can pin, oldest first. The first verifies everything."""
        return await asyncio.to_thread(self._records.public_keys)

    async def export(
        self,
        case: str,
        path: str | os.PathLike[str],
        *,
        readable: bool = False,
        by: str | None = None,
    ) -> str:
        """Writes a bundle, records that it did, and returns the digest of the bundle's head.

        A readable bundle holds the case's key, so no erasure can reach that copy.
        """
        path = Path(path)
        if path.is_dir() or not os.access(path.absolute().parent, os.W_OK):
            raise InputError(f"{path} cannot be written; name a file in a folder that exists")
        exported = Exported(at=datetime.now(UTC), readable=readable, by=by and person(by))
        try:
            await self._cases.read_with_history(case)
            await self._cases.amend(case, exported, f"export-{secrets.token_hex(8)}")
        except ErasedError:
            if readable:
                raise
        head = await asyncio.to_thread(self._records.export, case, path, readable=readable)
        return head.digest


async def _while_it_progresses(handle: WorkflowHandle[Any, Checkpointed]) -> Checkpointed:
    """A large store takes long, so it gives up only when no worker is writing."""
    later = "It is written as soon as that is put right."
    while True:
        try:
            return await asyncio.wait_for(handle.result(), _PATIENCE_SECONDS)
        except TimeoutError:
            found = (await handle.describe()).raw_description
        for activity in found.pending_activities:
            if activity.attempt > 2:
                why = activity.last_failure.message
                raise UnavailableError(f"The checkpoint keeps failing ({why}). {later}")
        if found.workflow_execution_info.history_length <= 2:
            raise UnavailableError(f"No worker took the checkpoint; run `onrecord worker`. {later}")
