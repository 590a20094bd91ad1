"""What named people make of a closed case: they confirm, override or correct its result."""

import asyncio
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from onrecord.cases import rescreening
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.casebook import Casebook
from onrecord.client.arguments import person, remark
from onrecord.client.cases import Cases
from onrecord.client.messenger import Messenger
from onrecord.client.notices import Notices
from onrecord.client.staleness import Staleness
from onrecord.errors import InputError, RefusedError, StaleError
from onrecord.policy.amendments import Confirmed, Corrected, Overridden
from onrecord.policy.messages import Correct
from onrecord.policy.receipts import Decision
from onrecord.policy.state import CaseState
from onrecord.policy.versions import policy_of
from onrecord.policy.views import Case

_Ruling = Confirmed | Overridden | Corrected


@dataclass
class Decisions:
    _casebook: Casebook
    _cases: Cases
    _staleness: Staleness
    _messenger: Messenger
    _notices: Notices

    async def override(
        self,
        case: str,
        decision: Decision,
        *,
        by: str,
        reason: str,
        message_id: str | None = None,
        seen: str | None = None,
    ) -> Case:
        """Puts a person's decision in force. The original stays in the record beside it."""
        ruling = self._overridden(case, decision, by, reason, message_id)
        if (await self._cases.show(case)).original_decision is None:
            raise RefusedError(f"{case} has made no decision to override")
        return await self._rule(case, ruling, seen, confirming=False)

    async def confirm(
        self, case: str, by: str, reason: str | None, message_id: str | None, seen: str | None
    ) -> Case:
        id = self._id(case, message_id)
        ruling = Confirmed(at=datetime.now(UTC), by=person(by), reason=remark(reason), id=id)
        return await self._rule(case, ruling, seen, confirming=True)

    async def hold_instead(
        self, case: str, by: str, reason: str | None, message_id: str | None, seen: str | None
    ) -> Case:
        reason = remark(reason) or "The recommended rejection was not confirmed."
        ruling = self._overridden(case, "hold", by, reason, message_id)
        return await self._rule(case, ruling, seen, confirming=True)

    async def correct(
        self, case: str, given: Correct, message_id: str | None, seen: str | None
    ) -> Case:
        id, fields = self._id(case, message_id), given.model_dump(exclude={"type"})
        ruling = Corrected(at=datetime.now(UTC), id=id, **fields)
        return await self._rule(case, ruling, seen, confirming=False)

    async def has(self, case: str, message_id: str) -> bool:
        if not (await self._cases.state(case)).closure:
            return False
        id = self._id(case, message_id)
        return any(each.id == id for each in _rulings(await self._cases.read(case)))

    def _id(self, case: str, message_id: str | None) -> str:
        return self._messenger.id_of(case, message_id or secrets.token_hex(16))

    def _overridden(
        self, case: str, decision: Decision, by: str, reason: str, message_id: str | None
    ) -> Overridden:
        if decision not in ("pass", "hold", "reject"):
            raise InputError("a decision is pass, hold or reject")
        if not (why := remark(reason)):
            raise InputError("an override needs a reason")
        id = self._id(case, message_id)
        return Overridden(at=datetime.now(UTC), decision=decision, by=person(by), reason=why, id=id)

    async def _rule(self, case: str, ruling: _Ruling, seen: str | None, confirming: bool) -> Case:
        """Each ruling claims the next number, so of two that race one is written.

        The other comes round again, and is judged on the case as it then is.
        """
        record = await self._cases.read(case)
        check_approver(record.state, ruling.by)
        while not (ours := next((e for e in _rulings(record) if e.id == ruling.id), None)):
            await self._staleness.check(case, seen, Confirmed, Overridden, Corrected)
            if confirming:
                await self._check_confirmable(record)
            operation = f"decision-{len(_rulings(record)) + 1}"
            record = await self._notices.amend_and_tell(case, ruling, operation, "result")
        if ours.model_dump(exclude={"at", "named"}) != ruling.model_dump(exclude={"at", "named"}):
            raise InputError("that message id was used for a different message; use a new id")
        return record.view()

    async def _check_confirmable(self, record: CaseRecord) -> None:
        shown = record.view()
        if shown.needs_confirmation:
            # The worker marks these as later cases close. This covers one that it has not marked.
            if not (
                later := await asyncio.to_thread(rescreening.later_result, self._casebook, record)
            ):
                return
            marked = await self._cases.amend(record.case, later, rescreening.OPERATION)
            shown = marked.view()
        if ruling := shown.overrides[-1] if shown.overrides else shown.confirmation:
            verb = "confirmed" if isinstance(ruling, Confirmed) else "overrode"
            raise RefusedError(f"{ruling.by} already {verb} the rejection of {record.case}")
        if shown.superseded_by:
            raise StaleError(
                f"The same subject was assessed again in {shown.superseded_by}, and was not "
                "rejected there, so this rejection can no longer be confirmed."
            )
        raise RefusedError(f"nothing in {record.case} is awaiting approval")


def check_approver(state: CaseState, by: str) -> None:
    """Where a rubric decides, a correction can change the decision as an override does."""
    rubric = state.rubric
    if rubric.decision and not policy_of(state).may_approve(rubric.approval.approvers, by):
        raise RefusedError("that person is not among the rubric's approvers")


def _rulings(record: CaseRecord) -> list[_Ruling]:
    return [each for each in record.amendments if isinstance(each, _Ruling)]
