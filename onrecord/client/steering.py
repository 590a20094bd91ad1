"""What named people do to a case. The client trusts the name; the web server authenticates it.

An action that returns is done, and one that raises was refused and never takes effect, with two
exceptions: `PendingError` and `UnconfirmedError`. A repeat with the same `message_id` counts once,
and says how the first ended. `seen` is the `head` of the case that the person looked at. `timeout`
is how many seconds to wait before an action is left pending.
"""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

from pydantic import JsonValue

from onrecord.cases.correcting import correction
from onrecord.cases.handoff import Handoff, handoff
from onrecord.client.arguments import as_duration, person, remark
from onrecord.client.cases import Cases
from onrecord.client.decisions import Decisions, check_approver
from onrecord.client.histories import Histories
from onrecord.client.messenger import Messenger
from onrecord.client.retrying import Unanswered
from onrecord.client.staleness import Staleness
from onrecord.client.terms import require_policy
from onrecord.errors import (
    ClosedError,
    InputError,
    NotFoundError,
    PendingError,
    RefusedError,
    UnavailableError,
    UnconfirmedError,
)
from onrecord.policy.events import Received
from onrecord.policy.messages import (
    Body,
    Cancel,
    Extend,
    HandBack,
    Message,
    Pin,
    Review,
    SetVariant,
    TakeOver,
)
from onrecord.policy.verdicts import MAX_NOTE_LENGTH
from onrecord.policy.views import Case
from onrecord.settings import Settings


class Asked(NamedTuple):
    id: str
    seen: str | None
    timeout: float | None

    @classmethod
    def of(cls, id: str | None, seen: str | None, timeout: float | None) -> Self:
        return cls(id or secrets.token_hex(8), seen, timeout)


@dataclass
class Steering:
    _settings: Settings
    _warn: Callable[[str], None]
    _cases: Cases
    _histories: Histories
    _staleness: Staleness
    _messenger: Messenger
    _decisions: Decisions

    async def approve(
        self,
        case: str,
        *,
        by: str,
        approval: str | None = None,
        reason: str | None = None,
        wait: bool = True,
        message_id: str | None = None,
        seen: str | None = None,
        timeout: float | None = None,
    ) -> Case:
        """Approves the action that is waiting, or confirms a recommended rejection.

        Give the id of the `approval` that the person saw, so that no later one is approved unseen.
        """
        if approval is None and await self._recommends_rejection(case):
            return await self._decisions.confirm(case, by, reason, message_id, seen)
        review = Review(receipt=approval or "", approved=True, by=person(by), reason=remark(reason))
        return await self._steer(case, review, Asked.of(message_id, seen, timeout), wait)

    async def deny(
        self,
        case: str,
        *,
        by: str,
        approval: str | None = None,
        reason: str | None = None,
        wait: bool = True,
        message_id: str | None = None,
        seen: str | None = None,
        timeout: float | None = None,
    ) -> Case:
        """Refuses the action that is waiting, or turns a recommended rejection into a hold."""
        if approval is None and await self._recommends_rejection(case):
            return await self._decisions.hold_instead(case, by, reason, message_id, seen)
        review = Review(
            receipt=approval or "", approved=False, by=person(by), reason=remark(reason)
        )
        return await self._steer(case, review, Asked.of(message_id, seen, timeout), wait)

    async def take_over(
        self,
        case: str,
        *,
        by: str,
        message_id: str | None = None,
        seen: str | None = None,
        timeout: float | None = None,
    ) -> Case:
        """Stops questions, reminders and actions. Evidence is still taken and assessed."""
        by = person(by)
        shown = await self._steer(case, TakeOver(by=by), Asked.of(message_id, seen, timeout))
        # One that was left pending can be overtaken before its sender learns that it was done.
        if shown.outcome:
            self._warn(f"{by} took {case} over, but it has closed as {shown.outcome}")
        elif shown.taken_over_by not in (by, None):
            self._warn(f"{by} took {case} over, but {shown.taken_over_by} has it now")
        return shown

    async def hand_back(
        self,
        case: str,
        *,
        by: str,
        message_id: str | None = None,
        seen: str | None = None,
        timeout: float | None = None,
    ) -> Case:
        """Lets a case that was taken over ask and act again."""
        return await self._steer(case, HandBack(by=person(by)), Asked.of(message_id, seen, timeout))

    async def extend(
        self,
        case: str,
        duration: str | timedelta,
        *,
        by: str,
        message_id: str | None = None,
        seen: str | None = None,
        timeout: float | None = None,
    ) -> Case:
        """Moves the deadline, and the record's locks with it."""
        extension = Extend(duration=as_duration(duration), by=person(by))
        return await self._steer(case, extension, Asked.of(message_id, seen, timeout))

    async def pin(
        self,
        case: str,
        criterion: str,
        *,
        by: str,
        message_id: str | None = None,
        seen: str | None = None,
        timeout: float | None = None,
    ) -> Case:
        """Makes the next decision act on this criterion if the menu permits, with no selector."""
        pin = Pin(criterion=criterion, by=person(by))
        return await self._steer(case, pin, Asked.of(message_id, seen, timeout))

    async def set_variant(
        self,
        case: str,
        variant: str,
        *,
        by: str,
        message_id: str | None = None,
        seen: str | None = None,
        timeout: float | None = None,
    ) -> Case:
        """Assesses the evidence again under this variant. Evidence no longer changes it."""
        require_policy(await self._cases.state(case), 2, "change its variant")
        chosen = SetVariant(variant=variant, by=person(by))
        return await self._steer(case, chosen, Asked.of(message_id, seen, timeout))

    async def correct(
        self,
        case: str,
        criterion: str,
        *,
        by: str,
        reason: str,
        value: JsonValue = None,
        state: str | None = None,
        score: float | None = None,
        message_id: str | None = None,
        seen: str | None = None,
        timeout: float | None = None,
    ) -> Case:
        """Puts a person's verdict or value in force beside the original, open or closed.

        Gaps, the score and the decision follow. `value` is words, such as "8 months", or JSON.
        """
        by, why, asked = person(by), remark(reason), Asked.of(message_id, seen, timeout)
        if not why or len(why) > MAX_NOTE_LENGTH:
            raise InputError(
                f"a correction needs a reason, of at most {MAX_NOTE_LENGTH} characters"
            )
        value = remark(value) if isinstance(value, str) else value
        current = (await self._cases.read(case)).corrected
        check_approver(current, by)
        now = datetime.now(UTC)
        body = await asyncio.to_thread(
            correction,
            current,
            criterion,
            state=state,
            score=score,
            value=value,
            by=by,
            reason=why,
            now=now,
        )
        if not current.closure:
            require_policy(current, 2, "be corrected until it has closed")
        if not current.closure or await self._sealed(case, self._messenger.id_of(case, asked.id)):
            with suppress(ClosedError):
                return await self._steer(case, body, asked)
        return await self._decisions.correct(case, body, asked.id, seen)

    async def cancel(
        self,
        case: str,
        *,
        by: str | None = None,
        reason: str | None = None,
        message_id: str | None = None,
        seen: str | None = None,
        timeout: float | None = None,
    ) -> Case:
        """Closes the case as `cancelled`. A case that has closed already stays as it is."""
        cancel = Cancel(by=by and person(by), reason=remark(reason))
        with suppress(ClosedError):
            return await self._steer(case, cancel, Asked.of(message_id, seen, timeout))
        shown = await self._cases.show(case)
        self._warn(f"{case} had already closed as {shown.outcome}, so nothing was changed")
        return shown

    async def handoff(self, case: str) -> Handoff:
        """What a person needs in order to carry on, at any point in the case."""
        site = self._settings.web_url
        link = site and f"{site.rstrip('/')}/cases/{case}"
        return await asyncio.to_thread(handoff, await self._cases.read(case), link)

    async def is_done(self, case: str, message_id: str) -> bool:
        """Whether the record holds the action that was given this id."""
        id = self._messenger.id_of(case, message_id)
        return bool(await self._sealed(case, id)) or await self._decisions.has(case, message_id)

    async def _recommends_rejection(self, case: str) -> bool:
        if not (await self._cases.state(case)).closure:
            return False
        record = await self._cases.read(case)
        closures = (record.state.closure, record.corrected.closure)
        return any(each and each.decision == "reject" for each in closures)

    async def _steer(self, case: str, body: Body, asked: Asked, wait: bool = True) -> Case:
        if isinstance(body, Review) and body.receipt and not body.receipt.isalnum():
            raise NotFoundError("an approval's id looks like d3")
        id, shown = self._messenger.id_of(case, asked.id), await self._cases.show(case)
        if sealed := await self._sealed(case, id):
            # It is sent even so, because the last entries of a record may yet be abandoned.
            with suppress(UnavailableError if shown.outcome else PendingError):
                await self._send(case, _repeated(sealed, body), asked, wait)
            return await self._cases.show(case)
        if not shown.outcome and (held := await self._held(case, id, asked.timeout)):
            return await self._send(case, _repeated(held, body), asked, wait)
        await self._staleness.check(case, asked.seen)
        if isinstance(body, Review):
            body = _about_what_waits(shown, body)
        if shown.outcome:
            raise ClosedError(f"{case} has closed, so this was not recorded")
        message = self._messenger.message(case, body, asked.id, body.model_dump_json().encode())
        return await self._send(case, message, asked, wait)

    async def _send(self, case: str, message: Message, asked: Asked, wait: bool) -> Case:
        again = f"To learn how it ended, repeat it with the message id {asked.id}."
        try:
            shown = await self._messenger.send_or_leave(case, message, wait, asked.timeout)
        except RefusedError:
            await self._staleness.check(case, asked.seen)  # Someone may have been quicker.
            raise
        except UnconfirmedError as error:
            raise UnconfirmedError(f"{error} {again}") from None
        if shown is None:
            raise PendingError(
                "No worker has carried this out yet. It is kept, and takes effect as soon as one "
                f"can, if the case still allows it then. {again}"
            )
        return shown

    async def _sealed(self, case: str, id: str) -> Message | None:
        with suppress(NotFoundError):
            events = (event for _, event in (await self._cases.read(case)).events)
            messages = (each.message for each in events if isinstance(each, Received))
            return next((each for each in messages if each.id == id), None)
        return None

    async def _held(self, case: str, id: str, timeout: float | None) -> Message | None:
        """Asked before anything is sent, so that a Temporal which is down means a plain refusal."""
        try:
            arrivals = await asyncio.wait_for(self._histories.arrivals(case), timeout)
        except (TimeoutError, Unanswered):
            raise UnavailableError("Temporal did not answer, so nothing was sent.") from None
        return next((each.message for each in arrivals if each.message.id == id), None)


def _repeated(earlier: Message, body: Body) -> Message:
    first = earlier.body
    if isinstance(body, Review) and isinstance(first, Review) and not body.receipt:
        body = body.model_copy(update={"receipt": first.receipt})
    if body != first:
        raise InputError("that message id was used for a different message; use a new id")
    return earlier


def _about_what_waits(shown: Case, review: Review) -> Review:
    if shown.approval is None:
        raise RefusedError(f"nothing in {shown.case} is awaiting approval")
    return review.model_copy(update={"receipt": review.receipt or shown.approval.id})
