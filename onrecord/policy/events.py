"""Everything that happens to a case. Its state is a fold of these, and its record a list of them.

Sealed events are permanent: add fields with defaults, and never rename or remove one.
"""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from onrecord.frozen import Stored
from onrecord.policy.calendars import Calendar
from onrecord.policy.conversation import Cue, Raised, Say
from onrecord.policy.evidence import Submission
from onrecord.policy.messages import Message
from onrecord.policy.receipts import Reason, Receipt, Result
from onrecord.policy.requests import Ballot, Pick
from onrecord.policy.snapshots import Snapshot
from onrecord.policy.tools import ToolInfo
from onrecord.policy.verdicts import Failure, Findings, Quote
from onrecord.rubrics.schema import CarriedRubric, State

Mode = Literal["interview", "screen", "judge"]


class TicketRef(Stored):
    channel: str
    site: str
    """The helpdesk's address. A channel that is pointed at another no longer posts for the case."""
    id: str


class Terms(Stored):
    """What a case is started with. None of it changes afterwards."""

    case: str
    rubric: CarriedRubric
    mode: Mode = "interview"
    model: str
    selector: str | None = None
    """The model that picks from the menu, if not `model`. Used only if the rubric asks for one."""
    variant: str | None = None
    subject: str | None = None
    email: str | None = None
    name: str | None = None
    """The respondent's, from the table that invited them."""
    context: dict[str, str] = {}
    """The caller's own fields, such as a ticket id. Tools and notices get them; models do not."""
    stream: str | None = None
    """The agent or stream whose output is judged."""
    previous: str | None = None
    """The closed case that this one follows."""
    rehearsal: bool = False
    """A second opinion on `previous`. It takes no action, tells nobody and decides nothing."""
    language: str | None = None
    """The language to begin in, if not the rubric's own."""
    calendar: Calendar | None = None
    """What the rubric's `hours` came to when the case began."""
    invited_by_mail: bool = False
    """Whether, when the case began, a channel was set to mail `email` and to take the reply."""
    ticket: TicketRef | None = None
    """The helpdesk ticket that the case is held on. Only that helpdesk's channel sets it."""
    policy: int = 1
    """The version of the rules that decide the case. Give a new case `versions.LATEST`."""

    @property
    def acts(self) -> bool:
        """Whether the rubric's actions run. Otherwise the evidence is only scored."""
        return self.mode != "judge" and not self.rehearsal


class Question(Stored):
    id: str
    criterion: str | None
    """`None` for the opening question."""
    text: str
    why: str
    """Safe to show the respondent: it rests on no internal evidence."""
    state: State = State.NOT_OBSERVED
    """The criterion's state when this was asked."""
    drafted: bool = False
    """Whether a model worded it."""
    options: tuple[str, ...] = ()
    """Answers to offer as buttons. Sending one of these as the answer costs no model call."""


class _Event(Stored):
    at: datetime


class Telling(_Event):
    """An event that people are told of."""

    say: Say | None = None
    """For the respondent, before any question."""
    raised: tuple[Raised, ...] = ()
    """For staff."""


class Opened(_Event):
    type: Literal["opened"] = "opened"
    terms: Terms


class Received(_Event):
    type: Literal["received"] = "received"
    message: Message


class Snapshotted(_Event):
    type: Literal["snapshot"] = "snapshot"
    snapshot: Snapshot


class Assessed(Findings, _Event):
    type: Literal["assessed"] = "assessed"

    @classmethod
    def of(cls, findings: Findings, at: datetime) -> "Assessed":
        return cls(at=at, **{name: getattr(findings, name) for name in Findings.model_fields})


class Heard(_Event):
    """What code makes of the respondent's newest messages."""

    type: Literal["heard"] = "heard"
    answered: bool = False
    """They tried to answer the open question. Otherwise it stays open, and nothing is spent."""
    cues: tuple[Cue, ...] = ()
    raised: tuple[Raised, ...] = ()
    unclear: tuple[Quote, ...] = ()
    """Messages that settled nothing and did nothing else."""
    language: str | None = None
    remind_at: datetime | None = None
    ending: Reason | None = None
    """Why the case must now close."""


class VariantChosen(_Event):
    type: Literal["variant"] = "variant"
    variant: str
    basis: Literal["evidence", "default"]


class Surveyed(_Event):
    """The rubric's tools that were live when a menu was about to be built."""

    type: Literal["surveyed"] = "surveyed"
    tools: dict[str, ToolInfo]


class Balloted(_Event):
    type: Literal["ballot"] = "ballot"
    ballot: Ballot


class Picked(_Event):
    type: Literal["picked"] = "picked"
    pick: Pick
    failure: Failure | None = None
    seconds: float = 0


class Decided(Telling):
    type: Literal["receipt"] = "receipt"
    receipt: Receipt
    question: Question | None = None
    also: tuple[Question, ...] = ()
    """More of the menu's questions, put with that one to someone who answers by mail."""


class Dispatched(Telling):
    """The pending action passed its last checks, and is about to run."""

    type: Literal["dispatched"] = "dispatched"
    receipt: str


class Observed(_Event):
    """How a pending action ended, when no message ended it."""

    type: Literal["observed"] = "observed"
    receipt: str
    result: Result
    problem: str | None = None
    """Why a tool call failed: one word, never the tool's own text."""
    items: tuple[Submission, ...] = ()


class Replied(Telling):
    """The case had something to tell, and nothing to decide. It spends no question."""

    type: Literal["replied"] = "replied"
    question: Question | None = None
    """The open question, if it is now put in other words."""


class Reminded(_Event):
    type: Literal["reminded"] = "reminded"


Event = Annotated[
    Opened
    | Received
    | Snapshotted
    | Assessed
    | VariantChosen
    | Surveyed
    | Balloted
    | Picked
    | Decided
    | Dispatched
    | Observed
    | Reminded
    | Heard
    | Replied,
    Field(discriminator="type"),
]
