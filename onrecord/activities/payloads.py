"""What workflows and activities hand each other. Running workflows hold these, so only add."""

from datetime import datetime
from typing import ClassVar

from onrecord.frozen import Frozen
from onrecord.policy.amendments import NoticeKind
from onrecord.policy.events import Balloted, Event, Snapshotted
from onrecord.policy.steps import Assess, Select
from onrecord.policy.verdicts import Verdict
from onrecord.record.entries import Head

SEAL = "onrecord.seal"
ASSESS = "onrecord.assess"
SELECT = "onrecord.select"
SURVEY = "onrecord.survey"
CALL_TOOL = "onrecord.call_tool"
ROUTE = "onrecord.route"
DELIVER = "onrecord.deliver"
ARCHIVE = "onrecord.archive"


def for_policy(name: str, version: int) -> str:
    """What a case's workflow, or one of its activities, is called under a policy version.

    A worker has the names of the versions that it knows. Temporal's SDK refuses any other name, so
    even a worker of the first release leaves a newer case to one that can run it.
    """
    return name if version == 1 else f"{name}.v{version}"


class Sealing(Frozen):
    case: str
    after: Head | None
    at: datetime
    events: tuple[Event, ...]
    step: Assess | Select | None = None
    """A step whose request must be sealed with the events, before any model sees it."""
    state: str | None = None
    """The digest of the workflow's state after `events`, which the record's must equal."""


class Sealed(Frozen):
    head: Head
    request: Snapshotted | Balloted | None = None
    """The event that the step became."""
    checked: dict[str, Verdict] = {}
    """The verdicts of the snapshot's deterministic checks."""
    notices: tuple[NoticeKind, ...] = ()
    """What the entry gives rise to, of the kinds that some channel carries."""


class Task(Frozen):
    """Points at the sealed entry that says what to do. An activity is given nothing else.

    It holds no text, and is not encrypted: the key is in the store, and an attempt that could not
    be decoded during an outage would be spent without having run.
    """

    onrecord_readable: ClassVar[bool] = True
    case: str
    head: Head
    call: int = 0


class Sending(Frozen):
    case: str
    head: Head
    kinds: tuple[NoticeKind, ...]
    channel: str | None = None
    """Only this channel, when a failed notice is sent again."""


class Delivery(Frozen):
    onrecord_readable: ClassVar[bool] = True
    case: str
    head: Head
    kind: NoticeKind
    channel: str


class Archiving(Frozen):
    case: str
    run: str
    last: bool


def archiving_id(case: str, run: str) -> str:
    """The id of the workflow that archives a run."""
    return f"{case}/archive/{run}"
