"""Sending email: over SMTP, or into a folder."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTPUTF8
from pathlib import Path
from typing import Literal

import aiosmtplib

from onrecord.outbound.declarations import reveal
from onrecord.outbound.mail_message import compose, stamp
from onrecord.outbound.mail_table import EmailTable, mailbox
from onrecord.outbound.notices import Notice, SendError

__all__ = ["EmailTable", "check_sending", "outbox_file", "send_email"]

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_UTF8 = SMTPUTF8.clone(cte_type="7bit", refold_source="none")


async def send_email(channel: EmailTable, notice: Notice) -> Literal["sent", "skipped"]:
    recipients = _recipients(channel, notice)
    if not recipients:
        return "skipped"
    message = compose(channel, notice, recipients)
    if channel.outbox:
        await asyncio.to_thread(_save, outbox_file(channel.outbox, notice.id), message)
        return "sent"
    sender, to = mailbox(channel.sender).addr_spec, [each.addr_spec for each in recipients]
    is_ascii = all(each.isascii() for each in (sender, *to))
    async with _logged_in(channel) as smtp:
        refused, _ = await smtp.sendmail(
            sender,
            to,
            message.as_bytes(policy=message.policy if is_ascii else _UTF8),
            mail_options=[] if is_ascii else ["SMTPUTF8"],
        )
    if refused:
        detail = f"the server refused {len(refused)} of the {len(recipients)} addresses in to"
        raise SendError(False, None, f"{detail}; the others have the message")
    return "sent"


async def check_sending(channel: EmailTable) -> None:
    """Raises `SendError` unless the server takes our login and our address. It sends nothing."""
    if not channel.outbox:
        async with _logged_in(channel) as smtp:
            sender = mailbox(channel.sender).addr_spec
            if sender.isascii():
                await smtp.mail(sender)


def outbox_file(outbox: Path, notice_id: str) -> Path:
    return outbox / f"{stamp(notice_id)}.eml"


@asynccontextmanager
async def _logged_in(channel: EmailTable) -> AsyncIterator[aiosmtplib.SMTP]:
    token = await channel.tokens.get() if channel.tokens else None
    smtp = aiosmtplib.SMTP(
        hostname=channel.host,
        port=channel.port or _PORTS[channel.security],
        use_tls=channel.security == "tls",
        start_tls=channel.security == "starttls",  # True insists; the default would fall back.
        timeout=None,
    )
    try:
        async with asyncio.timeout(channel.timeout):
            await smtp.connect()
            if channel.username and token:
                await smtp.auth_xoauth2(reveal(channel.username), token)
            elif channel.username and channel.password:
                await smtp.login(reveal(channel.username), reveal(channel.password))
            yield smtp
        # The server has the message now: a failed goodbye must not cause a second copy.
        with suppress(aiosmtplib.SMTPException, OSError):
            await smtp.quit(timeout=1)
    except TimeoutError:
        raise SendError(True, None, f"no answer within {channel.timeout:g} seconds") from None
    except (aiosmtplib.SMTPException, OSError) as error:
        if token and channel.tokens and isinstance(error, aiosmtplib.SMTPAuthenticationError):
            channel.tokens.drop(token)
            detail = f"the OAuth token was refused (SMTP {error.code}); check username and scope"
            raise SendError(True, None, detail) from None
        raise _explain(error) from None
    finally:
        smtp.close()


def _save(path: Path, message: EmailMessage) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (unfinished := path.with_suffix(f".{os.getpid()}.tmp")).write_bytes(message.as_bytes())
        unfinished.replace(path)
    except OSError as error:
        raise SendError(True, None, f"the outbox cannot be written ({error.strerror})") from None


def _recipients(channel: EmailTable, notice: Notice) -> list[Address]:
    """The only place that chooses addresses. Nothing in a table or a notice can mix the two."""
    if not notice.for_respondent:
        return [mailbox(address) for address in channel.to]
    try:
        return [mailbox(notice.recipient)] if notice.recipient else []
    except ValueError as error:
        raise SendError(False, None, f"the respondent's address {error}") from None


def _explain(error: Exception) -> SendError:
    """By code alone: a server's reply quotes addresses."""
    match error:
        case aiosmtplib.SMTPRecipientsRefused():
            code = min(refusal.code for refusal in error.recipients)
            return SendError(code < 500, None, f"the server refused every address (SMTP {code})")
        case aiosmtplib.SMTPSenderRefused():
            detail = f"the server refused the sender (SMTP {error.code}); check from and username"
            return SendError(error.code < 500, None, detail)
        case aiosmtplib.SMTPAuthenticationError():
            detail = f"the login failed (SMTP {error.code}); check username and password"
            return SendError(error.code < 500, None, detail)
        case aiosmtplib.SMTPResponseException():
            return SendError(error.code < 500, None, f"the server answered SMTP {error.code}")
        case OSError():
            cause = type(error.__cause__ or error).__name__
            detail = f"the SMTP connection failed ({cause}); check host, port and security"
            return SendError(True, None, detail)
        case _ if "starttls" in str(error).lower():
            detail = "the SMTP server does not offer STARTTLS; check port and security"
            return SendError(False, None, detail)
    detail = "the server lacks a login method or SMTPUTF8, which this send needs"
    return SendError(False, None, detail)
