"""What is added to a record from outside its workflow. What was decided stays beside it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from onrecord.frozen import Stored
from onrecord.policy.evidence import Blob, Submission
from onrecord.policy.messages import Named, Via
from onrecord.policy.receipts import Decision
from onrecord.rubrics.schema import State

NoticeKind = Literal["question", "reminder", "message", "approval", "handoff", "result", "raised"]
Complaint = Literal[
    "too_harsh", "too_lenient", "missed_evidence", "misread_evidence", "wrong_criterion", "other"
]


class _Amendment(Stored):
    at: datetime
    named: Named | None = None
    """How the name in `by` was established. The first release did not say."""


class Confirmed(_Amendment):
    """A named person made a recommended rejection final."""

    type: Literal["confirmed"] = "confirmed"
    by: str
    reason: str | None = None
    id: str | None = None
    """Of the request, so that a repeat counts once."""


class Overridden(_Amendment):
    type: Literal["overridden"] = "overridden"
    decision: Decision
    by: str
    reason: str
    id: str | None = None
    """Of the request, so that a repeat counts once."""


class Corrected(_Amendment):
    """A named person corrected one verdict, or its value. An open case gets this as a message."""

    type: Literal["corrected"] = "corrected"
    id: str
    """Of the request, so that a repeat counts once."""
    criterion: str
    state: State
    score: float | None = None
    value: JsonValue = None
    """Without one, a scored state keeps the value that the criterion had."""
    by: str
    reason: str


class Superseded(_Amendment):
    """A later case did not reject the same subject, so nobody may confirm this rejection."""

    type: Literal["superseded"] = "superseded"
    case: str


class Readdressed(_Amendment):
    """The respondent's email address was corrected."""

    type: Literal["readdressed"] = "readdressed"
    email: str
    by: str


class Identified(_Amendment):
    """A table gave the respondent's name, which the case began without."""

    type: Literal["identified"] = "identified"
    name: str


class Appended(_Amendment):
    """Internal evidence that came after the close. Only a linked case assesses it."""

    type: Literal["appended"] = "appended"
    items: tuple[Submission, ...]


class Said(_Amendment):
    """A named person wrote to the respondent."""

    type: Literal["said"] = "said"
    id: str
    """Of the request, so that a repeat counts once."""
    by: str
    text: str


class Noted(_Amendment):
    """A note for staff. It is never assessed, and never shown to the respondent."""

    type: Literal["noted"] = "noted"
    id: str
    by: str
    text: str


class WroteLate(_Amendment):
    """What the respondent wrote after the close. It is raised to staff, and never assessed."""

    type: Literal["wrote_late"] = "wrote_late"
    id: str
    text: str
    criterion: str | None = None
    """The entry of their profile that these words replace."""


HeldBecause = Literal[
    "stranger", "staff", "unauthenticated", "list", "limit", "unreadable", "bounce"
]


class HeldMail(_Amendment):
    """A mail that is kept for staff. It is never assessed, and never shown to the respondent."""

    type: Literal["held_mail"] = "held_mail"
    id: str
    because: HeldBecause
    sender: str
    """As the mail itself claims."""
    text: str


Letter = Said | Noted | WroteLate | HeldMail


class Rated(_Amendment):
    """Feedback on one verdict. A person's later feedback on it replaces their earlier."""

    type: Literal["rated"] = "rated"
    criterion: str
    fair: bool
    by: str
    reason: Complaint | None = None
    state: State | None = None
    score: float | None = None
    note: str | None = None


class Held(_Amendment):
    type: Literal["held"] = "held"
    held: bool
    """False when the legal hold is released."""
    by: str
    reason: str | None = None


class Exported(_Amendment):
    type: Literal["exported"] = "exported"
    readable: bool
    by: str | None = None
    personal_data: Literal["without_internal", "with_internal"] | None = None
    """It was no bundle, but the subject's own copy of what is held about them."""


class Disclosed(_Amendment):
    """The respondent was served a page, or sent a mail, that said this about the AI and data."""

    type: Literal["disclosed"] = "disclosed"
    text: str
    language: str
    via: Via = "page"


class Archived(_Amendment):
    """One run's workflow history, as Temporal's JSON."""

    type: Literal["archived"] = "archived"
    run: str
    history: Blob
    last: bool


class Delivered(_Amendment):
    """How sending one notice through one channel ended."""

    type: Literal["delivered"] = "delivered"
    notice: str
    kind: NoticeKind
    sequence: int
    """The entry that the notice was built from."""
    channel: str
    status: Literal["sent", "skipped", "failed"]
    problem: str | None = None


Amendment = Annotated[
    Confirmed
    | Overridden
    | Corrected
    | Superseded
    | Readdressed
    | Identified
    | Appended
    | Said
    | Noted
    | WroteLate
    | HeldMail
    | Rated
    | Held
    | Exported
    | Disclosed
    | Archived
    | Delivered,
    Field(discriminator="type"),
]
