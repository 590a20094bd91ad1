"""What people and programs send to an open case."""

from typing import Annotated, Literal

from pydantic import Field

from onrecord.frozen import Frozen
from onrecord.policy.evidence import Submission
from onrecord.rubrics.schema import Duration


class Submit(Frozen):
    """An answer, a correction, a note or a document with its attachments."""

    type: Literal["submit"] = "submit"
    items: tuple[Submission, ...]


class Skip(Frozen):
    type: Literal["skip"] = "skip"
    question: str | None = None


class RequestPerson(Frozen):
    type: Literal["request_person"] = "request_person"
    by: str | None = None
    """Who passed the request on, unless the respondent made it directly."""


class Review(Frozen):
    """A named person's yes or no to the action of one receipt."""

    type: Literal["review"] = "review"
    receipt: str
    approved: bool
    by: str
    reason: str | None = None


class Pin(Frozen):
    """Makes the next decision act on this criterion, if the menu permits that."""

    type: Literal["pin"] = "pin"
    criterion: str
    by: str


class TakeOver(Frozen):
    type: Literal["take_over"] = "take_over"
    by: str


class HandBack(Frozen):
    type: Literal["hand_back"] = "hand_back"
    by: str


class Extend(Frozen):
    type: Literal["extend"] = "extend"
    duration: Duration
    by: str


class Cancel(Frozen):
    type: Literal["cancel"] = "cancel"
    by: str | None = None
    reason: str | None = None


Body = Submit | Skip | RequestPerson | Review | Pin | TakeOver | HandBack | Extend | Cancel


class Message(Frozen):
    id: str
    """A message whose id the case has seen is acknowledged again, and counted once."""
    digest: str = ""
    """A keyed digest of what the sender said, to tell a retry from a reused id."""
    body: Annotated[Body, Field(discriminator="type")]
