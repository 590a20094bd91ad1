"""What the index returns: ids, enums, numbers and names from rubrics, never anyone's words."""

from datetime import datetime

from onrecord.frozen import Frozen
from onrecord.policy.amendments import Complaint, NoticeKind
from onrecord.policy.events import Mode
from onrecord.policy.receipts import Decision, Outcome, Reason
from onrecord.policy.views import Status
from onrecord.rubrics.schema import State


class PendingApproval(Frozen):
    """The action's text, arguments and approvers are in the record alone."""

    id: str
    action: str
    criterion: str | None
    tool: str | None
    requested_at: datetime
    expires_at: datetime


class CaseRow(Frozen):
    case: str
    rubric: str
    digest: str
    """Of the rubric."""
    variant: str | None
    mode: Mode
    model: str
    stream: str | None
    status: Status
    outcome: Outcome | None
    reason: Reason | None
    decision: Decision | None
    original_decision: Decision | None
    score: float | None
    coverage: float
    gap_count: int
    questions_asked: int
    stalled: bool
    taken_over: bool
    needs_confirmation: bool
    held: bool
    rehearsal: bool = False
    superseded_by: str | None = None
    failed_actions: int = 0
    """Approved tool calls that failed."""
    unattended: int = 0
    """Matters raised to staff since one of them last wrote a reply or a note."""
    approval: PendingApproval | None
    opened_at: datetime
    updated_at: datetime
    deadline: datetime
    closed_at: datetime | None


class FailedSend(Frozen):
    """A notice whose latest attempt through this channel failed."""

    case: str
    notice: str
    kind: NoticeKind
    sequence: int
    """The entry that the notice was built from."""
    channel: str
    at: datetime
    problem: str | None


class ScoreRow(Frozen):
    """One criterion of one closed case."""

    case: str
    rubric: str
    digest: str
    stream: str | None
    mode: Mode
    model: str
    outcome: Outcome
    rehearsal: bool = False
    at: datetime
    """When the case closed."""
    criterion: str
    state: State
    level: float | None
    share: float | None
    """From 0 to 1, or `None` if the state is not scored."""
    weight: float
    scored: bool
    """Whether the criterion counts towards the case's score."""
    fair: int
    unfair: int
    """People, each counted by their latest rating."""
    reasons: dict[Complaint, int]
    """Of the unfair ratings that gave one."""


class RubricUse(Frozen):
    rubric: str
    digest: str
    cases: int
