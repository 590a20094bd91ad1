"""Reduces replays to the ids, enums and numbers that a report may hold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from onrecord.gate.replay import Replayed
from onrecord.gate.report import Action, Ending, MovedVerdict, Standing, Totals
from onrecord.policy.events import Decided, Dispatched, Received, Reminded
from onrecord.policy.messages import Review
from onrecord.policy.state import CaseState
from onrecord.policy.verdicts import Usage
from onrecord.rubrics.schema import State


def ending(replayed: Replayed) -> Ending:
    state = replayed.record.state
    outcome = state.closure and state.closure.outcome
    handed_off = outcome == "escalated" or (outcome == "complete" and state.rubric.handoff)
    return Ending(
        closure=state.closure,
        unknown=replayed.unknown,
        variant=state.variant,
        handed_off=handed_off and state.terms.acts,
        actions=_actions(replayed),
        unassessed=sum(state.verdict(c.id).state is State.UNASSESSED for c in state.criteria),
        usage=state.usage,
        reminders=sum(isinstance(event, Reminded) for _, event in replayed.record.events),
        inapplicable=state.inapplicable,
        assumed=replayed.assumed,
    )


def flipped(old: Replayed, new: Replayed) -> bool:
    """A score that moves with all else as it was is no flip, and is reported among the scores."""
    states = old.record.state, new.record.state
    return _course(old) != _course(new) or any(moved(*states)) or any(other_values(*states))


def other_values(before: CaseState, after: CaseState) -> Iterator[str]:
    """The criteria that both sides have, and whose values differ."""
    old, new = before.values, after.values
    shared = {each.id for each in after.criteria}
    return (c.id for c in before.criteria if c.id in shared and old.get(c.id) != new.get(c.id))


def _course(replayed: Replayed) -> object:
    end = ending(replayed)
    closed = end.closure and (end.closure.outcome, end.closure.reason, end.closure.decision)
    gaps = end.closure and set(end.closure.gaps)
    return (
        closed,
        gaps,
        end.unknown,
        end.variant,
        end.handed_off,
        end.actions,
        set(end.inapplicable),
    )


def moved(before: CaseState, after: CaseState) -> Iterator[MovedVerdict]:
    old, new = _standings(before), _standings(after)
    for id in old:
        if id in new and old[id] != new[id]:
            yield MovedVerdict(criterion=id, before=old[id], after=new[id])


def totals(endings: Sequence[Ending], others: Sequence[Ending], agreements: int) -> Totals:
    closures = [each.closure for each in endings if each.closure]
    pairs = zip(endings, others, strict=True)
    on_both = [each.closure for each, other in pairs if each.closure and other.closure]
    scores = [each.score for each in on_both if each.score is not None]
    actions = [action for each in endings for action in each.actions]
    return Totals(
        decisions=Counter(each.decision for each in closures if each.decision),
        outcomes=Counter(each.closure.outcome if each.closure else "unknown" for each in endings),
        questions=sum(each.action == "ask" and each.ran for each in actions),
        tool_calls=sum(each.action == "tool" and each.ran for each in actions),
        approvals=sum(each.approval is not None for each in actions),
        gaps=sum(len(each.gaps) for each in on_both),
        mean_score=fmean(scores) if scores else None,
        usage=sum((each.usage for each in endings), Usage()),
        agreements=agreements,
        reminders=sum(each.reminders for each in endings),
    )


def _standings(state: CaseState) -> dict[str, Standing]:
    verdicts = {each.id: state.verdict(each.id) for each in state.criteria}
    return {id: Standing(state=each.state, level=each.score) for id, each in verdicts.items()}


def _actions(replayed: Replayed) -> tuple[Action, ...]:
    actions: dict[str, Action] = {}

    def update(receipt: str, **changes: object) -> None:
        actions[receipt] = actions[receipt].model_copy(update=changes)

    for _, event in replayed.record.events:
        match event:
            case Decided(receipt=receipt) if receipt.option and not receipt.closure:
                actions[receipt.id] = Action(
                    **receipt.option.model_dump(include={"action", "criterion", "tool", "digest"}),
                    approval="sought" if receipt.needs_approval else None,
                    ran=event.question is not None and not receipt.needs_approval,
                )
            case Received() if isinstance(review := event.message.body, Review):
                update(review.receipt, approval="approved" if review.approved else "denied")
            case Dispatched():
                update(event.receipt, ran=True)
    return tuple(each for each in actions.values() if each.ran or each.approval)
