"""What people and programs send to an open case."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from onrecord.frozen import Stored
from onrecord.policy.evidence import Submission
from onrecord.rubrics.schema import Duration, State


class Submit(Stored):
    """An answer, a correction, a note or a document with its attachments."""

    type: Literal["submit"] = "submit"
    items: tuple[Submission, ...]


class Skip(Stored):
    type: Literal["skip"] = "skip"
    question: str | None = None
    items: tuple[Submission, ...] = ()
    """Whatever had been typed. It is kept and assessed like an answer."""


class Unskip(Stored):
    """Puts a skipped question again. It spends nothing."""

    type: Literal["unskip"] = "unskip"
    question: str | None = None
    """By default, the one that was skipped last."""


class SetVariant(Stored):
    """From then on, evidence no longer changes the variant."""

    type: Literal["set_variant"] = "set_variant"
    variant: str
    by: str


class Correct(Stored):
    """A named person's verdict on one criterion. Its fields are those of `Corrected`."""

    type: Literal["correct"] = "correct"
    criterion: str
    state: State
    score: float | None = None
    value: JsonValue = None
    by: str
    reason: str


class RequestPerson(Stored):
    type: Literal["request_person"] = "request_person"
    by: str | None = None
    """Who passed the request on, unless the respondent made it directly."""


class Review(Stored):
    """A named person's yes or no to the action of one receipt."""

    type: Literal["review"] = "review"
    receipt: str
    approved: bool
    by: str
    reason: str | None = None


class Pin(Stored):
    """Makes the next decision act on this criterion, if the menu permits that."""

    type: Literal["pin"] = "pin"
    criterion: str
    by: str


class TakeOver(Stored):
    type: Literal["take_over"] = "take_over"
    by: str


class HandBack(Stored):
    type: Literal["hand_back"] = "hand_back"
    by: str


class Extend(Stored):
    type: Literal["extend"] = "extend"
    duration: Duration
    by: str


class Cancel(Stored):
    type: Literal["cancel"] = "cancel"
    by: str | None = None
    reason: str | None = None


Body = (
    Submit
    | Skip
    | Unskip
    | SetVariant
    | Correct
    | RequestPerson
    | Review
    | Pin
    | TakeOver
    | HandBack
    | Extend
    | Cancel
)


Named = Literal["typed", "sign_in", "token"]


Via = Literal["page", "mail"]


class Thread(Stored):
    """The respondent's mail thread, which our mail joins."""

    channel: str
    subject: str
    references: tuple[str, ...]
    """Message ids, oldest first. The last is this mail's own."""


class Message(Stored):
    id: str
    """A message whose id the case has seen is acknowledged again, and counted once."""
    digest: str = ""
    """A keyed digest of what the sender said, to tell a retry from a reused id."""
    named: Named | None = None
    """How the name in the body's `by` was established. The first release did not say."""
    via: Via | None = None
    """Set if the respondent sent it on their page, or by mail to a channel."""
    thread: Thread | None = None
    body: Annotated[Body, Field(discriminator="type")]
