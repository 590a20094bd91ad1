"""Sends notices, and records how each send ended."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from temporalio import activity
from temporalio.exceptions import ApplicationError

from onrecord.activities.liveness import heartbeating, is_last_attempt, patiently
from onrecord.activities.notices import FOR_RESPONDENT, compose, notice_id
from onrecord.activities.payloads import DELIVER, ROUTE, Delivery, Sending
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.outbound.channels import Channels, SendError
from onrecord.policy.amendments import Delivered


@dataclass(frozen=True)
class Deliveries:
    casebook: Casebook
    channels: Channels
    index: Callable[[CaseRecord], None]
    link: Callable[[CaseRecord, bool], str | None]
    """The page for a case: the respondent's if the flag is set, or else the operator's."""

    @activity.defn(name=ROUTE)
    async def route(self, sending: Sending) -> list[Delivery]:
        return [
            Delivery(case=sending.case, head=sending.head, kind=kind, channel=channel)
            for kind in sending.kinds
            for channel in self.channels.names_for(kind)
            if sending.channel in (None, channel)
        ]

    @activity.defn(name=DELIVER)
    async def deliver(self, delivery: Delivery) -> None:
        case, kind, channel = delivery.case, delivery.kind, delivery.channel
        id = notice_id(case, delivery.head.sequence, kind)
        async with heartbeating():
            then = await patiently(lambda: self.casebook.read(case, delivery.head))
            now = await patiently(lambda: self.casebook.read(case))
            sent = (e for e in now.amendments if isinstance(e, Delivered) and e.status == "sent")
            if any((each.notice, each.channel) == (id, channel) for each in sent):
                return
            status: Literal["sent", "skipped", "failed"] = "skipped"
            problem = None
            if kind in ("message", "handoff", "result") or _still_pending(then, now):
                link = await patiently(lambda: self.link(then, kind in FOR_RESPONDENT))
                try:
                    status = await self.channels.send(channel, compose(then, kind, link))
                except SendError as error:
                    if error.retryable and not is_last_attempt():
                        delay = timedelta(seconds=error.retry_after) if error.retry_after else None
                        raise ApplicationError(str(error), next_retry_delay=delay) from None
                    status, problem = "failed", str(error)
            delivered = Delivered(
                at=datetime.now(UTC),
                notice=id,
                kind=kind,
                sequence=delivery.head.sequence,
                channel=channel,
                status=status,
                problem=problem,
            )
            info = activity.info()
            operation = f"{info.workflow_run_id}-{info.activity_id}"
            await patiently(lambda: self.index(self.casebook.amend(case, delivered, operation)))


def _still_pending(then: CaseRecord, now: CaseRecord) -> bool:
    """A question or a request for approval that was settled while we retried is not sent."""
    old, new = then.state.pending, now.state.pending
    return bool(old and new and (old.receipt.id, old.stage) == (new.receipt.id, new.stage))
