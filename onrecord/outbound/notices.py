"""What is sent to people, and how a send can fail."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, Field, JsonValue, StringConstraints

from onrecord.errors import OnrecordError
from onrecord.frozen import Frozen
from onrecord.outbound.on_ticket import OnTicket
from onrecord.outline import Outline
from onrecord.policy.amendments import NoticeKind

Kind = Literal[NoticeKind, "checkpoint"]
"""A channel carries checkpoints only if its `events` name them."""

FOR_RESPONDENT: tuple[NoticeKind, ...] = ("question", "reminder", "message")
FOR_STAFF: tuple[NoticeKind, ...] = ("approval", "handoff", "result", "raised")


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()


class Notice(Frozen):
    id: Annotated[str, StringConstraints(pattern=r"^[!-~]+$", max_length=255)]
    """The same on every attempt, and unique across cases. Receivers deduplicate by it."""
    kind: Kind
    case: str | None
    """`None` for a checkpoint, which is of the whole store."""
    at: AwareDatetime
    subject: Annotated[str, AfterValidator(_one_line)] = Field(repr=False)
    text: str = Field(repr=False)
    """Markdown or plain text."""
    outline: Outline | None = Field(default=None, repr=False)
    """What `text` was written from, if it is Markdown, for channels with other formatting."""
    data: dict[str, JsonValue] = Field(default={}, repr=False)
    """The same facts, for machines."""
    recipient: str | None = Field(default=None, repr=False)
    """The respondent's email address."""
    link: str | None = Field(default=None, repr=False)
    ticket: OnTicket | None = Field(default=None, repr=False)

    @property
    def for_respondent(self) -> bool:
        return self.kind in FOR_RESPONDENT


class SendError(OnrecordError):
    """A send failed. The message never quotes the notice, an address, a URL or the reply."""

    def __init__(self, retryable: bool, retry_after: float | None = None, detail: str = "") -> None:
        super().__init__(retryable, retry_after, detail)
        self.retryable = retryable
        self.retry_after = retry_after
        """Seconds that the receiver asked us to wait."""
        self.detail = detail

    def __str__(self) -> str:
        return self.detail or "the send failed"
