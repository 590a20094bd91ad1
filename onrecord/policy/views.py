"""A case as callers see it. These fields are the JSON of the command line and the API."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from onrecord.frozen import Frozen
from onrecord.policy import reclosing
from onrecord.policy.amendments import Amendment, Confirmed, Corrected, Held, Overridden, Superseded
from onrecord.policy.conversation import Raised
from onrecord.policy.events import Mode, Question
from onrecord.policy.evidence import Evidence
from onrecord.policy.receipts import Decision, Outcome, Reason, Score
from onrecord.policy.state import CaseState, Pending
from onrecord.policy.steps import Wait
from onrecord.policy.verdicts import Quote, Usage, Value, Verdict
from onrecord.policy.versions import policy_of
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
    label: str | None = None
    value: Value | None = None
    """With the words that it rests on, and who read them."""
    levels: dict[int, str] = {}
    """The rubric's wording of each level."""
    correction: Corrected | None = None
    """The named person's correction that this verdict rests on, in place of quotes."""
    original: Verdict | None = None
    """The verdict that was corrected."""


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


class FailedAction(Frozen):
    """A tool call that a person approved, and that did not succeed. It may have had effects."""

    id: str
    tool: str
    at: datetime
    problem: str | None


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
    """The one that the case closed with, before any override or later correction."""
    needs_confirmation: bool
    """The decision is a rejection, and only a recommendation until a named person confirms it."""
    confirmation: Confirmed | None
    overrides: tuple[Overridden, ...]
    held: bool
    head: str | None
    """The digest of the record's latest entry, for `verify --head`."""
    policy: int
    """The version of the rules that decide this case."""
    values: dict[str, JsonValue]
    """The value of each criterion that declares one, once it is known."""
    language: str
    say: str | None
    """What the respondent is told now, before the question or as the closing words."""
    raised: tuple[Raised, ...]
    """What the respondent wrote that staff should see, oldest first."""
    unattended: int = 0
    """How many of those came after a member of staff last wrote a reply or a note."""
    superseded_by: str | None
    """The later case that made a recommended rejection lapse. The decision is then a hold."""
    failed_actions: tuple[FailedAction, ...] = ()
    trigger: str | None = None
    """The criterion that made the case escalate or stop."""
    corrections: tuple[Corrected, ...] = ()
    """Those in force. Verdicts, values, gaps, the score and the decision all follow them."""


def view(state: CaseState, amendments: Sequence[Amendment] = (), head: str | None = None) -> Case:
    original = state.closure.decision if state.closure else None
    state, confirmation = _amended(state, amendments)
    closure, terms, status = state.closure, state.terms, status_of(state)
    policy, score = policy_of(state), score_of(state)
    overrides = tuple(each for each in amendments if isinstance(each, Overridden))
    holds = [each.held for each in amendments if isinstance(each, Held)]
    ruled = closure.decision if closure else None
    later = next((each.case for each in amendments if isinstance(each, Superseded)), None)
    later = None if confirmation or overrides or ruled != "reject" else later
    pending = state.pending if status == "awaiting_approval" else None
    return Case(
        case=terms.case,
        status=status,
        outcome=closure.outcome if closure else None,
        reason=closure.reason if closure else None,
        decision=overrides[-1].decision if overrides else "hold" if later else ruled,
        question=state.open_question if status == "waiting" and not state.taken_over_by else None,
        questions_asked=len(state.questions),
        evidence=state.evidence,
        criteria=_criteria(state),
        gaps=gaps_of(state),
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
        progress=policy.progress(state),
        usage=state.usage,
        opened_at=state.opened_at,
        updated_at=state.at,
        deadline=state.deadline,
        approval=approval_request(state, pending) if pending else None,
        taken_over_by=state.taken_over_by,
        stalled=policy.is_stalled(state),
        original_decision=original,
        needs_confirmation=ruled == "reject"
        and not (confirmation or overrides or later or terms.rehearsal),
        superseded_by=later,
        confirmation=confirmation,
        overrides=overrides,
        held=bool(holds) and holds[-1],
        head=head,
        policy=terms.policy,
        values=state.values,
        language=state.conversation.language or state.rubric.language,
        say=state.conversation.say,
        raised=state.conversation.raised,
        trigger=closure.criterion if closure else None,
        corrections=tuple(each.given for each in state.corrections.values()),
    )


def _amended(
    state: CaseState, amendments: Sequence[Amendment]
) -> tuple[CaseState, Confirmed | None]:
    """A confirmation lapses when a correction takes away the rejection that it confirmed."""
    confirmation = None
    for each in amendments:
        if isinstance(each, Confirmed):
            confirmation = confirmation or each
        elif isinstance(each, Corrected):
            state = reclosing.amended(state, each)
            is_rejected = state.closure and state.closure.decision == "reject"
            confirmation = confirmation if is_rejected else None
    return state, confirmation


def status_of(state: CaseState) -> Status:
    if state.closure:
        return "closed"
    calling = state.pending and state.pending.stage == "dispatched" and not state.pending.question
    selecting = state.selecting and not state.selecting.picked
    waiting_out = state.outage and state.outage.retry_at
    if calling or selecting or state.assessing or waiting_out:
        return "working"
    if not isinstance(policy_of(state).decide(state, state.at), Wait):
        return "working"
    awaiting = state.pending and state.pending.stage == "awaiting_approval"
    return "awaiting_approval" if awaiting else "waiting"


def score_of(state: CaseState) -> Score:
    """A closed case's score is the one that was sealed, and is never worked out again."""
    if closure := state.closure:
        return Score(score=closure.score, coverage=closure.coverage, bounds=closure.bounds)
    return policy_of(state).score(state.criteria, state.verdicts)


def gaps_of(state: CaseState) -> tuple[str, ...]:
    if state.closure:
        return state.closure.gaps
    return policy_of(state).gaps(state.criteria, state.verdicts)


def approval_request(state: CaseState, pending: Pending) -> ApprovalRequest:
    option = pending.receipt.option
    assert option is not None
    text = pending.question.text if pending.question else None
    arguments = None
    if option.digest:
        action = policy_of(state).action_of(state, option)
        if isinstance(action, CallTool):
            arguments = policy_of(state).arguments(state, action)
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
        expires_at=min(policy_of(state).approval_expiry(state, pending), state.deadline),
    )


def _criteria(state: CaseState) -> dict[str, CriterionResult]:
    results = {}
    for criterion in state.criteria:
        verdict, levels = state.verdict(criterion.id), criterion.levels
        correction = state.corrections.get(criterion.id)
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
            label=criterion.label,
            levels=levels,
            value=verdict.value,
            correction=correction.given if correction else None,
            original=correction.original if correction else None,
        )
    return results
