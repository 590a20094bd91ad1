"""Seals a case's events, and with them whatever a model is about to be given."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from temporalio import activity
from temporalio.exceptions import ApplicationError

from onrecord.activities.liveness import heartbeating
from onrecord.activities.payloads import SEAL, Sealed, Sealing
from onrecord.assessors.base import Assessor
from onrecord.cases import snapshotting
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.errors import OnrecordError
from onrecord.outbound.channels import Channels
from onrecord.policy.events import Assessed, Balloted, Decided, Received, Snapshotted
from onrecord.policy.messages import Extend
from onrecord.policy.requests import Ballot, Setup
from onrecord.policy.steps import Assess
from onrecord.record.entries import Superseded


@dataclass(frozen=True)
class Sealer:
    casebook: Casebook
    assessors: Callable[[str], Assessor]
    channels: Channels
    index: Callable[[CaseRecord], None]
    index_soon: Callable[[CaseRecord], None]

    @activity.defn(name=SEAL)
    async def seal(self, sealing: Sealing) -> Sealed:
        async with heartbeating():
            try:
                return await asyncio.to_thread(self._seal, sealing)
            except Superseded:
                raise ApplicationError(
                    "a later attempt sealed this entry", type="superseded", non_retryable=True
                ) from None

    def _seal(self, sealing: Sealing) -> Sealed:
        folded = self.casebook.preview(sealing.case, sealing.after, sealing.events)
        if sealing.state not in (None, folded.state.digest):
            raise ApplicationError(
                "the workflow and its record disagree", type="diverged", non_retryable=True
            )
        request = self._request(sealing, folded)
        events = (*sealing.events, request) if request else sealing.events
        record = self.casebook.seal(sealing.case, sealing.after, events, sealing.at)
        if any(isinstance(e, Received) and isinstance(e.message.body, Extend) for e in events):
            self.casebook.records.extend_locks(record.case, record.state.keep_until)
        if _is_ordinary_turn(record):
            self.index_soon(record)
        elif not request or not sealing.after:
            self.index(record)
        checked = {}
        if isinstance(request, Snapshotted):
            # Checks cost nothing and cannot be down, so they run here, as soon as the lock is on.
            checked = snapshotting.check(record, request.snapshot)
        notices = record.policy.notices_for(record.state, events[-1])
        return Sealed(
            head=record.head,
            request=request,
            checked=checked,
            notices=tuple(filter(self.channels.names_for, notices)),
        )

    def _request(self, sealing: Sealing, record: CaseRecord) -> Snapshotted | Balloted | None:
        if sealing.step is None:
            return None
        terms = record.state.terms
        if isinstance(sealing.step, Assess):
            snapshot = snapshotting.snapshot(record, sealing.step.plan, self._setup(terms.model))
            return Snapshotted(at=sealing.at, snapshot=snapshot)
        ballot = Ballot(setup=self._setup(terms.selector or terms.model), **dict(sealing.step))
        return Balloted(at=sealing.at, ballot=ballot)

    def _setup(self, model: str) -> Setup:
        try:
            return self.assessors(model).setup()
        except OnrecordError:
            # The call will fail for the same reason, and the rubric's fallback will run.
            return Setup(model=model, prompt="unavailable")


def _is_ordinary_turn(record: CaseRecord) -> bool:
    """From one question straight to the next. It moves the case to no other list."""
    last = [event for _, event in record.events[-6:]]
    return (
        list(map(type, last)) == [Assessed, Decided, Received, Snapshotted, Assessed, Decided]
        and all(e.question and not e.receipt.needs_approval for e in last if isinstance(e, Decided))
        and not any(v.cause for e in last if isinstance(e, Assessed) for v in e.verdicts.values())
    )
