"""How each event changes a case's state."""

from datetime import datetime
from typing import Any, get_args

from onrecord.policy import events, messages
from onrecord.policy.evidence import Evidence, Submission
from onrecord.policy.receipts import Result, ask_digest
from onrecord.policy.state import CaseState, Pending, Selecting
from onrecord.policy.v1 import facts
from onrecord.policy.verdicts import SCORED, SETTLED, Flaw, Verdict
from onrecord.rubrics.schema import State


def begin(opened: events.Opened) -> CaseState:
    terms = opened.terms
    return CaseState(
        terms=terms,
        opened_at=opened.at,
        at=opened.at,
        deadline=opened.at + terms.rubric.budget.time,
        variant=terms.variant,
        choosing_variant=bool(terms.rubric.variants) and terms.variant is None,
    )


def apply(state: CaseState, event: events.Event) -> CaseState:
    state = changed(state, at=event.at)
    match event:
        case events.Opened():
            return begin(event)
        case events.Received():
            return _receive(state, event.message)
        case events.Snapshotted():
            return changed(state, plan=event.snapshot.plan, assessing=True, flaws={})
        case events.Assessed():
            return _assess(state, event)
        case events.VariantChosen():
            return choose_variant(state, event)
        case events.Surveyed():
            return changed(state, tools=event.tools)
        case events.Balloted():
            return changed(
                state, selecting=Selecting(fingerprint=facts.fingerprint(state), since=event.at)
            )
        case events.Picked():
            assert state.selecting is not None
            selecting = state.selecting.model_copy(update={"picked": event})
            return changed(state, selecting=selecting, usage=state.usage + event.pick.usage)
        case events.Decided():
            return _decide(state, event)
        case events.Dispatched():
            return _dispatch(state, event.at)
        case events.Observed():
            return add(complete(state, event.result), event.items)
        case events.Reminded():
            assert state.pending is not None
            return move(state, reminders=state.pending.reminders + 1, since=event.at)
        case _:
            raise ValueError(f"policy 1 has no event of type {event.type}")


def _receive(state: CaseState, message: messages.Message) -> CaseState:
    if message.id in state.messages:
        return state
    state = changed(state, messages={**state.messages, message.id: message.digest}, failed_at=None)
    match body := message.body:
        case messages.Submit():
            asked = state.open_question
            if asked and any(item.question == asked.id for item in body.items):
                state = complete(state, "answered")
            return add(state, body.items)
        case messages.Skip():
            return skip(state, body.question)
        case messages.Review():
            pending = state.pending
            if not pending or (pending.receipt.id, pending.stage) != (
                body.receipt,
                "awaiting_approval",
            ):
                return state  # Admitted in the instant before the action lapsed.
            return move(state, stage="ready") if body.approved else complete(state, "denied")
        case messages.Pin():
            return changed(state, pinned=body.criterion)
        case messages.RequestPerson():
            return changed(state, person_requested=not state.taken_over_by)
        case messages.TakeOver():
            return changed(state, taken_over_by=body.by)
        case messages.HandBack():
            return changed(state, taken_over_by=None, tools=None)
        case messages.Extend():
            return changed(state, deadline=state.deadline + body.duration)
        case messages.Cancel():
            return changed(state, cancelled=True)
        case _:
            raise ValueError(f"policy 1 has no message of type {body.type}")


def add(state: CaseState, items: tuple[Submission, ...]) -> CaseState:
    for item in items:
        added = Evidence(
            id=f"e{len(state.evidence) + 1}",
            kind=item.kind,
            name=item.name,
            internal=item.internal,
            flags=item.flags,
            question=item.question,
            supersedes=item.supersedes,
        )
        if item.supersedes:
            state = _supersede(state, item.supersedes, added.id)
        state = changed(state, evidence=(*state.evidence, added))
    return state


def _supersede(state: CaseState, old: str, new: str) -> CaseState:
    """A verdict cannot outlive what it quotes, and nor can the variant that rested on one."""
    evidence = list(state.evidence)
    index = int(old[1:]) - 1
    while later := evidence[index].superseded_by:  # Two corrections in one burst: the last wins.
        index = int(later[1:]) - 1
    evidence[index] = evidence[index].model_copy(update={"superseded_by": new})
    verdicts = {
        id: verdict
        for id, verdict in state.verdicts.items()
        if all(quote.evidence != evidence[index].id for quote in verdict.quotes)
    }
    dropped = state.verdicts.keys() - verdicts.keys()
    reopened = any(condition.id in dropped for condition in state.rubric.conditions)
    return changed(
        state,
        evidence=tuple(evidence),
        verdicts=verdicts,
        choosing_variant=state.choosing_variant or reopened,
    )


def skip(state: CaseState, id: str | None) -> CaseState:
    question = state.question(id)
    assert question is not None
    if question == state.open_question:
        state = complete(state, "skipped")
    about = [question.criterion] if question.criterion else [c.id for c in state.rubric.conditions]
    declined = {
        each: merge(state.verdict(each), Verdict(state=State.DECLINED))
        for each in about
        if state.verdict(each).state not in SETTLED
    }
    return changed(state, verdicts=state.verdicts | declined)


def _assess(state: CaseState, event: events.Assessed) -> CaseState:
    plan = state.plan
    assert plan is not None
    merged = {id: merge(state.verdict(id), new) for id, new in event.verdicts.items()}
    flaws = {id: v.cause for id, v in event.verdicts.items() if v.cause in get_args(Flaw)}
    unread = {id: cause for id, cause in state.unread.items() if id not in event.verdicts}
    unread |= {id: verdict.cause for id, verdict in event.verdicts.items() if verdict.cause}
    return changed(
        state,
        verdicts=state.verdicts | merged,
        assessing=False,
        assessed=plan.evidence[-1][1],
        flaws={} if plan.flaws else flaws,
        usage=state.usage + event.usage,
        unread=unread,
        failed_at=event.at if unread else None,
        tools=None,
    )


def merge(old: Verdict, new: Verdict) -> Verdict:
    """Models waver. Only a conflict reopens what is settled, and silence unsays nothing."""
    if new.state in (State.NOT_OBSERVED, State.UNASSESSED):
        return old if old.state in SETTLED or old.state is State.WEAK else new
    if new.state is State.WEAK:
        return old if old.state in SETTLED and not new.conflict else new
    if new.state in SCORED:
        return new
    # Refusing to say more takes nothing back, and neither does it resolve a conflict.
    if old.state is State.NEGATIVE or (old.state, new.state) == (State.SUFFICIENT, State.DECLINED):
        return old
    if old.conflict:
        return new.model_copy(update={"conflict": True, "quotes": old.quotes})
    return new


def choose_variant(state: CaseState, chosen: events.VariantChosen) -> CaseState:
    variant, verdicts = chosen.variant, state.verdicts
    conditions = {each.id for each in state.rubric.conditions}
    if variant != state.variant:  # Two variants may give one id to different criteria.
        shared = conditions | {each.id for each in state.rubric.criteria}
        verdicts = {id: verdict for id, verdict in verdicts.items() if id in shared}
    return changed(
        state,
        variant=variant,
        choosing_variant=False,
        variant_is_a_guess=chosen.basis == "default" or not conditions.isdisjoint(state.unread),
        verdicts=verdicts,
        assessed=0,
        flaws={},
        unread={},
    )


def _decide(state: CaseState, event: events.Decided) -> CaseState:
    receipt = event.receipt
    if state.pending:
        state = complete(state, "overtaken")
    name = receipt.option.tool if receipt.option else None
    tool = state.tools[name] if name and state.tools else None
    state = changed(state, decisions=state.decisions + 1, selecting=None, pinned=None, tools=None)
    if receipt.closure:
        return changed(state, closure=receipt.closure)
    pending = Pending(
        receipt=receipt,
        question=event.question,
        stage="awaiting_approval" if receipt.needs_approval else "ready",
        since=event.at,
        approvers=tool.approvers if tool else state.rubric.approval.approvers,
        tool=tool,
    )
    state = changed(state, pending=pending)
    # A question that needs no approval is put by its receipt, which keeps a turn at two entries.
    return _dispatch(state, event.at) if event.question and not receipt.needs_approval else state


def _dispatch(state: CaseState, at: datetime) -> CaseState:
    pending = state.pending
    assert pending is not None
    if pending.question:
        state = changed(state, questions=(*state.questions, pending.question))
    elif pending.tool:
        state = changed(state, tool_calls=state.tool_calls + 1)
    return move(state, stage="dispatched", since=at)


def complete(state: CaseState, result: Result) -> CaseState:
    assert state.pending is not None and state.pending.receipt.option is not None
    receipt, option = state.pending.receipt, state.pending.receipt.option
    spent = result in ("succeeded", "failed", "queued", "denied", "expired") or (
        # A fallback that goes stale too is given up, or a restless tool would loop for ever.
        result == "stale" and receipt.validation == "stale"
    )
    digest = option.digest or ask_digest(option.criterion)
    return changed(
        state,
        pending=None,
        last_result=(receipt.id, result),
        spent=(*state.spent, digest) if spent else state.spent,
        tools=None,
    )


def move(state: CaseState, **changes: Any) -> CaseState:
    assert state.pending is not None
    return changed(state, pending=state.pending.model_copy(update=changes))


def changed(state: CaseState, **changes: Any) -> CaseState:
    return state.model_copy(update=changes)
