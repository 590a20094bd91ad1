"""What `decide` can tell its host to do next."""

from datetime import datetime

from onrecord.frozen import Frozen
from onrecord.policy.events import (
    Decided,
    Dispatched,
    Heard,
    Observed,
    Reminded,
    Replied,
    VariantChosen,
)
from onrecord.policy.requests import Choice
from onrecord.policy.snapshots import Plan


class Assess(Frozen):
    """Seal a snapshot, then make its calls."""

    plan: Plan


class Survey(Frozen):
    """Look up which of these tools are live."""

    tools: tuple[str, ...]


class Select(Frozen):
    """Seal a ballot, then ask the selector once."""

    choices: tuple[Choice, ...]
    questions_left: int
    tool_calls_left: int
    tokens: int | None


class Wait(Frozen):
    """Do nothing until a message comes, or until this time."""

    until: datetime


Step = (
    Assess
    | Survey
    | Select
    | Wait
    | VariantChosen
    | Decided
    | Dispatched
    | Observed
    | Reminded
    | Heard
    | Replied
)
"""A step that needs nothing from outside is simply the event to record."""
