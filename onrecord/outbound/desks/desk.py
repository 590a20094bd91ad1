"""One helpdesk channel. It posts each comment once, whatever becomes of an attempt."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, TypeVar

from onrecord.helpdesk import (
    Attachment,
    Changes,
    Conflict,
    Helpdesk,
    HelpdeskError,
    PrivateNote,
    PublicReply,
    Ticket,
    Update,
)
from onrecord.outbound.desks import posts, threads
from onrecord.outbound.desks.tables import DeskTable
from onrecord.outbound.notices import Notice, SendError
from onrecord.outbound.on_ticket import OnTicket

T = TypeVar("T")

_TRIES = 5
_LONGEST_CALL = 300


@dataclass(frozen=True)
class Desk:
    name: str
    table: DeskTable
    _helpdesk: Helpdesk

    async def changes(self, since: datetime, cursor: str | None) -> Changes:
        return await _guarded(lambda: self._helpdesk.changes(since, cursor))

    async def read(self, id: str) -> Ticket | None:
        return await _guarded(lambda: self._helpdesk.read(id))

    async def download(self, attachment: Attachment) -> bytes:
        return await _guarded(lambda: self._helpdesk.download(attachment))

    async def check(self) -> str:
        return await _guarded(self._helpdesk.check)

    def verify(self, headers: Mapping[str, str], body: bytes) -> str | None:
        return self._helpdesk.verify(headers, body)

    async def tell_agents(self, ticket: Ticket, words: str, mark: str) -> None:
        note = posts.private_note(words, mark)
        if not threads.has_mark(ticket, mark):
            await self._on_the_latest(ticket.id, lambda latest: self._post(latest, note))

    async def release(self, ticket: Ticket) -> None:
        """Puts a parked ticket where agents see it."""
        await _guarded(lambda: self._helpdesk.update(ticket, Update(status="open")))

    async def send(self, notice: Notice) -> Literal["sent", "skipped"]:
        on = notice.ticket
        if on is None or (on.ticket.channel, on.ticket.site) != (self.name, self.table.site):
            return "skipped"
        try:
            if not await self._on_the_latest(on.ticket.id, lambda it: self._say(it, notice, on)):
                return "skipped"
            if notice.kind not in ("reminder", "message"):
                await self._on_the_latest(on.ticket.id, lambda it: self._change(it, notice, on))
        except HelpdeskError as error:
            raise SendError(error.retryable, error.retry_after, str(error)) from None
        return "sent"

    async def _say(self, ticket: Ticket, notice: Notice, on: OnTicket) -> bool:
        post = posts.post_for(notice, on, ticket)
        if not threads.has_mark(ticket, post.mark) and posts.is_unwanted(notice, on, ticket):
            return False
        await self._post(ticket, post)
        return True

    async def _post(self, ticket: Ticket, post: PublicReply | PrivateNote) -> None:
        """Neither helpdesk has idempotent comments, so each is looked for before it is posted."""
        if threads.has_mark(ticket, post.mark):
            return
        if isinstance(post, PublicReply):
            await _guarded(lambda: self._helpdesk.reply(ticket, post))
        else:
            await _guarded(lambda: self._helpdesk.note(ticket, post))

    async def _change(self, ticket: Ticket, notice: Notice, on: OnTicket) -> None:
        """A field, tag or assignee that is refused must not keep the ticket from the agents."""
        whole = posts.update_for(notice, on, ticket, self.table)
        refusal = None
        for update in (whole, replace(whole, fields={}), Update(status=whole.status)):
            try:
                await self._update(ticket, update)
                break
            except HelpdeskError as error:
                if error.retryable:
                    raise
                refusal = refusal or error
        if refusal:
            raise HelpdeskError(
                f"the comment is posted, but not every field or change was taken: {refusal}",
                retryable=False,
            )

    async def _update(self, ticket: Ticket, update: Update) -> None:
        if update != Update():
            await _guarded(lambda: self._helpdesk.update(ticket, update))

    async def _on_the_latest(self, id: str, act: Callable[[Ticket], Awaitable[T]]) -> T:
        for _ in range(_TRIES):
            if (ticket := await self.read(id)) is None:
                raise HelpdeskError("the ticket is no longer in the helpdesk", retryable=False)
            try:
                return await act(ticket)
            except Conflict:
                continue
        raise HelpdeskError("the ticket kept changing while it was being written to")


async def _guarded(call: Callable[[], Awaitable[T]]) -> T:
    """Only the type of an unforeseen error is told, since its message may quote a ticket."""
    try:
        async with asyncio.timeout(_LONGEST_CALL):
            return await call()
    except HelpdeskError:
        raise
    except SendError as error:
        failure = HelpdeskError(str(error), retry_after=error.retry_after)
    except Exception as error:
        failure = HelpdeskError(f"the helpdesk's adapter raised {type(error).__name__}")
    raise failure
