"""The requests that follow from a snapshot."""

import re
from collections.abc import Sequence

from onrecord.policy.evidence import Item
from onrecord.policy.requests import Passage, Request
from onrecord.policy.snapshots import Snapshot
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import menu, requesting
from onrecord.policy.v2 import planning, questions, words
from onrecord.policy.v2.facts import has_a_respondent, number
from onrecord.policy.verdicts import Verdict
from onrecord.rubrics.schema import State

_LEAST_WORDS = 3


def model_request(
    state: CaseState, snapshot: Snapshot, call: int, items: Sequence[Item]
) -> Request:
    plan, request = snapshot.plan, requesting.model_request(state, snapshot, call, items)
    request = _without_our_words(state, request)
    if any(each.value and each.value.type == "date" for each in request.criteria):
        request = request.model_copy(update={"today": state.at.date()})
    if plan.second_look:
        # A value is `negative` by arithmetic, so what is looked at again is which words give it.
        asks_if_silent = state.verdict(request.criteria[0].id).value is None
        return request.model_copy(update={"purpose": "screen", "second_look": asks_if_silent})
    heard = plan.heard if call == 0 else ()
    if not has_a_respondent(state) or (state.choosing_variant and not heard):
        return request
    ids = plan.calls[call]
    return request.model_copy(
        update={
            "purpose": "interview",
            "standing": _standing(state, ids),
            "fresh": tuple(id for id in plan.evidence_ids if number(id) > state.assessed),
            "heard": heard,
            "faq": state.rubric.faq,
            "language": state.conversation.language,
            "draft": tuple(id for id in _could_be_asked(state) if id in ids),
        }
    )


def check_request(state: CaseState, snapshot: Snapshot, items: Sequence[Item]) -> Request:
    request = _without_our_words(state, requesting.check_request(state, snapshot, items))
    return (
        request.model_copy(update={"purpose": "judge"}) if state.terms.mode == "judge" else request
    )


def _without_our_words(state: CaseState, request: Request) -> Request:
    """Our words come back in forwards and pasted threads, and an example in them is no answer."""
    ours = {each.text for each in state.answerable}
    for criterion in state.all_criteria:
        ours.add(words.of_criterion(state, criterion.id, "help") or "")
        if criterion.example:
            ours.add(words.own(state, "example").format(example=criterion.example))
    # A mail client may wrap the lines anew, and mark each with ">".
    patterns = [
        re.compile(r"[\s>]+".join(map(re.escape, each.split())))
        for each in sorted(ours)
        if len(each.split()) >= _LEAST_WORDS
    ]

    def marked(passage: Passage) -> Passage:
        found = (match.span() for each in patterns for match in each.finditer(passage.text))
        spans = [(passage.start + start, passage.start + end) for start, end in found]
        return passage.model_copy(update={"context": (*passage.context, *sorted(spans))})

    return request.model_copy(update={"passages": tuple(map(marked, request.passages))})


def _standing(state: CaseState, ids: Sequence[str]) -> dict[str, Verdict]:
    """A verdict that was dropped, or whose last assessment failed, must be given afresh."""
    if planning.is_blind(state) or state.choosing_variant:
        return {}
    known = [id for id in ids if id not in state.unread]
    if not state.assessed:  # All of the evidence is fresh, and nothing stands but skips.
        return dict.fromkeys(known, Verdict(state=State.NOT_OBSERVED))
    return {id: state.verdicts[id] for id in known if id in state.verdicts}


def _could_be_asked(state: CaseState) -> list[str]:
    """The open question comes first, since it may need a follow-up or plainer words."""
    if state.choosing_variant or not questions.trusts_drafts(state):
        return []
    asked = [question.criterion] if (question := state.open_question) else []
    later = [
        each.id
        for each in menu.by_priority(state)
        if "ask" in menu.permitted(state, each) and menu.worth_asking(state, each)
    ]
    return [id for id in dict.fromkeys([*asked, *later]) if id]
