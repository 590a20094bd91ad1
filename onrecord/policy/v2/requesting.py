"""The requests that follow from a snapshot."""

from collections.abc import Sequence

from onrecord.policy.evidence import Item
from onrecord.policy.requests import Request
from onrecord.policy.snapshots import Snapshot
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import menu, requesting
from onrecord.policy.v2 import planning, questions
from onrecord.policy.v2.facts import has_a_respondent, number
from onrecord.policy.verdicts import Verdict
from onrecord.rubrics.schema import State


def model_request(
    state: CaseState, snapshot: Snapshot, call: int, items: Sequence[Item]
) -> Request:
    plan, request = snapshot.plan, requesting.model_request(state, snapshot, call, items)
    if plan.second_look:
        return request.model_copy(update={"purpose": "screen", "second_look": True})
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
