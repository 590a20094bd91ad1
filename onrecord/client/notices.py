"""Starts the notices that do not come from a case's own workflow."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError

from onrecord.activities.announcing import Announcing
from onrecord.activities.payloads import Sending
from onrecord.cases.case_record import CaseRecord
from onrecord.client.cases import Cases
from onrecord.client.connection import Connection, unreachable
from onrecord.outbound.channels import Channels
from onrecord.policy.amendments import Amendment, Delivered, NoticeKind
from onrecord.record.records import Records
from onrecord.settings import Settings

_STARTING = timedelta(seconds=10)
_SENDING_SECONDS = 10


@dataclass
class Notices:
    _settings: Settings
    _records: Records
    _connection: Connection
    _cases: Cases

    async def resend(self, case: str) -> int:
        """Sends the case's failed notices again, under their own ids. Returns how many."""
        failed = (await self._cases.read(case)).failed_sends
        entries = await asyncio.to_thread(lambda: [e.head for e in self._records.read(case)])
        heads = {head.sequence: head for head in entries}
        for each in failed:
            head = heads[each.sequence]
            sending = Sending(case=case, head=head, kinds=(each.kind,), channel=each.channel)
            id = f"{case}/send/{head.sequence}/{each.kind}/{each.channel}"
            await self._start("onrecord.Send", sending, id)
        return len(failed)

    async def await_letter(self, case: str, id: str) -> dict[str, Delivered | None]:
        """How sending a person's message has ended on each channel. `None` is not yet."""
        record = await self._cases.read(case)
        sequence = next(head.sequence for head, letter in record.letters if letter.id == id)
        found: dict[str, Delivered | None] = dict.fromkeys(self._channels_for_a_message(record))
        with suppress(TimeoutError):
            async with asyncio.timeout(_SENDING_SECONDS):
                while True:
                    sends = (each for each in record.amendments if isinstance(each, Delivered))
                    found |= {each.channel: each for each in sends if each.sequence == sequence}
                    if all(found.values()):
                        break
                    await asyncio.sleep(0.5)
                    record = await self._cases.read(case)
        return found

    def _channels_for_a_message(self, record: CaseRecord) -> list[str]:
        channels, terms = Channels.from_settings(self._settings), record.state.terms
        other_desks = set(channels.desks) - {terms.ticket and terms.ticket.channel}
        names = channels.names_for("message", terms.rubric.name)
        return [each for each in names if each not in other_desks]

    async def amend_and_tell(
        self, case: str, amendment: Amendment, operation: str, kind: NoticeKind
    ) -> CaseRecord:
        """The workflow that tells of it starts first, and waits for it to be written.

        So without Temporal nothing is written, and what is written is told even if we die here.
        """
        announcing = Announcing(case=case, operation=operation, kind=kind)
        id = f"{case}/announce/{secrets.token_hex(8)}"
        await self._start("onrecord.Announce", announcing, id)
        return await self._cases.amend(case, amendment, operation)

    async def _start(self, workflow: str, given: Sending | Announcing, id: str) -> None:
        temporal, queue = await self._connection.temporal(), self._settings.task_queue
        try:
            with suppress(WorkflowAlreadyStartedError):
                await temporal.start_workflow(
                    workflow, given, id=id, task_queue=queue, rpc_timeout=_STARTING
                )
        except RPCError as error:
            raise unreachable(error) from None
