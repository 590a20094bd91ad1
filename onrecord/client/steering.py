"""What named people do to a case. The client trusts the name; the web server authenticates it."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError

from onrecord.activities.payloads import Sending
from onrecord.cases.handoff import Handoff, handoff
from onrecord.client.arguments import as_duration, person, remark
from onrecord.client.cases import Cases
from onrecord.client.connection import Connection, unreachable
from onrecord.client.messenger import Messenger
from onrecord.errors import ClosedError, InputError, NotFoundError, RefusedError
from onrecord.policy.amendments import Confirmed, Delivered, Overridden
from onrecord.policy.messages import Body, Cancel, Extend, HandBack, Pin, Review, TakeOver
from onrecord.policy.receipts import Decision
from onrecord.policy.versions import policy_of
from onrecord.policy.views import Case
from onrecord.record.records import Records
from onrecord.settings import Settings


@dataclass
class Steering:
    _settings: Settings
    _records: Records
    _connection: Connection
    _cases: Cases
    _messenger: Messenger

    async def approve(
        self,
        case: str,
        *,
        by: str,
        approval: str | None = None,
        reason: str | None = None,
        wait: bool = True,
    ) -> Case:
        """Approves the action that is waiting, or confirms a recommended rejection.

        Give the id of the `approval` that the person saw, so that no later one is approved unseen.
        """
        shown = await self._cases.show(case)
        if shown.needs_confirmation and approval is None:
            confirmed = Confirmed(at=datetime.now(UTC), by=person(by), reason=remark(reason))
            return await self._amend_decision(case, confirmed, "confirm")
        return await self._review(shown, True, by, approval, reason, wait)

    async def deny(
        self,
        case: str,
        *,
        by: str,
        approval: str | None = None,
        reason: str | None = None,
        wait: bool = True,
    ) -> Case:
        """Refuses the action that is waiting, or turns a recommended rejection into a hold."""
        shown = await self._cases.show(case)
        if shown.needs_confirmation and approval is None:
            reason = reason or "The recommended rejection was not confirmed."
            return await self.override(case, "hold", by=by, reason=reason)
        return await self._review(shown, False, by, approval, reason, wait)

    async def override(self, case: str, decision: Decision, *, by: str, reason: str) -> Case:
        """Puts a person's decision in force. The original stays in the record beside it."""
        if decision not in ("pass", "hold", "reject"):
            raise InputError("a decision is pass, hold or reject")
        if not (why := remark(reason)):
            raise InputError("an override needs a reason")
        if (await self._cases.show(case)).original_decision is None:
            raise RefusedError(f"{case} has made no decision to override")
        overridden = Overridden(at=datetime.now(UTC), decision=decision, by=person(by), reason=why)
        return await self._amend_decision(case, overridden, f"override-{secrets.token_hex(8)}")

    async def take_over(self, case: str, *, by: str) -> Case:
        """Stops questions, reminders and actions. Evidence is still taken and assessed."""
        return await self._steer(case, TakeOver(by=person(by)))

    async def hand_back(self, case: str, *, by: str) -> Case:
        """Lets a case that was taken over ask and act again."""
        return await self._steer(case, HandBack(by=person(by)))

    async def extend(
        self, case: str, duration: str | timedelta, *, by: str, message_id: str | None = None
    ) -> Case:
        """Moves the deadline, and the record's locks with it."""
        more = as_duration(duration)
        message = self._messenger.message(case, Extend(duration=more, by=person(by)), message_id)
        return await self._messenger.send(case, message, wait=True)

    async def pin(self, case: str, criterion: str, *, by: str) -> Case:
        """Makes the next decision act on this criterion if the menu permits, with no selector."""
        return await self._steer(case, Pin(criterion=criterion, by=person(by)))

    async def cancel(self, case: str, *, by: str | None = None, reason: str | None = None) -> Case:
        """Closes the case as `cancelled`. A case that has closed already stays as it is."""
        with suppress(ClosedError):
            return await self._steer(case, Cancel(by=by and person(by), reason=remark(reason)))
        return await self._cases.show(case)

    async def handoff(self, case: str) -> Handoff:
        """What a person needs in order to carry on, at any point in the case."""
        return handoff(await self._cases.read(case))

    async def resend(self, case: str) -> int:
        """Sends the case's failed notices again, under their own ids. Returns how many."""
        record = await self._cases.read(case)
        sends = (each for each in record.amendments if isinstance(each, Delivered))
        latest = {(each.notice, each.channel): each for each in sends}
        failed = [each for each in latest.values() if each.status == "failed"]
        entries = await asyncio.to_thread(lambda: [e.head for e in self._records.read(case)])
        heads = {head.sequence: head for head in entries}
        for each in failed:
            head = heads[each.sequence]
            sending = Sending(case=case, head=head, kinds=(each.kind,), channel=each.channel)
            await self._notify(sending, f"{each.kind}/{each.channel}")
        return len(failed)

    async def _steer(self, case: str, body: Body, wait: bool = True) -> Case:
        return await self._messenger.send(case, self._messenger.message(case, body), wait)

    async def _review(
        self,
        shown: Case,
        approved: bool,
        by: str,
        approval: str | None,
        reason: str | None,
        wait: bool,
    ) -> Case:
        if shown.approval is None:
            raise RefusedError(f"nothing in {shown.case} is awaiting approval")
        if approval is not None and not approval.isalnum():
            raise NotFoundError("an approval's id looks like d3")
        review = Review(
            receipt=approval or shown.approval.id,
            approved=approved,
            by=person(by),
            reason=remark(reason),
        )
        return await self._steer(shown.case, review, wait)

    async def _amend_decision(
        self, case: str, amendment: Confirmed | Overridden, operation: str
    ) -> Case:
        state = await self._cases.state(case)
        if not policy_of(state).may_approve(state.rubric.approval.approvers, amendment.by):
            raise RefusedError("that person is not among the rubric's approvers")
        await (
            self._connection.temporal()
        )  # Without it nobody could be told, so fail before writing.
        record = await self._cases.amend(case, amendment, operation)
        await self._notify(Sending(case=case, head=record.head, kinds=("result",)), "result")
        return record.view()

    async def _notify(self, sending: Sending, name: str) -> None:
        try:
            with suppress(WorkflowAlreadyStartedError):
                await (await self._connection.temporal()).start_workflow(
                    "onrecord.Send",
                    sending,
                    id=f"{sending.case}/send/{sending.head.sequence}/{name}",
                    task_queue=self._settings.task_queue,
                )
        except RPCError as error:
            raise unreachable(error) from None
