"""How each event changes a case's state."""

from onrecord.policy import events
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import transitions
from onrecord.policy.v1.transitions import changed, complete, move
from onrecord.policy.v2 import (
    correcting,
    hours,
    questions,
    receiving,
    revising,
    rounds,
    second_look,
    values,
    variants,
)
from onrecord.policy.v2.facts import owing, talking

MAX_RAISED = 100
"""A case shows this many of the latest. Its evidence keeps the words of all."""


def begin(opened: events.Opened) -> CaseState:
    terms = opened.terms
    state = changed(transitions.begin(opened), variant_is_fixed=terms.variant is not None)
    deadline = hours.after(terms, opened.at, terms.rubric.budget.time)
    state = changed(state, deadline=deadline, inapplicable=values.inapplicable(state))
    return owing(talking(state, language=terms.language or terms.rubric.language), "greeting")


def apply(state: CaseState, event: events.Event) -> CaseState:
    state = correcting.upheld(_apply(changed(state, at=event.at), event))
    return changed(state, inapplicable=values.inapplicable(state))


def _apply(state: CaseState, event: events.Event) -> CaseState:
    match event:
        case events.Opened():
            return begin(event)
        case events.Received():
            return receiving.receive(state, event)
        case events.Assessed() if state.plan and state.plan.second_look:
            return second_look.take_in(state, event)
        case events.Assessed():
            return revising.take_in(state, event)
        case events.VariantChosen():
            return variants.choose(state, event)
        case events.Heard():
            return _heard(state, event)
        case events.Replied():
            return _told(_reworded(state, event.question), event)
        case events.Decided() | events.Dispatched():
            state = talking(state, aside=None, confirming=False, remind_at=None)
            return _told(_with_the_others(state, transitions.apply(state, event), event), event)
        case events.Observed():
            return transitions.apply(_after_failed_action(state, event), event)
        case events.Reminded():
            return talking(transitions.apply(state, event), remind_at=None)
        case _:
            return transitions.apply(state, event)


def _with_the_others(before: CaseState, state: CaseState, event: events.Telling) -> CaseState:
    if len(state.questions) == len(before.questions):
        return state
    also = event.also if isinstance(event, events.Decided) else ()
    return rounds.with_the_others(state, also)


def _heard(state: CaseState, heard: events.Heard) -> CaseState:
    before, cues = state.conversation, {each.kind for each in heard.cues}
    asked = state.open_question
    state = talking(
        owing(state, *heard.cues, raised=heard.raised),
        unheard=(),
        acts=None,
        unclear=(*before.unclear, *heard.unclear),
        language=heard.language or before.language,
        replies=before.replies + (not heard.answered),
        frustrations=before.frustrations + any(each.kind == "frustrated" for each in heard.raised),
        remind_at=heard.remind_at,
    )
    if heard.ending:
        state = changed(state, ending=(heard.ending, None))
    if asked is None:
        return state
    if "confirm" in cues:
        return talking(state, aside=questions.confirmation(state, asked), confirming=True)
    if before.confirming or (heard.answered and before.aside):
        return talking(state, aside=None, confirming=False)
    # Someone who has just written needs no reminder yet.
    return complete(state, "answered") if heard.answered else move(state, since=heard.at)


def _reworded(state: CaseState, question: events.Question | None) -> CaseState:
    if question is None:
        return state
    others = (questions.as_written(state, each) for each in state.also_open)
    reworded = {each.id: each for each in (question, *others)}
    asked = tuple(reworded.get(each.id, each) for each in state.questions)
    offered = tuple(reworded.get(each.id, each) for each in state.conversation.offered)
    state = talking(changed(state, questions=asked), offered=offered)
    if state.conversation.aside:
        return talking(state, aside=question)
    return move(state, question=question)


def _told(state: CaseState, event: events.Telling) -> CaseState:
    if not (event.say or event.raised or isinstance(event, events.Replied) or _speaks(state)):
        return state  # A tool call. What is owed waits for the next question.
    return talking(
        state,
        say=event.say.text if event.say else None,
        owed=(),
        unheard=() if state.closure else state.conversation.unheard,
        unclear=(),
        raising=(),
        raised=(*state.conversation.raised, *event.raised)[-MAX_RAISED:],
    )


def _speaks(state: CaseState) -> bool:
    return bool(state.closure or state.open_question)


def _after_failed_action(state: CaseState, observed: events.Observed) -> CaseState:
    """Someone approved it and expects it to have happened, so a person must hear that it failed."""
    pending = state.pending
    if observed.result != "failed" or not (pending and pending.tool and pending.tool.irreversible):
        return state
    option = pending.receipt.option
    return changed(state, ending=("action_failed", option and option.criterion))
