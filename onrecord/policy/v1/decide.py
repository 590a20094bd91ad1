"""The whole loop. The workflow, offline replay and evals all ask this function what comes next."""

from datetime import datetime

from onrecord.policy.events import Dispatched, Observed, Reminded, VariantChosen
from onrecord.policy.state import CaseState, Pending
from onrecord.policy.steps import Assess, Step, Survey, Wait
from onrecord.policy.v1 import choosing, closing, facts, menu, planning
from onrecord.policy.verdicts import SETTLED
from onrecord.rubrics.schema import State


def decide(state: CaseState, now: datetime) -> Step:
    """The next step of an open case. Earlier rules outrank later ones."""
    overdue = now >= state.deadline

    if state.cancelled:
        return choosing.by_rule(state, closing.close(state, "cancelled", "cancelled"), now)
    if state.person_requested:
        return choosing.by_rule(state, closing.close(state, "escalated", "person_requested"), now)
    if state.pending and state.pending.stage != "dispatched":
        return before_dispatch(state, state.pending, now)

    if plan := planning.next_assessment(state, now):
        return Assess(plan=plan)
    if state.taken_over_by and not overdue:
        return Wait(until=state.deadline)
    if closure := closing.after_failed_assessment(state):
        return choosing.by_rule(state, closure, now)
    if state.choosing_variant:
        return _about_the_variant(state, now)

    if exit := menu.urgent(state):
        return choosing.take(state, exit, now, menu=(exit,), selector="pinned", pick=exit.id)
    if overdue:
        return choosing.by_rule(state, closing.run_out(state, "deadline"), now)
    if state.pending:
        return _while_a_question_is_open(state, state.pending, now)

    if state.tools is None and state.terms.acts and state.rubric.tool_calls:
        return Survey(tools=tuple(sorted({call.tool for call in state.rubric.tool_calls})))
    if options := menu.build(state):
        return choosing.choose(state, options, now)
    closure = closing.run_out(state, closing.why_the_menu_is_empty(state))
    return choosing.by_rule(state, closure, now)


def before_dispatch(state: CaseState, pending: Pending, now: datetime) -> Step:
    """A decision, like its approval, covers one action on one state for a limited time."""
    receipt, rubric = pending.receipt, state.rubric
    life = rubric.approval.expires if receipt.needs_approval else rubric.selection.max_age
    expiry = min(pending.since + life, state.deadline)
    if receipt.fingerprint != facts.fingerprint(state):
        return Observed(
            at=now, receipt=receipt.id, result="overtaken" if receipt.needs_approval else "stale"
        )
    if now >= expiry:
        return Observed(
            at=now, receipt=receipt.id, result="expired" if receipt.needs_approval else "stale"
        )
    if pending.stage == "awaiting_approval":
        return Wait(until=expiry)
    return Dispatched(at=now, receipt=receipt.id)


def _while_a_question_is_open(state: CaseState, pending: Pending, now: datetime) -> Step:
    assert pending.question is not None
    about = pending.question.criterion
    if about is None:
        moot = not state.choosing_variant
    else:
        applies = any(each.id == about for each in state.criteria)
        moot = not applies or state.verdict(about).state in SETTLED
    if moot:
        return Observed(at=now, receipt=pending.receipt.id, result="overtaken")
    reminders = state.rubric.reminders
    if pending.reminders >= reminders.most:
        return Wait(until=state.deadline)
    due = pending.since + reminders.every
    return Reminded(at=now) if now >= due else Wait(until=min(due, state.deadline))


def _about_the_variant(state: CaseState, now: datetime) -> Step:
    variants = state.rubric.variants
    states = {each.id: state.verdict(each.condition.id).state for each in variants}
    met = [id for id, found in states.items() if found is State.SUFFICIENT]
    possible = [id for id, found in states.items() if found is not State.NEGATIVE]
    if met or len(possible) == 1:
        return VariantChosen(at=now, variant=(met or possible)[0], basis="evidence")
    if now < state.deadline:
        if state.pending:
            return _while_a_question_is_open(state, state.pending, now)
        if option := menu.opening(state):
            return choosing.take(state, option, now, menu=(option,), selector="pinned")
    default = state.rubric.default_variant or variants[-1].id
    return VariantChosen(at=now, variant=default, basis="default")
