"""Brings a case up to date with its ticket.

It compares the whole ticket with the record, and keeps nothing of its own. So it can run at any
time and any number of times, and it does not matter which webhooks came, or in what order.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.scheduling import time_allowed
from onrecord.client import naming
from onrecord.client.arguments import MAX_NAME
from onrecord.client.comments import as_answer, as_letter_text
from onrecord.client.services import Services
from onrecord.errors import ClosedError, ErasedError, InputError, NotFoundError, RefusedError
from onrecord.helpdesk import Comment, Ticket
from onrecord.outbound.desks import threads
from onrecord.outbound.desks.desk import Desk
from onrecord.policy.amendments import Noted, Said
from onrecord.policy.events import Received, TicketRef
from onrecord.policy.messages import Body, Cancel, HandBack, Message, Submit, TakeOver
from onrecord.settings import Settings

_SCOPE = ":ticket"
"""No rubric has this name, so no caller's key can name a ticket's case."""


@dataclass(frozen=True)
class Tickets:
    _settings: Settings
    _services: Services
    _desk: Desk
    _serves: Callable[[str], bool]
    """Whether the channel may have cases of the rubric with this name."""

    async def has_case(self, id: str) -> bool:
        return await asyncio.to_thread(self._services.records.exists, self._first_case(id))

    async def follow(self, id: str, connected: datetime) -> bool:
        """False if the case has no record yet, so that this must be done again shortly."""
        cases, ticket = self._services.cases, await self._desk.read(id)
        try:
            case = (await cases.chain(self._first_case(id)))[-1]
            terms = (await cases.state(case)).terms
        except NotFoundError:
            if ticket and _wants_a_case(ticket, connected):
                return not await self._start(ticket)
            return await self._leave(ticket)
        except ErasedError:
            return await self._leave(ticket)
        if terms.ticket != self._ref(id):
            return True  # Another channel on the same helpdesk has it.
        if not self._serves(terms.rubric.name):
            return await self._leave(ticket)
        try:
            record = await cases.read(case)
        except NotFoundError:
            return False
        if record.state.closure:
            return await self._after_the_close(record, ticket)
        try:
            await self._catch_up(record, ticket)
        except ClosedError:
            return False
        return True

    async def _start(self, ticket: Ticket) -> bool:
        """A ticket that cannot have its case goes to the agents, who are told why."""
        try:
            await self._launch(ticket)
        except InputError as error:
            words = f"onrecord could not start a case for this ticket: {error}"
            await self._desk.tell_agents(ticket, words, f"unstarted-{ticket.id}")
            await self._leave(ticket)
            return False
        return True

    async def _launch(self, ticket: Ticket) -> None:
        services, starts = self._services, self._desk.table.starts
        beside = self._settings.config_file.parent / Path(starts).expanduser()
        terms = await services.resolver.terms(
            beside if beside.is_file() else starts,
            None,
            key=self._key(ticket.id),
            scope=_SCOPE,
            # Not `email`, or an email channel would put each question a second time.
            subject=_one_line(ticket.email) or f"{self._desk.name} ticket {ticket.id}",
            name=_one_line(ticket.name),
            context={"helpdesk": self._desk.name, "ticket": ticket.id},
        )
        if not self._serves(terms.rubric.name):
            raise InputError(f'the channel\'s key "rubrics" leaves out "{terms.rubric.name}"')
        terms = terms.model_copy(update={"ticket": self._ref(ticket.id)})
        run = await asyncio.to_thread(services.launcher.prepare, terms, ())
        until = datetime.now(UTC) + time_allowed(terms) + terms.rubric.retention
        inbox = [
            await self._message(terms.case, until, ticket, each)
            for each in ticket.comments
            if threads.is_customers(each)
        ]
        await services.launcher.launch(terms, run.model_copy(update={"inbox": tuple(inbox)}))

    async def _catch_up(self, record: CaseRecord, ticket: Ticket | None) -> None:
        holder = record.state.taken_over_by
        if ticket:
            comments = _of_this_case(record, ticket)
            copied = {letter.id for _, letter in record.letters}
            standing = threads.standing_replies(comments)
            for each in comments:
                if threads.is_customers(each):
                    await self._hear(record, ticket, each)
                elif _is_a_persons(each) and threads.id_in_record(each) not in copied:
                    # What led up to an agent's asking for the case neither takes it nor returns it.
                    if holder or each in standing or each.at > record.state.opened_at:
                        holder = await self._steer(record, each, holder)
                    await self._copy(record, each)  # Last, since it shows that the rest is done.
        if ticket is None or ticket.finished:
            reason = "The ticket was solved." if ticket else "The ticket was deleted."
            await self._send(record, "ticket-finished", Cancel(by=self._desk.name, reason=reason))
        elif holder:
            await self._leave(ticket)

    async def _hear(self, record: CaseRecord, ticket: Ticket, comment: Comment) -> None:
        received = (each.message for _, each in record.events if isinstance(each, Received))
        message = next((e for e in received if e.id == threads.id_in_record(comment)), None)
        if message is None:
            question = _in_reply_to(record, ticket, comment)
            until = record.state.keep_until
            message = await self._message(record.case, until, ticket, comment, question)
        elif record.state.taken_over_by or comment not in threads.after_our_last_reply(ticket):
            return
        # Until we have replied, one that is sealed is sent again: its entry may yet be abandoned.
        await self._services.messenger.send(record.case, message, wait=False)

    async def _message(
        self,
        case: str,
        keep_until: datetime,
        ticket: Ticket,
        comment: Comment,
        question: str | None = None,
    ) -> Message:
        submissions = self._services.submissions
        answer, unread = await as_answer(self._desk, ticket, comment)
        if unread:
            words = "\n".join(["onrecord could not read what the customer attached:", *unread])
            await self._desk.tell_agents(ticket, words, f"unread-{comment.id}")
        staging = submissions.staging(case, keep_until)
        body = await asyncio.to_thread(submissions.stage, staging, answer, question=question)
        if question is None:
            first, *files = body.items
            body = Submit(items=(first.model_copy(update={"unprompted": True}), *files))
        # It has no digest, so a comment that was edited or redacted since is still a repeat.
        return Message(id=threads.id_in_record(comment), body=body)

    async def _steer(self, record: CaseRecord, comment: Comment, holder: str | None) -> str | None:
        """Gives who has the case after this comment."""
        id, by = threads.id_in_record(comment), self._author(comment)
        with suppress(RefusedError):  # Someone has done the same, or the case has just closed.
            if threads.is_agents_reply(comment) and by != holder:
                await self._send(record, id, TakeOver(by=by))
                return by
            if threads.is_command(comment) and holder:
                await self._send(record, id, HandBack(by=by))
                return None
        return holder

    async def _copy(self, record: CaseRecord, comment: Comment) -> None:
        id, by = threads.id_in_record(comment), self._author(comment)
        kind = Said if threads.is_agents_reply(comment) else Noted
        text = as_letter_text(comment, redact=self._settings.redact)
        letter = kind(at=datetime.now(UTC), id=id, by=by, text=text)
        # No notice follows, since the ticket has these words already.
        operation = f"letter-{self._services.messenger.id_of(record.case, id)}"
        await self._services.cases.amend(record.case, letter, operation)

    async def _send(self, record: CaseRecord, id: str, body: Body) -> None:
        message = Message(id=id, body=body)
        await self._services.messenger.send(record.case, message, wait=False)

    async def _after_the_close(self, record: CaseRecord, ticket: Ticket | None) -> bool:
        """The ticket is the agents' now, and what passes on it is no part of the case."""
        if ticket is None or ticket.finished:
            return True
        copied = {letter.id for _, letter in record.letters}
        for comment in threads.since(ticket, record.state.at):
            if threads.is_command(comment) and threads.id_in_record(comment) not in copied:
                words = f"{record.case} has closed, so onrecord asks nothing more on this ticket."
                await self._desk.tell_agents(ticket, words, f"closed-{comment.id}")
        heard = record.state.messages
        said = [each for each in ticket.comments if each.public and _is_a_persons(each)]
        if said and threads.id_in_record(said[-1]) not in heard:
            await self._leave(ticket)
        return True

    async def _leave(self, ticket: Ticket | None) -> bool:
        """A customer whom no case will answer must not wait in a bot's inbox."""
        public = [e for e in ticket.comments if e.public and _is_a_persons(e)] if ticket else []
        if ticket and ticket.parked and public and public[-1].role != "agent":
            await self._desk.release(ticket)
        return True

    def _author(self, comment: Comment) -> str:
        return _one_line(comment.author) or self._desk.name

    def _key(self, id: str) -> str:
        return f"{self._desk.table.site} {id}"

    def _first_case(self, id: str) -> str:
        return naming.case_id(self._services.records, _SCOPE, self._key(id))

    def _ref(self, id: str) -> TicketRef:
        return TicketRef(channel=self._desk.name, site=self._desk.table.site, id=id)


def _wants_a_case(ticket: Ticket, connected: datetime) -> bool:
    """Not one that a person has answered, that had a case once, or that lay there before."""
    comments = ticket.comments
    is_asked_for = any(
        (threads.is_customers(each) or threads.is_command(each)) and each.at >= connected
        for each in comments
    )
    had_one = any(each.mark and each.public for each in comments)
    is_free = ticket.eligible and not ticket.finished and not threads.standing_replies(comments)
    return is_free and is_asked_for and not had_one


def _is_a_persons(comment: Comment) -> bool:
    return comment.role != "automation" and not comment.mark


def _of_this_case(record: CaseRecord, ticket: Ticket) -> list[Comment]:
    """A linked case has the earlier comments from the case that it follows."""
    return threads.since(ticket, record.state.opened_at if record.state.terms.previous else None)


def _in_reply_to(record: CaseRecord, ticket: Ticket, comment: Comment) -> str | None:
    """The question that stood above it, so a late "yes" is not taken for the next one's answer."""
    above = ticket.comments[: list(ticket.comments).index(comment)]
    ours = [each for each in above if (each.mark or "").startswith(record.case)]
    asked = next(filter(None, map(threads.question_in, reversed(ours))), None)
    return asked if record.state.question(asked) else None


def _one_line(text: str | None) -> str | None:
    printable = "".join(each if each.isprintable() else " " for each in text or "")
    return " ".join(printable.split())[:MAX_NAME] or None
