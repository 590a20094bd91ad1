"""How a message changes a case's state, before any assessor has seen it."""

from datetime import datetime

from onrecord.policy import events, messages
from onrecord.policy.conversation import Raised
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import transitions
from onrecord.policy.v1.transitions import changed, move
from onrecord.policy.v2 import correcting, hours, rounds, values, variants, words
from onrecord.policy.v2.facts import assessable, has_a_respondent, owing, talking
from onrecord.policy.verdicts import MAX_QUOTE_LENGTH, Quote
from onrecord.rubrics.schema import State


def receive(state: CaseState, event: events.Received) -> CaseState:
    message = event.message
    if message.id in state.messages:
        return state
    counted = changed(state, messages={**state.messages, message.id: message.digest})
    if _is_written_by_the_respondent(message):
        counted = talking(counted, by_mail=message.via == "mail")
    if message.via == "mail":
        counted = rounds.after_a_mail(counted)
    match body := message.body:
        case messages.Submit():
            # The question stays open until it is known whether this answers it.
            return _add(changed(counted, failed_at=None), body.items, event.at)
        case messages.Skip():
            return _add(_skip(counted, body.question), body.items, event.at)
        case messages.Unskip():
            return _unskip(counted, body.question)
        case messages.SetVariant():
            return variants.fix(counted, body.variant, event.at)
        case messages.Correct():
            return correcting.receive(counted, event, body)
        case messages.RequestPerson() if state.taken_over_by:
            raised = (Raised(kind="person", at=event.at),)
            return owing(changed(counted, person_requested=True), "with_staff", raised=raised)
        case messages.TakeOver():
            return talking(transitions.apply(state, event), say=None)
        case messages.HandBack() if state.open_question:
            # The question is put again, so the reminder that fell due meanwhile is not wanted.
            return owing(move(transitions.apply(state, event), since=event.at), "still_open")
        case messages.Extend():
            deadline = hours.extended(state.terms, state.deadline + body.duration)
            return changed(transitions.apply(state, event), deadline=deadline)
        case _:
            return transitions.apply(state, event)


def _add(state: CaseState, items: tuple[Submission, ...], at: datetime) -> CaseState:
    for item in items:
        state = transitions.add(state, (item,))
        if item.internal or not has_a_respondent(state):
            continue
        quote = _beginning(item, state.evidence[-1].id)
        if "unread" in item.flags:
            state = owing(state, "picture", raised=(Raised(kind="attachment", quote=quote, at=at),))
        elif item.kind == "message" and item.question:
            state = _confirmed(state, stop=bool(words.yes_or_no(quote.text)))
        elif item.kind == "message":
            state = owing(state, "with_staff", raised=(Raised(kind="message", quote=quote, at=at),))
        elif keyword := _keyword(state, item, quote):
            state = _obey(state, keyword, quote)
        elif _is_new_from_the_respondent(item):
            unheard = (*state.conversation.unheard, quote)
            state = talking(state, unheard=unheard, acts=None, say=None)
            state = _settled_by_a_pick(state, item, quote)
    return state


def _is_written_by_the_respondent(message: messages.Message) -> bool:
    body = message.body
    items = body.items if isinstance(body, messages.Submit) else ()
    return message.via is not None or any(map(_is_new_from_the_respondent, items))


def _keyword(state: CaseState, item: Submission, quote: Quote) -> str | None:
    """Every mail promises that these two words work, so they must not depend on a model."""
    question = state.question(item.question)
    if not state.conversation.by_mail or item.kind != "answer" or question is None:
        return None
    word = quote.text.partition("\n")[0].strip(" .!*").casefold()
    is_an_option = word in (each.casefold() for each in question.options)
    return word if word in ("stop", "person") and not is_an_option else None


def _obey(state: CaseState, keyword: str, quote: Quote) -> CaseState:
    if "\n" in quote.text:  # The case closes next, and raises what it has not heard.
        state = talking(state, unheard=(*state.conversation.unheard, quote))
    return changed(state, ending=("withdrawn" if keyword == "stop" else "person_requested", None))


def _settled_by_a_pick(state: CaseState, item: Submission, quote: Quote) -> CaseState:
    criterion = next((each for each in state.criteria if each.id == item.criterion), None)
    if criterion is None or (verdict := values.picked(state, criterion, quote)) is None:
        return state
    *earlier, this = assessable(state)
    # A replaced answer may have settled other criteria too, which only an assessor can tell.
    is_up_to_date = state.assessed >= max(earlier, default=0) and not item.supersedes
    return changed(
        state,
        verdicts=state.verdicts | {criterion.id: verdict},
        unread={id: cause for id, cause in state.unread.items() if id != criterion.id},
        second_looks={id: look for id, look in state.second_looks.items() if id != criterion.id},
        assessed=this if is_up_to_date else state.assessed,
    )


def _is_new_from_the_respondent(item: Submission) -> bool:
    """An answer that was carried over from an earlier case was heard there."""
    carried = item.asked or (item.source and item.source.kind == "case")
    return item.kind == "answer" and bool(item.question or not carried)


def _beginning(item: Submission, id: str) -> Quote:
    """Text that travels by reference is not at hand, so its quote only names it."""
    if not isinstance(item.content, Content):
        return Quote(evidence=id, start=0, end=0, text="")
    start = next((end for first, end in item.content.context if first == 0), 0)
    text = item.content.text[start : start + MAX_QUOTE_LENGTH]
    return Quote(evidence=id, start=start, end=start + len(text), text=text)


def _confirmed(state: CaseState, stop: bool) -> CaseState:
    state = talking(state, aside=None, confirming=False)
    return changed(state, ending=("withdrawn", None)) if stop else owing(state, "carry_on")


def _skip(state: CaseState, id: str | None) -> CaseState:
    conversation, question = state.conversation, state.question(id)
    assert question is not None
    if conversation.aside and conversation.aside.id == id:
        if conversation.confirming:
            return _confirmed(state, stop=False)
        state = talking(state, aside=None)
    elif state.pending and state.pending.question == question:
        state = talking(state, aside=None, confirming=False)
    state = changed(transitions.skip(state, id), failed_at=None)
    about = question.criterion
    if about and state.verdict(about).state is State.DECLINED and id not in conversation.skipped:
        state = talking(state, skipped=(*conversation.skipped, question.id))
    return owing(state, "skipped")


def _unskip(state: CaseState, id: str | None) -> CaseState:
    question, skipped = state.question(id), state.conversation.skipped
    assert question is not None and question.criterion is not None
    state = talking(state, skipped=tuple(each for each in skipped if each != id))
    applies = any(each.id == question.criterion for each in state.criteria)
    if not applies or state.verdict(question.criterion).state is not State.DECLINED:
        return state  # An answer or another variant came in between.
    verdicts = {id: each for id, each in state.verdicts.items() if id != question.criterion}
    state = changed(state, verdicts=verdicts)
    if state.open_question:
        state = owing(talking(state, aside=question, confirming=False), "unskipped")
    return state
