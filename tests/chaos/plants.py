"""Faults planted in the live deployment after a run, to show that each check can fail."""

import asyncio
import time
from collections import Counter
from datetime import UTC, datetime

import httpx2

from onrecord import Client, Text
from onrecord.policy.events import Decided
from onrecord.record.chain import folder_of
from onrecord.record.records import Records
from onrecord.record.store import Buckets
from tests.chaos import cast
from tests.chaos.deployment import APPROVER
from tests.chaos.erasers import subject_of
from tests.chaos.logs import Act, Log, Sent, Written
from tests.support.cases import eventually, own_queue
from tests.support.mail import letter
from tests.support.post_office import stamped

_FIRST = 100_001  # Of the kind whose model calls are budgeted.
_EVERYTHING = "\n".join(f"{id}: known" for id in cast.CRITERIA)


class Plants:
    """Each method spoils one new case in the way that the check of the same name looks for."""

    def __init__(self, client, deployment):
        self._client, self._deployment = client, deployment

    async def plant(self, name, number):
        """The log of a case that ran to its end, and was then spoiled."""
        log, client = Log(_FIRST + number * len(cast.KINDS)), self._client
        if name in ("untrue", "remains", "hasty", "mail_lost", "mail_doubled"):
            await getattr(self, f"_{name}")(log)
            return log
        if name == "stuck":  # No worker serves this queue.
            client = await Client.connect(own_queue(client.settings))
        rubric = cast.rubric_for(log.respondent)
        case = await client.start(rubric, model=cast.MODELS[0], wait=name != "stuck")
        log.cases.append(case.case)
        if name == "doubled":  # As if the second copy's id had not been recognised.
            await client.answer(case.case, self._said(log, "A note.").text, wait=False)
            await client.answer(case.case, "A note.", wait=False)
        if name != "stuck":
            await client.answer(case.case, self._said(log, _EVERYTHING).text)
            await client.cancel(case.case)
            await client.services.cases.read_with_history(case.case)
        log.finished = True
        if spoil := getattr(self, f"_{name}", None):
            await asyncio.to_thread(spoil, log)
        return log

    async def _untrue(self, log):
        """A take-over that its caller was told was not done, and that takes effect."""
        case = (await self._start(log)).case
        log.act = Act("take over", case, "Python", told="not done")
        await self._client.take_over(case, by=APPROVER)

    async def _remains(self, log):
        """A copy that was never noted, so that the erasure does not know of it."""
        original, _ = [await self._start(log, subject=s) for s in (subject_of(log), None)]
        log.act = Act("erase", original.case, "Python", told="pending")
        await self._client.erase(original.case, by=APPROVER)

    async def _hasty(self, log):
        """A rubric that waits a second for a provider which is down."""
        self._deployment.provider.is_down_for = lambda respondent: respondent == log.respondent
        await self._start(log, fallback={"patience": "1s"}, evidence=Text("order: A-17"))
        while (await self._client.show(log.cases[0])).status == "working":
            await asyncio.sleep(0.5)

    async def _mail_lost(self, log):
        """A mail that never reaches the mailbox, after one that does."""
        await self._mail(log, 1)
        log.written.append(Written("This was never delivered."))

    async def _mail_doubled(self, log):
        """The same words under two message ids, as if the second copy had not been recognised."""
        await self._mail(log, 2)

    async def _mail(self, log, copies):
        log.address = cast.address_of(log.respondent)
        log.written.append(Written(text := f"Hello from respondent {log.respondent}."))
        for _ in range(copies):
            mail = letter(text, subject="Hello", sender=log.address)
            self._deployment.mailbox.deliver(stamped(mail.as_bytes(), log.address))

        async def answered():
            return len(self._deployment.office.mail_to(log.address)) >= copies

        await eventually(answered, None)

    async def _start(self, log, subject=None, evidence=(), **fields):
        rubric = cast.rubric(log.respondent, "planted", ("order",), **fields)
        case = await self._client.start(
            rubric, model=cast.MODELS[0], subject=subject, evidence=evidence
        )
        log.cases.append(case.case)
        return case

    def _lost(self, log):
        self._said(log, "This was never sent.")

    def _budget(self, log):
        for _ in range(cast.rubric_for(log.respondent).budget.model_calls):
            self._repeated(log)

    def _repeated(self, log):
        provider = self._deployment.provider
        body = provider.latest[log.respondent].body
        path = "chat/completions" if "messages" in body else "responses"
        httpx2.post(f"{provider.url}/v1/{path}", json=body, trust_env=False)

    def _action(self, log):
        headers = {"Idempotency-Key": f"{log.cases[0]}-d1"}
        httpx2.post(self._deployment.tool.url, headers=headers, trust_env=False)

    def _forked(self, log):
        """Hides the first entry behind a delete marker, and seals another in its place."""
        case, settings = log.cases[0], self._deployment.settings
        Buckets.open(settings).locked.delete(f"{folder_of(case)}entries/{0:010d}")
        records, now = Records.open(settings), datetime.now(UTC)
        records._sealer.note_tip(case, None)
        records._store.files.update(case, lambda file: file.but(amended=-1))
        records.seal(case, after=None, operation="open", kind="x", at=now, body=b"", lock_until=now)

    def _unverified(self, log):
        """Seals a well-signed ending that the policy did not reach."""
        casebook = self._client.services.casebook
        record = casebook.read(log.cases[0])
        last = record.events[-1][1]
        closure = last.receipt.closure.model_copy(update={"decision": "reject"})
        forged = Decided(at=last.at, receipt=last.receipt.model_copy(update={"closure": closure}))
        casebook.seal(record.case, record.head, (forged,), datetime.now(UTC))

    def _misled(self, log):
        log.errors.append("OnrecordError: 500: planted")

    def _said(self, log, text):
        log.sent.append(Sent(text, time.time(), replies=Counter(acknowledged=1)))
        return log.sent[-1]
