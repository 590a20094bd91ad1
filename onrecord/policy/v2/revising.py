"""How an assessment changes a case's state. It may speak only of what the new evidence changes."""

from itertools import chain

from onrecord.policy.events import Assessed
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import transitions
from onrecord.policy.v1.transitions import changed
from onrecord.policy.v2 import outages
from onrecord.policy.v2.facts import item, number, rests_on, talking
from onrecord.policy.verdicts import Verdict


def take_in(state: CaseState, event: Assessed) -> CaseState:
    plan, before = state.plan, state
    assert plan is not None
    # What the respondent picked from the options needs no second reading of the same words.
    revised = {id: new for id, new in event.verdicts.items() if not _repeats_a_pick(state, id, new)}
    event = event.model_copy(update={"verdicts": revised})
    state = transitions.apply(state, event)
    # A criterion with an entry here is one whose verdict takes in all of the assessed evidence.
    unchanged = {id: before.verdict(id) for id in chain.from_iterable(plan.calls)}
    looks = {id: look for id, look in state.second_looks.items() if id not in event.verdicts}
    verdicts = unchanged | state.verdicts
    unread = {
        id: cause for id, cause in state.unread.items() if id in revised or id not in unchanged
    }
    state = changed(state, verdicts=verdicts, second_looks=looks, unread=unread)

    is_fresh = before.assessed < state.assessed
    drafts = event.drafts if is_fresh else state.conversation.drafts | event.drafts
    state = talking(state, drafts=drafts)
    if event.acts is not None and plan.heard:
        state = talking(state, acts=event.acts)
    for act in event.acts or ():
        if act.kind == "corrects":
            state = _correct(before, state, event, act.quote.evidence)
    return outages.after(state, event)


def _repeats_a_pick(state: CaseState, id: str, new: Verdict) -> bool:
    value = state.verdict(id).value
    if value is None or value.by != "respondent" or not new.quotes:
        return False
    assert value.quote is not None
    return all(number(each.evidence) <= number(value.quote.evidence) for each in new.quotes)


def _correct(before: CaseState, state: CaseState, event: Assessed, new: str) -> CaseState:
    """A correction replaces even a settled verdict, and the answer that only that rested on."""
    corrected = {id: each for id, each in event.verdicts.items() if rests_on(each, [new])}
    verdicts = state.verdicts | corrected
    earlier = {quote.evidence for id in corrected for quote in before.verdict(id).quotes}
    evidence = list(state.evidence)
    for id in sorted(earlier - {new}, key=number):
        old = item(state, id)
        if old.kind == "answer" and not any(rests_on(each, [id]) for each in verdicts.values()):
            evidence[number(id) - 1] = old.model_copy(update={"superseded_by": new})
            evidence[number(new) - 1] = item(state, new).model_copy(update={"supersedes": id})
    state = changed(state, verdicts=verdicts, evidence=tuple(evidence))
    return talking(state, corrections=(*state.conversation.corrections, new))
