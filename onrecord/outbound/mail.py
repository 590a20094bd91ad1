"""Email over SMTP."""

import asyncio
import hashlib
import json
import re
from contextlib import suppress
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from typing import Annotated, Literal, Self

import aiosmtplib
import idna
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from onrecord.outbound.declarations import FromEnv, Seconds, Table, Value, reveal
from onrecord.outbound.notices import FOR_RESPONDENT, FOR_STAFF, Kind, Notice, SendError

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_MAILBOX = re.compile(
    r'(?:"?(?P<name>[^"<>@\x00-\x1f\x7f-\x9f\u2028\u2029]*?)"? *(?P<angle><))?'
    rf"(?P<user>{_ATOM}(?:\.{_ATOM})*)@(?P<domain>[\w-]+(?:\.[\w-]+)*)(?(angle)>)"
)


def _mailbox(text: str) -> Address:
    """Exactly one address. The standard parser is lenient, and reads a list or a group as well."""
    # "=?" opens an encoded word, which the email package would decode, line breaks and all.
    found = None if "=?" in text or len(text) > 500 else _MAILBOX.fullmatch(text.strip())
    if found:
        with suppress(UnicodeError):
            # Not Python's own "idna" codec, which turns straße.de into another domain, strasse.de.
            domain = idna.encode(found["domain"], uts46=True).decode()
            return Address(found["name"] or "", found["user"], domain)
    raise ValueError('must be one address, as "name@example.com" or "Name <name@example.com>"')


def _checked(text: str) -> str:
    _mailbox(text)
    return text


_Mailbox = Annotated[str, AfterValidator(_checked)]


class EmailTable(Table):
    kind: Literal["email"]
    host: str = Field(pattern=r"^[\w.:-]+$", description="name the SMTP server")
    port: Annotated[int, Field(gt=0, le=65535)] | None = None
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: Value | None = None
    password: FromEnv | None = None
    sender: _Mailbox = Field(alias="from", description="give the address that mail comes from")
    reply_to: _Mailbox | None = None
    to: Annotated[
        tuple[_Mailbox, ...], BeforeValidator(lambda to: [to] if isinstance(to, str) else to)
    ] = ()
    listed: tuple[Kind, ...] | None = Field(default=None, alias="events")
    timeout: Seconds = 30

    @property
    def events(self) -> tuple[Kind, ...]:
        if self.listed is not None:
            return self.listed
        return FOR_RESPONDENT + FOR_STAFF if self.to else FOR_RESPONDENT

    @model_validator(mode="after")
    def _can_deliver_safely(self) -> Self:
        if not self.to and set(self.events) - set(FOR_RESPONDENT):
            raise ValueError('to: events has notices for staff, so add to = ["team@example.com"]')
        if (self.username is None) != (self.password is None):
            raise ValueError("username, password: give both or neither")
        local = self.host in ("localhost", "127.0.0.1", "::1")
        if self.password and self.security == "none" and not local:
            raise ValueError('security: "none" would expose the password; use "starttls" or "tls"')
        return self


async def send_email(channel: EmailTable, notice: Notice) -> Literal["sent", "skipped"]:
    recipients = _recipients(channel, notice)
    if not recipients:
        return "skipped"
    message = _compose(channel, notice, recipients)
    smtp = aiosmtplib.SMTP(
        hostname=channel.host,
        port=channel.port or _PORTS[channel.security],
        use_tls=channel.security == "tls",
        start_tls=channel.security == "starttls",  # True insists; the default would fall back.
        username=reveal(channel.username) if channel.username else None,
        password=reveal(channel.password) if channel.password else None,
        timeout=None,
    )
    try:
        async with asyncio.timeout(channel.timeout):
            await smtp.connect()
            refused, _ = await smtp.send_message(
                message,
                sender=_mailbox(channel.sender).addr_spec,
                recipients=[recipient.addr_spec for recipient in recipients],
            )
        # The server has the message now: a failed goodbye must not cause a second copy.
        with suppress(aiosmtplib.SMTPException, OSError):
            await smtp.quit(timeout=1)
    except TimeoutError:
        raise SendError(True, None, f"no answer within {channel.timeout:g} seconds") from None
    except (aiosmtplib.SMTPException, OSError) as error:
        raise _explain(error) from None
    finally:
        smtp.close()
    if refused:
        detail = f"the server refused {len(refused)} of the {len(recipients)} addresses in to"
        raise SendError(False, None, f"{detail}; the others have the message")
    return "sent"


def _recipients(channel: EmailTable, notice: Notice) -> list[Address]:
    """The only place that chooses addresses. Nothing in a table or a notice can mix the two."""
    if not notice.for_respondent:
        return [_mailbox(address) for address in channel.to]
    try:
        return [_mailbox(notice.recipient)] if notice.recipient else []
    except ValueError as error:
        raise SendError(False, None, f"the respondent's address {error}") from None


def _compose(channel: EmailTable, notice: Notice, recipients: list[Address]) -> EmailMessage:
    sender = _mailbox(channel.sender)

    def message_id(seed: str) -> str:
        return f"<{hashlib.sha256(seed.encode()).hexdigest()[:32]}@{sender.domain}>"

    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"] = sender
    message["To"] = recipients
    if channel.reply_to:
        message["Reply-To"] = _mailbox(channel.reply_to)
    message["Subject"] = notice.subject[:250].replace("=?", "= ?")
    message["Date"] = notice.at
    message["Message-ID"] = message_id(notice.id)
    # One thread for each case and audience, so that "reply to all" never joins the two.
    message["References"] = message_id(f"thread {notice.case} {notice.for_respondent}")
    message["Auto-Submitted"] = "auto-generated"
    message["X-Auto-Response-Suppress"] = "All"
    text = f"{notice.text.rstrip()}\n\n{notice.link}" if notice.link else notice.text
    message.set_content(text.encode(errors="replace").decode(), cte="quoted-printable")
    if notice.kind in ("handoff", "result") and notice.data:
        data = json.dumps(notice.data, ensure_ascii=False, indent=2).encode(errors="replace")
        message.add_attachment(data, "application", "json", filename=f"{notice.kind}.json")
    return message


def _explain(error: Exception) -> SendError:
    """By code alone: a server's reply quotes addresses."""
    match error:
        case aiosmtplib.SMTPRecipientsRefused():
            code = min(refusal.code for refusal in error.recipients)
            return SendError(code < 500, None, f"the server refused every address (SMTP {code})")
        case aiosmtplib.SMTPAuthenticationError():
            detail = f"the login failed (SMTP {error.code}); check username and password"
            return SendError(error.code < 500, None, detail)
        case aiosmtplib.SMTPResponseException():
            return SendError(error.code < 500, None, f"the server answered SMTP {error.code}")
        case OSError():
            cause = type(error.__cause__ or error).__name__
            return SendError(
                True, None, f"the connection failed ({cause}); check host and security"
            )
    detail = "the server lacks STARTTLS, a login method or SMTPUTF8, which this send needs"
    return SendError(False, None, detail)
