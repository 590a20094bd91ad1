"""One decision. A receipt holds ids, enums, numbers and digests, and never anyone's words."""

from typing import Literal

from onrecord.frozen import Frozen, Stored

Outcome = Literal["complete", "incomplete", "escalated", "abstained", "cancelled"]
Decision = Literal["pass", "hold", "reject"]
Reason = Literal[
    "criteria_settled",
    "nothing_left_to_ask",
    "gaps_in_evidence",
    "question_budget",
    "model_call_budget",
    "token_budget",
    "tool_call_budget",
    "deadline",
    "assessment_failed",
    "selection_failed",
    "rubric_action",
    "person_requested",
    "cancelled",
    # From policy 2.
    "withdrawn",
    "frustrated",
    "reply_budget",
    "action_failed",
]
Validation = Literal[
    "valid", "malformed", "unknown", "low_confidence", "abstained", "stale", "failed"
]
Result = Literal[
    # A question.
    "answered",
    "skipped",
    # A tool call or a message.
    "succeeded",
    "failed",
    "queued",
    # An approval that did not come.
    "denied",
    "expired",
    # Other evidence, or the close, came first.
    "overtaken",
    # The state, the tool or the clock moved between pick and dispatch.
    "stale",
    "closed",
]


class Option(Stored):
    """One action that code permits right now."""

    id: str
    action: Literal["ask", "tool", "message", "escalate", "stop"]
    criterion: str | None
    """`None` for the opening question."""
    tool: str | None = None
    definition: str | None = None
    """The tool's fingerprint when the menu was built."""
    digest: str | None = None
    """Names the rubric's exact tool call or message, arguments included."""


class Score(Frozen):
    score: float | None
    """The weighted mean of the scored criteria, from 0 to 1."""
    coverage: float
    """The share of the weight that was scored."""
    bounds: tuple[float, float]
    """The score if every unscored criterion were worst, and best."""


class Closure(Stored):
    outcome: Outcome
    reason: Reason
    criterion: str | None = None
    """The criterion whose action closed the case."""
    decision: Decision | None = None
    score: float | None
    coverage: float
    bounds: tuple[float, float]
    gaps: tuple[str, ...]


class Receipt(Stored):
    id: str
    policy: int
    fingerprint: str
    """Of the state that the decision was made on."""
    snapshot: int | None
    """The number of the latest snapshot."""
    menu: tuple[Option, ...] = ()
    selector: Literal["rule", "pinned", "priority", "model"]
    """`rule` means that no choice was left: the menu was empty, or a limit was reached."""
    pick: str | None = None
    confidence: float | None = None
    validation: Validation = "valid"
    fallback: Literal["first", "escalate", "stop"] | None = None
    option: Option | None = None
    """What code then chose to do. After a fallback, this is not the pick."""
    needs_approval: bool = False
    closure: Closure | None = None
    result: Result | None = None
    """Empty when sealed. Reading the record fills it in from the event that completed it."""


def ask_digest(criterion: str | None) -> str:
    """Stands for asking about a criterion, which an approver can refuse like any other action."""
    return f"ask:{criterion or ''}"
