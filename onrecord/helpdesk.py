"""What onrecord needs of a helpdesk. Implement `Helpdesk` to connect one: see docs/channels.md.

An adapter only translates. What starts a case, what is public, and how each comment counts once are
decided by onrecord, alike for every helpdesk.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol

from pydantic import JsonValue

from onrecord.errors import OnrecordError

__all__ = [
    "Attachment",
    "Changes",
    "Comment",
    "Conflict",
    "Helpdesk",
    "HelpdeskError",
    "PrivateNote",
    "PublicReply",
    "Ticket",
    "Update",
]


@dataclass(frozen=True)
class Attachment:
    name: str
    url: str = field(repr=False)
    """Whatever `download` needs in order to find it."""


@dataclass(frozen=True, kw_only=True)
class Comment:
    id: str
    role: Literal["customer", "agent", "other", "automation"]
    """`customer` is the ticket's requester alone. Someone in copy is `other`."""
    author: str = field(repr=False)
    public: bool
    text: str = field(repr=False)
    at: datetime
    """With its time zone."""
    attachments: Sequence[Attachment] = ()
    mailed: bool = False
    """It came by email, so it may end in a signature and quoted history."""
    mark: str | None = None
    """For a comment of ours, the mark that it was posted with."""


@dataclass(frozen=True, kw_only=True)
class Ticket:
    id: str
    comments: Sequence[Comment]
    """All of them, oldest first."""
    subject: str = field(default="", repr=False)
    name: str | None = field(default=None, repr=False)
    email: str | None = field(default=None, repr=False)
    eligible: bool = True
    """It is of the sort that this channel starts cases for."""
    finished: bool = False
    """It is solved or closed."""
    parked: bool = False
    """Agents do not see it until it is given the status `open`, as in a bot's inbox."""
    own: Any = field(default=None, repr=False)
    """Anything that the adapter wants back when it writes, such as the ticket's version."""


@dataclass(frozen=True)
class Changes:
    tickets: Mapping[str, bool]
    """The id of each ticket that may have changed, and whether it is eligible."""
    cursor: str
    """It is stored in the clear, so it must hold no personal text."""
    more: bool = False


@dataclass(frozen=True)
class PublicReply:
    """Plain text that the customer will read."""

    text: str = field(repr=False)
    mark: str
    """Store it with the comment, out of sight, and give it back in `Comment.mark`."""


@dataclass(frozen=True)
class PrivateNote:
    """Plain text that the customer must never see."""

    text: str = field(repr=False)
    mark: str


@dataclass(frozen=True, kw_only=True)
class Update:
    """What is left out stays as it is. The same update may be given twice."""

    status: str | None = None
    tags: Sequence[str] = ()
    """To add."""
    group: int | str | None = None
    assignee: int | str | None = None
    fields: Mapping[str, JsonValue] = field(default_factory=dict, repr=False)
    """By the helpdesk's own name or number for each."""


class HelpdeskError(OnrecordError):
    """A call failed. The message is logged, so it must quote no comment, address or secret."""

    def __init__(
        self, message: str, *, retryable: bool = True, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after
        """Seconds that the helpdesk asked us to wait."""


class Conflict(HelpdeskError):
    """The ticket has changed since it was read, and nothing was written. It is read again."""


class Helpdesk(Protocol):
    async def changes(self, since: datetime, cursor: str | None) -> Changes:
        """What has changed after `cursor` or, with none, after `since`. Repeats do no harm."""

    async def read(self, id: str) -> Ticket | None:
        """`None` if there is no such ticket."""

    async def download(self, attachment: Attachment) -> bytes: ...

    async def reply(self, ticket: Ticket, reply: PublicReply) -> None: ...

    async def note(self, ticket: Ticket, note: PrivateNote) -> None: ...

    async def update(self, ticket: Ticket, update: Update) -> None: ...

    def verify(self, headers: Mapping[str, str], body: bytes) -> str | None:
        """The ticket that a webhook is about, if any. Header names are in lower case.

        Raises `HelpdeskError` unless the helpdesk signed it.
        """

    async def check(self) -> str:
        """For `doctor`: says what works, or raises `HelpdeskError` with the fix. Writes nothing."""
