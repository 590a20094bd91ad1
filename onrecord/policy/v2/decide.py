"""The whole loop. The workflow, offline replay and evals all ask this function what comes next."""

from datetime import datetime

from onrecord.policy.events import Observed, Reminded
from onrecord.policy.receipts import Closure
from onrecord.policy.state import CaseState, Pending
from onrecord.policy.steps import Assess, Step, Survey, Wait
from onrecord.policy.v1 import choosing, closing, menu
from onrecord.policy.v1.decide import before_dispatch
from onrecord.policy.v1.transitions import changed
from onrecord.policy.v2 import (
    approvals,
    arguments,
    hours,
    listening,
    outages,
    planning,
    second_look,
    telling,
    variants,
)
from onrecord.policy.verdicts import SETTLED


def decide(state: CaseState, now: datetime) -> Step:
    """The next step of an open case, with whatever people are to be told of it."""
    return telling.tell(state, second_look.before_rejecting(state, _next(state, now)), now)


def _next(state: CaseState, now: datetime) -> Step:
    """Earlier rules outrank later ones."""
    overdue = now >= state.deadline
    with_staff = bool(state.taken_over_by) and not overdue

    if closure := _forced_close(state, with_staff):
        return choosing.by_rule(state, closure, now)
    if state.pending and state.pending.stage != "dispatched":
        state = approvals.in_ordinary_time(state)
        assert state.pending is not None
        return before_dispatch(state, state.pending, now)

    if plan := planning.next_assessment(state, now):
        return Assess(plan=plan)
    retry_at = outages.retry_at(state)
    if not retry_at and (variant := variants.shown(state, now)):
        return variant
    if not retry_at and state.conversation.unheard:
        return listening.hear(state, now)
    if with_staff:
        return Wait(until=retry_at or state.deadline)
    if not state.choosing_variant and (exit := menu.urgent(state)):
        return choosing.take(state, exit, now, menu=(exit,), selector="pinned", pick=exit.id)
    if retry_at:
        return Wait(until=retry_at)
    if closure := closing.after_failed_assessment(state):
        return choosing.by_rule(state, closure, now)

    if state.pending and not overdue:
        return _while_a_question_is_open(state, state.pending, now)
    if state.choosing_variant:
        return variants.ask_or_guess(state, now)
    if overdue:
        return choosing.by_rule(state, closing.run_out(state, "deadline"), now)

    if state.tools is None and state.terms.acts and state.rubric.tool_calls:
        return Survey(tools=tuple(sorted({call.tool for call in state.rubric.tool_calls})))
    # A call whose arguments need a value that is not known yet is off the menu, like a spent one.
    state = changed(state, spent=(*state.spent, *arguments.lacking_a_value(state)))
    if options := menu.build(state):
        return choosing.choose(state, options, now)
    closure = closing.run_out(state, closing.why_the_menu_is_empty(state))
    return choosing.by_rule(state, closure, now)


def _forced_close(state: CaseState, with_staff: bool) -> Closure | None:
    if state.cancelled:
        return closing.close(state, "cancelled", "cancelled")
    if with_staff:
        return None  # A person has the case, so a request for one waits for the hand-back.
    if state.person_requested:
        return closing.close(state, "escalated", "person_requested")
    match state.ending:
        case None:
            return None
        case ("withdrawn", _):
            return closing.close(state, "cancelled", "withdrawn")
        case ("reply_budget", _):
            return closing.run_out(state, "reply_budget")
        case _:
            return closing.close(state, "escalated", *state.ending)


def _while_a_question_is_open(state: CaseState, pending: Pending, now: datetime) -> Step:
    assert pending.question is not None
    about, conversation = pending.question.criterion, state.conversation
    if about is None:
        moot = not state.choosing_variant
    else:
        applies = not state.choosing_variant and any(each.id == about for each in state.criteria)
        moot = not applies or state.verdict(about).state in SETTLED
    if moot and not conversation.aside:
        return Observed(at=now, receipt=pending.receipt.id, result="overtaken")
    reminders = state.rubric.reminders
    # A time that the respondent named gets its reminder even if the usual ones are spent.
    due = conversation.remind_at if reminders.most else None
    if due is None and pending.reminders >= reminders.most:
        return Wait(until=state.deadline)
    # From now at the earliest, since a worker that was down may come back in the night.
    due = hours.next_open(state.terms, max(due or pending.since + reminders.every, now))
    return Reminded(at=now) if now >= due else Wait(until=min(due, state.deadline))
