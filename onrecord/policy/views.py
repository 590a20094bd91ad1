"""A case as callers see it. These fields are the JSON of the command line and the API."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from onrecord.frozen import Frozen
from onrecord.policy import menu, scoring
from onrecord.policy.amendments import Amendment, Confirmed, Held, Overridden
from onrecord.policy.arguments import fill
from onrecord.policy.decide import decide
from onrecord.policy.events import Mode, Question
from onrecord.policy.evidence import Evidence
from onrecord.policy.receipts import Decision, Outcome, Reason
from onrecord.policy.state import CaseState, Pending
from onrecord.policy.steps import Wait
from onrecord.policy.verdicts import SETTLED, Quote, Usage
from onrecord.rubrics.schema import CallTool, State

Status = Literal["working", "waiting", "awaiting_approval", "closed"]


class CriterionResult(Frozen):
    state: State
    score: float | None
    """The level on the criterion's own scale, if it has levels."""
    quotes: tuple[Quote, ...]
    text: str
    weight: float
    required: bool
    scored: bool
    scale: tuple[int, int] | None
    conflict: bool
    missing: str | None
    reasoning: str | None
    """The assessor's own account: its claim, not a fact."""
    cause: str | None
    """Why its latest assessment failed. Any earlier verdict stands meanwhile."""


class ApprovalRequest(Frozen):
    """The exact action that waits for a named person."""

    id: str
    action: str
    criterion: str | None
    tool: str | None = None
    arguments: dict[str, JsonValue] | None = None
    text: str | None = None
    """The question or message that the respondent would get."""
    approvers: tuple[str, ...]
    requested_at: datetime
    expires_at: datetime


class Case(Frozen):
    case: str
    status: Status
    outcome: Outcome | None
    reason: Reason | None
    decision: Decision | None
    """The decision in force: the latest override's, or else the rubric's."""
    question: Question | None
    questions_asked: int
    evidence: tuple[Evidence, ...]
    criteria: dict[str, CriterionResult]
    gaps: tuple[str, ...]
    score: float | None
    coverage: float
    bounds: tuple[float, float]

    rubric: str
    variant: str | None
    mode: Mode
    model: str
    subject: str | None
    previous: str | None
    rehearsal: bool
    """This is a second opinion on `previous`, and its decision is not in force."""
    question_budget: int
    progress: tuple[int, int]
    """Required criteria settled, and their number. Safe to show the respondent."""
    usage: Usage
    opened_at: datetime
    updated_at: datetime
    deadline: datetime
    approval: ApprovalRequest | None
    taken_over_by: str | None
    stalled: bool
    """The assessor is failing, or the last reminder has gone unanswered."""
    original_decision: Decision | None
    needs_confirmation: bool
    """The decision is a rejection, and only a recommendation until a named person confirms it."""
    confirmation: Confirmed | None
    overrides: tuple[Overridden, ...]
    held: bool
    head: str | None
    """The digest of the record's latest entry, for `verify --head`."""


def view(state: CaseState, amendments: Sequence[Amendment] = (), head: str | None = None) -> Case:
    closure, terms, status = state.closure, state.terms, status_of(state)
    score = scoring.score(state.criteria, state.verdicts)
    overrides = tuple(each for each in amendments if isinstance(each, Overridden))
    confirmation = next((each for each in amendments if isinstance(each, Confirmed)), None)
    holds = [each.held for each in amendments if isinstance(each, Held)]
    original = closure.decision if closure else None
    pending = state.pending if status == "awaiting_approval" else None
    return Case(
        case=terms.case,
        status=status,
        outcome=closure.outcome if closure else None,
        reason=closure.reason if closure else None,
        decision=overrides[-1].decision if overrides else original,
        question=state.open_question if status == "waiting" and not state.taken_over_by else None,
        questions_asked=len(state.questions),
        evidence=state.evidence,
        criteria=_criteria(state),
        gaps=scoring.gaps(state.criteria, state.verdicts),
        score=score.score,
        coverage=score.coverage,
        bounds=score.bounds,
        rubric=state.rubric.name,
        variant=state.variant,
        mode=terms.mode,
        model=terms.model,
        subject=terms.subject,
        previous=terms.previous,
        rehearsal=terms.rehearsal,
        question_budget=state.rubric.budget.questions,
        progress=_progress(state),
        usage=state.usage,
        opened_at=state.opened_at,
        updated_at=state.at,
        deadline=state.deadline,
        approval=approval_request(state, pending) if pending else None,
        taken_over_by=state.taken_over_by,
        stalled=is_stalled(state),
        original_decision=original,
        needs_confirmation=original == "reject"
        and not (confirmation or overrides or terms.rehearsal),
        confirmation=confirmation,
        overrides=overrides,
        held=bool(holds) and holds[-1],
        head=head,
    )


def status_of(state: CaseState) -> Status:
    if state.closure:
        return "closed"
    calling = state.pending and state.pending.stage == "dispatched" and not state.pending.question
    selecting = state.selecting and not state.selecting.picked
    if calling or selecting or state.assessing or not isinstance(decide(state, state.at), Wait):
        return "working"
    awaiting = state.pending and state.pending.stage == "awaiting_approval"
    return "awaiting_approval" if awaiting else "waiting"


def is_stalled(state: CaseState) -> bool:
    unanswered = state.pending and 0 < state.rubric.reminders.most <= state.pending.reminders
    return not state.closure and bool(unanswered or state.failing)


def approval_request(state: CaseState, pending: Pending) -> ApprovalRequest:
    option = pending.receipt.option
    assert option is not None
    text = pending.question.text if pending.question else None
    arguments = None
    if option.digest:
        action = menu.action_of(state, option)
        if isinstance(action, CallTool):
            arguments = fill(action.arguments, state.terms.context)
        else:
            text = action.message
    return ApprovalRequest(
        id=pending.receipt.id,
        action=option.action,
        criterion=option.criterion,
        tool=option.tool,
        arguments=arguments,
        text=text,
        approvers=pending.approvers,
        requested_at=pending.since,
        expires_at=min(pending.since + state.rubric.approval.expires, state.deadline),
    )


def _progress(state: CaseState) -> tuple[int, int]:
    """What internal evidence settled is not counted, or the count would give it away."""
    internal = {item.id for item in state.evidence if item.internal}
    verdicts = [state.verdict(each.id) for each in state.criteria if each.required]
    done = sum(
        verdict.state in SETTLED and not internal.intersection(q.evidence for q in verdict.quotes)
        for verdict in verdicts
    )
    return done, len(verdicts)


def _criteria(state: CaseState) -> dict[str, CriterionResult]:
    results = {}
    for criterion in state.criteria:
        verdict, levels = state.verdict(criterion.id), criterion.levels
        results[criterion.id] = CriterionResult(
            state=verdict.state,
            score=verdict.score,
            quotes=verdict.quotes,
            text=criterion.text,
            weight=criterion.weight,
            required=criterion.required,
            scored=criterion.scored,
            scale=(min(levels), max(levels)) if levels else None,
            conflict=verdict.conflict,
            missing=verdict.missing,
            reasoning=verdict.reasoning,
            cause=state.unread.get(criterion.id),
        )
    return results
