"""How a client addresses a case's workflow. Running workflows hold these, so only add."""

from datetime import timedelta

from pydantic import JsonValue
from temporalio.common import Priority, SearchAttributeKey

from onrecord.activities.payloads import for_policy
from onrecord.frozen import Frozen
from onrecord.policy.events import Event, Mode, Terms
from onrecord.policy.messages import Message
from onrecord.policy.receipts import Closure
from onrecord.policy.state import CaseState
from onrecord.record.entries import Head
from onrecord.rubrics.schema import State

CASE = "onrecord.Case"
PREPARE = "onrecord.prepare"
TASK_TIMEOUT = timedelta(seconds=10)
"""How long a case waits for a worker that took its task and froze. A slower seal extends it."""

RUBRIC = SearchAttributeKey.for_keyword("OnrecordRubric")
STATUS = SearchAttributeKey.for_keyword("OnrecordStatus")
OUTCOME = SearchAttributeKey.for_keyword("OnrecordOutcome")


def priority(mode: Mode) -> Priority:
    """Someone is waiting on an interview, so its tasks go ahead of batch work."""
    return Priority(priority_key=2 if mode == "interview" else 4)


class Run(Frozen):
    """A new case's terms and first messages, or all that continue-as-new must carry."""

    origin: Terms | CaseState
    inbox: tuple[Message, ...] = ()
    head: Head | None = None
    unsealed: tuple[Event, ...] = ()

    @property
    def terms(self) -> Terms:
        return self.origin.terms if isinstance(self.origin, CaseState) else self.origin

    @property
    def workflow(self) -> str:
        """The type of workflow to start with this."""
        return for_policy(CASE, self.terms.policy)


class NewCase(Frozen):
    """What another workflow asks for. An activity turns it into a `Run`."""

    rubric: str
    evidence: tuple[str, ...]
    notes: tuple[str, ...]
    mode: Mode
    key: str
    subject: str | None
    email: str | None
    variant: str | None
    model: str | None
    context: dict[str, str]
    policy: int = 1
    """The newest version whose workflow the caller knows how to start."""


class SealedEvents(Frozen):
    after: Head | None
    head: Head
    events: tuple[Event, ...]


class Progress(Frozen):
    """Where to read the case in its record. Its size does not grow with the case."""

    head: Head | None
    resting: bool
    """Every acknowledged message is dealt with: the case is waiting, or closed."""
    turn: tuple[SealedEvents, ...] = ()
    """After an ordinary turn, its two entries. A caller that knows the rest need read nothing."""


class Ending(Frozen):
    case: str
    closure: Closure
    head: Head
    states: dict[str, State] = {}
    values: dict[str, JsonValue] = {}
