"""Sends notices, and records how each send ended."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from temporalio import activity
from temporalio.exceptions import ApplicationError

from onrecord.activities.liveness import heartbeating, is_last_attempt, patiently
from onrecord.activities.notices import FOR_RESPONDENT, compose, notice_id
from onrecord.activities.payloads import DELIVER, ROUTE, Delivery, Sending
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.cases.disclosures import disclosure_note
from onrecord.cases.mail_wording import disclosure
from onrecord.cases.mailings import mailing
from onrecord.outbound import retries
from onrecord.outbound.channels import Channels, SendError
from onrecord.outbound.mail_message import Mailing
from onrecord.outbound.mail_table import EmailTable
from onrecord.outbound.notices import Notice
from onrecord.policy.amendments import (
    Confirmed,
    Corrected,
    Delivered,
    NoticeKind,
    Overridden,
)

_Status = Literal["sent", "skipped", "failed"]


@dataclass(frozen=True)
class Deliveries:
    casebook: Casebook
    channels: Channels
    index: Callable[[CaseRecord], None]
    link: Callable[[CaseRecord, bool], str | None]
    """The page for a case: the respondent's if the flag is set, or else the operator's."""

    @activity.defn(name=ROUTE)
    async def route(self, sending: Sending) -> list[Delivery]:
        rubric, other_desks = None, set(self.channels.desks)
        if self.channels.any_limited or other_desks:
            record = await patiently(lambda: self.casebook.read(sending.case, sending.head))
            rubric, ticket = record.state.rubric.name, record.state.terms.ticket
            other_desks -= {ticket and ticket.channel}
        return [
            Delivery(case=sending.case, head=sending.head, kind=kind, channel=channel)
            for kind in sending.kinds
            for channel in self.channels.names_for(kind, rubric)
            if sending.channel in (None, channel) and channel not in other_desks
        ]

    @activity.defn(name=DELIVER)
    async def deliver(self, delivery: Delivery) -> None:
        async with heartbeating():
            then = await patiently(lambda: self.casebook.read(delivery.case, delivery.head))
            now = await patiently(lambda: self.casebook.read(delivery.case))
            earlier = _statuses(now, delivery)
            if "sent" in earlier:
                if earlier[-1] != "sent":  # A retry failed while a resend was getting through.
                    await self._record(delivery, "sent")
            elif not self.channels.serves(delivery.channel, then.state.rubric.name):
                await self._record(delivery, "skipped")  # Its limit changed while we retried.
            elif _is_outdated(
                delivery, then, now, late=bool(earlier) or activity.info().attempt > 1
            ):
                await self._record(delivery, "skipped")
            elif delivery.kind in FOR_RESPONDENT:  # Their address may have been corrected since.
                await self._send(delivery, replace(then, amendments=now.amendments))
            else:
                await self._send(delivery, then)

    async def _send(self, delivery: Delivery, then: CaseRecord) -> None:
        kind, attempt = delivery.kind, activity.info().attempt
        link = await patiently(lambda: self.link(then, kind in FOR_RESPONDENT))
        notice = await patiently(lambda: self._for_channel(delivery.channel, then, kind, link))
        try:
            status = await self.channels.send(delivery.channel, notice) if notice else "skipped"
        except SendError as error:
            problem, pause = str(error), retries.pause_after(attempt, error.retry_after)
            if not error.retryable or is_last_attempt():
                await self._record(delivery, "failed", problem)
                return
            if attempt >= retries.SHOWN_AS_FAILED_AFTER:
                await self._record(delivery, "failed", f"{problem}; still trying", final=False)
            raise ApplicationError(problem, next_retry_delay=pause) from None
        await self._record(delivery, status)
        if status == "sent" and isinstance(notice, Mailing):
            await patiently(lambda: self._note_disclosure(then, notice))

    def _for_channel(
        self, name: str, record: CaseRecord, kind: NoticeKind, link: str | None
    ) -> Notice | None:
        notice = compose(record, kind, link)
        if isinstance(channel := self.channels.declared.get(name), EmailTable):
            return mailing(self.casebook.records, record, notice, name, channel)
        return notice

    def _note_disclosure(self, record: CaseRecord, sent: Mailing) -> None:
        text, records = disclosure(record.state), self.casebook.records
        if text in sent.plain and (
            note := disclosure_note(records, record, text, sent.language, "mail")
        ):
            self.casebook.amend(record.case, *note)

    async def _record(
        self, delivery: Delivery, status: _Status, problem: str | None = None, *, final: bool = True
    ) -> None:
        """A delivery adds at most two entries to the record, however many attempts it takes."""
        delivered = Delivered(
            at=datetime.now(UTC),
            notice=_id(delivery),
            kind=delivery.kind,
            sequence=delivery.head.sequence,
            channel=delivery.channel,
            status=status,
            problem=problem,
        )
        info = activity.info()
        operation = f"{info.workflow_run_id}-{info.activity_id}{'' if final else '-failing'}"
        await patiently(
            lambda: self.index(self.casebook.amend(delivery.case, delivered, operation))
        )


def _id(delivery: Delivery) -> str:
    return notice_id(delivery.case, delivery.head.sequence, delivery.kind)


def _statuses(record: CaseRecord, delivery: Delivery) -> list[_Status]:
    ours = (_id(delivery), delivery.channel)
    sends = (each for each in record.amendments if isinstance(each, Delivered))
    return [each.status for each in sends if (each.notice, each.channel) == ours]


def _is_outdated(delivery: Delivery, then: CaseRecord, now: CaseRecord, *, late: bool) -> bool:
    """What was settled or replaced while we retried is not sent."""
    if delivery.kind in ("message", "handoff", "raised"):
        return False
    if delivery.kind == "result":
        # A person's decision has a notice of its own, which this one must not arrive after.
        since = now.amendments[len(then.amendments) :]
        return late and any(isinstance(each, Confirmed | Overridden | Corrected) for each in since)
    if delivery.kind == "question" and not then.state.open_question:
        return True  # It was answered just as the address was being corrected.
    old, new = then.state.pending, now.state.pending
    return not (old and new and (old.receipt.id, old.stage) == (new.receipt.id, new.stage))
