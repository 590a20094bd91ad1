"""Seeing a case's mail without sending any: a preview, and a respondent to play."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import make_msgid
from pathlib import Path
from typing import NoReturn

from onrecord.activities.notices import FOR_RESPONDENT, compose
from onrecord.assessors.base import ModelError
from onrecord.cases.in_memory import InMemoryCase
from onrecord.cases.mailings import draft
from onrecord.cases.scheduling import with_calendar
from onrecord.client import terms as checking
from onrecord.client.cases import Cases
from onrecord.client.mailroom import Mailroom
from onrecord.client.resolver import Resolver, RubricSource
from onrecord.errors import InputError, RefusedError
from onrecord.frozen import Frozen
from onrecord.intake import limits
from onrecord.outbound.channels import converses_by_mail
from onrecord.outbound.mail import outbox_file
from onrecord.outbound.mail_table import EmailTable
from onrecord.policy.amendments import Delivered
from onrecord.policy.requests import Setup
from onrecord.policy.versions import policy_of
from onrecord.policy.views import Case
from onrecord.settings import Settings
from onrecord.workers.links import link_url

_SENDING_SECONDS = 10
_NO_CHANNEL = EmailTable.model_validate(
    {"kind": "email", "host": "localhost", "from": "onrecord@example.com"}
)


class Preview(Frozen):
    channel: str | None
    """The one that would send it. With none, no invitation is mailed."""
    sender: str
    subject: str
    text: str
    html: str
    is_translated: bool
    """False if the rubric lacks the language that was asked for, so its own words stay."""


class _NoModel:
    """A preview has no evidence to assess, and a selector that fails leaves the rubric's order."""

    def setup(self) -> Setup:
        return Setup(model="local", prompt="unavailable")

    async def assess(self, given: object) -> NoReturn:
        raise ModelError("budget", "a preview calls no model")

    select = assess


@dataclass
class MailTrials:
    _settings: Settings
    _cases: Cases
    _resolver: Resolver
    _mailroom: Mailroom

    async def preview_invitation(
        self, rubric: RubricSource, *, name: str | None = None, language: str | None = None
    ) -> Preview:
        """The first mail that someone invited now would get. No case starts, and nothing is sent.

        Documents that come with an invitation can answer the question that this shows.
        """
        loaded, model = await self._resolver.resolve(rubric, None)
        language = checking.language_code(language) if language else None
        terms = checking.new_terms("case-preview", loaded, model, name=name, language=language)
        context = dict.fromkeys(policy_of(terms).context_needed(loaded), "")
        by_mail = converses_by_mail(self._settings, loaded.name)
        terms = terms.model_copy(update={"context": context, "invited_by_mail": by_mail})
        terms, now = checking.checked(terms), datetime.now(UTC)
        case = InMemoryCase(with_calendar(terms, now), _NoModel(), now=now)
        await case.run()
        if case.state.open_question is None:
            raise RefusedError(
                f'rubric "{loaded.name}" does not begin with a question that goes out by itself, '
                "so there is no invitation to preview"
            )
        channels = self._mailroom.channels
        tables = (
            (each, channels.declared[each]) for each in channels.names_for("question", loaded.name)
        )
        mailing = ((each, table) for each, table in tables if isinstance(table, EmailTable))
        channel, table = next(mailing, (None, _NO_CHANNEL))
        link = self._settings.web_url and link_url(self._settings.web_url, "their-private-link")
        mail = draft(case.record, compose(case.record, "question", link), table)
        return Preview(
            channel=channel,
            sender=table.sender,
            subject=mail.subject,
            text=mail.plain,
            html=mail.html,
            is_translated=language in (None, loaded.language, *loaded.translations),
        )

    async def write(
        self,
        channel: str,
        text: str,
        *,
        case: str | None,
        sender: str,
        subject: str,
        files: Sequence[Path],
    ) -> tuple[Case | None, list[Path]]:
        """Mails a channel that has an `outbox`. Returns the case, and the files of its new mail."""
        table = self._mailroom.table(channel)
        if table.outbox is None:
            raise InputError(
                f'channel "{channel}" sends real mail; try this with one that has an `outbox`'
            )
        earlier = await self._sent(channel, case) if case else []
        ours = [outbox_file(table.outbox, e.notice) for e in earlier if e.kind in FOR_RESPONDENT]
        if case and not (ours and ours[-1].is_file()):
            raise InputError(f"the outbox has no mail of {case} to reply to")
        mail = _typed(text, sender, table.sender, subject, ours[-1] if ours else None, files)
        if (shown := await self._mailroom.receive(channel, mail)) is None:
            return None, []
        sent: list[Delivered] = []
        with suppress(TimeoutError):  # A mail after the close gets no answer, and may tell no one.
            async with asyncio.timeout(_SENDING_SECONDS):
                while True:
                    await asyncio.sleep(1)
                    before, sent = sent, (await self._sent(channel, shown.case))[len(earlier) :]
                    if (
                        sent
                        and sent == before
                        and not _awaits_more(table, shown, [*earlier, *sent])
                    ):
                        break
        return shown, [outbox_file(table.outbox, each.notice) for each in sent]

    async def _sent(self, channel: str, case: str) -> list[Delivered]:
        sends = (e for e in (await self._cases.read(case)).amendments if isinstance(e, Delivered))
        return [each for each in sends if (each.channel, each.status) == (channel, "sent")]


def _awaits_more(table: EmailTable, case: Case, sent: Sequence[Delivered]) -> bool:
    """A close mails the respondent and staff separately, and either can be seconds behind."""
    if case.status != "closed":
        return False
    kinds = {each.kind for each in sent}
    closing = ({"message"}, {"handoff", "result"})
    return any(each.intersection(table.events) and each.isdisjoint(kinds) for each in closing)


def _typed(
    text: str, sender: str, to: str, subject: str, answering: Path | None, files: Sequence[Path]
) -> bytes:
    mail = EmailMessage(policy.SMTP.clone(refold_source="none"))
    if answering:
        ours = message_from_bytes(answering.read_bytes(), policy=policy.default)
        subject, to = str(ours["Subject"]), str(ours["Reply-To"] or ours["From"])
        sender = sender or str(ours["To"])
        mail.set_raw("In-Reply-To", str(ours["Message-ID"]).strip())
    try:
        mail["From"], mail["To"] = sender or "Robin Example <robin@example.org>", to
        mail["Subject"], mail["Message-ID"] = subject, make_msgid(domain="example.org")
        mail.set_content(text)
        for path in files:
            with path.open("rb") as file:
                data = file.read(limits.FILE_BYTES + 1)
            mail.add_attachment(data, "application", "octet-stream", filename=path.name)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    except ValueError:
        raise InputError("the sender and the subject must each be one line of text") from None
    return mail.as_bytes()
