"""Seals a case's events, and with them whatever a model is about to be given."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from temporalio.exceptions import ApplicationError

from onrecord.activities.liveness import discreetly, heartbeating
from onrecord.activities.payloads import Sealed, Sealing
from onrecord.assessors.base import Assessor
from onrecord.cases import snapshotting
from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.errors import OnrecordError, UnavailableError
from onrecord.outbound.channels import Channels
from onrecord.policy.events import Assessed, Balloted, Decided, Heard, Received, Snapshotted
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

    async def seal(self, sealing: Sealing) -> Sealed:
        async with heartbeating():
            return await asyncio.to_thread(self._seal, sealing)

    def _seal(self, sealing: Sealing) -> Sealed:
        with _telling_lasting_failures(sealing):
            folded = self.casebook.preview(sealing.case, sealing.after, sealing.events)
            if sealing.state not in (None, folded.state.digest):
                raise ApplicationError(
                    "the workflow and its record disagree", type="diverged", non_retryable=True
                )
            request, checked = self._request(sealing, folded), {}
            if isinstance(request, Snapshotted):
                # Checks cost nothing and cannot be down, so they need no activity of their own.
                checked = snapshotting.check(folded, request.snapshot)
            events = sealing.events
            if request:
                events = (*events, request)
                folded = folded.extended(folded.head, Body(events=(request,)))
            record = self.casebook.seal(sealing.case, sealing.after, events, sealing.at, folded)
        if any(isinstance(e, Received) and isinstance(e.message.body, Extend) for e in events):
            self.casebook.records.extend_locks(record.case, record.state.keep_until)
        if _is_ordinary_turn(record):
            self.index_soon(record)
        elif not request or not sealing.after:
            self.index(record)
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
            snapshot = snapshotting.snapshot(
                record, sealing.step.plan, self._setup(record, terms.model)
            )
            return Snapshotted(at=sealing.at, snapshot=snapshot)
        ballot = Ballot(
            setup=self._setup(record, terms.selector or terms.model), **dict(sealing.step)
        )
        return Balloted(at=sealing.at, ballot=ballot)

    def _setup(self, record: CaseRecord, model: str) -> Setup:
        try:
            return snapshotting.fitted(record, self.assessors(model).setup())
        except OnrecordError:
            # The call will fail for the same reason, and the rubric's fallback will run.
            return Setup(model=model, prompt="unavailable")


@contextmanager
def _telling_lasting_failures(sealing: Sealing) -> Iterator[None]:
    """An outage is waited out by retries. Anything else goes back to the workflow, which would
    otherwise sit in this activity for ever, where not even a cancellation reaches it."""
    try:
        with discreetly():
            try:
                yield
            except Superseded:
                raise ApplicationError(
                    "a later attempt sealed this entry", type="superseded", non_retryable=True
                ) from None
    except (OnrecordError, ApplicationError) as error:
        is_settled = isinstance(error, ApplicationError) and error.non_retryable
        # A workflow that sends no state is the first release's, which could not handle it.
        if is_settled or isinstance(error, UnavailableError) or sealing.state is None:
            raise
        raise ApplicationError(str(error), type="unsealable", non_retryable=True) from None


def _is_ordinary_turn(record: CaseRecord) -> bool:
    """From one question straight to the next. It moves the case to no other list."""
    last = [event for _, event in record.events[-8:] if not isinstance(event, Heard)][-6:]
    return (
        list(map(type, last)) == [Assessed, Decided, Received, Snapshotted, Assessed, Decided]
        and all(e.question and not e.receipt.needs_approval for e in last if isinstance(e, Decided))
        and not any(e.raised for e in last if isinstance(e, Decided))
        and not any(v.cause for e in last if isinstance(e, Assessed) for v in e.verdicts.values())
    )
