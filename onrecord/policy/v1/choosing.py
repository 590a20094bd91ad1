"""Turns a menu into a decision: pinned, by priority, or by a model whose pick is checked."""

from datetime import datetime
from typing import Any

from onrecord.policy.events import Decided, Question
from onrecord.policy.receipts import Closure, Option, Receipt, Validation
from onrecord.policy.requests import Choice
from onrecord.policy.state import CaseState, Selecting
from onrecord.policy.steps import Select
from onrecord.policy.v1 import closing, defaults, facts, menu, planning
from onrecord.rubrics.schema import State

_WHY_OPEN = "Your answer decides which questions apply to you."


def choose(state: CaseState, options: tuple[Option, ...], now: datetime) -> Decided | Select:
    first = options[0]
    if first is menu.last_resort(options) or first.criterion == state.pinned:
        return take(state, first, now, menu=options, selector="pinned", pick=first.id)
    if state.selecting:
        return _check_pick(state, state.selecting, options, now)
    if state.last_result == (f"d{state.decisions}", "stale"):
        return _fall_back(state, options, now, selector="rule", validation="stale")
    affordable = not planning.spent_budget(state, extra_calls=1)
    if state.rubric.selection.by == "model" and len(options) > 1 and affordable:
        return _ballot(state, options)
    return take(state, first, now, menu=options, selector="priority", pick=first.id)


def take(state: CaseState, option: Option, now: datetime, **receipt: Any) -> Decided:
    """The decision to act on an option. Whether it needs approval is never the selector's say."""
    closure = question = None
    needs_approval = False
    match option.action:
        case "escalate":
            closure = closing.close(state, "escalated", "rubric_action", option.criterion)
        case "stop":
            closure = closing.stop(state, "rubric_action", option.criterion)
        case "ask":
            question = _word(state, option.criterion)
            needs_approval = state.rubric.approval.questions
        case "message":
            needs_approval = True
        case "tool":
            needs_approval = (state.tools or {})[option.tool or ""].irreversible
    return Decided(
        at=now,
        receipt=_receipt(
            state, option=option, closure=closure, needs_approval=needs_approval, **receipt
        ),
        question=question,
    )


def by_rule(state: CaseState, closure: Closure, now: datetime) -> Decided:
    return Decided(at=now, receipt=_receipt(state, selector="rule", closure=closure))


def _check_pick(
    state: CaseState, selecting: Selecting, options: tuple[Option, ...], now: datetime
) -> Decided:
    picked, rules = selecting.picked, state.rubric.selection
    assert picked is not None
    option = next((each for each in options if each.id == picked.pick.option), None)
    confidence = picked.pick.confidence
    in_range = confidence is None or 0 <= confidence <= 1
    validation: Validation
    if picked.failure:
        validation = "failed"
    elif picked.pick.malformed or not in_range:
        validation = "malformed"
    elif picked.pick.option is None:
        validation = "abstained"
    elif selecting.fingerprint != facts.fingerprint(state) or now - selecting.since > rules.max_age:
        validation = "stale"
    elif option is None:
        validation = "unknown"
    elif (confidence or 0) < rules.min_confidence:
        validation = "low_confidence"
    else:
        return take(
            state,
            option,
            now,
            menu=options,
            selector="model",
            pick=option.id,
            confidence=confidence,
        )
    return _fall_back(
        state,
        options,
        now,
        selector="model",
        pick=option and option.id,
        confidence=confidence if in_range else None,
        validation=validation,
    )


def _fall_back(
    state: CaseState, options: tuple[Option, ...], now: datetime, **receipt: Any
) -> Decided:
    fallback = state.rubric.fallback.selection
    if fallback == "first":
        return take(state, options[0], now, menu=options, fallback=fallback, **receipt)
    closure = (
        closing.close(state, "escalated", "selection_failed")
        if fallback == "escalate"
        else closing.stop(state, "selection_failed")
    )
    return Decided(
        at=now, receipt=_receipt(state, menu=options, fallback=fallback, closure=closure, **receipt)
    )


def _receipt(state: CaseState, **fields: Any) -> Receipt:
    return Receipt(
        id=f"d{state.decisions + 1}",
        policy=state.terms.policy,
        fingerprint=facts.fingerprint(state),
        snapshot=state.plan.number if state.plan else None,
        **fields,
    )


def _ballot(state: CaseState, options: tuple[Option, ...]) -> Select:
    choices = []
    for option in options:
        criterion = state.criterion(option.criterion or "")
        choices.append(
            Choice(
                id=option.id,
                action=option.action,
                tool=option.tool,
                criterion=criterion.id,
                text=criterion.text,
                state=state.verdict(criterion.id).state,
                required=criterion.required,
                weight=criterion.weight,
                times_asked=len(state.questions_about(criterion.id)),
            )
        )
    budget = state.rubric.budget
    return Select(
        choices=tuple(choices),
        questions_left=budget.questions - len(state.questions),
        tool_calls_left=budget.tool_calls - state.tool_calls,
        tokens=planning.tokens_left(state),
    )


def _word(state: CaseState, about: str | None) -> Question:
    id = f"q{len(state.questions) + 1}"
    if about is None:
        return Question(id=id, criterion=None, text=state.rubric.opening_question, why=_WHY_OPEN)
    criterion, verdict = state.criterion(about), state.verdict(about)
    # A model that has read internal evidence could give it away in anything that it writes.
    trusted = state.rubric.wording == "drafted" and not facts.has_internal_evidence(state)
    is_new = all(earlier.text != verdict.question for earlier in state.questions)
    draft = verdict.question if trusted and is_new else None
    missing = verdict.missing if trusted and verdict.state is State.WEAK else None
    return Question(
        id=id,
        criterion=about,
        text=draft or defaults.question(criterion),
        why=missing or criterion.text,
        state=verdict.state,
        drafted=draft is not None,
    )
