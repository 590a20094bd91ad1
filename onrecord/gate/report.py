"""A comparison as it is stored. Erasure does not reach it, so it holds nobody's words.

Stored reports are permanent: add fields with defaults, and never rename or remove one.
"""

from datetime import datetime
from typing import Literal

from onrecord.frozen import Frozen
from onrecord.policy.receipts import Closure
from onrecord.policy.verdicts import Failure, Usage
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
    "score_moved",
    "rank_moved",
    "example_fails",
    "suggestion_undone",
    "not_compared",
]
Omission = Literal["call_cap", "model_failed", "damaged"]


class Change(Frozen):
    what: str
    """A path into the rubric, such as `decision.pass`; or `model`, `prompt`, `policy` or
    `tools.NAME`."""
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
    reminders: int = 0
    inapplicable: tuple[str, ...] = ()
    """The criteria whose `if` is not met."""
    assumed: tuple[str, ...] = ()
    """The criteria whose second look could not be had, and was taken to agree."""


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
    values: tuple[str, ...] = ()
    """The criteria whose value differs. The values are personal, so they are not here."""


class ScoreMove(Frozen):
    """One case's score on each side, and its rank among the compared cases that have one."""

    case: str
    before: float | None
    after: float | None
    rank_before: int | None
    rank_after: int | None
    flags: tuple[Flag, ...]


class ModelFailure(Frozen):
    model: str
    cause: Failure | Literal["not_set_up"]
    cases: int
    """How many were not compared because of it."""


class Played(Frozen):
    """One of the candidate's example conversations. Its words are the rubric's own."""

    name: str
    problems: tuple[str, ...] | None
    """Empty if it holds, and `None` if a model call that it needs could not be made."""


class Undone(Frozen):
    """An accepted suggestion whose change the baseline has, and the candidate lacks."""

    version: int
    criterion: str | None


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
    reminders: int = 0


class Side(Frozen):
    version: int
    digest: str
    models: tuple[str, ...]
    totals: Totals
    policies: tuple[int, ...] = ()
    """The policy versions that its cases ran under."""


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
    """How many cases, examples or suggestions each rule flagged."""
    reused: int
    """Requests that were answered by recorded verdicts, or by the other side's."""
    spent: Usage
    """The calls that the gate itself made."""
    scores: tuple[ScoreMove, ...] = ()
    """Every compared case that has a score on either side, flagged ones first."""
    failures: tuple[ModelFailure, ...] = ()
    examples: tuple[Played, ...] = ()
    undone: tuple[Undone, ...] = ()


class Comparison(Report):
    id: int
    at: datetime
    flagged: bool
