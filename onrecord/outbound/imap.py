"""A mailbox, over IMAP. Nothing in it is moved or deleted."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from imapclient import FLAGGED, SEEN, IMAPClient
from imapclient.exceptions import IMAPClientError, LoginError

from onrecord.outbound.declarations import reveal
from onrecord.outbound.mail_table import EmailTable, ImapTable
from onrecord.outbound.notices import SendError
from onrecord.outbound.quiet import quiet

T = TypeVar("T")


@dataclass(frozen=True)
class Folder:
    _client: IMAPClient
    name: str
    """With its server and its account."""
    validity: int
    """While this stays the same, a number always means the same mail."""
    last: int
    """No mail had a higher number when the folder was opened."""

    async def numbers_after(self, number: int, criteria: Sequence[object] = ()) -> list[int]:
        if number >= self.last:
            return []
        wanted = ["UID", f"{number + 1}:{self.last}", "UNDELETED", *criteria]
        return sorted(await _talk(lambda: self._client.search(wanted)))

    async def fetch(self, number: int, most: int) -> bytes | None:
        """Its first `most` bytes, or `None` if it has gone. This does not mark it as read."""
        found = await _talk(lambda: self._client.fetch([number], [f"BODY.PEEK[]<0.{most}>"]))
        parts = found.get(number, {}).items()
        return next((data for name, data in parts if name.startswith(b"BODY[")), None)

    async def mark(self, number: int, *, for_staff: bool) -> None:
        flag = FLAGGED if for_staff else SEEN
        await _talk(lambda: self._client.add_flags([number], [flag], silent=True))


@asynccontextmanager
async def open_folder(channel: EmailTable) -> AsyncIterator[Folder]:
    """Raises `SendError`, whose words say what to correct."""
    imap, tokens = channel.imap, channel.tokens
    assert imap is not None
    token = await tokens.get() if tokens and not imap.password else None
    client = await _talk(lambda: _connect(imap, channel.timeout))
    try:
        try:
            await _talk(lambda: _log_in(client, channel, imap, token))
        except SendError:
            if tokens and token:
                tokens.drop(token)
            raise
        yield await _talk(lambda: _select(client, imap, _username(channel, imap)))
        with suppress(SendError):
            await _talk(client.logout)
    finally:
        with suppress(OSError):
            client.shutdown()


def _connect(imap: ImapTable, timeout: float) -> IMAPClient:
    context = None if imap.security == "none" else ssl.create_default_context()
    port = imap.port or (993 if imap.security == "tls" else 143)
    client = IMAPClient(
        imap.host, port, ssl=imap.security == "tls", ssl_context=context, timeout=timeout
    )
    if imap.security == "starttls":
        if not client.has_capability("STARTTLS"):
            client.shutdown()
            raise SendError(True, None, 'the IMAP server lacks STARTTLS; try imap.security = "tls"')
        client.starttls(context)
    return client


def _username(channel: EmailTable, imap: ImapTable) -> str:
    return reveal(imap.username or channel.username or "")


def _log_in(client: IMAPClient, channel: EmailTable, imap: ImapTable, token: str | None) -> None:
    username, password = _username(channel, imap), ""
    if secret := imap.password or channel.password:
        password = reveal(secret)
    try:
        if token:
            client.oauth2_login(username, token)
        elif (username + password).isascii():
            client.login(username, password)
        else:
            client.plain_login(username, password)
    except LoginError:
        what = "scope, and that the application may open the mailbox" if token else "password"
        raise SendError(True, None, f"the IMAP login failed; check username and {what}") from None


def _select(client: IMAPClient, imap: ImapTable, username: str) -> Folder:
    name = imap.folder
    if name.upper() != "INBOX" and not client.folder_exists(name):
        raise SendError(True, None, "the mailbox has no such folder; check imap.folder")
    found = client.select_folder(name)
    last = found[b"UIDNEXT"] - 1 if b"UIDNEXT" in found else max(client.search("ALL"), default=0)
    return Folder(client, f"{imap.host}/{username}/{name}", int(found[b"UIDVALIDITY"]), int(last))


async def _talk(work: Callable[[], T]) -> T:
    """The server's own words are left out, since they may quote an address."""
    try:
        with quiet():
            return await asyncio.to_thread(work)
    except OSError as error:
        detail = f"the IMAP connection failed ({type(error).__name__}); check imap's host, port"
        raise SendError(True, None, f"{detail} and security") from None
    except IMAPClientError as error:
        detail = f"the IMAP server refused a command, or hung up ({type(error).__name__})"
        raise SendError(True, None, detail) from None
