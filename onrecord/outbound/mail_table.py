"""The declaration of an email channel, and the one form of address that it takes."""

import re
from contextlib import suppress
from email.headerregistry import Address
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

import idna
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from onrecord.outbound.declarations import FromEnv, Seconds, Table, Value
from onrecord.outbound.notices import FOR_RESPONDENT, FOR_STAFF, Kind
from onrecord.outbound.oauth import OAuthTable, Tokens

_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_MAILBOX = re.compile(
    r'(?:"?(?P<name>[^"<>@\x00-\x1f\x7f-\x9f\u2028\u2029]*?)"? *(?P<angle><))?'
    rf"(?P<user>{_ATOM}(?:\.{_ATOM})*)@(?P<domain>[\w-]+(?:\.[\w-]+)*)(?(angle)>)"
)


def mailbox(text: str) -> Address:
    """Exactly one address. The standard parser is lenient, and reads a list or a group as well."""
    # "=?" opens an encoded word, which the email package would decode, line breaks and all.
    found = None if "=?" in text or len(text) > 500 else _MAILBOX.fullmatch(text.strip())
    if found:
        with suppress(UnicodeError):
            # Not Python's own "idna" codec, which turns straße.de into another domain, strasse.de.
            domain = idna.encode(found["domain"], uts46=True).decode()
            return Address(found["name"] or "", found["user"], domain)
    raise ValueError('must be one address, as "name@example.com" or "Name <name@example.com>"')


def plain_address(text: str | None) -> str | None:
    """The form in which two spellings of an address are equal, or `None` if it is no address."""
    with suppress(ValueError):
        return mailbox(text or "").addr_spec.lower()
    return None


def _checked(text: str) -> str:
    mailbox(text)
    return text


def _folder(path: Path) -> Path:
    if not path.expanduser().is_absolute():
        raise ValueError('must be a full path, such as "~/onrecord-outbox"')
    return path.expanduser()


_Mailbox = Annotated[str, AfterValidator(_checked)]
_Host = Annotated[str, Field(pattern=r"^[\w.:-]+$")]
_Port = Annotated[int, Field(gt=0, le=65535)]
Security = Literal["starttls", "tls", "none"]


class ImapTable(Table):
    host: _Host
    port: _Port | None = None
    security: Security = "tls"
    username: Value | None = None
    password: FromEnv | None = None
    folder: str = "INBOX"
    every: Seconds = 30


class EmailTable(Table):
    kind: Literal["email"]
    host: _Host | None = None
    outbox: Annotated[Path, AfterValidator(_folder)] | None = None
    """A folder that takes the mail as files, in place of a server."""
    port: _Port | None = None
    security: Security = "starttls"
    username: Value | None = None
    password: FromEnv | None = None
    oauth: OAuthTable | None = None
    sender: _Mailbox = Field(alias="from", description="give the address that mail comes from")
    reply_to: _Mailbox | None = None
    to: Annotated[
        tuple[_Mailbox, ...], BeforeValidator(lambda to: [to] if isinstance(to, str) else to)
    ] = ()
    listed: tuple[Kind, ...] | None = Field(default=None, alias="events")
    timeout: Seconds = 30

    imap: Annotated[
        ImapTable | None,
        BeforeValidator(lambda imap: {"host": imap} if isinstance(imap, str) else imap),
    ] = None
    starts: Annotated[str, Field(min_length=1)] | None = None
    """The rubric of the case that a mail opens, if it belongs to none."""
    receives: bool = False
    """Replies are passed to `receive`. `imap`, `starts` and `outbox` each imply it."""
    plus_addressing: bool = True
    authserv_id: _Host | None = None
    cases_per_sender: Annotated[int, Field(gt=0)] = 10
    mails_per_sender: Annotated[int, Field(gt=0)] = 50
    """Both are for any 24 hours."""

    @property
    def events(self) -> tuple[Kind, ...]:
        if self.listed is not None:
            return self.listed
        return FOR_RESPONDENT + FOR_STAFF if self.to else FOR_RESPONDENT

    @property
    def takes_replies(self) -> bool:
        return bool(self.receives or self.imap or self.starts or self.outbox)

    @property
    def own_addresses(self) -> set[str]:
        return set(filter(None, map(plain_address, (self.sender, self.reply_to))))

    @property
    def tokens(self) -> Tokens | None:
        return _tokens(self.oauth, self.timeout) if self.oauth else None

    @model_validator(mode="after")
    def _can_deliver(self) -> Self:
        if not (self.host or self.outbox):
            raise ValueError("host: is required; name the SMTP server")
        if self.host and self.outbox:
            raise ValueError("host, outbox: give one, since mail goes to a server or to a folder")
        if not self.to and set(self.events) - set(FOR_RESPONDENT):
            raise ValueError('to: events has notices for staff, so add to = ["team@example.com"]')
        return self

    @model_validator(mode="after")
    def _logs_in_safely(self) -> Self:
        if self.oauth and self.password:
            raise ValueError("password, oauth: give one of them")
        if self.oauth and self.username is None:
            raise ValueError("username: oauth needs the mailbox's address here")
        if not self.oauth and (self.username is None) != (self.password is None):
            raise ValueError("username, password: give both or neither")
        if self.host and self.username and _is_exposed(self.host, self.security):
            raise ValueError('security: "none" would expose the password; use "starttls" or "tls"')
        if imap := self.imap:
            has_a_secret = imap.password or self.password or self.oauth
            if not (has_a_secret and (imap.username or self.username)):
                raise ValueError("imap: needs a username, and a password or oauth")
            if _is_exposed(imap.host, imap.security):
                raise ValueError('imap.security: "none" would expose the password; use "tls"')
        return self


def _is_exposed(host: str, security: Security) -> bool:
    return security == "none" and host not in ("localhost", "127.0.0.1", "::1")


@cache
def _tokens(table: OAuthTable, timeout: float) -> Tokens:
    """Sending and reading share a token, though each parses the declaration for itself."""
    return Tokens(table, timeout)
