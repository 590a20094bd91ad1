"""Takes in mail: finds its case or opens one, and holds back what must settle nothing.

Taking the same mail again changes nothing, so a caller that is unsure simply repeats.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from onrecord import extras
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.reply_tokens import Addressed, addressed_in
from onrecord.cases.scheduling import time_allowed
from onrecord.cases.wording import HELD
from onrecord.catalog.catalog import Catalog
from onrecord.client import naming
from onrecord.client.cases import Cases
from onrecord.client.correspondence import Correspondence
from onrecord.client.inputs import Retrieved
from onrecord.client.launcher import Launcher
from onrecord.client.mail_evidence import Mail
from onrecord.client.messenger import Messenger, accepted
from onrecord.client.opener import Opener
from onrecord.client.resolver import Resolver
from onrecord.client.submissions import Submissions
from onrecord.errors import (
    ClosedError,
    ErasedError,
    InputError,
    NotFoundError,
    PendingError,
    RefusedError,
    SettingsError,
    UnavailableError,
    UnreadableError,
)
from onrecord.intake.redaction import redact_text
from onrecord.intake.sender_checks import fails_authentication
from onrecord.outbound.channels import Channels
from onrecord.outbound.mail_table import EmailTable, plain_address
from onrecord.policy.amendments import HeldBecause
from onrecord.policy.events import Received, Terms
from onrecord.policy.messages import Message, Submit, Thread
from onrecord.policy.views import Case
from onrecord.record.records import Records
from onrecord.settings import Settings
from onrecord.workflows.interface import Run

if TYPE_CHECKING:
    from onrecord.intake.arrivals import Arrival

_SEALING_SECONDS = 30


class Taken(NamedTuple):
    fate: Literal["taken", "held", "ignored", "left"]
    """`held` is in a case's record, for staff. `left` is in none, and needs a person."""
    case: str | None = None
    why: str = ""


class _Post(NamedTuple):
    """One mail, and the channel that it came through."""

    name: str
    channel: EmailTable
    arrival: "Arrival"
    data: bytes

    @property
    def sender(self) -> str | None:
        return plain_address(self.arrival.sender)

    @property
    def is_forged(self) -> bool:
        results, server = self.arrival.authentication, self.channel.authserv_id
        return fails_authentication(results, self.sender or "", server)

    @property
    def is_from_a_list(self) -> bool:
        """A shared address is often a group, which marks all that it passes on as a list's."""
        marks = self.arrival.list_headers
        return bool(marks) and not any(f"mailto:{x}>" in marks for x in self.channel.own_addresses)


@dataclass
class Mailroom:
    _settings: Settings
    _records: Records
    _catalog: Catalog
    _warn: Callable[[str], None]
    _cases: Cases
    _resolver: Resolver
    _messenger: Messenger
    _submissions: Submissions
    _launcher: Launcher
    _opener: Opener
    _correspondence: Correspondence

    async def receive(self, channel: str, message: bytes, *, wait: bool = True) -> Case | None:
        """Takes one raw mail that came to an email channel, and returns its case.

        An automatic reply, or a list's mail, changes nothing, and gives `None` if it has no case.
        A mail that no case can keep is refused, so that the caller keeps it.
        """
        fate, case, why = await self.take(channel, message)
        if fate == "left":
            raise RefusedError(f"the mail was not taken, because {why}; pass it to a person")
        if fate != "taken":
            self._warn(f"the mail was {'held for staff' if fate == 'held' else fate}: {why}")
        if case is None:
            return None
        with accepted(f"{case} has the mail, which need not be given again"):
            return await (self._messenger.wait(case) if wait else self._cases.show(case))

    async def take(self, channel: str, data: bytes) -> Taken:
        extras.require("mail")
        from onrecord.intake.arrivals import read_arrival  # It loads the readers of pages.

        table, arrival = self.table(channel), await asyncio.to_thread(read_arrival, data)
        post = _Post(channel, table, arrival, data)
        is_ours = post.sender in post.channel.own_addresses or self._addressed(arrival.id or "")
        if is_ours and not arrival.bounce:
            return Taken("ignored", None, "it is our own")
        found = await self._find(post)
        if arrival.bounce and found:
            return await self._hold(post, found, "bounce")
        if arrival.is_automatic:
            return Taken("ignored", found and found.case, "a machine sent it")
        if found is None:
            return await self._open(post)
        if why := await self._objection(post, found):
            return await self._hold(post, found, why)
        return await self._reply(post, found)

    @cached_property
    def channels(self) -> Channels:
        return Channels.from_settings(self._settings)

    def table(self, name: str) -> EmailTable:
        if isinstance(found := self.channels.declared.get(name), EmailTable):
            return found
        known = [n for n, each in self.channels.declared.items() if isinstance(each, EmailTable)]
        has = f"the email channels are {', '.join(known)}" if known else "see docs/channels.md"
        raise NotFoundError(f"no email channel is declared as {name[:100]!r}; {has}")

    async def _find(self, post: _Post) -> Addressed | None:
        """By our token, or by the mail that opened a case. Never by the sender or the subject."""
        arrival, earlier = post.arrival, post.arrival.references
        places = (arrival.recipients, " ".join(reversed(earlier)), arrival.returned)
        first_mails = dict.fromkeys([arrival.id or arrival.identity, *earlier[:3], *earlier[-3:]])
        opened = (Addressed(self._case_of(post.name, each), True) for each in first_mails)
        for each in (*filter(None, map(self._addressed, places)), *opened):
            with suppress(NotFoundError, ErasedError):
                case = (await self._cases.chain(each.case))[-1]
                if self.channels.serves(post.name, (await self._cases.state(case)).rubric.name):
                    return each
        return None

    async def _objection(self, post: _Post, found: Addressed) -> HeldBecause | None:
        email = await self._cases.email((await self._cases.chain(found.case))[-1])
        if not found.for_respondent:
            return "staff"
        if post.sender is None or post.sender != plain_address(email):
            return "stranger"
        if post.is_forged:
            return "unauthenticated"
        return "list" if post.is_from_a_list else None

    async def _open(self, post: _Post) -> Taken:
        arrival, channel = post.arrival, post.channel
        if post.is_from_a_list:
            return Taken("ignored", None, "a mailing list sent it")
        if channel.starts is None:
            return Taken("left", None, "it belongs to no case, and the channel has no `starts`")
        if post.sender is None or arrival.wants_no_reply:
            return Taken("left", None, "its sender has no address that takes replies")
        if self._addressed(f"{arrival.recipients} {' '.join(arrival.references)}"):
            # A new case would seal the old one's words, which the mail quotes, all over again.
            return Taken("left", None, "it answers a case that is gone, or is another channel's")
        if post.is_forged:
            return Taken("left", None, HELD["unauthenticated"])
        terms = await self._terms(post)
        if await asyncio.to_thread(self._records.exists, terms.case):
            with suppress(ErasedError):
                await self._cases.read(terms.case)
                return await self._reply(post, Addressed(terms.case, True))  # It opened just now.
            return Taken("ignored", None, "its case has been erased")
        if not await self._is_allowed(post, "cases", channel.cases_per_sender):
            return Taken("left", None, "its sender has opened `cases_per_sender` cases in a day")
        try:
            mail = await asyncio.to_thread(Mail.read, arrival, post.data)
        except UnreadableError as error:
            return Taken("left", None, str(error))
        if not (mail.opening() or mail.attachments):
            return Taken("left", None, "it has no subject, no text and no file that can be read")

        def prepare() -> Run:
            run = self._launcher.prepare(terms, ())
            until = datetime.now(UTC) + time_allowed(terms) + terms.rubric.retention
            staging = self._submissions.staging(terms.case, until)
            message = self._message(post, terms.case, mail.submit(staging, mail.opening()))
            return run.model_copy(update={"inbox": (message,)})

        await self._launcher.launch(terms, await asyncio.to_thread(prepare))
        return await self._with_unread_files(post, terms.case, mail)

    async def _terms(self, post: _Post) -> Terms:
        """A fault here is the channel's, and must not be taken for a fault of this one mail."""
        try:
            terms = await self._resolver.terms(
                starting_rubric(self._settings, post.channel),
                None,
                key=f"{post.name}/{post.arrival.id or post.arrival.identity}",
                scope=":mail",
                subject=post.sender,
                email=post.sender,
                name=self._redacted(post.arrival.name) or None,
            )
            await asyncio.to_thread(self._resolver.ready_models, terms)
        except InputError as error:
            raise SettingsError(f"[channels.{post.name}] starts: {error}") from None
        if not self.channels.serves(post.name, terms.rubric.name):
            raise SettingsError(f"[channels.{post.name}] starts: it is not among its `rubrics`")
        return terms

    async def _reply(self, post: _Post, found: Addressed) -> Taken:
        chain = [await self._record(each) for each in await self._cases.chain(found.case)]
        for each in chain[:-1]:
            if self._sealed(post, each) or self._came_late(post, each):
                return Taken("taken", each.case)
        record, case = chain[-1], chain[-1].case
        message = self._sealed(post, record)
        if not (message or await self._is_allowed(post, "mails", post.channel.mails_per_sender)):
            return await self._hold(post, found, "limit")
        try:
            mail = await asyncio.to_thread(Mail.read, post.arrival, post.data)
        except UnreadableError:
            return await self._hold(post, found, "unreadable")
        answers = await asyncio.to_thread(mail.answers, record)
        if not (message or answers or mail.attachments):
            return await self._hold(post, found, "unreadable")
        if record.state.closure and not message:
            return await self._late(post, record, mail)
        # What the record shows is sent too: its last entries may yet be abandoned.
        if message is None:
            staging = self._submissions.staging(case, record.state.keep_until)
            message = self._message(
                post, case, await asyncio.to_thread(mail.submit, staging, answers)
            )
        try:
            with suppress(PendingError):
                await self._messenger.send(case, message, wait=False)
        except ClosedError:
            if not (record := await self._cases.read(case)).state.closure:
                raise UnavailableError(f"{case} is closing; give the mail again") from None
            return await self._late(post, record, mail)
        return await self._with_unread_files(post, case, mail)

    async def _late(self, post: _Post, record: CaseRecord, mail: Mail) -> Taken:
        """Its files are kept with the closed case. Whether to reopen it is for staff to decide."""
        files = [f"[Attached: {each.name}]" for each in mail.attachments]
        words = await asyncio.to_thread(mail.words, record)
        text = "\n\n".join(filter(None, [words, *files, *mail.unread]))
        id = f"mail/{post.arrival.identity}"
        try:
            await self._correspondence.write_late(record.case, text, message_id=id)
        except (RefusedError, InputError):  # It is too long, or one too many.
            return await self._hold(post, Addressed(record.case, True), "limit")
        if kept := [Retrieved((each,), "document", internal=True) for each in mail.attachments]:
            await self._opener.give(record.case, kept, wait=False, reopen=False)
        return Taken("taken", record.case)

    async def _hold(self, post: _Post, found: Addressed, why: HeldBecause) -> Taken:
        record = await self._record((await self._cases.chain(found.case))[-1])
        text = post.arrival.bounce or await asyncio.to_thread(_shown_to_staff, post, record)
        # Were staff mailed about a reply to their own notice, or its bounce, that could loop.
        return await self._keep(post, record.case, why, text, tell=found.for_respondent)

    async def _with_unread_files(self, post: _Post, case: str, mail: Mail) -> Taken:
        if mail.unread:
            await self._record(case)
            await self._keep(post, case, "unreadable", "\n".join(mail.unread), tell=True)
        return Taken("taken", case)

    async def _keep(self, post: _Post, case: str, why: HeldBecause, text: str, tell: bool) -> Taken:
        arrival = post.arrival
        try:
            await self._correspondence.hold_mail(
                case, why, arrival.sender, text, f"held/{arrival.identity}", tell=tell
            )
        except RefusedError as error:
            return Taken("left", case, str(error))
        return Taken("held", case, HELD[why])

    async def _record(self, case: str) -> CaseRecord:
        """A case that has only just opened has none yet."""
        with suppress(NotFoundError):
            return await self._cases.read(case)
        await self._messenger.wait(case, timeout=_SEALING_SECONDS)
        with suppress(NotFoundError):
            return await self._cases.read(case)
        raise UnavailableError(f"no worker has begun {case} yet; give the mail again")

    async def _is_allowed(self, post: _Post, what: str, most: int) -> bool:
        user, _, domain = (post.sender or "").partition("@")
        account = f"{post.name}/{what}/{user.partition('+')[0]}@{domain}"
        account, item = (
            self._records.keyed_digest("allowance", each.encode())[:32]
            for each in (account, post.arrival.identity)
        )
        return await asyncio.to_thread(self._catalog.allowances.spend, account, item, most)

    def _message(self, post: _Post, case: str, body: Submit) -> Message:
        arrival = post.arrival
        earlier = [
            *arrival.references[:1],
            *arrival.references[1:][-8:],
            *filter(None, [arrival.id]),
        ]
        subject = self._redacted(arrival.envelope.subject)[:250]
        thread = Thread(channel=post.name, subject=subject, references=tuple(earlier))
        message = self._messenger.message(case, body, f"mail/{arrival.identity}")
        return message.model_copy(update={"via": "mail", "thread": thread})

    def _sealed(self, post: _Post, record: CaseRecord) -> Message | None:
        id = self._messenger.id_of(record.case, f"mail/{post.arrival.identity}")
        messages = (event.message for _, event in record.events if isinstance(event, Received))
        return next((each for each in messages if each.id == id), None)

    def _came_late(self, post: _Post, record: CaseRecord) -> bool:
        id = self._messenger.id_of(record.case, f"mail/{post.arrival.identity}")
        return any(each.id == id for each in record.late)

    def _addressed(self, text: str) -> Addressed | None:
        return addressed_in(self._records.keyed_digest, text)

    def _case_of(self, channel: str, first_mail: str) -> str:
        return naming.case_id(self._records, ":mail", f"{channel}/{first_mail}")

    def _redacted(self, text: str) -> str:
        return redact_text(text) if self._settings.redact else text


def starting_rubric(settings: Settings, channel: EmailTable) -> str:
    """A path is taken from the configuration file's folder, since workers run in other ones."""
    assert channel.starts is not None
    beside = settings.config_file.parent / Path(channel.starts).expanduser()
    return str(beside) if beside.is_file() else channel.starts


def _shown_to_staff(post: _Post, record: CaseRecord) -> str:
    try:
        mail = Mail.read(post.arrival, post.data)
    except UnreadableError as error:
        return f"[Not read: {error}]"
    files = [f"[Attached, and not kept here: {each.name}]" for each in mail.attachments]
    words = mail.words(record) or f"[No new words. Subject: {post.arrival.envelope.subject}]"
    return "\n\n".join([words, *files, *mail.unread])
