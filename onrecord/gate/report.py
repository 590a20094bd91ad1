"""A comparison as it is stored. Erasure does not reach it, so it holds nobody's words.

Stored reports are permanent: add fields with defaults, and never rename or remove one.
"""

from datetime import datetime
from typing import Literal

from onrecord.frozen import Frozen
from onrecord.policy.receipts import Closure
from onrecord.policy.verdicts import Usage
from onrecord.rubrics.schema import State

Flag = Literal[
    "new_rejection",
    "pass_lost",
    "new_pass",
    "against_people",
    "escalation_lost",
    "approval_bypassed",
    "approved_action_lost",
    "more_gaps",
    "more_abstentions",
    "unknown_ending",
    "not_compared",
]
Omission = Literal["call_cap", "model_failed", "damaged"]


class Change(Frozen):
    what: str
    """A path into the rubric, such as `decision.pass`; or `model`, `prompt` or `tools.NAME`."""
    how: str


class Unknown(Frozen):
    """What a replay needed in order to go on, and the record does not hold."""

    needs: Literal["answer", "approval", "tool_result", "operator"]
    criterion: str | None = None
    tool: str | None = None


class Action(Frozen):
    action: Literal["ask", "tool", "message"]
    criterion: str | None
    tool: str | None = None
    digest: str | None = None
    approval: Literal["approved", "denied", "sought"] | None = None
    ran: bool


class Ending(Frozen):
    """How one case went on one side. It has either a closure or an unknown."""

    closure: Closure | None
    unknown: Unknown | None
    variant: str | None
    handed_off: bool
    actions: tuple[Action, ...]
    unassessed: int
    usage: Usage


class Standing(Frozen):
    state: State
    level: float | None


class MovedVerdict(Frozen):
    criterion: str
    before: Standing
    after: Standing


class Flip(Frozen):
    case: str
    before: Ending
    after: Ending
    verdicts: tuple[MovedVerdict, ...]
    causes: tuple[Change, ...]
    """The changes that make a difference to this case, made alone or undone alone."""
    flags: tuple[Flag, ...]


class Totals(Frozen):
    decisions: dict[str, int]
    outcomes: dict[str, int]
    """`unknown` counts the replays that could not be finished."""
    questions: int
    tool_calls: int
    approvals: int
    gaps: int
    """Over the cases that closed on both sides, as is `mean_score`."""
    mean_score: float | None
    usage: Usage
    """What the cases would use in production, whether or not the gate had to call a model."""
    agreements: int
    """Of the report's `known`."""


class Side(Frozen):
    version: int
    digest: str
    models: tuple[str, ...]
    totals: Totals


class Report(Frozen):
    format: Literal[1] = 1
    rubric: str
    by: str
    baseline: Side | None
    """`None` if there was nothing to compare with."""
    candidate: Side
    changes: tuple[Change, ...]
    cases: int
    """How many were compared."""
    omitted: dict[Omission, int]
    as_recorded: int
    """In how many the baseline closed exactly as the record did."""
    known: int
    """Decisions that people confirmed or overrode, and verdicts that they rated or corrected."""
    flips: tuple[Flip, ...]
    """Flagged ones first."""
    flags: dict[Flag, int]
    """How many cases each rule flagged."""
    reused: int
    """Requests that were answered by recorded verdicts, or by the other side's."""
    spent: Usage
    """The calls that the gate itself made."""


class Comparison(Report):
    id: int
    at: datetime
    flagged: bool
